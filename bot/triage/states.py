"""Where a group stands, and so which views it is in. No database."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from bot.store.database import Row
from bot.store.members import UNKNOWN, Choice, Member, Members
from bot.triage.clock import Clock
from bot.triage.models import ReproState, State, View

# So many new reports end a snooze early.
REPORTS_THAT_WAKE = 3


@dataclass(frozen=True)
class Regression:
    # The issue that was fixed.
    of: int
    # The reporter's version is known to have the fix.
    proved: bool


@dataclass(frozen=True)
class Standing:
    state: State
    # The issues that are open and not marked done, oldest first.
    active: list[Member]
    # The one that stands for the group.
    first: Member
    family: str
    choice: Choice | None
    assignees: list[str]
    snoozed_until: float | None
    regression: Regression | None
    repro: ReproState
    reproduced: bool
    # What the last run that tried the default branch found. None if none did, or it could not tell.
    crashes_on_default_branch: bool | None
    views: set[View]


def standing_of(members: Members, clock: Clock) -> Standing:
    active = [issue for issue in members.issues if issue.active]
    current = active or members.issues
    first = min(current, key=lambda issue: (bool(issue.duplicate_of), issue.own_group != issue.group_id))
    choice = _choice(members, first)
    family = choice.family if choice else first.family
    assignees = sorted({login for issue in current for login in issue.logins}, key=str.lower)
    came_back_at = _came_back_at(members.issues)
    woke_at, replied_at = _end_of_snooze(active, clock), _end_of_wait(active)

    state: State = "triage"
    if not active:
        state = "done"
    elif woke_at == math.inf:
        state = "snoozed"
    elif replied_at == math.inf:
        state = "waiting"
    elif assignees or (choice and choice.made_at >= max(came_back_at, woke_at, replied_at)):
        state = "triaged"

    regression, verdicts = _regression(members.issues, active), _verdicts(members.runs)
    pending = {run.status for run in members.runs if not run.cancelled_by}
    recurred = any(issue.created_at == came_back_at for issue in members.issues)
    never_seen = not recurred and not _resembles_another(members.issues)
    awake = state not in ("done", "snoozed")
    views: dict[View, bool] = {
        "triage": state == "triage",
        "new": awake and family == UNKNOWN and not choice and never_seen,
        "regressions": awake and regression is not None,
        "approval": "held" in pending,
        "waiting": state == "waiting",
        "snoozed": state == "snoozed",
        "done": state == "done",
        "all": True,
    }
    return Standing(
        state=state,
        active=active,
        first=first,
        family=family,
        choice=choice,
        assignees=assignees,
        snoozed_until=_last_snooze(active)[1] if state == "snoozed" else None,
        regression=regression,
        repro=_repro_state(pending, verdicts),
        reproduced="reproduced" in verdicts,
        crashes_on_default_branch=_on_default_branch(members.runs),
        views={view for view, holds in views.items() if holds},
    )


def _choice(members: Members, first: Member) -> Choice | None:
    """What was chosen for another crash before it joined as a duplicate says nothing of this one."""
    chosen = [issue for issue in members.issues if issue.number in members.choices]
    original = next((issue for issue in members.issues if issue.own_group == issue.group_id), first)
    for anchor in (original, first):
        ours = [
            members.choices[issue.number]
            for issue in chosen
            if issue.number == anchor.number
            or (anchor.signature_key and issue.signature_key == anchor.signature_key)
        ]
        if ours:
            return max(ours)
    return None


def _came_back_at(issues: Sequence[Member]) -> float:
    """The last time that an issue was opened or reopened while the group was done, or zero."""
    came_back_at, busy_until = 0.0, None
    for start, end, reopened in sorted(map(_active_span, issues)):
        if reopened if busy_until is None else start >= busy_until:
            came_back_at = start
        busy_until = max(end, busy_until or end)
    return came_back_at


def _active_span(issue: Member) -> tuple[float, float, bool]:
    start = issue.reopened_at or issue.created_at
    # An export does not say when an issue was closed.
    closed_at = math.inf if issue.open else issue.closed_at or start
    return start, min(closed_at, issue.done_at or math.inf), issue.reopened_at is not None


def _last_snooze(active: Sequence[Member]) -> tuple[float, float]:
    snoozes = ((issue.snoozed_at or 0, issue.snoozed_until) for issue in active if issue.snoozed_until)
    return max(snoozes, default=(0, 0))


def _end_of_snooze(active: Sequence[Member], clock: Clock) -> float:
    """Zero if there was none, and infinity while it lasts."""
    since, until = _last_snooze(active)
    later = [issue for issue in active if issue.created_at > since and not issue.snoozed_until]
    alarms = [*later[REPORTS_THAT_WAKE - 1 :], *(issue for issue in later if issue.regression_of)]
    end = min([until, *(issue.created_at for issue in alarms)])
    return math.inf if end == until and clock.before(until) else end


def _end_of_wait(active: Sequence[Member]) -> float:
    """Zero if nobody was asked, and infinity until a reply or a new report follows the last question."""
    if not (asked_at := max((issue.asked_at or 0 for issue in active), default=0)):
        return 0
    news = ((issue.reporter_replied_at or 0) if issue.asked_at else issue.created_at for issue in active)
    return min((at for at in news if at > asked_at), default=math.inf)


def _regression(issues: Sequence[Member], active: Sequence[Member]) -> Regression | None:
    for issue in reversed(active):
        if issue.regression_of:
            return Regression(issue.regression_of, proved=True)
    fixes = ((issue.fixed_at, issue.number) for issue in issues if issue.fixed_at and not issue.open)
    if not (fix := max(fixes, default=None)):
        return None
    for issue in active:
        # Someone who has yet to upgrade is no sign that the fix failed.
        if issue.created_at > fix[0] and not any(match.get("has_fix") is False for match in issue.earlier):
            return Regression(fix[1], proved=False)
    return None


def _resembles_another(issues: Sequence[Member]) -> bool:
    """Whether the first report is a likely duplicate of an issue in another group."""
    sure = {match["number"] for match in issues[0].earlier if match["certainty"] != "similar"}
    return bool(sure and sure - {issue.number for issue in issues})


def _verdicts(runs: Sequence[Row]) -> list[ReproState]:
    """Like its label, a reproduction counts at once and outlasts a cancel. A pull request's does not."""
    verdicts = []
    for run in runs:
        verdict = run.result and run.result["verdict"]
        cancelled = run.cancelled_by or (run.result and run.result["status"] == "cancelled")
        if verdict == "reproduced":
            if not run.pull_request:
                verdicts.append(verdict)
        elif verdict and run.status == "finished" and not cancelled:
            verdicts.append(verdict)
    return verdicts


def _on_default_branch(runs: Sequence[Row]) -> bool | None:
    for run in reversed(runs):
        tried = run.result and not run.pull_request and run.result.get("default_branch")
        if tried and (tried["crashed"] or tried["outcome"] == "cured"):
            return bool(tried["crashed"])
    return None


def _repro_state(pending: set[str], verdicts: Sequence[ReproState]) -> ReproState:
    under_way: tuple[ReproState, ...] = ("running", "queued", "held")
    for state in under_way:
        if state in pending:
            return state
    # A later run that failed, or that tested a fix, does not take a reproduction back.
    return "reproduced" if "reproduced" in verdicts else verdicts[-1] if verdicts else "none"
