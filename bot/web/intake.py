"""Store deliveries from one thread: those that arrive together share a flush, and none waits for long."""

import threading
import time
from concurrent.futures import Future
from typing import Any

from bot.store.database import Database, reason_of
from bot.store.inbox import add_deliveries

# Longer than the database's own waits, and well inside the ten seconds that GitHub waits.
STORE_SECONDS = 5
_IDLE_SECONDS = 5


class NotStored(Exception):
    """Or not certainly. Storing it again does no harm."""


class Intake:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._arrival = threading.Condition()
        self._waiting: dict[Future[None], dict[str, Any]] = {}
        self._has_writer = False
        self._writing_since: float | None = None

    def store(self, row: dict[str, Any]) -> None:
        """Return once it is on the disk."""
        stored: Future[None] = Future()
        with self._arrival:
            # Counted from the start of a write that hangs, so that requests do not pile up behind it.
            patience = STORE_SECONDS - (time.monotonic() - self._writing_since if self._writing_since else 0)
            if not self._has_writer:
                threading.Thread(target=self._write, name="intake", daemon=True).start()
                self._has_writer = True
            self._waiting[stored] = row
            self._arrival.notify()
        try:
            error = stored.exception(max(patience, 0))
        except TimeoutError:
            with self._arrival:
                self._waiting.pop(stored, None)
            raise NotStored("it does not answer") from None
        if error:
            raise NotStored(reason_of(error))

    def _write(self) -> None:
        while batch := self._next_batch():
            try:
                add_deliveries(self._database, list(batch.values()))
            except Exception as error:
                for stored in batch:
                    stored.set_exception(error)
            else:
                for stored in batch:
                    stored.set_result(None)

    def _next_batch(self) -> dict[Future[None], dict[str, Any]]:
        """Empty when the thread should end."""
        with self._arrival:
            self._writing_since = None
            self._has_writer = bool(self._arrival.wait_for(lambda: self._waiting, _IDLE_SECONDS))
            batch, self._waiting = self._waiting, {}
            self._writing_since = time.monotonic() if batch else None
            return batch
