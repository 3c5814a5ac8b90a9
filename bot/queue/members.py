"""What is stored of the issues of some groups, as far as the queue's rules need it."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlalchemy as sa

from bot.store.database import Database, Row
from bot.store.memory_tables import corrections
from bot.store.tables import issues, runs

# As `classifier.results` has them. Importing that would load NumPy for every page.
UNKNOWN = "unknown"
NO_CRASH = "none"


class Member(NamedTuple):
    """Columns of `issues`. The last two are JSON, which is parsed only where it is needed."""

    group_id: str
    number: int
    title: str
    signature: str
    author: str | None
    open: bool
    created_at: float
    family: str
    confidence: float
    duplicate_of: int | None
    regression_of: int | None
    closed_at: float | None
    fixed_at: float | None
    reopened_at: float | None
    answered_at: float | None
    reporter_replied_at: float | None
    asked_at: float | None
    done_at: float | None
    snoozed_at: float | None
    snoozed_until: float | None
    assignees: str | None
    matches: str | None

    @property
    def active(self) -> bool:
        return self.open and self.done_at is None

    @property
    def logins(self) -> list[str]:
        return _items(self.assignees)

    @property
    def earlier(self) -> list[dict[str, Any]]:
        """The earlier issues that it resembles."""
        return _items(self.matches)


def _items(stored: str | None) -> list[Any]:
    return [] if stored in (None, "null", "[]") else json.loads(stored or "")


@dataclass
class Members:
    # Oldest first. An issue's family is a person's choice at once, before any job has stored it.
    issues: list[Member] = field(default_factory=list)
    # The last choice of a family that holds on any of them.
    choice: Row | None = None
    # Oldest first.
    runs: list[Row] = field(default_factory=list)


def read_members(database: Database, repository_id: int, group_ids: Collection[str]) -> dict[str, Members]:
    """In three queries. A group that has no crash is left out."""
    within = (issues.c.repository_id == repository_id, issues.c.group_id.in_(group_ids))
    chosen = (
        sa.select(corrections.c.id, corrections.c.number, corrections.c.family, corrections.c.made_at)
        .join(issues)
        .where(*within, corrections.c.kind == "family", corrections.c.undone_at.is_(None))
    )
    choices = {row.number: row for row in sorted(database.run(chosen), key=lambda row: row.id)}
    columns = (
        sa.cast(column, sa.Text) if isinstance(column.type, sa.JSON) else column
        for column in (issues.c[name] for name in Member._fields)
    )
    rows = database.run(sa.select(*columns).where(*within, issues.c.signature.is_not(None)))

    groups: defaultdict[str, Members] = defaultdict(Members)
    for member in sorted(map(Member._make, rows), key=lambda member: (member.created_at, member.number)):
        choice = choices.get(member.number)
        if (choice.family if choice else member.family) == NO_CRASH:
            continue
        group = groups[member.group_id]
        group.issues.append(member._replace(family=choice.family) if choice else member)
        if choice and (group.choice is None or choice.id > group.choice.id):
            group.choice = choice

    asked = (
        sa.select(issues.c.group_id, runs.c.status, runs.c.cancelled_by, runs.c.requested_at, runs.c.result)
        .join(issues, (issues.c.repository_id == runs.c.repository_id) & (issues.c.number == runs.c.number))
        .where(*within)
    )
    for run in sorted(database.run(asked), key=lambda run: run.requested_at):
        if run.group_id in groups:
            groups[run.group_id].runs.append(run)
    return dict(groups)
