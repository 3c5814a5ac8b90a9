"""How fast `crashbot serve` works off a backlog, and how fairly, beside another version of it.

    git worktree add /tmp/before COMMIT
    python -m benchmarks.engine --beside /tmp/before [--database postgresql]

The two take turns, each on a new database, and the medians are printed. Write limits are off.

    backlog   new crash reports, each with a comment, arrive while the worker is paused, and it then goes on
    reports   the same with reports alone, so that no two deliveries are about one issue
    acks      deliveries arrive at a steady rate while the worker works
    install   the App is installed on many repositories, and issues are then opened in another installation;
              this version only, beside its own idle wait

The stand-in and the database share the machine. Where that is busy, trust the worker's processor time.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path

import psutil

from benchmarks.faults.people import REPOSITORY_SHARES, People
from benchmarks.load import encoded, percentile, send_load
from bot.demo.server import BotServer
from bot.demo.standin.state import Issue
from tests.bot.memory.support import lease
from tests.postgres import running_cluster
from tests.standin import StandIn

PATIENCE = 1800
LIVE_ISSUES = 7
RATE = 50


def until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("The bot has stalled.")
        time.sleep(0.01)


class Trial:
    def __init__(self, github: StandIn, server: BotServer) -> None:
        self._github, self._hub, self._port = github, github.hub, server.port
        shares = {self._hub.create_repository(name): share for name, share in REPOSITORY_SHARES.items()}
        self._people = People(self._hub, shares, seed=1)
        children = psutil.Process(server.process.pid).children()
        self._worker = next(child for child in children if child.cmdline()[-1].endswith(".worker"))
        self._live = self._hub.create_repository("another/project")
        self._live_waits()

    def backlog(self, count: int, *, comments: bool = True) -> dict[str, float]:
        self._worker.suspend()
        try:
            issues, _ = self._send(count, 10 * RATE, comments=comments)
        finally:
            self._worker.resume()
        began, spent = time.time(), sum(self._worker.cpu_times()[:2])
        self._settle(issues)
        name = "backlog" if comments else "reports"
        return {
            f"{name}: seconds to drain": self._github.faults.requests[-1].at - began,
            f"{name}: worker's processor seconds": sum(self._worker.cpu_times()[:2]) - spent,
        }

    def acks(self, count: int) -> dict[str, float]:
        issues, times = self._send(count // 2, RATE)
        self._settle(issues)
        return {f"acks: p{share}, ms": 1000 * percentile(times, share / 100) for share in (50, 99)}

    def install(self, count: int) -> dict[str, float]:
        idle = self._live_waits()
        with self._hub.webhooks.held() as held:
            for number in range(count):
                repository = self._hub.create_repository(f"large/project-{number}")
                self._hub.open_issue(repository, "It crashes", self._people.crash())
            self._hub.install(repository)
        listed = [each for each in self._hub.repositories.values() if each.full_name.startswith("large/")]
        key = "repositories" if held[-1].event == "installation" else "repositories_added"
        held[-1].payload[key] = [{"id": each.id, "full_name": each.full_name} for each in listed]
        self._hub.webhooks.send(held[-1])
        busy = self._live_waits()
        return {
            "install: idle wait, s": statistics.median(idle),
            "install: live wait, s": statistics.median(busy),
            "install: longest live wait, s": max(busy),
        }

    def _live_waits(self) -> list[float]:
        waits = []
        for _ in range(LIVE_ISSUES):
            began = time.monotonic()
            issue = self._hub.open_issue(self._live, "It crashes", lease(), self._people.account())
            until(lambda issue=issue: issue.labels)
            waits.append(time.monotonic() - began)
            time.sleep(0.5)
        return waits

    def _send(self, count: int, rate: float, *, comments: bool = True) -> tuple[list[Issue], list[float]]:
        people, first, webhooks = self._people, len(self._people.issues), self._hub.webhooks
        with webhooks.held() as deliveries:
            for _ in range(count // 2):
                people.open_crash()
                if comments:
                    self._hub.comment(people.issues[-1], "Same here.")
        requests = [encoded(delivery, webhooks.secret) for delivery in deliveries]
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return people.issues[first:], pool.submit(send_load, self._port, requests, rate).result()

    def _settle(self, issues: list[Issue]) -> None:
        """By GitHub alone, since the two versions keep their jobs differently."""
        # An older version does not see a crash in every report.
        until(lambda: sum(bool(issue.labels) for issue in issues) > 0.7 * len(issues))
        until(lambda: time.time() - self._github.faults.requests[-1].at > 5)


def measure(code: Path, options: argparse.Namespace, *, install: bool) -> dict[str, float]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="engine-")))
        settings: dict[str, object] = {"lease_seconds": 600, "catch_up_seconds": 3600}
        if options.database == "postgresql":
            cluster = stack.enter_context(running_cluster(durable=True))
            settings["database_url"] = cluster.create_database("template0")
        github = stack.enter_context(StandIn())
        server = BotServer(github, folder, **settings)
        server.environment["PYTHONPATH"] = str(code.resolve())
        trial = Trial(github, stack.enter_context(server))
        figures: dict[str, float] = {}
        if jobs := options.jobs:
            figures = trial.backlog(jobs) | trial.backlog(jobs, comments=False) | trial.acks(jobs)
        return figures | (trial.install(options.repositories) if install and options.repositories else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--beside", type=Path, help="a checkout of the version to compare with")
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--jobs", type=int, default=400, help="in the backlog; 0 leaves it and the acks out")
    parser.add_argument("--repositories", type=int, default=500, help="in the install; 0 leaves it out")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} at the start", flush=True)
    sides = {"this": Path(__file__).parents[1]} | ({"beside": options.beside} if options.beside else {})
    figures: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(options.rounds):
        for side, code in sides.items():
            for name, value in measure(code, options, install=side == "this").items():
                figures[name][side].append(value)
                print(f"{side}: {name} {value:.2f}", file=sys.stderr)
    print(f"{'':40}", *(f"{side:>8}" for side in sides))
    for name, values in figures.items():
        print(f"{name:40}", *(f"{statistics.median(each):8.2f}" for each in values.values()))


if __name__ == "__main__":
    main()
