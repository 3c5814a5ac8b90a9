"""Who is signed in to the queue."""

import sqlalchemy as sa

from bot.store.tables import metadata

sessions = sa.Table(
    "sessions",
    metadata,
    # Of the cookie, which is also the only key to the token. A copy of this table signs nobody in.
    sa.Column("digest", sa.String(64), primary_key=True),
    sa.Column("sealed_token", sa.Text, nullable=False),
    sa.Column("login", sa.Text, nullable=False),
    # The id, name and role of each repository that they may triage, as GitHub said at `checked_at`.
    sa.Column("grants", sa.JSON, nullable=False),
    sa.Column("checked_at", sa.Double, nullable=False),
    sa.Column("expires_at", sa.Double, nullable=False),
)
