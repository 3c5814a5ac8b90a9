"""Groups: issues that share a specific signature, or that a person has marked as duplicates.

An issue's *home* is a hash of its specific signature, or of its number if it stands alone. Duplicate links
join homes, and the group takes the home of the oldest original as its id. So an id depends on no order of
events, and undoing a link brings the earlier ids back.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import sqlalchemy as sa

from bot.store.database import Database, Row
from bot.store.tables import issues

WOKEN = dict.fromkeys(("snoozed_at", "snoozed_until", "asked_at"))


def signature_key(signature: str) -> str:
    return hashlib.sha256(signature.encode(errors="replace")).hexdigest()[:16]


def lone_key(number: int) -> str:
    return signature_key(f"#{number}")


class Groups:
    def __init__(self, database: Database, repository_id: int) -> None:
        self._database = database
        self._ours = issues.c.repository_id == repository_id

    def members(self, group_id: str) -> list[int]:
        query = sa.select(issues.c.number).where(self._ours, issues.c.group_id == group_id)
        return sorted(row.number for row in self._database.run(query))

    def place(self, number: int, home: str, duplicate_of: int | None, before: Row | None) -> None:
        """Put a stored issue in its group. `before` is its row as it was, if it had one."""
        if before and before.group_id and (before.home, before.duplicate_of) == (home, duplicate_of):
            return
        this = issues.update().where(self._ours, issues.c.number == number)
        housemate = self._groups(issues.c.home == home, limit=1)
        ends = [number, duplicate_of] if duplicate_of else [number]
        linked = self._groups(issues.c.duplicate_of.in_(ends))
        if not (linked or duplicate_of or (before and before.duplicate_of)):
            self._database.run(this.values(home=home, group_id=min(housemate, default=home)))
        else:
            linked |= self._groups(issues.c.number.in_(ends))
            # Without a group until the end, so that a job that is cut short here does it all again.
            self._database.run(this.values(home=home, duplicate_of=duplicate_of, group_id=None))
            self._regroup(linked | housemate, number)
        # Another job may have moved a neighbour meanwhile. Whichever of the two looks last sees both.
        neighbours = self._groups((issues.c.home == home) & (issues.c.number != number), limit=1)
        neighbours |= self._groups(issues.c.duplicate_of == number) | self._groups(issues.c.number.in_(ends))
        if len(neighbours) > 1:
            self._regroup(neighbours, number)

    @contextmanager
    def waking_those_that_join(self, original: int) -> Iterator[None]:
        """Or their snooze, or their wait for a reporter, would hide the original's group."""

        def hidden() -> set[int]:
            group = issues.c.group_id.in_(self._groups(issues.c.number == original))
            resting = issues.c.snoozed_until.is_not(None) | issues.c.asked_at.is_not(None)
            query = sa.select(issues.c.number).where(self._ours, group, resting)
            return {row.number for row in self._database.run(query)}

        before = hidden()
        yield
        if joined := hidden() - before:
            self._database.run(issues.update().where(self._ours, issues.c.number.in_(joined)).values(WOKEN))

    def leave(self, number: int) -> None:
        """Cut the links of an issue that is about to be forgotten."""
        linked = (issues.c.number == number) | (issues.c.duplicate_of == number)
        affected = self._groups(issues.c.number == number) | self._groups(issues.c.duplicate_of == number)
        self._database.run(issues.update().where(self._ours, linked).values(duplicate_of=None))
        self._regroup(affected, number)

    def _groups(self, condition: sa.ColumnElement[bool], limit: int | None = None) -> set[str]:
        query = sa.select(issues.c.group_id).where(self._ours, condition, issues.c.group_id.is_not(None))
        return {row.group_id for row in self._database.run(query.limit(limit))}

    def _regroup(self, group_ids: set[str], number: int) -> None:
        original = issues.alias()
        is_original = (original.c.repository_id == issues.c.repository_id) & (
            original.c.number == issues.c.duplicate_of
        )
        query = (
            sa.select(
                issues.c.home, issues.c.group_id, issues.c.duplicate_of, original.c.home.label("target")
            )
            .outerjoin(original, is_original)
            .where(self._ours)
        )
        parts = (query.where(issues.c.group_id.in_(group_ids)), query.where(issues.c.number == number))
        rows = self._database.run(sa.union(*parts))
        links = [
            (row.duplicate_of, row.home, row.target or lone_key(row.duplicate_of))
            for row in rows
            if row.duplicate_of
        ]
        ids = _group_ids(links)
        unplaced = {row.home for row in rows if row.group_id is None}
        moving = {row.home for row in rows if row.home and row.group_id != ids.get(row.home, row.home)}
        for home in sorted(moving, key=unplaced.__contains__):
            move = issues.update().where(self._ours, issues.c.home == home)
            self._database.run(move.values(group_id=ids.get(home, home)))


def _group_ids(links: Sequence[tuple[int, str, str]]) -> dict[str, str]:
    """For each linked home, its group. A link is the original's number, the copy's home, the original's."""
    neighbours = defaultdict(list)
    for _, copy, original in links:
        neighbours[copy].append(original)
        neighbours[original].append(copy)
    copies = {copy for _, copy, original in links if copy != original}
    ids: dict[str, str] = {}
    for _, _, anchor in sorted(links, key=lambda link: (link[2] in copies, link[0])):
        waiting = [anchor]
        while waiting:
            if (home := waiting.pop()) not in ids:
                ids[home] = anchor
                waiting += neighbours[home]
    return ids
