"""An upload that stalls or trickles would hold its thread for good, so its connection is cut."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

CHECK_SECONDS = 0.25


class UploadDeadlines:
    """One thread watches them all, and only while there are any."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._deadlines: dict[socket.socket, float] = {}
        self._watching = False

    @contextmanager
    def limit(self, connection: socket.socket | None, seconds: float) -> Iterator[None]:
        if connection is None:
            yield
            return
        with self._lock:
            self._deadlines[connection] = time.monotonic() + seconds
            if not self._watching:
                threading.Thread(target=self._watch, name="uploads", daemon=True).start()
                self._watching = True
        try:
            yield
        finally:
            with self._lock:
                del self._deadlines[connection]

    def _watch(self) -> None:
        while True:
            time.sleep(CHECK_SECONDS)
            with self._lock:
                if not self._deadlines:
                    self._watching = False
                    return
                for connection, deadline in self._deadlines.items():
                    if time.monotonic() > deadline:
                        with suppress(OSError):
                            connection.shutdown(socket.SHUT_RDWR)
