"""Run the server's own job for one event, on a database that lasts only as long as that."""

import logging
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from bot.action.traces import recall_issue
from bot.action.workflow import ACCOUNT, Workflow, WorkflowApp
from bot.backends.mirror import Mirrors
from bot.core.errors import SetupError
from bot.core.job import Job, Later
from bot.github.app import Installation
from bot.github.attachments import AttachmentReader
from bot.github.errors import Gone, NotFound, RateLimited, Unavailable
from bot.github.repository import UnreadableFile
from bot.github.transport import Unauthorized
from bot.issues.answer import triage_issue
from bot.issues.label_choices import is_family_label
from bot.issues.reconcile import own_comment
from bot.jobs.context import Context
from bot.jobs.settings import current_settings
from bot.settings import SETTINGS_PATH
from bot.settings.repository import InvalidSettings, RepositorySettings, parse_settings
from bot.store.database import Database, Row
from bot.store.issues import IssueRecord
from bot.store.migrate import migrate

log = logging.getLogger(__name__)

# A waiting runner costs minutes, and a failed run can be started again.
PATIENCE_SECONDS = 180
# For the repository's history. Past either, the comment goes without what the code says.
FETCH_SECONDS = 90
MIRROR_BYTES = 2 * 10**9
# An event can outrun GitHub's own replicas.
LOOKS_FOR_MISSING = 3


class GaveUp(Exception):
    pass


def triage_event(workflow: Workflow, job: Job) -> Row | None:
    """The issue as the server would store it, if the bot has a view of it."""
    with (
        tempfile.TemporaryDirectory(prefix="crashbot-") as folder,
        closing(Database(f"sqlite:///{folder}/crashbot.sqlite")) as database,
        closing(Installation(WorkflowApp(workflow), job.installation_id, lambda: None)) as github,
    ):
        migrate(database)
        attachments = AttachmentReader(workflow.server_url.rstrip("/"))
        mirrors = Mirrors(Path(folder), MIRROR_BYTES, FETCH_SECONDS)
        context = Context(
            job, database, github, attachments, takes_commands=False, mirrors=mirrors, waits_for_source=True
        )
        with suppress(Gone):
            _persist(context, partial(_triage, context))
        row = _record(context).load()
        return row if row and row.signature else None


def _triage(context: Context) -> None:
    settings, arguments = _valid_settings(context), dict(context.job.arguments)
    if "checksum" in arguments and not is_family_label(arguments.pop("checksum"), settings):
        return
    if settings.shadow:
        log.info("Shadow mode is on, so nothing is written")
    # After a failure the database knows more than GitHub, such as that a post may still arrive.
    if not _record(context).load():
        recall_issue(context, arguments["number"], settings)
    _withdraw_double(context)
    triage_issue(context, **arguments)
    if _withdraw_double(context):
        # The other run may have read an older text.
        triage_issue(context, arguments["number"])


def _valid_settings(context: Context) -> RepositorySettings:
    """There are no last good settings to fall back on, and the defaults may do what the file forbids."""
    try:
        parse_settings(context.repository.file(SETTINGS_PATH) or b"")
    except (InvalidSettings, UnreadableFile) as error:
        raise SetupError(f"nothing is written until {SETTINGS_PATH} is mended:\n{error}") from None
    return current_settings(context)


def _withdraw_double(context: Context) -> bool:
    """Two runs at once may both post. The one that came second deletes its comment."""
    repository, row = context.repository, _record(context).load()
    if not (row and row.comment_attempted_at and row.comment_id):
        return False
    comments = repository.comments(row.number)
    posted = next((comment for comment in comments if comment.id == row.comment_id), None)
    if posted is None or posted == own_comment(comments):
        return False
    repository.delete_comment(posted.id)
    if not posted.by_us:
        # No later run would know this comment, so each would post another.
        raise SetupError(f"GITHUB_TOKEN must be the workflow's own, which writes as {ACCOUNT}[bot]")
    log.info("Another run commented first, so this one deleted its comment")
    return True


def _record(context: Context) -> IssueRecord:
    return context.issue_record(context.job.arguments["number"])


def _persist(context: Context, attempt: Callable[[], None]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return attempt()
        except Unauthorized:
            raise SetupError("GitHub refused GITHUB_TOKEN") from None
        except (Later, RateLimited) as wait:
            seconds, reason = wait.seconds, str(wait)
        except (Unavailable, NotFound) as error:
            if isinstance(error, NotFound) and context.failures + 1 >= LOOKS_FOR_MISSING:
                raise
            seconds, reason = 2**context.failures, str(error)
            context.failures += 1
        if time.monotonic() + seconds > deadline:
            raise GaveUp(f"{reason}. Run this job again later")
        log.warning("Trying again in %.0f s: %s", seconds, reason)
        time.sleep(seconds)
