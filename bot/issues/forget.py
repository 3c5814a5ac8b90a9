"""Delete what is stored of an issue, a repository or an installation."""

import time
from collections.abc import Sequence
from dataclasses import replace

from bot.core.command_lines import command_lines, is_cancel
from bot.core.job import Later
from bot.github.errors import Gone, NotFound, OutOfReach
from bot.github.models import Issue
from bot.issues.duplicates import tell_duplicates
from bot.jobs.context import Context
from bot.repro.following import ask_to_stop
from bot.repro.forgetting import forget_runs
from bot.store.commands import CommandRecord
from bot.store.corrections import Corrections
from bot.store.database import Row
from bot.store.groups import Groups
from bot.store.memory import StoredMemory
from bot.store.refusals import retry_refused
from bot.store.repositories import (
    delete_installation,
    delete_repository,
    list_repositories,
    stored_repository,
)
from bot.store.runs import Runs

_OBEYED_WITHIN_SECONDS = 3600
# A webhook can outrun GitHub's own replicas, so a 404 is not believed until the job has failed this often.
LOOKS_FOR_MISSING = 3


def read_or_forget(context: Context, number: int, *, unlisted: bool = False) -> Issue | None:
    """None if the issue has gone, whether or not a webhook said so. `unlisted` is when a list lacks it."""
    try:
        return context.repository.issue(number)
    except Gone:
        pass
    except NotFound as error:  # as when it is hidden as spam, or has moved out of the App's sight
        too_early = not unlisted and context.failures < LOOKS_FOR_MISSING
        if isinstance(error, OutOfReach) or too_early or context.history.has_issue(number):
            raise
    forget_issue(context, number)
    return None


def forget_issue(context: Context, number: int) -> None:
    database, repository_id = context.database, context.job.repository_id
    record = context.issue_record(number)
    with database.transaction(flush=True):
        Corrections(database, repository_id).forget_mentions(number)
        Groups(database, repository_id).leave(number)
        record.forget_traces()
        if record.load():
            record.delete()
            unlearn(context)
        tell_duplicates(context, number, replies_changed=True)
        forget_runs(context, number)
    database.scrub()


def forget_comment(context: Context, comment_id: int) -> None:
    """What it added to the diagnosis goes when the issue is read again."""
    record = CommandRecord(context.database, context.job.repository_id, comment_id)
    # Its commands may still wait. A deleted comment can stop a run, and do nothing else.
    if (waiting := record.delivered()) and (cancels := list(filter(is_cancel, command_lines(waiting.body)))):
        record.replace_delivered(replace(waiting, body=cancels[0]))
    else:
        record.erase_delivered_text()
    record.erase_text()
    context.database.scrub()


def forget_edited_commands(context: Context, comment_id: int) -> None:
    """An edit may take a secret out of a command, which is still obeyed and answered as it was written."""
    record = CommandRecord(context.database, context.job.repository_id, comment_id)
    waiting, done = record.delivered(), record.load()
    since = waiting.written_at if waiting else done.obeyed_at if done and not done.answered else 0
    if time.time() - since < _OBEYED_WITHIN_SECONDS:
        raise Later(30)
    forget_comment(context, comment_id)


def unlearn(context: Context) -> None:
    """The repository's model may hold something of a crash that is gone, so it is made anew."""
    StoredMemory(context.database, context.job.repository_id).delete_weights()
    # Even with no model: one that is being fitted now has read the crash.
    if Corrections(context.database, context.job.repository_id).families():
        context.enqueue("refit_model", "model", afresh=True)


def forget_repository(context: Context) -> None:
    stored = stored_repository(context.database, context.job.repository_id)
    # A repository that has moved to another installation belongs to that one.
    _forget_repositories(
        context, [stored] if stored and stored.installation_id == context.job.installation_id else []
    )


def forget_installation(context: Context) -> None:
    _forget_repositories(context, list_repositories(context.database, context.job.installation_id))
    delete_installation(context.database, context.job.installation_id)


def _forget_repositories(context: Context, repositories: Sequence[Row]) -> None:
    database = context.database
    for repository in repositories:
        for run in Runs(database, repository.id).active():
            ask_to_stop(context.in_repository(repository.id), run)
        delete_repository(database, repository.id)
    # They find that nothing is left, and end.
    retry_refused(database, context.job.installation_id)
    database.scrub()
