"""Make one group of several: `m` and `/duplicate #N`."""

import re
from dataclasses import replace

from bot.commands.command import BadUsage, Call, Command
from bot.commands.corrections import corrector_for, undo_command
from bot.core.errors import Declined
from bot.core.words import counted
from bot.github.models import Role
from bot.store.actions import Step
from bot.store.groups import WOKEN, Groups
from bot.triage.actions import old_issues
from bot.triage.actions.action import Action, Dialog, Field, Plan
from bot.triage.actions.links import links_of, root_of
from bot.triage.actions.selection import Selected, Selection, changing


def _plan(selection: Selection) -> Plan:
    # Each group by the number that the person saw or typed, which need not be the one that is linked.
    names = {group.id: group.number for group in sorted(selection.groups, key=_age)}
    if into := selection.number("into"):
        if not (target := selection.stored.group_of(into)):
            raise Declined(f"#{into} is not among this repository's crashes.")
        names = {target: into} | names
    if len(names) < 2:
        raise Declined("That is one group already. Select two, or name an issue of another.")
    target, first = next(iter(names.items()))
    original = root_of(links_of(selection, target))
    joining = {
        root_of(links_of(selection, group.id)): group for group in selection.groups if group.id != target
    }
    # As `Groups.waking_those_that_join` does, in steps that can be undone.
    woken = (changing(issue, **WOKEN) for group in joining.values() for issue in group.standing.active)
    steps = {step.number: step for step in woken if step.after}
    for number in joining:
        steps[number] = replace(steps.get(number, Step(number)), corrections=[["duplicate", original]])
    invited, on_old_issues = old_issues.invitations(selection, joining)
    what = f"#{list(names.values())[1]}" if len(joining) == 1 else counted(len(joining), "group")
    [kept] = selection.stored.read([first], "title")
    preview = f"Merges {what} into #{first}, “{kept.title}”. No issue is closed. {on_old_issues}"
    return Plan(
        f"Merged {what} into #{first}", f"merged {what} into #{first}", list(steps.values()), preview, invited
    )


def _age(group: Selected) -> tuple[float, int]:
    """GitHub's times are whole seconds."""
    return group.issues[0].created_at, group.issues[0].number


def _command(call: Call, text: str) -> None:
    address = rf"https?://[^/\s]+/{re.escape(call.context.repository.full_name)}/issues/"
    if not (named := re.fullmatch(rf"(?i)(?:of +)?(?:#|{address})?([1-9][0-9]{{0,8}})\.?", text)):
        raise BadUsage("Name one issue of this repository.")
    original, groups = int(named[1]), Groups(call.context.database, call.context.job.repository_id)
    with corrector_for(call, original) as corrector, groups.waking_those_that_join(original):
        corrector.set_duplicate(call.number, original)
        corrector.invite(call.number, [call.number])


MERGE = Action(
    name="merge",
    plan=_plan,
    counts_reports=True,
    regroups=True,
    label="Merge",
    key="m",
    dialog=Dialog(
        "Merge groups",
        "Merge",
        [
            Field(
                "into",
                "Into the group of issue",
                "Leave it empty to merge the selected groups with each other.",
                "issue",
            ),
            old_issues.FIELD,
        ],
    ),
    commands=[
        Command("duplicate", "#N", "Record that this repeats another issue.", Role.TRIAGE, _command),
        undo_command("duplicate", "duplicate"),
    ],
)
