"""Take issues out of their group: "Split off" and `/duplicate no`."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from typing import Any

from bot.commands.command import Call, Command
from bot.commands.corrections import corrector_for
from bot.core.errors import Declined
from bot.core.words import counted
from bot.github.models import Role
from bot.store.actions import Step
from bot.store.groups import lone_key
from bot.triage.actions.action import Action, Plan
from bot.triage.actions.links import Link, links_of, root_of
from bot.triage.actions.selection import Selected, Selection

MOST_SPLIT = 100


def _plan(selection: Selection) -> Plan:
    """The chosen issues become one new group, and the rest stay together."""
    if len(selection.groups) != 1:
        raise Declined("Split one group at a time.")
    [group], leaving = selection.groups, selection.ticked()
    if not 1 <= len(leaving) <= MOST_SPLIT:
        raise Declined(f"Select 1 to {MOST_SPLIT} issues to split off.")
    if len(leaving) == len(group.issues):
        raise Declined("Leave at least one issue in the group.")
    links = links_of(selection, group.id)
    staying = [link for link in links if link.number not in leaving]
    going = [link for link in links if link.number in leaving]
    # A signature that leaves whole, as after a mistaken merge, goes on gathering its new reports.
    torn = {link.own_group for link in staying}
    outside = {link.duplicate_of for link in going} - set(leaving)
    steps = [
        *_side(going, outside, torn),
        *_keeping_choice(group, leaving, list(_side(staying, leaving, ()))),
    ]
    what = counted(len(leaving), "issue") if len(leaving) > 1 else f"#{leaving[0]}"
    return Plan(f"Split {what} off into a new group", f"split off {what}", steps)


def _keeping_choice(group: Selected, leaving: Container[int], steps: list[Step]) -> list[Step]:
    """What stays is still triaged when the issue on which its family was chosen leaves."""
    choice = group.standing.choice
    if not (choice and choice.number in leaving and group.standing.state != "triage"):
        return steps
    heirs = (issue for issue in (*group.current, *group.issues) if issue.number not in leaving)
    if (heir := next(heirs)).family != choice.family:
        return steps
    own = next((step for step in steps if step.number == heir.number), Step(heir.number))
    chosen = replace(own, corrections=[*own.corrections, ["family", choice.family]])
    return [*(step for step in steps if step is not own), chosen]


def _side(links: Sequence[Link], outside: Container[int | None], torn: Container[str]) -> Iterator[Step]:
    """Make one group of these issues, with no link to those `outside`, and none in a `torn` own group."""
    cut = {link.number for link in links if link.duplicate_of and link.duplicate_of in outside}
    apart = {link.number for link in links if link.own_group in torn}
    links = [
        Link(number, lone_key(number) if number in apart else own_group, None if number in cut else original)
        for number, own_group, original in links
    ]
    root = root_of(links)
    loose = (part for part in _parts(links) if all(link.number != root for link in part))
    joining = {*map(root_of, loose), *cut}
    for number, _, original in links:
        corrections: list[list[Any]] = [["distinct", None]] if number in apart else []
        if number in joining and number != root:
            corrections.append(["duplicate", root])
        elif number in apart and original:
            corrections.append(["duplicate", original])
        elif number in cut and number not in apart:
            corrections.append(["unlinked", None])
        # The root has a step in any case, so that this side's history tells of the split.
        if corrections or number == root:
            yield Step(number, corrections=corrections)


def _parts(links: Sequence[Link]) -> Iterator[list[Link]]:
    """The groups that these issues would form."""
    own_groups = {link.number: link.own_group for link in links}
    neighbours, residents = defaultdict(list), defaultdict(list)
    for link in links:
        residents[link.own_group].append(link)
        if link.duplicate_of and (other := own_groups.get(link.duplicate_of)):
            neighbours[link.own_group].append(other)
            neighbours[other].append(link.own_group)
    while residents:
        part, waiting = [], [next(iter(residents))]
        while waiting:
            part += residents.pop(own_group := waiting.pop(), [])
            waiting += neighbours.pop(own_group, [])
        yield part


def _command(call: Call, _text: str) -> None:
    with corrector_for(call) as corrector:
        corrector.set_distinct(call.number)


SPLIT = Action(
    name="split",
    plan=_plan,
    commands=[Command("duplicate no", "", "Record that this repeats no other issue.", Role.TRIAGE, _command)],
)
