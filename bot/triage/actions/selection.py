"""What a person has selected and typed, checked, and the pieces of which actions make their plans."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Self

from bot.core.errors import Declined
from bot.core.words import counted
from bot.github.repository import storable
from bot.settings.repository import RepositorySettings
from bot.store.actions import Step
from bot.store.database import Database
from bot.store.issue_sets import Issues
from bot.store.members import Member, Members, read_members
from bot.triage.clock import Clock
from bot.triage.states import Standing, standing_of
from classifier.masking import mask_secrets

MOST_GROUPS = 100
# GitHub allows 500 writes an hour. This leaves room for one issue of every group.
MOST_ISSUES = MOST_GROUPS
ALL_CLOSED = "Every issue there is closed. Reopen one on GitHub first."
AWAKE = dict.fromkeys(("done_at", "snoozed_at", "snoozed_until"))
MOST_TYPED = 4000
_LISTED = 8
ID = re.compile(r"[\w-]{1,64}", re.ASCII)
LOGIN = re.compile(r"[A-Za-z0-9][\w-]{0,99}", re.ASCII)


@dataclass(frozen=True)
class Selected:
    id: str
    # Oldest first.
    issues: list[Member]
    standing: Standing

    @classmethod
    def of(cls, group_id: str, members: Members, now: float) -> Self:
        return cls(group_id, members.issues, standing_of(members, Clock(now)))

    @property
    def open(self) -> list[Member]:
        return [issue for issue in self.issues if issue.open]

    @property
    def current(self) -> list[Member]:
        """The open issues, without those that were marked done before the crash came back."""
        return self.standing.active or self.open

    @property
    def number(self) -> int:
        return self.standing.first.number


@dataclass(frozen=True)
class Selection:
    database: Database
    repository_id: int
    groups: list[Selected]
    arguments: Mapping[str, str]
    now: float
    settings: RepositorySettings

    @property
    def stored(self) -> Issues:
        return Issues(self.database, self.repository_id)

    def text(self, name: str) -> str:
        return self.arguments.get(name, "").strip()

    def typed(self, name: str) -> str:
        """Free text, as it may be stored."""
        if len(text := self.text(name).replace("\r\n", "\n")) > MOST_TYPED:
            raise Declined(f"Type {MOST_TYPED:,} characters at most.")
        return mask_secrets(storable(text)).strip()

    def words(self, name: str) -> list[str]:
        return list(dict.fromkeys(self.text(name).replace(",", " ").split()))

    def number(self, name: str) -> int | None:
        return issue_number(text) if (text := self.text(name)) else None

    def ticked(self) -> list[int]:
        """The issues that `numbers` names, in order."""
        numbers = sorted({issue_number(word) for word in self.words("numbers")})
        members = {issue.number for group in self.groups for issue in group.issues}
        if strangers := [number for number in numbers if number not in members]:
            raise Declined(f"#{strangers[0]} is not in this group any more. Reload the page.")
        return numbers

    def named_issue(self) -> Member | None:
        """The issue that `number` names, if that is given."""
        if (number := self.number("number")) is None:
            return None
        for issue in (issue for group in self.groups for issue in group.issues if issue.number == number):
            return issue
        raise Declined(f"#{number} is not in this group any more. Reload the page.")


def select_groups(database: Database, repository_id: int, ids: Sequence[str], now: float) -> list[Selected]:
    ids = list(dict.fromkeys(ids))
    if len(ids) > MOST_GROUPS:
        raise Declined(f"Select {MOST_GROUPS} groups at most.")
    found = read_members(database, repository_id, [id for id in ids if ID.fullmatch(id)])
    if len(found) < len(ids):
        raise Declined("A group has been merged or removed since you saw it. Nothing was done.")
    return [Selected.of(id, found[id], now) for id in ids]


def issue_number(text: str) -> int:
    if not (named := re.fullmatch(r"#?([1-9][0-9]{0,8})", text)):
        raise Declined("Give an issue's number, such as #123.")
    return int(named[1])


def changing(issue: Member, **columns: Any) -> Step:
    """A step that sets those of these columns that differ."""
    after = {name: value for name, value in columns.items() if getattr(issue, name) != value}
    return Step(issue.number, {name: getattr(issue, name) for name in after}, after)


def named(groups: Sequence[Selected]) -> str:
    return f"#{groups[0].number}" if len(groups) == 1 else counted(len(groups), "group")


def listed(numbers: Sequence[int]) -> str:
    more = f" and {len(numbers) - _LISTED:,} more" if len(numbers) > _LISTED else ""
    return ", ".join(f"#{number}" for number in sorted(numbers)[:_LISTED]) + more


def bounded(by_group: Sequence[Sequence[Step]]) -> tuple[list[Step], str]:
    """A fair share of each group's steps, and what to say of the rest."""
    steps = [step for turn in zip_longest(*by_group) for step in turn if step]
    left = len(steps) - MOST_ISSUES
    return steps[:MOST_ISSUES], f". Do it again for the other {counted(left, 'issue')}" if left > 0 else ""
