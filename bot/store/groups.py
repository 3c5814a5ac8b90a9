"""Groups: issues that share a specific signature, or that a person has marked as duplicates.

An issue's *own group* is a hash of its specific signature, or of its number if it stands alone. Duplicate
links join own groups, and the whole takes that of the oldest original as its id. So an id depends on no order
of events, and undoing a link brings the earlier ids back.
"""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import sqlalchemy as sa

from bot.store.corrections import Decisions
from bot.store.database import Database, Row
from bot.store.members import NO_CRASH
from bot.store.tables import issues

WOKEN = dict.fromkeys(("snoozed_at", "snoozed_until", "asked_at"))
_NEARBY = (
    "number open backfilled transferred created_at signature signature_key own_group group_id duplicate_of"
    " marked_duplicate_of family family_from bot_family confidence matches comment_id reconciled_labels"
    " invited_by"
)
_GROUPS = sa.select(issues.c.group_id).where(
    issues.c.repository_id == sa.bindparam("repository"), issues.c.group_id.is_not(None)
)
_GROUPS_BY = {
    name: _GROUPS.where(issues.c[name] == sa.bindparam("number")) for name in ("number", "duplicate_of")
}
_ANY_GROUP = _GROUPS.where(
    issues.c.own_group == sa.bindparam("own"), issues.c.number != sa.bindparam("but")
).limit(1)


def signature_key(signature: str) -> str:
    return hashlib.sha256(signature.encode(errors="replace")).hexdigest()[:16]


def lone_key(number: int) -> str:
    return signature_key(f"#{number}")


class Groups:
    def __init__(self, database: Database, repository_id: int) -> None:
        self._database = database
        self._repository_id = repository_id
        self._ours = issues.c.repository_id == repository_id

    def members(self, group_id: str) -> list[int]:
        query = sa.select(issues.c.number).where(self._ours, issues.c.group_id == group_id)
        return sorted(row.number for row in self._database.run(query))

    def nearby(self, numbers: Collection[int]) -> list[Row]:
        """These issues, and all that share a group or a specific signature with one, in order."""
        given = issues.alias()
        ours = sa.select(issues.c.number).where(self._ours)
        named = (given.c.repository_id == self._repository_id, given.c.number.in_(numbers))
        sharing = (
            ours.where(issues.c[name].in_(sa.select(given.c[name]).where(*named)))
            for name in ("number", "group_id", "signature_key")
        )
        query = sa.select(*(issues.c[name] for name in _NEARBY.split())).where(self._ours)
        rows = self._database.run(query.where(issues.c.number.in_(sa.union(*sharing))))
        return sorted(rows, key=lambda row: row.number)

    def joined_by(self, signature_key: str) -> str | None:
        """The group that a new report with this signature would be in."""
        return min(self._any_group(signature_key), default=None)

    def place_again(self, row: Row, decisions: Decisions) -> None:
        """By its stored signature. Its stored own group may be yet to come, from a job that is running."""
        alone = decisions.apart or not row.signature_key or row.family == NO_CRASH
        own_group = lone_key(row.number) if alone else row.signature_key
        self.place(row.number, own_group, decisions.original(row.number, row.marked_duplicate_of), row)

    def place(self, number: int, own_group: str, duplicate_of: int | None, before: Row | None) -> None:
        """Put a stored issue in its group. `before` is its row as it was, if it had one."""
        if (
            before
            and before.group_id
            and (before.own_group, before.duplicate_of) == (own_group, duplicate_of)
        ):
            return
        this = {"repository_id": self._repository_id, "number": number}
        same_signature = self._any_group(own_group)
        ends = [number, duplicate_of] if duplicate_of else [number]
        linked = self._groups("duplicate_of", *ends)
        if not (linked or duplicate_of or (before and before.duplicate_of)):
            self._database.update(
                issues, this, own_group=own_group, group_id=min(same_signature, default=own_group)
            )
        else:
            linked |= self._groups("number", *ends)
            # Without a group until the end, so that a job that is cut short here does it all again.
            self._database.update(issues, this, own_group=own_group, duplicate_of=duplicate_of, group_id=None)
            self._regroup(linked | same_signature, number)
        # Another job may have moved a neighbour meanwhile. Whichever of the two looks last sees both.
        neighbours = self._any_group(own_group, but=number)
        neighbours |= self._groups("duplicate_of", number) | self._groups("number", *ends)
        if len(neighbours) > 1:
            self._regroup(neighbours, number)

    @contextmanager
    def waking_those_that_join(self, original: int) -> Iterator[None]:
        """Or their snooze, or their wait for a reporter, would hide the original's group."""

        def hidden() -> set[int]:
            group = issues.c.group_id.in_(self._groups("number", original))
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
        affected = self._groups("number", number) | self._groups("duplicate_of", number)
        self._database.run(issues.update().where(self._ours, linked).values(duplicate_of=None))
        self._regroup(affected, number)

    def _groups(self, column: str, *numbers: int) -> set[str]:
        values = ({"repository": self._repository_id, "number": number} for number in numbers)
        return {row.group_id for each in values for row in self._database.run(_GROUPS_BY[column], each)}

    def _any_group(self, own_group: str, but: int = 0) -> set[str]:
        values = {"repository": self._repository_id, "own": own_group, "but": but}
        return {row.group_id for row in self._database.run(_ANY_GROUP, values)}

    def _regroup(self, group_ids: set[str], number: int) -> None:
        original = issues.alias()
        is_original = (original.c.repository_id == issues.c.repository_id) & (
            original.c.number == issues.c.duplicate_of
        )
        query = (
            sa.select(
                issues.c.own_group,
                issues.c.group_id,
                issues.c.duplicate_of,
                original.c.own_group.label("target"),
            )
            .outerjoin(original, is_original)
            .where(self._ours)
        )
        parts = (query.where(issues.c.group_id.in_(group_ids)), query.where(issues.c.number == number))
        rows = self._database.run(sa.union(*parts))
        links = [
            (row.duplicate_of, row.own_group, row.target or lone_key(row.duplicate_of))
            for row in rows
            if row.duplicate_of
        ]
        ids = _group_ids(links)
        unplaced = {row.own_group for row in rows if row.group_id is None}
        moving = {
            row.own_group
            for row in rows
            if row.own_group and row.group_id != ids.get(row.own_group, row.own_group)
        }
        for own_group in sorted(moving, key=unplaced.__contains__):
            theirs = {"repository_id": self._repository_id, "own_group": own_group}
            self._database.update(issues, theirs, group_id=ids.get(own_group, own_group))


def _group_ids(links: Sequence[tuple[int, str, str]]) -> dict[str, str]:
    """Each linked own group's id. A link is the original's number, then the copy's and its own groups."""
    neighbours = defaultdict(list)
    for _, copy, original in links:
        neighbours[copy].append(original)
        neighbours[original].append(copy)
    copies = {copy for _, copy, original in links if copy != original}
    ids: dict[str, str] = {}
    for _, _, anchor in sorted(links, key=lambda link: (link[2] in copies, link[0])):
        waiting = [anchor]
        while waiting:
            if (own_group := waiting.pop()) not in ids:
                ids[own_group] = anchor
                waiting += neighbours[own_group]
    return ids
