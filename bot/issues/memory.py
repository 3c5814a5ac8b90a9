"""The repository's memory as a job sees it, and the job that refits its model."""

import logging
import re
import time
from functools import cache, partial

from bot.github.errors import Refused
from bot.github.history import Ending
from bot.issues.decision import Snapshot
from bot.issues.recall import Memory
from bot.issues.source import Source
from bot.jobs.context import Context
from bot.memory.fixes import Releases
from bot.memory.learning import Learner
from bot.memory.owners import current_layout
from bot.memory.replies import with_reply
from bot.settings.repository import RepositorySettings
from bot.store.database import Row
from bot.store.memory import StoredMemory

log = logging.getLogger(__name__)

_DUPLICATE_MARK = re.compile(r"duplicate of", re.IGNORECASE)


def memory_of(context: Context, settings: RepositorySettings, *, with_releases: bool = True) -> Memory:
    database, repository = context.database, context.repository
    layout = cache(partial(current_layout, database, repository, context.history))
    source = Source(context, layout) if settings.read_source and context.mirrors else None
    memory = partial(
        Memory,
        database,
        repository.id,
        settings,
        layout,
        takes_commands=context.takes_commands,
        source=source,
    )
    if not with_releases:
        return memory()
    releases = Releases(database, repository.id, context.history, repository.full_name.partition("/")[2])
    return memory(releases=releases, with_reply=partial(with_reply, repository))


def read_ending(context: Context, snapshot: Snapshot, before: Row | None) -> Ending:
    """An open issue is asked about only if it may carry a duplicate mark, which has no webhook."""
    issue = snapshot.issue
    marked = any(_DUPLICATE_MARK.search(comment.body) for comment in snapshot.comments)
    if issue.open and not marked and not (before and before.marked_duplicate_of):
        return Ending()
    try:
        return context.history.ending(issue.number)
    except Refused as error:
        log.warning("%s#%d: cannot read how it ended: %s", context.repository.full_name, issue.number, error)
        return Ending() if issue.open else Ending((before and before.closed_at) or time.time())


def refit_model(context: Context, *, afresh: bool = False) -> None:
    Learner(context.database, context.job.repository_id).refit(afresh=afresh)


def owners_changed(context: Context) -> None:
    StoredMemory(context.database, context.job.repository_id).delete_layout()
