"""Read a repository's settings, and tell whoever broke them."""

import hashlib
import logging
import re
from dataclasses import replace

from bot.comments.markdown import fenced
from bot.github.errors import NotFound, Refused
from bot.github.repository import UnreadableFile
from bot.handlers.context import Context
from bot.memory.backfill import Backfill
from bot.settings import SETTINGS_PATH
from bot.settings.repository import InvalidSettings, RepositorySettings, parse_settings
from bot.store.inbox import add_delivery
from bot.store.tables import repositories

log = logging.getLogger(__name__)

MARKER = "<!-- crashbot:settings -->"
_ASKS_FOR_SHADOW = re.compile(rb"""^\W*shadow\s*[=:]\s*["']?true""", re.IGNORECASE | re.MULTILINE)


def current_settings(context: Context) -> RepositorySettings:
    """The settings in force. An error that no push has announced is reported by a job of its own."""
    settings, error, maybe_shadow = _refresh(context)
    if error:
        job = replace(context.job, handler="check_settings", subject="settings", arguments={})
        once = f"settings-{job.repository_id}-{hashlib.sha256(error.encode()).hexdigest()[:16]}"
        add_delivery(context.database, once, "settings", [job])
    return settings.model_copy(update={"shadow": True}) if maybe_shadow else settings


def stored_settings(context: Context) -> RepositorySettings:
    """The settings as they were last read, without asking GitHub."""
    stored = context.database.first(
        repositories.select().where(repositories.c.id == context.job.repository_id)
    )
    return RepositorySettings.model_validate(stored.settings if stored else {})


def check_settings(context: Context) -> None:
    """Comment on the commit that broke the file, which notifies its author and disturbs no issue."""
    settings, error, _ = _refresh(context)
    repository = context.repository
    if not error or settings.shadow or repository.archived:
        return
    commit = repository.last_commit(SETTINGS_PATH)
    if commit and not any(c.by_us and MARKER in c.body for c in repository.commit_comments(commit.sha)):
        repository.post_commit_comment(commit.sha, _report(error, commit.author))


def _refresh(context: Context) -> tuple[RepositorySettings, str | None, bool]:
    """The last good settings, the present file's error, and whether that file may ask for shadow mode."""
    repository = context.repository
    stored = context.database.first(repositories.select().where(repositories.c.id == repository.id))
    if not stored or stored.installation_id != context.job.installation_id:
        _require_installed(context)
    settings = RepositorySettings.model_validate(stored.settings if stored else {})
    error, maybe_shadow, content = None, False, b""
    try:
        content = repository.file(SETTINGS_PATH) or b""
        settings = parse_settings(content)
    except InvalidSettings as problem:
        error, maybe_shadow = str(problem), bool(_ASKS_FOR_SHADOW.search(content))
    except (UnreadableFile, Refused) as problem:
        error, maybe_shadow = str(problem), not settings.model_fields_set
    # Without the defaults, so that a later version's defaults apply.
    dumped = settings.model_dump(mode="json", exclude_unset=True)
    row = {
        "id": repository.id,
        "installation_id": context.job.installation_id,
        "full_name": repository.full_name,
        "settings": dumped,
        "settings_error": error,
    }
    if not stored or stored._asdict() != row:
        # Stored issues get the new families too.
        changed = stored and stored.settings.get("families") != dumped.get("families")
        if changed and Backfill(context.database, repository.id).state():
            context.enqueue("start_backfill", "backfill")
        context.database.upsert(repositories, **row)
        if error:
            summary = "; ".join(error.splitlines())
            log.warning(
                "%s keeps its last good settings: %s, %s", repository.full_name, SETTINGS_PATH, summary
            )
    return settings, error, maybe_shadow


def _require_installed(context: Context) -> None:
    """Any token reads a public repository, so a job that waited could undo its removal or its transfer."""
    name = context.repository.full_name
    if not context.github.app.is_installed(context.job.installation_id, name):
        raise NotFound(f"{name} is no longer in installation {context.job.installation_id}")


def _report(error: str, author: str | None) -> str:
    greeting = f"@{author} " if author else ""
    return (
        f"{greeting}crashbot cannot use `{SETTINGS_PATH}`, and keeps its last good settings until "
        f"this is mended:\n\n{fenced(error, limit=len(error))}\n\n"
        f"`crashbot check-config` checks the file before you commit it.\n\n{MARKER}"
    )
