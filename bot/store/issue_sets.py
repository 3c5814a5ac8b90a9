"""Read and change several of a repository's issues at once."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from bot.store.database import Database, Row
from bot.store.members import NO_CRASH
from bot.store.memory_tables import corrections
from bot.store.tables import issues

# Both databases limit a statement's parameters.
_CHUNK = 5000
_MAX_NUMBER = 2**63
_IS_CRASH = issues.c.signature.is_not(None) & (issues.c.family != NO_CRASH)


def chunks(numbers: Sequence[int]) -> Iterator[Sequence[int]]:
    return (numbers[start : start + _CHUNK] for start in range(0, len(numbers), _CHUNK))


class Issues:
    def __init__(self, database: Database, repository_id: int) -> None:
        self._database = database
        self._repository_id = repository_id
        self._ours = issues.c.repository_id == repository_id

    def read(self, numbers: Collection[int], *names: str) -> list[Row]:
        """The number and these columns of those that are stored, in the order given."""
        wanted = [number for number in dict.fromkeys(numbers) if 0 < number < _MAX_NUMBER]
        query = self._select(*names)
        found = {
            row.number: row
            for some in chunks(wanted)
            for row in self._database.run(query.where(issues.c.number.in_(some)))
        }
        return [found[number] for number in wanted if number in found]

    def change(self, changes: Mapping[int, Mapping[str, Any]]) -> None:
        """Each issue's columns, by its number. Equal changes share a statement."""
        alike = defaultdict(list)
        for number, columns in changes.items():
            if columns:
                alike[json.dumps(columns)].append(number)
        for encoded, numbers in alike.items():
            for some in chunks(numbers):
                those = issues.update().where(self._ours, issues.c.number.in_(some))
                self._database.run(those.values(json.loads(encoded)))

    def group_of(self, number: int) -> str | None:
        """None for an issue that is not in the queue."""
        for row in self.read([number], "signature", "family", "group_id"):
            if row.signature and row.family != NO_CRASH:
                return str(row.group_id) if row.group_id else None
        return None

    def in_group(self, group_id: str, *names: str) -> list[Row]:
        """With those that were linked to it and show no crash, in order."""
        rows = self._database.run(self._select(*names).where(issues.c.group_id == group_id))
        return sorted(rows, key=lambda row: row.number)

    def crashes_in(self, group_id: str, *names: str) -> list[Row]:
        """Newest first."""
        query = self._select("created_at", *names).where(_IS_CRASH, issues.c.group_id == group_id)
        return sorted(self._database.run(query), key=lambda row: (row.created_at, row.number), reverse=True)

    def crashes_outside(self, group_id: str, *names: str) -> Iterator[Row]:
        """Newest first, read a few at a time."""
        query = self._select(*names).where(_IS_CRASH, issues.c.group_id != group_id)
        query, before = query.order_by(issues.c.number.desc()).limit(500), _MAX_NUMBER - 1
        while rows := self._database.run(query.where(issues.c.number < before)):
            yield from rows
            before = rows[-1].number

    def with_generic_signature(self, signature: str, limit: int) -> list[int]:
        """The newest open ones. Two reports that only tell of a crash or a hang have no error in common."""
        if signature in ("Crash", "Hang"):
            return []
        same = (issues.c.signature_key.is_(None), issues.c.signature == signature, issues.c.open, _IS_CRASH)
        query = self._select().where(*same).order_by(issues.c.number.desc()).limit(limit)
        return [row.number for row in self._database.run(query)]

    def read_since(self, moment: float, limit: int) -> list[int]:
        """The open issues that a job of their own has diagnosed since then, the last first."""
        query = self._select().where(issues.c.diagnosed_at >= moment, issues.c.open, ~issues.c.backfilled)
        rows = self._database.run(query.order_by(issues.c.diagnosed_at.desc()).limit(limit))
        return [row.number for row in rows]

    def marked_as_no_crash(self, limit: int, offset: int) -> Sequence[Row]:
        """The issues on which a person said so, with who and when, the last first."""
        query = (
            sa.select(issues.c.number, issues.c.title, corrections.c.made_by, corrections.c.made_at)
            .join_from(corrections, issues)
            .where(corrections.c.repository_id == self._repository_id, corrections.c.undone_at.is_(None))
            .where(corrections.c.family == NO_CRASH, issues.c.family == NO_CRASH)
        )
        return self._database.run(query.order_by(corrections.c.id.desc()).limit(limit).offset(offset))

    def _select(self, *names: str) -> sa.Select[*tuple[Any, ...]]:
        return sa.select(*(issues.c[name] for name in dict.fromkeys(("number", *names)))).where(self._ours)
