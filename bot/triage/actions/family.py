"""Confirm or change the family of whole groups: `c`, `f` and `/family`."""

from bot.commands.command import BadUsage, Call, Command
from bot.commands.corrections import corrector_for, undo_command
from bot.core.errors import Declined
from bot.core.words import counted
from bot.github.models import Role
from bot.memory.family_names import MOST_SUGGESTED, families_like, family_titles, no_such_family
from bot.store.actions import Step
from bot.store.issue_sets import Issues
from bot.store.members import NO_CRASH
from bot.triage.actions import old_issues
from bot.triage.actions.action import Action, Dialog, Field, Plan
from bot.triage.actions.selection import Selection, listed, named

TOO_GENERAL = "This crash is too general for the choice to carry over to other reports"
_MOST_ALIKE = 5


def _confirm(selection: Selection) -> Plan:
    known = family_titles(selection.settings)
    if lapsed := [group for group in selection.groups if group.standing.family not in known]:
        raise Declined(f"The family of {named(lapsed)} is no longer defined. Choose another.")
    steps = [
        Step(group.number, corrections=[["family", group.standing.family]]) for group in selection.groups
    ]
    return Plan(f"Confirmed the family of {named(selection.groups)}", "confirmed the family", steps)


def _change(selection: Selection) -> Plan:
    known, typed = family_titles(selection.settings), selection.text("family")
    if len(like := families_like(typed, known)) > 1:
        raise Declined(f"Several families fit: {', '.join(like[:MOST_SUGGESTED])}.")
    if like != [chosen := typed.lower()]:
        raise no_such_family(typed, known)
    groups = {group.number: group for group in selection.groups}
    invited, on_old_issues = ({}, "") if chosen == NO_CRASH else old_issues.invitations(selection, groups)
    summary = f"Set the family of {named(selection.groups)} to {chosen}"
    preview = f"{counted(sum(len(group.issues) for group in selection.groups), 'report')} will be {chosen}"
    if chosen == NO_CRASH:
        preview += ", and leave the queue. History lists them"
    if all(issue.signature_key is None for group in selection.groups for issue in group.issues):
        summary += f". {TOO_GENERAL}: merge those on its page"
        preview += f". {TOO_GENERAL}"
    steps = [Step(number, corrections=[["family", chosen]]) for number in groups]
    return Plan(summary, f"set the family to {chosen}", steps, f"{preview}. {on_old_issues}", invited)


def _restore(selection: Selection) -> Plan:
    number = selection.number("number") or 0
    if not any(
        (row.family, row.family_from) == (NO_CRASH, number)
        for row in selection.stored.read([number], "family", "family_from")
    ):
        raise Declined("That issue is no longer marked as no crash.")
    step = Step(number, corrections=[["undo", "family"]])
    return Plan(f"Took back that #{number} is no crash", f"took back that #{number} is no crash", [step])


def _command(call: Call, text: str) -> str | None:
    if len(words := text.replace("`", "").lower().split()) != 1:
        raise BadUsage("Name one family.")
    with corrector_for(call) as corrector:
        corrector.set_family(call.number, words[0])
        corrector.invite(call.number, [call.number])
    stored = Issues(call.context.database, call.context.job.repository_id)
    [issue] = stored.read([call.number], "signature", "signature_key", "group_id")
    if not issue.signature or issue.signature_key:
        return None
    same = stored.read(stored.with_generic_signature(issue.signature, _MOST_ALIKE), "group_id")
    if others := [other.number for other in same if other.group_id != issue.group_id]:
        return (
            f"{TOO_GENERAL}. The same error is in {listed(others)}: `/duplicate` joins those with one cause."
        )
    return None


CONFIRM = Action(name="confirm", plan=_confirm, label="Confirm", key="c")
CHANGE = Action(
    name="family",
    plan=_change,
    label="Family",
    key="f",
    dialog=Dialog(
        "Change the family",
        "Set the family",
        [
            Field(
                "family",
                "Family",
                "Any part of its name will do: unknown if none fits, none if it is no crash.",
                "family",
            ),
            old_issues.FIELD,
        ],
    ),
    commands=[
        Command(
            "family",
            "ID",
            "Set the family: `unknown` if none fits, `none` if no crash.",
            Role.TRIAGE,
            _command,
        ),
        undo_command("family", "family"),
    ],
)
RESTORE = Action(name="restore", plan=_restore, undoable=False, regroups=True, needs_group=False)
