"""What is kept of a repository besides its issues: its backfill, model, releases and files."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from bot.store.database import Database, Row
from bot.store.memory_tables import backfills, layouts, own_models, profiles, releases


class StoredMemory:
    def __init__(self, database: Database, repository_id: int) -> None:
        self._database, self._id = database, repository_id

    def backfill(self) -> Row | None:
        return self._row(backfills)

    def save_backfill(self, **columns: Any) -> None:
        self._database.upsert(backfills, repository_id=self._id, **columns)

    def weights(self) -> bytes | None:
        return row.weights if (row := self._row(own_models)) else None

    def save_weights(self, weights: bytes) -> None:
        self._database.upsert(own_models, repository_id=self._id, weights=weights, fitted_at=time.time())

    def delete_weights(self) -> None:
        self._database.delete(own_models, repository_id=self._id)

    def examples(self, most: int, numbers: Sequence[int] | None = None) -> Sequence[Row]:
        """The `number` and `example` of the newest issues, or of those among `numbers`."""
        c = profiles.c
        query = sa.select(c.number, c.example).filter_by(repository_id=self._id).order_by(c.number.desc())
        return self._database.run(
            (query if numbers is None else query.where(c.number.in_(numbers))).limit(most)
        )

    def releases(self) -> dict[str, float]:
        """When each tag was published."""
        return {row.tag: row.published_at for row in self._database.rows(releases, repository_id=self._id)}

    def add_releases(self, newest_first: Mapping[str, float]) -> None:
        rows = [
            {"repository_id": self._id, "tag": tag, "published_at": at} for tag, at in newest_first.items()
        ]
        # Oldest first, so that a write that is cut short leaves no gap.
        self._database.insert_all_new(releases, rows[::-1])

    def layout(self) -> Row | None:
        return self._row(layouts)

    def save_layout(self, paths: str, codeowners: str) -> None:
        columns = {"paths": paths, "codeowners": codeowners, "read_at": time.time()}
        self._database.upsert(layouts, repository_id=self._id, **columns)

    def delete_layout(self) -> None:
        self._database.delete(layouts, repository_id=self._id)

    def _row(self, table: sa.Table) -> Row | None:
        return self._database.row(table, repository_id=self._id)
