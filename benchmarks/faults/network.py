"""Between the stand-in and the servers: a courier that repeats and reorders, and a load balancer."""

import heapq
import http.client
import itertools
import random
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from bot.demo.standin.webhooks import TIMEOUT, Delivery, Webhooks

LATEST_SECONDS = 5
# Of every twenty deliveries, one comes twice and one comes late.
_FATES = ["repeated", "reordered", *["on time"] * 18]


class Courier:
    """Sends what the stand-in emits. A delivery that fails is never sent again from here."""

    def __init__(self, webhooks: Webhooks, seed: int) -> None:
        self.fates: Counter[str] = Counter()
        self._webhooks, self._random = webhooks, random.Random(seed)
        self._due: list[tuple[float, int, Delivery]] = []
        self._sent: list[int] = []
        self._order = itertools.count()
        self._first = len(webhooks.log)

    @property
    def idle(self) -> bool:
        emitted = len(self._webhooks.log) - self._first
        return len(self._sent) == emitted + self.fates["repeated"]

    @contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()
        with self._webhooks.held() as outbox, ThreadPoolExecutor(64) as pool:
            carrying = pool.submit(self._carry, outbox, pool, stop)
            try:
                yield
            finally:
                stop.set()
                carrying.result()

    def _carry(self, outbox: list[Delivery], pool: ThreadPoolExecutor, stop: threading.Event) -> None:
        fates = (fate for _ in itertools.count() for fate in self._random.sample(_FATES, len(_FATES)))
        while not stop.wait(0.01):
            while outbox:
                self._schedule(outbox.pop(0), next(fates))
            while self._due and self._due[0][0] <= time.monotonic():
                pool.submit(self._send, heapq.heappop(self._due)[2])

    def _schedule(self, delivery: Delivery, fate: str) -> None:
        self.fates[fate] += 1
        late = self._random.uniform(1, LATEST_SECONDS)
        # A repeat at the same moment reaches the other server.
        delays = {"on time": [0], "reordered": [late], "repeated": [0, self._random.choice([0, late])]}
        for delay in delays[fate]:
            heapq.heappush(self._due, (time.monotonic() + delay, next(self._order), delivery))

    def _send(self, delivery: Delivery) -> None:
        self._sent.append(self._webhooks.send(delivery))


@contextmanager
def load_balancer(ports: Sequence[int]) -> Iterator[str]:
    """Round robin with no health checks and no retries, so a dead server loses its share."""
    turns = itertools.cycle(ports)

    class Forward(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body, status = self.rfile.read(int(self.headers["Content-Length"])), 502
            server = http.client.HTTPConnection("127.0.0.1", next(turns), timeout=2 * TIMEOUT)
            with suppress(OSError, http.client.HTTPException), closing(server):
                server.request("POST", self.path, body, dict(self.headers))
                status = server.getresponse().status
            with suppress(OSError):
                self.send_response_only(status)
                self.send_header("Content-Length", "0")
                self.end_headers()

    class Balancer(ThreadingHTTPServer):
        request_queue_size = 256

    with Balancer(("127.0.0.1", 0), Forward) as balancer:
        threading.Thread(target=balancer.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{balancer.server_port}/webhook"
        finally:
            balancer.shutdown()
