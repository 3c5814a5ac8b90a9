"""A comment that holds commands: as it was delivered, and what came of it."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from bot.store.database import Database, Row
from bot.store.inbox import DeliveredComment
from bot.store.tables import commands, deliveries, own_comments


class CommandRecord:
    def __init__(self, database: Database, repository_id: int, comment_id: int) -> None:
        self.comment_id = comment_id
        self._database = database
        self._key: dict[str, Any] = {"repository_id": repository_id, "comment_id": comment_id}
        self._delivery = {"comment_id": comment_id}
        self._in_repository = commands.c.repository_id == repository_id

    def delivered(self) -> DeliveredComment | None:
        row = self._database.row(deliveries, **self._delivery)
        return DeliveredComment(**row.comment) if row else None

    def replace_delivered(self, comment: DeliveredComment) -> None:
        self._database.update(deliveries, self._delivery, comment=asdict(comment))

    def erase_delivered_text(self) -> None:
        self._database.update(deliveries, self._delivery, comment_id=None, comment=sa.null())

    def load(self) -> Row | None:
        return self._database.row(commands, **self._key)

    def save(self, **columns: Any) -> None:
        self._database.insert_if_new(commands, **self._key, obeyed_at=time.time(), answered=False, **columns)

    def mark_answered(self) -> None:
        self._database.update(commands, self._key, answered=True)

    def erase_text(self) -> None:
        """Its comment was deleted. The row stays, so that a repeated delivery is not obeyed."""
        self._database.update(commands, self._key, lines=[], reply="")

    def later_on_issue(self, number: int) -> Sequence[Row]:
        """The comments that were written after this one, and obeyed before it."""
        later = (self._in_repository, commands.c.number == number, commands.c.comment_id > self.comment_id)
        return self._database.run(sa.select(commands.c.author, commands.c.lines).where(*later))

    def count_in_last_hour(self, author: str) -> int:
        recent = (self._in_repository, commands.c.author == author, commands.c.obeyed_at > time.time() - 3600)
        return self._database.count(commands, *recent)


def stored_comment(database: Database, repository_id: int, key: str) -> Row | None:
    """A reply or a result of the bot's own."""
    return database.row(own_comments, repository_id=repository_id, key=key)


def save_comment(database: Database, repository_id: int, key: str, **columns: Any) -> None:
    database.upsert(own_comments, repository_id=repository_id, key=key, **columns)
