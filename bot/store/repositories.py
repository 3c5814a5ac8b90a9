"""The repositories that the bot has read, and their installations."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from bot.store.database import Database, Row
from bot.store.tables import installations, issues, repositories

# Issues deleted in one statement. SQLite's other writers wait for it.
BATCH = 200


def stored_repository(database: Database, repository_id: int) -> Row | None:
    return database.row(repositories, id=repository_id)


def list_repositories(database: Database, installation_id: int | None = None) -> Sequence[Row]:
    """Their `id`, `installation_id` and `full_name`, by id. Exports come first, since theirs are negative."""
    c = repositories.c
    query = sa.select(c.id, c.installation_id, c.full_name).order_by(c.id)
    return database.run(
        query if installation_id is None else query.filter_by(installation_id=installation_id)
    )


def has_repositories(database: Database, installation_id: int) -> bool:
    return bool(
        database.first(sa.select(repositories.c.id).filter_by(installation_id=installation_id).limit(1))
    )


def save_repository(database: Database, **columns: Any) -> None:
    database.upsert(repositories, **columns)


def delete_repository(database: Database, repository_id: int) -> None:
    """With every row that is keyed by it."""
    ours = issues.c.repository_id == repository_id
    some = issues.c.number.in_(sa.select(issues.c.number).where(ours).limit(BATCH))
    while database.change(issues.delete().where(ours, some)):
        pass
    database.delete(repositories, id=repository_id)


def delete_installation(database: Database, installation_id: int) -> None:
    database.delete(installations, id=installation_id)


def is_suspended(database: Database, installation_id: int) -> bool:
    row = database.row(installations, id=installation_id)
    return bool(row and row.suspended_at)


def note_suspension(database: Database, installation_id: int, since: float) -> None:
    database.upsert(installations, id=installation_id, suspended_at=since)


def end_suspension(database: Database, installation_id: int) -> None:
    database.update(installations, {"id": installation_id}, suspended_at=None)
