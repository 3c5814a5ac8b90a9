"""Close issues on GitHub as duplicates."""

from bot.commands.corrections import corrector_for
from bot.core.errors import Declined
from bot.core.words import counted
from bot.github.errors import Gone, NotFound
from bot.github.repository import Repository
from bot.store.actions import Step
from bot.triage.actions.action import Action, Dialog, Field, Plan, Work, source_of
from bot.triage.actions.selection import Selected, Selection, bounded, listed


def _plan(selection: Selection) -> Plan:
    given, ticked = selection.number("original"), selection.ticked()
    by_group = []
    for group in selection.groups:
        original = given or _original_of(group)
        closing = [issue.number for issue in group.open if issue.number != original]
        closing = [number for number in closing if number in ticked] if ticked else closing
        by_group.append([Step(number, pending=True, task={"original": original}) for number in closing])
    steps, rest = bounded(by_group)
    if not steps:
        raise Declined("No other issue is open there. To close it as a duplicate, name the original.")
    for stored in selection.stored.read([given or 0], "duplicate_of"):
        if any(step.number == stored.duplicate_of for step in steps):
            raise Declined(f"#{given} is itself marked as a duplicate of #{stored.duplicate_of}.")
    originals = sorted({step.task["original"] for step in steps})
    closing = [step.number for step in steps]
    preview = f"Closes {counted(len(steps), 'issue')} ({listed(closing)}) in favour of {listed(originals)}."
    what = f"#{steps[0].number} as a duplicate" if len(steps) == 1 else f"{len(steps)} issues as duplicates"
    if len(originals) > 1:
        return Plan(f"Closed {what}{rest}", "closed its duplicates", steps, preview)
    what += f" of #{originals[0]}"
    return Plan(f"Closed {what}{rest}", f"closed {what}", steps, preview)


def _original_of(group: Selected) -> int:
    """An open one, so that a crash that came back is not closed as a duplicate of one that was fixed."""
    candidates = group.open or group.issues
    return next((issue for issue in candidates if not issue.duplicate_of), candidates[0]).number


def _work(work: Work) -> None:
    number, of = work.call.number, work.task["original"]
    issue = work.repository.issue(number)
    if not (issue.open or (work.progress and issue.closed_as == "duplicate")):
        work.store(open=False, closed_as=issue.closed_as, closed_at=issue.closed_at)
        return
    if "closed_at" not in work.progress:
        closed_at = issue.closed_at
        if issue.open:
            original_id = _id_of(work.repository, of)
            work.note(closing=True)
            closed_at = work.repository.close_as_duplicate(number, original_id)
        work.store(open=False, closed_as="duplicate", closed_at=closed_at)
        work.note(closed_at=closed_at)
    # Only now, or the bot would comment on an issue that is about to be closed.
    with corrector_for(work.call, of) as corrector:
        corrector.set_duplicate(number, of)


def _id_of(repository: Repository, number: int) -> int:
    try:
        original = repository.issue(number)
    except (NotFound, Gone):
        original = None
    if original is None or original.is_pull_request:
        raise Declined(f"This repository has no issue {number}.")
    return original.id


def _undo(work: Work) -> None:
    number = work.call.number
    issue = work.repository.issue(number)
    if not issue.open and (issue.closed_as, issue.closed_at) != ("duplicate", work.progress.get("closed_at")):
        raise Declined("Someone has closed it again since, so it stays closed.")
    # First, or the bot would tell the reopened issue that it is a duplicate.
    work.store(marked_duplicate_of=None)
    with corrector_for(work.call) as corrector:
        corrector.take_back(source_of(work.record.id, number))
    if not issue.open:
        work.repository.reopen(number)
    work.store(open=True, closed_as=None, closed_at=None)


CLOSE = Action(
    name="close-duplicate",
    plan=_plan,
    work=_work,
    undo=_undo,
    on_github=True,
    counts_reports=True,
    label="Duplicate",
    key="d",
    dialog=Dialog(
        "Close as duplicate",
        "Close on GitHub",
        [
            Field(
                "original",
                "Of issue",
                "Leave it empty to keep each group's original open, and close the rest.",
                "issue",
            )
        ],
    ),
)
