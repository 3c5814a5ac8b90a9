"""What the periodic chores remember."""

import time

import sqlalchemy as sa

from bot.store.database import Database
from bot.store.tables import metadata

# Whose turn each chore is, and when it is next due.
chores = sa.Table(
    "chores",
    metadata,
    sa.Column("name", sa.String(40), primary_key=True),
    sa.Column("holder", sa.String(32)),
    sa.Column("held_until", sa.Double, nullable=False),
    sa.Column("due_at", sa.Double, nullable=False),
)

marks = sa.Table(
    "marks",
    metadata,
    sa.Column("name", sa.String(80), primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
)

CAUGHT_UP = "caught up"


class Mark:
    """A time up to which something is done. To advance it never moves it back, whoever writes last."""

    def __init__(self, database: Database, name: str) -> None:
        self._database = database
        self._name = name

    def read(self) -> float | None:
        row = self._database.row(marks, name=self._name)
        return float(row.at) if row else None

    def start(self, at: float) -> float:
        """Set it unless it is set, and return where it stands."""
        self._database.insert_if_new(marks, name=self._name, at=at)
        return self.read() or at

    def advance(self, at: float) -> None:
        if self.start(at) < at:
            self._database.run(
                marks.update().where(marks.c.name == self._name, marks.c.at < at).values(at=at)
            )

    def overwrite(self, at: float) -> None:
        self._database.upsert(marks, name=self._name, at=at)


def caught_up_at(database: Database) -> float | None:
    """When the last catch-up began that left nothing out."""
    return Mark(database, CAUGHT_UP).read()


def take_chore(database: Database, name: str, holder: str, seconds: float, *, early: bool) -> bool:
    # Read first, so that a worker with nothing to do writes nothing.
    now, seen = time.time(), database.row(chores, name=name)
    if seen is None:
        database.insert_if_new(chores, name=name, held_until=0, due_at=0)
    elif seen.held_until > now or (seen.due_at > now and not early):
        return False
    unchanged = {"name": name, "held_until": seen.held_until if seen else 0}
    return database.update(chores, unchanged, holder=holder, held_until=now + seconds)


def update_chore(database: Database, name: str, holder: str, /, **columns: object) -> bool:
    """False if another holds it now."""
    return database.update(chores, {"name": name, "holder": holder}, **columns)
