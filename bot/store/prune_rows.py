"""Delete old deliveries, finished jobs and runs' logs, a few at a time so that no webhook waits."""

import logging
import time
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from bot.settings.operator import DAY_SECONDS, ServerSettings
from bot.store.database import Database
from bot.store.ledger import ledger_of
from bot.store.sessions import Sessions
from bot.store.tables import deliveries, runs
from bot.store.upkeep import Mark

log = logging.getLogger(__name__)

BATCH = 200
# A result may be megabytes long.
RUNS_BATCH = 10
REST_SECONDS = 0.02
PRUNED = "(This log is no longer kept.)"


def prune_rows(database: Database, settings: ServerSettings, rest: Callable[[float], None]) -> None:
    now = time.time()
    Sessions(database).remove_expired()
    counts = (
        _prune_deliveries(database, rest, now - settings.keep_deliveries_days * DAY_SECONDS),
        _prune_logs(database, rest, now - settings.keep_logs_days * DAY_SECONDS),
        ledger.prune(settings.keep_jobs_days * DAY_SECONDS) if (ledger := ledger_of(database)) else 0,
    )
    # This also makes up for any scrub that found the database busy.
    database.scrub()
    if any(counts):
        log.info("Pruned deliveries: %d, runs' logs: %d, finished jobs: %d", *counts)


def _prune_deliveries(database: Database, rest: Callable[[float], None], before: float) -> int:
    old = (deliveries.c.dispatched == sa.true(), deliveries.c.received_at < before)
    some = deliveries.c.guid.in_(sa.select(deliveries.c.guid).where(*old).limit(BATCH))
    count = 0
    while gone := database.change(deliveries.delete().where(some)):
        count += gone
        rest(REST_SECONDS)
    return count


def _prune_logs(database: Database, rest: Callable[[float], None], before: float) -> int:
    """What the run found, who approved it and what it cost all stay."""
    pruned = Mark(database, "logs pruned")
    old = (
        runs.c.status == "finished",
        runs.c.finished_at >= (pruned.read() or 0),
        runs.c.finished_at < before,
    )
    count, last = 0, ""
    query = sa.select(runs.c.id, runs.c.result).where(*old).order_by(runs.c.id).limit(RUNS_BATCH)
    while batch := database.run(query.where(runs.c.id > last)):
        for run in batch:
            if (result := _without_logs(run.result)) != run.result:
                # Unless its issue was forgotten meanwhile, which erases the result.
                kept = sa.cast(runs.c.result, sa.Text) != "null"
                database.run(runs.update().where(runs.c.id == run.id, kept).values(result=result))
                count += 1
        last = batch[-1].id
        rest(REST_SECONDS)
    pruned.advance(before)
    return count


def _without_logs(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_logs(item) for item in value]
    if isinstance(value, dict):
        return {
            key: PRUNED if item and key in ("output", "error_output") else _without_logs(item)
            for key, item in value.items()
        }
    return value
