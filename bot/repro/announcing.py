"""Make the issue show how a run stands: its comment, the labels, and the diagnosis."""

from dataclasses import replace

from bot.comments.repro_details import doubts_of
from bot.comments.repro_result import render_run
from bot.jobs.context import Context
from bot.jobs.own_comments import OwnComment
from bot.jobs.settings import current_settings, stored_settings
from bot.store.corrections import Corrections
from bot.store.inbox import add_delivery
from bot.store.proofs import confirms
from bot.store.runs import Run, Runs

CONFIRMED, NOT_REPRODUCED = "repro: confirmed", "repro: not reproduced"
# News is shown at once. Mere progress waits this long, as GitHub allows only 500 writes an hour.
PROGRESS_SECONDS = 60


def is_preview(run: Run) -> bool:
    """It was planned for the queue's page, so no reason for holding it was ever given on the issue."""
    return run.held_because is None and run.approval is None


def announce(context: Context, runs: Runs, run: Run) -> None:
    if is_preview(run):
        return
    comment = OwnComment(context, run.number, f"run-{run.id}")
    reproduced = run.result is not None and run.result.verdict == "reproduced"
    news = run.status + (" reproduced" if reproduced else "") + (" cancelled" if run.cancelled_by else "")
    settings = stored_settings(context) if news == run.announced else current_settings(context)
    if settings.shadow:
        return
    rest_seconds = PROGRESS_SECONDS if news == run.announced else 0
    comment.show(render_run(run), rest_seconds, unfinished=run.status != "finished")
    if news == run.announced:
        return
    if (confirms(run) or _refutes(run)) and settings.labels.enabled:
        _label(context, run.number, CONFIRMED if reproduced else NOT_REPRODUCED)
    if confirms(run):
        arguments = {"number": run.number}
        job = replace(context.job, handler="triage_issue", subject=f"issue {run.number}", arguments=arguments)
        add_delivery(context.database, f"run-{run.id}-proof-{run.status}", "repro", [job])
    runs.update(run, announced=news)


def _refutes(run: Run) -> bool:
    """Only a whole run at the reporter's version, on a machine like theirs, counts against a report."""
    result = run.result
    if result is None or result.status != "finished" or doubts_of(run, result):
        return False
    return result.refutes_report and not any(crash.verdict == "reproduced" for crash in result.crashes)


def _label(context: Context, number: int, name: str) -> None:
    """As with every label, what a person added or removed stays so. A pass does not undo a reproduction."""
    if Corrections(context.database, context.job.repository_id).decisions(number, None, ()).quiet:
        return
    repository = context.repository
    present = {label.casefold() for label in repository.issue(number).labels}
    last = {event.name.casefold(): event for event in repository.label_history(number)}
    ours = {label for label, event in last.items() if event.by_us}
    if name == NOT_REPRODUCED and CONFIRMED in present:
        return
    if name not in present and (name not in last or name in ours):
        repository.add_labels(number, [name])
    if name == CONFIRMED and NOT_REPRODUCED in present & ours:
        repository.remove_label(number, NOT_REPRODUCED)
