"""Gunicorn's threaded worker, with nothing in its accepting loop that waits for a client or the disk."""

import socket
import time
from concurrent.futures import Future
from functools import partial
from selectors import EVENT_READ
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

HEARTBEAT_SECONDS = 1


class Worker(ThreadWorker):  # type: ignore[misc]
    _next_heartbeat = 0.0

    def notify(self) -> None:
        """It touches a file, which gunicorn would do several times for each request."""
        if (now := time.monotonic()) >= self._next_heartbeat:
            self._next_heartbeat = now + HEARTBEAT_SECONDS
            super().notify()

    def finish_request(self, conn: Any, handled: Future[object]) -> None:
        """Gunicorn would accept nobody until this client has closed its end too, for up to two seconds."""
        if handled.cancelled() or handled.exception() or handled.result():
            super().finish_request(conn, handled)
            return
        try:
            conn.sock.shutdown(socket.SHUT_WR)
            conn.sock.setblocking(False)
            self.poller.register(conn.sock, EVENT_READ, partial(self._drain, conn))
        except OSError:
            self._close(conn)
            return
        # Among these, gunicorn closes it when its time is up.
        conn.set_timeout()
        self.pending_conns.append(conn)

    def _drain(self, conn: Any, _socket: object) -> None:
        """Closing with bytes unread would reset the connection, and the client might lose its answer."""
        try:
            if conn.sock.recv(65536):
                return
        except BlockingIOError:
            return
        except OSError:
            pass
        self.poller.unregister(conn.sock)
        self.pending_conns.remove(conn)
        self._close(conn)

    def _close(self, conn: Any) -> None:
        self.nr_conns -= 1
        conn.close()
