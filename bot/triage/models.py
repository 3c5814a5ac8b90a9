"""What the pages, the API and the terminal show of the queue. Times are seconds since the epoch."""

from dataclasses import dataclass
from typing import Any, Literal

from bot.source.brief import Brief

View = Literal["triage", "new", "regressions", "approval", "waiting", "snoozed", "done", "all"]
Sort = Literal["priority", "last-seen", "first-seen", "reports", "reporters"]
ReproState = Literal[
    "none", "held", "queued", "running", "reproduced", "different-crash", "not-reproduced", "error"
]
State = Literal["triage", "triaged", "waiting", "snoozed", "done"]

VIEWS: dict[View, str] = {
    "triage": "Needs triage",
    "new": "New kind of crash",
    "regressions": "Regressions",
    "approval": "Waiting for repro approval",
    "waiting": "Waiting for the reporter",
    "snoozed": "Snoozed",
    "done": "Done",
    "all": "All",
}
STATE_NAMES: dict[State, str] = {
    "triage": VIEWS["triage"],
    "triaged": "Triaged",
    "waiting": VIEWS["waiting"],
    "snoozed": VIEWS["snoozed"],
    "done": VIEWS["done"],
}
PAGE_SIZE = 50
TREND_WEEKS = 12
OVERVIEW_WEEKS = 26


@dataclass(frozen=True)
class Query:
    view: View = "triage"
    # Words, quoted phrases, an issue's number, a family's name or a pasted error line.
    search: str = ""
    family: str = ""
    # A login, or `none`.
    assignee: str = ""
    repro: ReproState | None = None
    # Only groups that were last seen within so many days.
    days: int | None = None
    sort: Sort = "priority"
    page: int = 1


@dataclass(frozen=True)
class Reason:
    """One term of a priority."""

    name: Literal[
        "regression",
        "spike",
        "reporters",
        "severity",
        "confirmed",
        "unanswered",
        "recent",
        "range",
        "command",
        "unchanged",
        "fixed",
    ]
    points: int
    text: str


@dataclass(frozen=True)
class Group:
    id: str
    # The issue that stands for the group, and its title.
    number: int
    title: str
    signature: str
    family: str
    confidence: float
    # A person chose or confirmed the family.
    confirmed: bool
    state: State
    reports: int
    open_reports: int
    reporters: int
    # Reports in each of the last weeks, oldest first.
    trend: list[int]
    first_seen: float
    last_seen: float
    repro: ReproState
    assignees: list[str]
    snoozed_until: float | None
    priority: int
    # The largest first. Their points add up to `priority`.
    reasons: list[Reason]
    # An earlier issue of another group that it is like, as a candidate for a merge.
    resembles: int | None = None


@dataclass(frozen=True)
class Listing:
    groups: list[Group]
    # Groups that match the query, on all pages.
    total: int
    # The size of each view, under the query's filters.
    counts: dict[View, int]
    # What the filters can be set to.
    families: list[str]
    assignees: list[str]


@dataclass(frozen=True)
class Overview:
    # The start of each week, oldest first, and the reports in it of the commonest families and `other`.
    weeks: list[float]
    reports: dict[str, list[int]]
    # In the same weeks: the issues that the bot diagnosed, and those of them that a person corrected.
    diagnosed: int
    corrected: int
    gpu_minutes: float


@dataclass(frozen=True)
class Frame:
    function: str | None
    file: str | None
    line: int | None
    module: str | None
    # `own` is the project's code, and `noise` what a reader skips: interpreters, test runners, handlers.
    kind: Literal["own", "other", "noise"]


@dataclass(frozen=True)
class Report:
    number: int
    title: str
    author: str | None
    open: bool
    created_at: float
    family: str
    signature: str
    assignees: list[str]
    duplicate_of: int | None
    fix_pull: int | None
    # The bot's diagnosis comment is on it.
    commented: bool


@dataclass(frozen=True)
class Event:
    at: float
    login: str
    # Follows the login: `set the family of #12 to cuda-oom`.
    text: str
    undone: bool = False
    # It has yet to reach GitHub.
    pending: bool = False
    # The id of a queue's action that can still be undone.
    undo: str | None = None


@dataclass(frozen=True)
class GroupDetail:
    group: Group
    # The issue whose trace, evidence and comment these are.
    shown: int
    type: str
    message: str
    excerpt: str
    frames: list[Frame]
    evidence: list[str]
    # As `crashbot analyze --json` has them.
    remedies: list[dict[str, Any]]
    # Newest first, one page of them.
    reports: list[Report]
    # By `version`, `gpu` and `os`: each value with its count, the commonest first.
    breakdown: dict[str, list[tuple[str, int]]]
    # How many reports it counts: of a large group, only the newest.
    breakdown_of: int
    crashing_file: str | None
    owners: list[str]
    # Markdown: what the bot has to say of that issue now, and whether just that is on GitHub.
    comment: str | None
    comment_posted: bool
    # What the project's code says of the shown issue, if its trace is found there.
    brief: Brief | None
    # Its comment as GitHub last showed it, and where that is. The text is null until the issue is next read.
    posted_comment: str | None
    comment_id: int | None
    # Why the two differ, as words that follow "because".
    held_back: str | None
    # Its signature is too general to gather other reports, or to pass a correction on to them.
    generic: bool
    # Groups that the bot finds similar, as candidates for a merge.
    similar: list[Group]
    # Newest first.
    events: list[Event]
