"""A correction says nothing on an old issue that the bot has never answered, unless its dialog is told to."""

from collections.abc import Mapping

from bot.core.words import counted
from bot.memory.corrector import is_old_and_unanswered
from bot.triage.actions.action import Field
from bot.triage.actions.selection import Selected, Selection, listed

FIELD = Field(
    "invite", "Also label and comment on old issues that the bot has never answered", kind="checkbox"
)


def invitations(selection: Selection, groups: Mapping[int, Selected]) -> tuple[dict[int, list[int]], str]:
    """For a `Plan`, and its preview. Each group is by the issue that gets its correction."""
    if selection.settings.shadow:
        return {}, "In shadow mode nothing changes on GitHub."
    columns, old = ("open", "comment_id", "transferred", "created_at"), {}
    for number, group in groups.items():
        rows = selection.stored.read([issue.number for issue in group.open], *columns)
        old[number] = [row.number for row in rows if is_old_and_unanswered(row)]
    if not (numbers := [number for some in old.values() for number in some]):
        return {}, ""
    which = f"{counted(len(numbers), 'old issue')} ({listed(numbers)})"
    if selection.text(FIELD.name):
        return old, f"It may post a first comment on {which}, which notifies the reporters."
    return {}, f"It posts no comment on {which}."
