"""An undo is an action whose steps reverse those of another."""

from collections.abc import Sequence

from bot.core.words import counted
from bot.store.actions import ActionRecord, Step
from bot.store.database import Row
from bot.store.issue_sets import Issues
from bot.triage.actions.action import Plan


def plan_undo(record: ActionRecord, taken: Row) -> Plan:
    steps = [step for step in record.steps() if step.problem is None]
    restored = {step.number for step in unchanged(record, steps)} - _overtaken(record, taken, steps)
    reversed_steps = [
        Step(
            step.number,
            before=step.after if step.number in restored else {},
            after=step.before if step.number in restored else {},
            corrections=step.corrections,
            pending=step.pending or bool(step.progress),
        )
        for step in steps
    ]
    summary = f"Undone: {taken.summary.partition('. ')[0]}"
    if kept := sum(bool(step.after) and step.number not in restored for step in steps):
        summary += f". Later changes to {counted(kept, 'issue')} were kept"
    return Plan(summary, f"undid that {taken.login} {taken.history_text}", reversed_steps)


def unchanged(record: ActionRecord, steps: Sequence[Step]) -> list[Step]:
    """The steps whose issues are still as they left them."""
    by_number = {step.number: step for step in steps if step.after}
    names = {name for step in steps for name in step.after}
    return [
        by_number[row.number]
        for row in Issues(record.database, record.repository_id).read(by_number, *names)
        if all(_same(getattr(row, name), value) for name, value in by_number[row.number].after.items())
    ]


def _same(stored: object, wanted: object) -> bool:
    """GitHub has its own spelling of a login."""
    return str(stored or "").lower() == str(wanted or "").lower()


def _overtaken(record: ActionRecord, taken: Row, steps: list[Step]) -> set[int]:
    """The issues on which a later action set the same columns. Undoing that one now leads back past both."""
    by_number, overtaken = {step.number: step for step in steps}, set()
    for later in record.later_steps(taken.made_at):
        if (step := by_number.get(later.number)) and (shared := step.after.keys() & later.after.keys()):
            overtaken.add(step.number)
            if past := {name: step.before[name] for name in shared if later.before[name] == step.after[name]}:
                record.other(later.action_id).update_step(step.number, before=later.before | past)
    return overtaken
