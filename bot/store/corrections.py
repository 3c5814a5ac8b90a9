"""What people have decided about issues: who, when, and whether it has been undone."""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass, field
from typing import Literal

import sqlalchemy as sa

from bot.store.database import Database, Row
from bot.store.memory_tables import corrections
from bot.store.tables import issues

Kind = Literal["family", "duplicate", "quiet"]

# Begins the source of a decision that was made in the queue.
BY_QUEUE = "act "

_HOLDS = corrections.c.undone_at.is_(None)
_ON_SIGNATURES = (
    sa.select(corrections, issues.c.signature_key)
    .join(issues)
    .where(corrections.c.repository_id == sa.bindparam("repository"), _HOLDS, corrections.c.teaches)
    .where(issues.c.signature_key.in_(sa.bindparam("keys", expanding=True)))
    .order_by(corrections.c.id)
)


@dataclass(frozen=True)
class Actor:
    """Who acts, and where they did, such as `comment 17`. The same source never counts twice."""

    login: str
    source: str
    at: float = field(default_factory=time.time)


@dataclass(frozen=True)
class Decisions:
    """The decisions that bear on one issue: its own, or else those made on the same specific signature."""

    family: str | None = None
    # The issue on which the family was chosen.
    family_from: int | None = None
    duplicate_of: int | None = None
    duplicate_from: int | None = None
    # A person said that this issue is no duplicate, and has named no original since.
    distinct: bool = False
    # It has been taken out of its signature's group.
    apart: bool = False
    # Issues that a person said this crash does not repeat.
    rejected: frozenset[int] = frozenset()
    quiet: bool = False
    # The id of the newest that can change what the bot says.
    newest: int | None = None

    def original(self, number: int, marked: int | None) -> int | None:
        """The issue that this one is confirmed to repeat. A person's word outranks GitHub's mark."""
        return self.duplicate_of if self.duplicate_from == number else marked


class Corrections:
    def __init__(self, database: Database, repository_id: int) -> None:
        self._database = database
        self._repository_id = repository_id

    @property
    def _ours(self) -> sa.ColumnElement[bool]:
        return corrections.c.repository_id == self._repository_id

    def _rows(self, **key: object) -> Sequence[Row]:
        return self._database.rows(corrections, "id", repository_id=self._repository_id, **key)

    def _holding(self, **key: object) -> list[Row]:
        return [row for row in self._rows(**key) if row.undone_at is None]

    def add(
        self,
        number: int,
        kind: Kind,
        actor: Actor,
        *,
        family: str | None = None,
        other: int | None = None,
        distinct: bool = False,
    ) -> None:
        self._database.insert_if_new(
            corrections,
            repository_id=self._repository_id,
            number=number,
            kind=kind,
            family=family,
            other=other,
            distinct=distinct,
            made_by=actor.login,
            made_at=actor.at,
            source=actor.source,
            teaches=True,
            was=self._bots_family(number) if kind == "family" else None,
        )

    def _bots_family(self, number: int) -> sa.ScalarSelect[str]:
        """The stored family, unless that is already a person's choice for this issue."""
        earlier = corrections.alias()
        noted = (
            sa.select(earlier.c.was)
            .filter_by(repository_id=self._repository_id, number=number, kind="family")
            .order_by(earlier.c.id.desc())
            .limit(1)
        )
        family = sa.case((issues.c.family_from == number, noted.scalar_subquery()), else_=issues.c.family)
        this = (issues.c.repository_id == self._repository_id, issues.c.number == number)
        return sa.select(family).where(*this).scalar_subquery()

    def history(self, number: int) -> Sequence[Row]:
        """Oldest first, with those that were undone."""
        return self._rows(number=number)

    def holds(self, correction_id: int | None) -> bool:
        return correction_id is not None and bool(self._holding(id=correction_id))

    def holding_from(self, source: str) -> Sequence[Row]:
        """One choice of a family may be recorded on several issues of a group."""
        return self._holding(source=source)

    def undo(self, ids: Sequence[int], actor: Actor) -> None:
        undone = corrections.update().where(self._ours, corrections.c.id.in_(ids), _HOLDS)
        self._database.run(undone.values(undone_by=actor.login, undone_at=actor.at, undo_source=actor.source))

    def stop_teaching(self, number: int) -> None:
        self._database.update(
            corrections, {"repository_id": self._repository_id, "number": number}, teaches=False
        )

    def forget_mentions(self, number: int) -> None:
        mentions = {"repository_id": self._repository_id, "other": number}
        self._database.delete(corrections, **mentions, distinct=False)
        self._database.update(corrections, mentions, other=None)

    def families(self) -> dict[int, Row]:
        """By issue, the choice of family that holds."""
        return {row.number: row for row in self._holding(kind="family")}

    def decisions(self, number: int, signature_key: str | None, families: Container[str]) -> Decisions:
        """`signature_key` is None for a generic signature, which inherits nothing.

        A choice of a family that is no longer among `families` lapses until it is defined again.
        """
        own = self._holding(number=number)
        return _decide(number, own, self._on_signatures([signature_key] if signature_key else []), families)

    def decisions_on(self, rows: Sequence[Row], families: Container[str]) -> dict[int, Decisions]:
        """For any number of stored issues, in two queries."""
        own, taught = defaultdict(list), defaultdict(list)
        numbers = [row.number for row in rows]
        within = corrections.c.number.between(min(numbers, default=0), max(numbers, default=0))
        for made in self._database.run(corrections.select().where(self._ours, _HOLDS, within).order_by("id")):
            own[made.number].append(made)
        for made in self._on_signatures({row.signature_key for row in rows if row.signature_key}):
            taught[made.signature_key].append(made)
        return {
            row.number: _decide(row.number, own[row.number], taught[row.signature_key], families)
            for row in rows
        }

    def _on_signatures(self, keys: Collection[str]) -> Sequence[Row]:
        values = {"repository": self._repository_id, "keys": list(keys)}
        return self._database.run(_ON_SIGNATURES, values) if keys else []


def _decide(number: int, own: Sequence[Row], taught: Sequence[Row], families: Container[str]) -> Decisions:
    inherited = _across_no_split([row for row in taught if row.number != number], own)
    last = {row.kind: row for row in [*inherited, *own] if not row.family or row.family in families}
    family, duplicate = last.get("family"), last.get("duplicate")
    original = duplicate.other if duplicate and not duplicate.distinct else None
    return Decisions(
        family=family.family if family else None,
        family_from=family.number if family else None,
        duplicate_of=original if original != number else None,
        duplicate_from=duplicate.number if duplicate else None,
        distinct=bool(duplicate and not original and duplicate.number == number),
        apart=any(row.distinct for row in own),
        rejected=frozenset(row.other for row in inherited if row.distinct and row.other),
        quiet=any(row.kind == "quiet" for row in own),
        newest=max((row.id for row in (family, duplicate) if row), default=None),
    )


def _across_no_split(inherited: Sequence[Row], own: Sequence[Row]) -> list[Row]:
    """What is decided after a split holds on one side of it, though both sides have one signature."""

    def splits(rows: Sequence[Row]) -> dict[int, int]:
        return {row.number: row.id for row in rows[::-1] if row.distinct}

    theirs, ours = splits(inherited), min(splits(own).values(), default=math.inf)
    return [row for row in inherited if row.distinct or row.id < min(ours, theirs.get(row.number, ours))]
