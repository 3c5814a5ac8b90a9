"""The jobs that DBOS holds, read without starting it."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from bot.jobs.ledger import jobs_database_url
from bot.store.database import Database

_ENDED = ("SUCCESS", "ERROR", "CANCELLED")
# Allows for the clocks of other machines.
_MARGIN_SECONDS = 5


def unfinished_jobs(database: Database, at: float) -> dict[str, dict[str, Any]]:
    """By id, those that had not ended at that time, and perhaps a few more. A job may run twice.

    SQLite keeps them in a second file, so they cannot be read at the very moment of the other tables.
    """
    with _workflows(database) as (ledger, schema):
        if ledger is None:
            return {}
        names = ("workflow_uuid", "status", "inputs", "created_at", "updated_at")
        status = sa.table("workflow_status", *map(sa.column, names), schema=schema)
        inputs = sa.table("workflow_input", sa.column("workflow_uuid"), sa.column("inputs"), schema=schema)
        query = (
            sa.select(sa.func.coalesce(inputs.c.inputs, status.c.inputs))
            .outerjoin_from(status, inputs, status.c.workflow_uuid == inputs.c.workflow_uuid)
            .where(status.c.status.not_in(_ENDED) | (status.c.updated_at >= (at - _MARGIN_SECONDS) * 1000))
            .order_by(status.c.created_at)
        )
        return dict(json.loads(row[0])["positionalArgs"][:2] for row in ledger.run(query))


def has_jobs(database: Database) -> bool:
    """Finished ones count: DBOS would take a delivery that it remembers for done."""
    with _workflows(database) as (ledger, schema):
        any_one = sa.select(1).select_from(sa.table("workflow_status", schema=schema)).limit(1)
        return ledger is not None and ledger.first(any_one) is not None


@contextmanager
def _workflows(database: Database) -> Iterator[tuple[Database | None, str | None]]:
    """Their database and schema. There is none until a worker has started."""
    url, schema = jobs_database_url(database), None if database.is_sqlite else "dbos"
    if database.is_sqlite and not Path(str(sa.make_url(url).database)).exists():
        yield None, schema
        return
    with closing(Database(url)) as ledger:
        yield ledger if sa.inspect(ledger.engine).has_table("workflow_input", schema) else None, schema
