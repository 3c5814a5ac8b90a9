"""Signed deliveries, sent in the background as GitHub sends them: once, with no retry, and recorded."""

import hmac
import json
import secrets
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

import requests

from bot.demo.standin.state import APP_ID, Record

TIMEOUT = 10
KEPT_SECONDS = 3 * 24 * 3600


@dataclass
class Delivery:
    event: str
    payload: dict[str, Any]
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))
    # Of the latest attempt. The status is 0 if there was no answer.
    status: int | None = None
    seconds: float | None = None
    attempts: int = 0


@dataclass(eq=False)
class Attempt(Record):
    """An entry in the App's record of deliveries. It appears when it ends, dated from when it began."""

    delivery: Delivery
    redelivery: bool
    status: str
    status_code: int
    seconds: float


class Webhooks:
    def __init__(self) -> None:
        self.url: str | None = None
        self.secret = secrets.token_hex(20)
        self.log: list[Delivery] = []
        # In the order of their ids.
        self.attempts: list[Attempt] = []
        self._recording = threading.Lock()
        self._held: list[Delivery] | None = None
        self._pool = ThreadPoolExecutor(8)
        self._sending: set[object] = set()

    @property
    def idle(self) -> bool:
        return not self._sending

    def emit(self, event: str, payload: dict[str, Any]) -> None:
        delivery = Delivery(event, payload)
        self.log.append(delivery)
        if self._held is not None:
            self._held.append(delivery)
        else:
            self.send_soon(delivery)

    def send_soon(self, delivery: Delivery) -> None:
        if self.url:
            self._sending.add(ticket := object())
            future = self._pool.submit(self.send, delivery)
            future.add_done_callback(lambda _: self._sending.discard(ticket))

    def kept(self) -> list[Attempt]:
        """The attempts that GitHub would still list, newest first."""
        oldest = time.time() - KEPT_SECONDS
        return [attempt for attempt in self.attempts[::-1] if attempt.created_at > oldest]

    def record(self, delivery: Delivery, status: int, seconds: float = 0, silence: str = "") -> Attempt:
        """Note an attempt, as `send` does. With status 0 there was no answer, and `silence` says why."""
        words = "OK" if 200 <= status < 300 else f"Invalid HTTP Response: {status}"
        words = words if status else silence or "failed to connect to host"
        with self._recording:
            began = time.time() - seconds
            attempt = Attempt(delivery, delivery.attempts > 0, words, status, seconds, created_at=began)
            self.attempts.append(attempt)
            delivery.attempts += 1
        delivery.status, delivery.seconds = status, seconds
        return attempt

    @contextmanager
    def held(self) -> Iterator[list[Delivery]]:
        """Collect deliveries instead of sending them, to `send` late, twice, out of order or never."""
        self._held = []
        try:
            yield self._held
        finally:
            self._held = None

    def send(self, delivery: Delivery, *, form: bool = False) -> int:
        text = json.dumps(delivery.payload)
        body = (urlencode({"payload": text}) if form else text).encode()
        headers = {
            "Content-Type": "application/x-www-form-urlencoded" if form else "application/json",
            "User-Agent": "GitHub-Hookshot/standin",
            "X-GitHub-Event": delivery.event,
            "X-GitHub-Delivery": delivery.guid,
            "X-GitHub-Hook-Installation-Target-ID": str(APP_ID),
            "X-GitHub-Hook-Installation-Target-Type": "integration",
            "X-Hub-Signature-256": "sha256=" + hmac.digest(self.secret.encode(), body, "sha256").hex(),
        }
        status, silence, start = 0, "", time.perf_counter()
        with requests.Session() as session:
            session.trust_env = False  # loopback needs no proxy
            try:
                status = session.post(str(self.url), body, headers=headers, timeout=TIMEOUT).status_code
            except requests.RequestException as error:
                silence = "timed out" if isinstance(error, requests.Timeout) else ""
        self.record(delivery, status, time.perf_counter() - start, silence)
        return status

    def close(self) -> None:
        self.url = None
        self._pool.shutdown(cancel_futures=True)
