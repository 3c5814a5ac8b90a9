"""A family label that a triager adds or removes is a correction. GitHub's own history says who did what."""

import zlib
from collections.abc import Mapping, Sequence

from bot.github.models import Issue, LabelEvent, Role
from bot.jobs.context import Context
from bot.memory.corrector import correcting
from bot.settings.repository import RepositorySettings
from bot.store.corrections import Actor, Corrections
from bot.store.database import Row
from classifier import Project
from classifier.results import UNKNOWN


def family_labels(settings: RepositorySettings) -> dict[str, str]:
    """Each family, by its label in lower case."""
    return {settings.labels.family_label(id).casefold(): id for id in Project(settings.families).families}


def is_family_label(checksum: int, settings: RepositorySettings) -> bool:
    return any(zlib.crc32(label.encode()) == checksum for label in family_labels(settings))


def note_label_choice(
    context: Context, issue: Issue, settings: RepositorySettings, before: Row | None
) -> bool:
    """Record what people did to the family label. True if a later decision has overruled that."""
    labels = family_labels(settings)
    corrections = Corrections(context.database, context.job.repository_id)
    present = labels.keys() & map(str.casefold, issue.labels)
    expected = labels.keys() & map(str.casefold, (before and before.reconciled_labels) or ())
    rows = _family_rows(corrections, issue.number) if before else []
    if present == expected and not rows:
        return False
    events = [e for e in context.repository.label_history(issue.number) if e.name.casefold() in labels]
    changed = _undo_reversed(context, rows, events)
    choice, family = _choice(events, present, labels)
    source = _actor(choice).source if choice else None
    if choice and all(row.source != source for row in rows) and _is_new_decision(context, choice, rows):
        context.issue_record(issue.number).ensure(issue)
        with correcting(context.database, context.job.repository_id, _actor(choice)) as corrector:
            corrector.set_family(issue.number, family)
        changed = True
    if changed:
        rows = _family_rows(corrections, issue.number)
    holding = [row.source for row in rows if row.undone_at is None]
    return holding[-1] != source if holding else any(row.source == source for row in rows)


def _family_rows(corrections: Corrections, number: int) -> list[Row]:
    return [row for row in corrections.history(number) if row.kind == "family"]


def _choice(
    events: Sequence[LabelEvent], present: set[str], labels: Mapping[str, str]
) -> tuple[LabelEvent | None, str]:
    """The last family label that a person added and left, or else their removal of ours."""
    last: dict[str, LabelEvent] = {}
    removals = []
    for event in events:
        previous = last.pop(name := event.name.casefold(), None)
        last[name] = event
        if event.person and not event.added and previous and previous.by_us:
            removals.append(event)
    for name, event in reversed(last.items()):
        if event.person and event.added and name in present:
            return event, labels[name]
    standing = [event for event in removals if event in last.values()]
    return standing[-1] if standing and not present else None, UNKNOWN


def _is_new_decision(context: Context, choice: LabelEvent, rows: Sequence[Row]) -> bool:
    # GitHub rounds its times down to the second.
    if any(row.undone_at is None and row.made_at > choice.at + 1 for row in rows):
        return False
    return _may_correct(context, choice)


def _may_correct(context: Context, event: LabelEvent) -> bool:
    """An issue template adds labels in the reporter's name."""
    return bool(event.person and context.repository.role(event.person) >= Role.TRIAGE)


def _undo_reversed(context: Context, rows: Sequence[Row], events: Sequence[LabelEvent]) -> bool:
    """Undo the choices whose label a person has changed back."""
    holding = {row.source for row in rows if row.undone_at is None}
    undone = False
    for at, event in enumerate(events):
        if (source := _actor(event).source) in holding:
            later = (e for e in events[at + 1 :] if e.name.casefold() == event.name.casefold())
            if reversal := next((e for e in later if _may_correct(context, e)), None):
                with correcting(context.database, context.job.repository_id, _actor(reversal)) as corrector:
                    corrector.take_back(source)
                undone = True
    return undone


def _actor(event: LabelEvent) -> Actor:
    return Actor(event.person or "", f"label {event.id}", event.at)
