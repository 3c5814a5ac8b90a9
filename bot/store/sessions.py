"""The sessions of those who are signed in, each by a digest of its cookie."""

import time
from typing import Any

import sqlalchemy as sa

from bot.store.database import Database, Row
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


class Sessions:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, digest: str, **columns: Any) -> None:
        self._database.run(sessions.insert().values(digest=digest, **columns))

    def find(self, digest: str) -> Row | None:
        row = self._database.row(sessions, digest=digest)
        return row if row and row.expires_at > time.time() else None

    def update(self, digest: str, **columns: Any) -> None:
        """No upsert, which would bring back a session that was ended meanwhile."""
        self._database.update(sessions, {"digest": digest}, **columns)

    def end(self, digest: str) -> None:
        self._database.delete(sessions, digest=digest)

    def end_all_of(self, login: str) -> None:
        self._database.run(sessions.delete().where(sa.func.lower(sessions.c.login) == login.lower()))

    def remove_expired(self) -> None:
        self._database.run(sessions.delete().where(sessions.c.expires_at <= time.time()))
