"""What a maintainer should know about a repository before trusting its queue."""

from dataclasses import dataclass

import sqlalchemy as sa

from bot.store.database import Database
from bot.store.memory_tables import backfills
from bot.store.tables import repositories


@dataclass(frozen=True)
class Status:
    shadow: bool = False
    settings_error: str | None = None
    # The issues read and the total, while a backfill is under way.
    backfill: tuple[int, int] | None = None


def repository_status(database: Database, repository_id: int) -> Status:
    query = sa.select(repositories, backfills).outerjoin(backfills).where(repositories.c.id == repository_id)
    if (row := database.first(query)) is None:
        return Status()
    reading = (row.issues_read, row.issues_total) if row.finished is False and row.issues_total else None
    return Status(row.settings.get("shadow", False), row.settings_error, reading)
