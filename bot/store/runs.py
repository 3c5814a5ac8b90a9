"""/repro's runs: who asked for what, who approved it, and what came of it."""

import time
from collections.abc import Collection, Sequence
from typing import Any, Literal

import sqlalchemy as sa
from pydantic import BaseModel

from bot.core.plan import Plan
from bot.settings.operator import DAY_SECONDS
from bot.store.database import Database, Row
from bot.store.tables import issues, runs
from repro_runner import Result
from repro_runner.result import Verdict

SHORT_ID = 8
Status = Literal["held", "queued", "running", "finished"]
HeldBecause = Literal["permission", "not-shown", "changed", "pull-request"]
# Whole, because PostgreSQL cannot look inside JSON that holds a NUL, as a program's output may.
_FINISHED = (
    sa.select(runs.c.number, runs.c.plan, runs.c.result)
    .join_from(
        runs, issues, (issues.c.repository_id == runs.c.repository_id) & (issues.c.number == runs.c.number)
    )
    .where(runs.c.repository_id == sa.bindparam("repository"), runs.c.status == "finished")
    .where(issues.c.family == sa.bindparam("family"))
    .order_by(runs.c.requested_at.desc())
    .limit(sa.bindparam("most"))
)


class Run(BaseModel):
    id: str
    repository_id: int
    number: int
    # Never changed, so its id names exactly what was shown.
    plan: Plan
    status: Status
    requested_by: str
    requested_at: float
    held_because: HeldBecause | None = None
    # The plan's digest, as it was approved.
    approval: str | None = None
    approved_by: str | None = None
    approved_at: float | None = None
    cancelled_by: str | None = None
    # Which of the repository's places for a run it holds.
    slot: int | None = None
    # The most that it may take, and once it has finished, what it took.
    minutes: float = 0
    admitted_at: float | None = None
    # The intent: set before the back end is called. With no `backend_state`, the result is unclear.
    submitted_at: float | None = None
    backend_state: dict[str, Any] | None = None
    started_at: float | None = None
    finished_at: float | None = None
    result: Result | None = None
    # The last news that the comment, the labels and the diagnosis all show.
    announced: str | None = None

    @property
    def short_id(self) -> str:
        return self.id[:SHORT_ID]

    @property
    def verdict(self) -> Verdict | None:
        """A run that was cancelled has none, unless it had crashed by then."""
        verdict = self.result.verdict if self.result else None
        cancelled = self.cancelled_by or (self.result and self.result.status == "cancelled")
        return None if cancelled and verdict != "reproduced" else verdict


class Runs:
    """One repository's."""

    def __init__(self, database: Database, repository_id: int) -> None:
        self._database = database
        self._repository_id = repository_id
        self._ours = runs.c.repository_id == repository_id

    def add(self, run: Run) -> None:
        self._database.insert_if_new(runs, flush=True, **run.model_dump(mode="json"))

    def get(self, run_id: str) -> Run | None:
        row = self._database.row(runs, repository_id=self._repository_id, id=run_id)
        return Run(**row._asdict()) if row else None

    def of_issue(self, number: int) -> list[Run]:
        """Oldest first."""
        rows = self._database.rows(runs, "requested_at", repository_id=self._repository_id, number=number)
        return [Run(**row._asdict()) for row in rows]

    def find(self, either_id: str) -> Run | None:
        """By its whole id, or by the short one that pages and comments show."""
        if len(either_id) != SHORT_ID:
            return self.get(either_id)
        return next(reversed(self._select(runs.c.id.startswith(either_id, autoescape=True))), None)

    def of_group(self, group_id: str, limit: int) -> list[Run]:
        """The newest, newest first. Those that are not finished are never left out for those that are."""
        query = runs.select().where(self._ours, self._in_groups([group_id]))
        rows = self._database.run(
            query.order_by(runs.c.status == "finished", runs.c.requested_at.desc()).limit(limit)
        )
        return sorted((Run(**row._asdict()) for row in rows), key=lambda run: -run.requested_at)

    def unfinished(self, group_ids: Collection[str], ids: Collection[str]) -> list[Run]:
        """Of these groups, and with these ids. Either may be empty, and then narrows nothing."""
        which = [runs.c.status != "finished", runs.c.cancelled_by.is_(None)]
        if group_ids:
            which.append(self._in_groups(group_ids))
        if ids:
            which.append(runs.c.id.in_(ids))
        return self._select(sa.and_(*which))

    def active(self) -> list[Run]:
        """Those that are queued or running, in the order of their approval."""
        found = self._select(runs.c.status.in_(["queued", "running"]))
        return sorted(found, key=lambda run: run.approved_at or 0)

    def minutes_today(self, apart_from: Run) -> float:
        """Used in the last 24 hours, or set aside for runs that have not finished."""
        counted = runs.c.finished_at.is_(None) | (runs.c.finished_at > time.time() - DAY_SECONDS)
        total = sa.select(sa.func.sum(runs.c.minutes)).where(self._ours, counted, runs.c.id != apart_from.id)
        return float(self._database.run(total)[0][0] or 0)

    def update(self, run: Run, *, flush: bool = False, **changes: Any) -> bool:
        """Change `run` and its row, unless the row's status is no longer the one that was read."""
        stored = run.model_copy(update=changes).model_dump(mode="json", include=set(changes))
        unmoved = runs.update().where(self._ours, runs.c.id == run.id, runs.c.status == run.status)
        changed = bool(self._database.run(unmoved.values(stored).returning(runs.c.id), flush=flush))
        if changed:
            vars(run).update(changes)
        return changed

    def take_slot(self, run: Run, slots: int, minutes: float) -> bool:
        """A unique index decides between two runs that want the same place."""
        for slot in range(slots):
            try:
                return self.update(run, slot=slot, minutes=minutes)
            except sa.exc.IntegrityError:
                continue
        return False

    def cancel(self, number: int, login: str, asked_at: float) -> list[Run]:
        """Mark the unfinished runs that had been asked for by then."""
        chosen = (runs.c.number == number, runs.c.status != "finished", runs.c.requested_at <= asked_at)
        marked = runs.update().where(self._ours, *chosen).values(cancelled_by=login).returning(*runs.c)
        return [Run(**row._asdict()) for row in self._database.run(marked, flush=True)]

    def _in_groups(self, group_ids: Collection[str]) -> sa.ColumnElement[bool]:
        members = sa.select(issues.c.number).filter_by(repository_id=self._repository_id)
        return runs.c.number.in_(members.where(issues.c.group_id.in_(group_ids)))

    def _select(self, condition: sa.ColumnElement[bool]) -> list[Run]:
        query = runs.select().where(self._ours, condition).order_by(runs.c.requested_at)
        return [Run(**row._asdict()) for row in self._database.run(query)]


def finished_runs(database: Database, repository_id: int, family: str, most: int) -> Sequence[Row]:
    """The `number`, `plan` and `result` of the newest on issues of this family."""
    return database.run(_FINISHED, {"repository": repository_id, "family": family, "most": most})


def any_active(database: Database, **columns: Any) -> bool:
    """Whether a run with these values is queued or running."""
    active = sa.select(runs.c.id).where(runs.c.status.in_(["queued", "running"]))
    return bool(database.first(active.filter_by(**columns).limit(1)))


def runs_by_status(database: Database) -> dict[str, int]:
    counts = database.run(sa.select(runs.c.status, sa.func.count()).group_by(runs.c.status))
    return {row[0]: row[1] for row in counts}
