"""For each crash in the project's code: its clues, and the brief that was last read from them."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import sqlalchemy as sa

from bot.store.database import Database, Row
from bot.store.tables import issue_key, issues, metadata

briefs = sa.Table(
    "briefs",
    metadata,
    sa.Column("repository_id", sa.BigInteger, primary_key=True),
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("clues", sa.JSON, nullable=False),
    # When the clues last changed, and when the crash in them did.
    sa.Column("changed_at", sa.Double, nullable=False),
    sa.Column("seen_at", sa.Double, nullable=False),
    sa.Column("brief", sa.JSON),
    # The version that crashed, if the trace gives it and the report does not.
    sa.Column("inferred", sa.Text),
    # A hash of the repository's head and tags as they were read. None until these clues have been.
    sa.Column("read_from", sa.Text),
    sa.Column("read_at", sa.Double, nullable=False),
    issue_key(),
)


class Briefs:
    def __init__(self, database: Database, repository_id: int) -> None:
        self._database = database
        self._repository_id = repository_id
        self._ours = briefs.c.repository_id == repository_id

    def _key(self, number: int) -> dict[str, Any]:
        return {"repository_id": self._repository_id, "number": number}

    def load(self, number: int) -> Row | None:
        return self._database.row(briefs, **self._key(number))

    def save_clues(
        self, number: int, clues: dict[str, Any], seen_at: float | None = None, *, new_crash: bool
    ) -> None:
        now = time.time()
        columns = {"clues": clues, "changed_at": now, "read_from": None, "read_at": 0}
        if new_crash:
            afresh = {"seen_at": seen_at or now, "brief": None, "inferred": None}
            with self._ranking_again(number):
                self._database.upsert(briefs, **self._key(number), **columns, **afresh)
        else:
            self._database.update(briefs, self._key(number), **columns)

    def update(self, row: Row, **columns: Any) -> bool:
        """False if its clues have changed since it was loaded."""
        same = self._key(row.number) | {"changed_at": row.changed_at}
        differs = columns.get("brief", row.brief) != row.brief
        with self._ranking_again(row.number) if differs else nullcontext():
            return self._database.update(briefs, same, **columns)

    def delete(self, number: int) -> None:
        with self._ranking_again(number):
            self._database.delete(briefs, **self._key(number))

    @contextmanager
    def _ranking_again(self, number: int) -> Iterator[None]:
        """A brief bears on its group's priority, which a write to the issue makes due."""
        its = issues.update().filter_by(repository_id=self._repository_id, number=number)
        with self._database.transaction():
            self._database.run(its.values(open=issues.c.open))
            yield

    def next_to_read(self, state: str) -> Row | None:
        """The newest that was never read; or else the open one that has longest been out of date."""
        query = (
            sa.select(briefs, issues.c.open, issues.c.backfilled, issues.c.wanted_comment)
            .join(issues)
            .where(self._ours, briefs.c.read_from.is_(None) | (issues.c.open & (briefs.c.read_from != state)))
        )
        return self._database.first(query.order_by(briefs.c.read_at, briefs.c.number.desc()).limit(1))

    def inferred_versions(self, numbers: Collection[int]) -> dict[int, str]:
        query = sa.select(briefs.c.number, briefs.c.inferred).where(self._ours, briefs.c.number.in_(numbers))
        return {number: version for number, version in self._database.run(query) if version}

    def of_issues(self, numbers: Collection[int]) -> dict[int, dict[str, Any]]:
        """Those that found the trace in the code."""
        query = sa.select(briefs.c.number, briefs.c.brief).where(self._ours, briefs.c.number.in_(numbers))
        return {number: brief for number, brief in self._database.run(query) if brief and brief["revision"]}
