"""Merge and split groups, by the duplicate links that `bot.store.groups` explains."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from bot.queue.acts.models import Draft, Refusal, Step
from bot.queue.acts.selection import Selection, count, issue_number
from bot.store.database import Row
from bot.store.tables import issues

MOST_SPLIT = 100


def merge(selection: Selection) -> Draft:
    ids = [group.id for group in sorted(selection.groups, key=lambda group: group.issues[0].created_at)]
    if into := selection.number("into"):
        query = sa.select(issues.c.group_id).filter_by(repository_id=selection.repository_id, number=into)
        target = selection.database.first(query.where(issues.c.signature.is_not(None)))
        if not (target and target.group_id):
            raise Refusal(f"#{into} is not among this repository's crashes.")
        ids = list(dict.fromkeys([target.group_id, *ids]))
    if len(ids) < 2:
        raise Refusal("That is one group already. Select two, or name an issue of another.")
    original, *others = (_root(_links(selection, id)).number for id in ids)
    steps = [Step(number, rulings=[["duplicate", original]]) for number in others]
    what = f"#{others[0]}" if len(others) == 1 else count(len(others), "group")
    return Draft(f"Merged {what} into #{original}", f"merged {what} into #{original}", steps, original)


def split(selection: Selection) -> Draft:
    """The chosen issues become one new group, and the rest stay together."""
    if len(selection.groups) != 1:
        raise Refusal("Split one group at a time.")
    [group], leaving = selection.groups, sorted({issue_number(word) for word in selection.words("numbers")})
    if not 1 <= len(leaving) <= MOST_SPLIT:
        raise Refusal(f"Select 1 to {MOST_SPLIT} issues to split off.")
    members = {issue.number for issue in group.issues}
    if strangers := [number for number in leaving if number not in members]:
        raise Refusal(f"#{strangers[0]} is not in this group any more. Reload the page.")
    if len(leaving) == len(members):
        raise Refusal("Leave at least one issue in the group.")
    first, *rest = leaving
    steps = [Step(first, rulings=[["distinct", None]])]
    steps += [Step(number, rulings=[["distinct", None], ["duplicate", first]]) for number in rest]
    staying = [row for row in _links(selection, group.id) if row.number not in leaving]
    steps += _mending(staying, set(leaving))
    what = count(len(leaving), "issue") if rest else f"#{first}"
    return Draft(f"Split {what} off into a new group", f"split off {what}", steps, _root(staying).number)


def _links(selection: Selection, group_id: str) -> Sequence[Row]:
    query = sa.select(issues.c.number, issues.c.home, issues.c.duplicate_of).order_by(issues.c.number)
    rows = selection.database.run(query.filter_by(repository_id=selection.repository_id, group_id=group_id))
    if not rows:
        raise Refusal("A group has just changed. Reload the page.")
    return rows


def _root(rows: Sequence[Row]) -> Row:
    """The oldest issue that repeats no other, if possible an original. A link from it replaces none."""
    originals = {row.duplicate_of for row in rows}
    return min(rows, key=lambda row: (row.duplicate_of is not None, row.number not in originals, row.number))


def _mending(staying: Sequence[Row], leaving: set[int]) -> list[Step]:
    """Links in place of those that led to, or through, the issues that leave."""
    root, homes = _root(staying), {row.number: row.home for row in staying}
    rulings: dict[int, list[Any]] = {}
    if root.duplicate_of in leaving:
        rulings[root.number], homes[root.number] = ["distinct", None], f"#{root.number}"
    neighbours, residents = defaultdict(list), defaultdict(list)
    for row in staying:
        residents[homes[row.number]].append(row)
        original = row.duplicate_of
        if original in leaving and row is not root:
            original = root.number
            rulings[row.number] = ["duplicate", original]
        if original in homes:
            neighbours[homes[row.number]].append(homes[original])
            neighbours[homes[original]].append(homes[row.number])
    seen: set[str] = set()
    for start in [homes[root.number], *residents]:
        part, waiting = [], [start]
        while waiting:
            if (home := waiting.pop()) not in seen:
                seen.add(home)
                part += residents[home]
                waiting += neighbours[home]
        if part and start != homes[root.number]:
            rulings[_root(part).number] = ["duplicate", root.number]
    return [Step(number, rulings=[ruling]) for number, ruling in rulings.items()]
