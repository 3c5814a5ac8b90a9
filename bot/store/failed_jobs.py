"""Jobs that the workers have given up on."""

import hashlib
import time
from dataclasses import dataclass

import sqlalchemy as sa

from bot.core.job import Job
from bot.store.database import Database
from bot.store.inbox import add_delivery
from bot.store.job_tables import failed_jobs
from bot.store.tables import repositories


@dataclass(frozen=True)
class FailedJob:
    id: str
    job: Job
    # None if the repository was never read, or has been forgotten.
    repository: str | None
    failures: int
    error: str
    failed_at: float


def keep_failed(database: Database, job_id: str, job: Job, failures: int, error: str) -> str:
    """Returns the id that people see. Keeping the same job twice keeps it once."""
    short_id = hashlib.sha256(job_id.encode()).hexdigest()[:12]
    database.insert_if_new(
        failed_jobs,
        flush=True,
        id=short_id,
        installation_id=job.installation_id,
        repository_id=job.repository_id,
        job=job.to_json(),
        failures=failures,
        error=error,
        failed_at=time.time(),
    )
    return short_id


def list_failed(database: Database) -> list[FailedJob]:
    """Oldest first."""
    named = failed_jobs.outerjoin(repositories, repositories.c.id == failed_jobs.c.repository_id)
    query = sa.select(failed_jobs, repositories.c.full_name).select_from(named)
    return [
        FailedJob(row.id, Job(**row.job), row.full_name, row.failures, row.error, row.failed_at)
        for row in database.run(query.order_by(failed_jobs.c.failed_at, failed_jobs.c.id))
    ]


def retry_failed(database: Database, failed: FailedJob) -> None:
    """It starts afresh. If two ask at once, the delivery's id stops a second copy."""
    with database.transaction(flush=True):
        add_delivery(database, f"retry-{failed.id}", "retry", [failed.job])
        drop_failed(database, failed)


def drop_failed(database: Database, failed: FailedJob) -> None:
    database.delete(failed_jobs, id=failed.id)
