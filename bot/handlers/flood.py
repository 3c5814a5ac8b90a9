"""An account that opens issues in bulk stops getting comments. Its crashes are still labelled and queued."""

import logging

import sqlalchemy as sa

from bot.github.models import Issue, Role
from bot.handlers.context import Context
from bot.settings.replies import load_reply_settings
from bot.store.act_tables import reply_claims

log = logging.getLogger(__name__)

WINDOW_SECONDS = 3600


def is_flooding(context: Context, issue: Issue) -> bool:
    """Call before a stored issue's first comment. The answer stays the same however often it is asked."""
    limit = load_reply_settings().replies_per_author
    if not limit or issue.author is None:
        return False
    database, repository_id, claims = context.database, context.job.repository_id, reply_claims.c
    database.insert_if_new(
        reply_claims,
        repository_id=repository_id,
        number=issue.number,
        author=issue.author,
        opened_at=issue.created_at,
    )
    ours = claims.repository_id == repository_id
    mine = sa.select(claims.id).where(ours, claims.number == issue.number).correlate(None).scalar_subquery()
    # By when they were opened, so that catching up after an outage is not taken for a flood.
    near = claims.opened_at.between(issue.created_at - WINDOW_SECONDS, issue.created_at + WINDOW_SECONDS)
    ahead = sa.select(claims.id).where(ours, claims.author == issue.author, near, claims.id < mine)
    if len(database.run(ahead.limit(limit))) < limit or context.repository.role(issue.author) >= Role.TRIAGE:
        return False
    name = context.repository.full_name
    log.info("%s#%d: no comment, as its author opened over %d in an hour", name, issue.number, limit)
    return True
