"""How actions stand: what waits for GitHub, what failed and why, and what can be undone."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bot.core.words import counted
from bot.store.actions import ActionLog, ActionRecord, Step
from bot.store.database import Database, Row
from bot.store.issue_sets import Issues
from bot.triage.actions.known import ACTIONS
from bot.triage.actions.selection import ID

# How far back `z` reaches. The history's own buttons have no limit.
UNDO_SECONDS = 8 * 3600
UNDO_DEPTH = 200
# For this long, any page says what its reader did last.
NEWS_SECONDS = 30
_REASONS_SHOWN = 3
_STEPS_FOLLOWED = 100


@dataclass(frozen=True)
class Outcome:
    id: str
    action: str
    login: str
    at: float
    status: Literal["pending", "done", "declined"]
    summary: str
    undone: bool
    undoable: bool
    # Plain text: why it failed, and what had been typed for it.
    problem: str | None = None
    typed: str | None = None
    partly_done: bool = False


@dataclass(frozen=True)
class Tray:
    """What every page tells one person of their own actions."""

    latest: Outcome | None
    # The groups that the latest made or brought back.
    follow: list[str]
    waiting: list[Outcome]
    failed: list[Outcome]
    next_undo: Outcome | None


def load(database: Database, repository_id: int, action_id: str) -> Outcome | None:
    record = ActionRecord(database, repository_id, action_id)
    taken = record.load() if ID.fullmatch(action_id) else None
    return describe(record, taken) if taken else None


def describe(record: ActionRecord, taken: Row) -> Outcome:
    failed = record.failed_steps() if taken.status == "declined" else []
    return Outcome(
        id=taken.id,
        action=taken.action,
        login=taken.login,
        at=taken.made_at,
        status=taken.status,
        summary=taken.summary,
        undone=taken.undone,
        undoable=is_undoable(taken),
        problem=_problem(failed),
        typed=next((step.task["text"] for step in failed if step.task.get("text")), None),
        partly_done=bool(failed and taken.took_effect),
    )


def describe_all(database: Database, repository_id: int, rows: Sequence[Row]) -> list[Outcome]:
    return [describe(ActionRecord(database, repository_id, row.id), row) for row in rows]


def is_undoable(taken: Row) -> bool:
    return bool(ACTIONS[taken.action].undoable and taken.took_effect and not (taken.undoes or taken.undone))


def tray_of(database: Database, repository_id: int, login: str) -> Tray:
    log, now = ActionLog(database, repository_id), time.time()
    recent = log.newest(UNDO_DEPTH, login=login, since=now - UNDO_SECONDS)
    unsettled = describe_all(database, repository_id, log.unsettled(login))
    # An undo that GitHub refused must not stand in the way of the earlier ones.
    tried = {row.undoes for row in recent}
    undoable = [row for row in recent if is_undoable(row) and row.id not in tried]
    news = [row for row in recent[:1] if row.made_at > now - NEWS_SECONDS and row.status != "declined"]
    follow = []
    for row in news:
        if row.undoes or ACTIONS[row.action].regroups:
            steps = ActionRecord(database, repository_id, row.id).steps(_STEPS_FOLLOWED)
            touched = Issues(database, repository_id).read([step.number for step in steps], "group_id")
            follow = list(dict.fromkeys(issue.group_id for issue in touched if issue.group_id))
    return Tray(
        latest=next(iter(describe_all(database, repository_id, news)), None),
        follow=follow,
        waiting=[outcome for outcome in unsettled if outcome.status == "pending"],
        failed=[outcome for outcome in unsettled if outcome.problem],
        next_undo=next(iter(describe_all(database, repository_id, undoable[:1])), None),
    )


def _problem(failed: Sequence[Step]) -> str | None:
    by_reason: dict[str | None, list[int]] = {}
    for step in failed:
        by_reason.setdefault(step.problem, []).append(step.number)
    said = [
        f"#{first} and {counted(len(more), 'other')}: {reason}" if more else f"#{first}: {reason}"
        for reason, (first, *more) in by_reason.items()
    ]
    if len(said) > _REASONS_SHOWN:
        said[_REASONS_SHOWN:] = [f"And {counted(len(said) - _REASONS_SHOWN, 'other problem')}."]
    return " ".join(said) or None
