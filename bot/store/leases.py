"""Who is working. A worker has a lease while it has a row, and only the database's clock is believed."""

import sqlalchemy as sa

from bot.store.database import Database
from bot.store.job_tables import leases
from bot.store.tables import workers

_STARTED_AT = sa.literal_column("EXTRACT(EPOCH FROM pg_postmaster_start_time())", sa.Double)


def live_workers(database: Database) -> int:
    return database.count(workers, _is_live(database))


def register(database: Database, worker_id: str, seconds: float, place: str, *, runs_locally: bool) -> None:
    with database.transaction():
        database.upsert(workers, id=worker_id, seen_at=database.now)
        database.upsert(leases, id=worker_id, seconds=seconds, place=place, runs_locally=runs_locally)


def renew(database: Database, worker_id: str) -> bool:
    """False if the lease was taken away, which is for good."""
    return database.update(workers, {"id": worker_id}, seen_at=database.now)


def release(database: Database, worker_id: str) -> None:
    database.delete(workers, id=worker_id)


def revoke_expired(database: Database) -> list[str]:
    expired = ~_is_live(database)
    if not database.is_sqlite:
        # Nobody could renew while the database was down.
        expired &= database.now - _length() > _STARTED_AT
    if not database.first(sa.select(workers.c.id).where(expired)):
        return []
    return [row.id for row in database.run(workers.delete().where(expired).returning(workers.c.id))]


def holders(database: Database) -> set[str]:
    return {row.id for row in database.rows(workers)}


def places_apart(database: Database, place: str, *, runs_locally: bool) -> set[str]:
    """Where the workers are that cannot share jobs with one in this place."""
    query = sa.select(leases.c.place).select_from(leases.join(workers)).where(leases.c.place != place)
    either_is_local = sa.true() if runs_locally else leases.c.runs_locally
    live = workers.c.seen_at >= database.now - leases.c.seconds
    return {row.place for row in database.run(query.where(either_is_local, live))}


def _is_live(database: Database) -> sa.ColumnElement[bool]:
    return workers.c.seen_at >= database.now - _length()


def _length() -> sa.ColumnElement[float]:
    return sa.select(leases.c.seconds).where(leases.c.id == workers.c.id).correlate(workers).scalar_subquery()
