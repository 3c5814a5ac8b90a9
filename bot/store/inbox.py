"""Deliveries that have been acknowledged, and the jobs that they ask for."""

import time
import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import sqlalchemy as sa

from bot.core.job import Job
from bot.store.database import Database
from bot.store.tables import deliveries

_WAITING = (
    sa.select(
        deliveries.c.guid,
        sa.func.row_number()
        .over(
            partition_by=deliveries.c.jobs[0, "installation_id"].as_string(),
            order_by=deliveries.c.received_at,
        )
        .label("place"),
    )
    .filter_by(dispatched=False)
    .subquery()
)
_ARRIVALS = (
    sa.select(deliveries.c.guid, deliveries.c.received_at, deliveries.c.jobs)
    .where(deliveries.c.guid.in_(sa.select(_WAITING.c.guid).where(_WAITING.c.place <= sa.bindparam("most"))))
    .order_by(deliveries.c.received_at)
)


class Arrival(NamedTuple):
    guid: str
    received_at: float
    jobs: list[Job]


@dataclass(frozen=True)
class DeliveredComment:
    id: int
    author: str
    body: str
    written_at: float


def add_delivery(
    database: Database, guid: str, event: str, jobs: Sequence[Job], comment: DeliveredComment | None = None
) -> None:
    """Store a delivery. A repeat of one that is already stored changes nothing."""
    add_deliveries(database, [delivery_row(guid, event, jobs, comment)])


def delivery_row(
    guid: str, event: str, jobs: Sequence[Job], comment: DeliveredComment | None
) -> dict[str, Any]:
    row = {
        "guid": guid,
        "event": event,
        "received_at": time.time(),
        "jobs": [job.to_json() for job in jobs],
        "dispatched": not jobs,
    }
    return row | {"comment_id": comment.id, "comment": asdict(comment)} if comment else row


def add_deliveries(database: Database, rows: Sequence[dict[str, Any]]) -> None:
    # The rows of one statement have the same columns, and a comment of None would be stored as JSON's null.
    for has_comment in (False, True):
        alike = [row for row in rows if ("comment" in row) == has_comment]
        database.insert_all_new(deliveries, alike, flush=any(row["jobs"] for row in alike))


def add_job(database: Database, job: Job) -> None:
    """Ask for a job that no webhook brought."""
    add_delivery(database, str(uuid.uuid4()), job.handler, [job])


def arrivals(database: Database, most: int) -> list[Arrival]:
    """The first deliveries of each installation that are not handed over, oldest first."""
    rows = database.run(_ARRIVALS, {"most": most})
    return [Arrival(row.guid, row.received_at, [Job(**job) for job in row.jobs]) for row in rows]


def jobs_since(database: Database, repository_id: int, moment: float) -> list[Job]:
    """Oldest first, whether or not they have run."""
    # Both values are named so that the index is used.
    recent = deliveries.c.dispatched.in_([False, True]), deliveries.c.received_at >= moment
    rows = database.run(sa.select(deliveries.c.jobs).where(*recent).order_by(deliveries.c.received_at))
    return [Job(**job) for row in rows for job in row.jobs if job["repository_id"] == repository_id]


def mark_dispatched(database: Database, guids: Sequence[str]) -> None:
    database.run(deliveries.update().where(deliveries.c.guid.in_(guids)).values(dispatched=True))


def first_received_at(database: Database) -> float | None:
    [(oldest,)] = database.run(sa.select(sa.func.min(deliveries.c.received_at)))
    return float(oldest) if oldest else None


def stored_guids(database: Database, among: Sequence[str]) -> set[str]:
    return {
        row.guid for row in database.run(sa.select(deliveries.c.guid).where(deliveries.c.guid.in_(among)))
    }


def delete_delivery(database: Database, guid: str) -> None:
    database.delete(deliveries, guid=guid)
