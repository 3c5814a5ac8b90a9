"""Acknowledgement time, drain time and memory of a real `crashbot serve` under load.

    python -m benchmarks.load sqlite|postgresql [--rate 200] [--seconds 60] [--total 20000]

After a warm-up, deliveries come at the rate for so many seconds, however slow the answers are. Each is timed
from when it was due. More rounds follow, up to the total, and memory is read after each has drained.
The bot's comments and labels come back as deliveries on top of these. Write limits are off.
The stand-in, the sender and the database share the machine with the bot. Exits with 1 if a target is missed.
"""

import argparse
import asyncio
import gc
import json
import math
import os
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from multiprocessing import get_context
from pathlib import Path

import psutil

from benchmarks.faults import checks, issue_checks
from benchmarks.faults.backlog import drain
from benchmarks.faults.fleet import PATIENCE, WEB, WORKER
from benchmarks.faults.people import CHATTER, REPOSITORY_SHARES, People
from bot.demo.server import BotServer
from bot.demo.standin.webhooks import Delivery
from bot.store.database import Database
from bot.store.job_counts import count_jobs
from bot.web.webhook import signature_of
from tests.postgres import running_cluster
from tests.standin import StandIn

# Of every hundred deliveries. The first five make a job each; the others are stored and need nothing more.
MIX = {"crash": 3, "question": 3, "edit": 3, "comment": 11, "label": 15, "pull comment": 40, "push": 25}
WARM_UP_SHARE = 0.1
QUIET_RATE, QUIET_ISSUES = 5, 100


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


def encoded(delivery: Delivery, secret: str) -> bytes:
    body = json.dumps(delivery.payload).encode()
    head = (
        "POST /webhook HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\nContent-Type: application/json\r\n"
        f"X-GitHub-Event: {delivery.event}\r\nX-GitHub-Delivery: {delivery.guid}\r\n"
        f"X-Hub-Signature-256: {signature_of(body, secret)}\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


def send_load(port: int, requests: list[bytes], rate: float) -> list[float]:
    """The seconds until each was accepted, on a connection of its own. Infinite if it was not."""

    async def send(request: bytes, due: float) -> float:
        try:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            with closing(writer):
                writer.write(request)
                reply = await reader.read()
        except OSError:
            return math.inf
        return time.monotonic() - due if reply.startswith(b"HTTP/1.1 202") else math.inf

    async def send_all() -> list[float]:
        start, sending = time.monotonic(), []
        for index, request in enumerate(requests):
            await asyncio.sleep((due := start + index / rate) - time.monotonic())
            sending.append(asyncio.create_task(send(request, due)))
        return await asyncio.gather(*sending)

    # A full collection stops the sender for over 100 ms, which would count against the server.
    gc.disable()
    return asyncio.run(send_all())


class Load:
    def __init__(self, github: StandIn, server: BotServer, database: Database) -> None:
        self._hub, self._server, self.database = github.hub, server, database
        shares = {github.hub.create_repository(name): share for name, share in REPOSITORY_SHARES.items()}
        self.people = people = People(github.hub, shares, seed=1)
        pulls = [github.hub.open_pull_request(repository, "A change", "") for repository in shares]
        choose = people.random.choice
        self._actions: dict[str, Callable[[], object]] = {
            "crash": people.open_crash,
            "question": people.open_question,
            "edit": people.edit,
            "comment": people.comment,
            "label": people.label,
            "pull comment": lambda: github.hub.comment(choose(pulls), choose(CHATTER)),
            "push": lambda: github.hub.push(choose(pulls).repository, "CHANGES", b"A change"),
        }

    def comment_times(self) -> list[float]:
        """From a new crash to its comment, when the bot keeps up."""
        start, first = time.monotonic(), len(self.people.issues)
        for index in range(QUIET_ISSUES):
            time.sleep(max(start + index / QUIET_RATE - time.monotonic(), 0))
            self.people.open_crash()
        self.drain()
        answered = [issue for issue in self.people.issues[first:] if issue.comments]
        return [issue.comments[0].created_at - issue.created_at for issue in answered]

    def send(self, count: int, rate: float) -> list[float]:
        webhooks = self._hub.webhooks
        with webhooks.held() as deliveries:
            self.people.open_crash()
            for name in self.people.random.choices(list(MIX), list(MIX.values()), k=count - 1):
                self._actions[name]()
        requests = [encoded(delivery, webhooks.secret) for delivery in deliveries]
        # In a process of its own, or the timer would wait for the busy stand-in's interpreter lock.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(send_load, self._server.port, requests, rate).result()

    def outstanding(self) -> int:
        jobs = count_jobs(self.database)
        return jobs.waiting + jobs.running + (not self._hub.webhooks.idle)

    def drain(self) -> float:
        start = time.monotonic()
        if not drain(self.outstanding, PATIENCE):
            sys.exit(f"The backlog does not drain: {count_jobs(self.database)}\n{self._server.log[-3000:]}")
        return time.monotonic() - start

    def megabytes(self) -> dict[str, float]:
        """Resident sizes, so pages that the processes share count in each."""
        supervisor = psutil.Process(self._server.process.pid)
        master, worker = (next(c for c in supervisor.children() if m in c.cmdline()) for m in (WEB, WORKER))
        named = {"supervisor": supervisor, "gunicorn": master, "web": master.children()[0], "worker": worker}
        # With its id, so that one that was restarted does not pass for one that stayed small.
        return {f"{name} ({each.pid})": each.memory_info().rss / 1e6 for name, each in named.items()}


def measure(load: Load, github: StandIn, rate: float, burst: int, total: int) -> int:
    warm_up = round(total * WARM_UP_SHARE)
    rest = total - warm_up - burst
    times, memory = [], {}
    for turn, count in enumerate([warm_up, burst, rest // 2, rest - rest // 2]):
        times += (these := load.send(count, rate))
        backlog, seconds = load.outstanding(), load.drain()
        memory[len(times)] = load.megabytes()
        if turn == 1:
            acknowledgements, burst_backlog, drain_seconds = these, backlog, seconds
    comments = load.comment_times()
    first, last = memory[warm_up], memory[total]
    print(f"\n{'MB after':20}", *(f"{count:8}" for count in memory))
    for name in first:
        print(f"{name:20}", *(f"{sizes.get(name, math.nan):8.1f}" for sizes in memory.values()))
    growth = max(100 * (last.get(name, math.inf) / size - 1) for name, size in first.items())
    wrong = issue_checks.missed_issues(load.people.issues, load.database)
    wrong += checks.doubled_comments(github.hub.webhooks.log)
    rows = [
        (
            f"acknowledgement p50 of {burst} at {rate:g}/s",
            1000 * percentile(acknowledgements, 0.5),
            "ms",
            None,
        ),
        ("acknowledgement p99", 1000 * percentile(acknowledgements, 0.99), "ms", 100),
        ("slowest acknowledgement", 1000 * max(acknowledgements), "ms", None),
        (f"draining the {burst_backlog} jobs then left", drain_seconds, "s", None),
        (f"deliveries not accepted, of {total}", times.count(math.inf), "", 1),
        (f"issues missed or doubled, of {len(load.people.issues)}", len(wrong), "", 1),
        ("most growth of a process since the warm-up", growth, "%", 10),
        ("all processes at the end", sum(last.values()), "MB", 400),
        (f"issue to comment p50 at {QUIET_RATE}/s", 1000 * percentile(comments, 0.5), "ms", None),
        ("issue to comment p95", 1000 * percentile(comments, 0.95), "ms", 1000),
    ]
    print(*wrong[:10], sep="\n")
    for name, value, unit, target in rows:
        verdict = f"under {target}: {'met' if value < target else 'MISSED'}" if target else ""
        print(f"{name:44}{value:8.1f} {unit:4}{verdict}".rstrip())
    return int(any(target and value >= target for _, value, _, target in rows))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", choices=["sqlite", "postgresql"])
    parser.add_argument("--rate", type=float, default=200, help="deliveries a second")
    parser.add_argument("--seconds", type=float, default=60, help="the length of the timed round")
    parser.add_argument("--total", type=int, default=20_000, help="deliveries in all rounds")
    options = parser.parse_args()
    burst = round(options.rate * options.seconds)
    if not (options.rate > 0 and 10 <= burst <= 0.8 * options.total):
        parser.error("rate times seconds must be at least 10, and at most four fifths of the total")
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} at the start", flush=True)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="load-")))
        url = f"sqlite:///{folder}/data/crashbot.sqlite"
        if options.database == "postgresql":
            url = stack.enter_context(running_cluster(durable=True)).create_database("template0")
        github = stack.enter_context(StandIn())
        server = stack.enter_context(BotServer(github, folder, database_url=url))
        load = Load(github, server, stack.enter_context(closing(Database(url))))
        return measure(load, github, options.rate, burst, options.total)


if __name__ == "__main__":
    sys.exit(main())
