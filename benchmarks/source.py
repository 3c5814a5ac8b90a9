"""What it costs to read a trace in a long history, and whether the first comment waits for it.

    python -m benchmarks.source                             a generated repository of 10,000 commits
    python -m benchmarks.source --real REPORTS.jsonl.gz CLONES OWNER/NAME

With `--real`, whose arguments are those of `source_fixes.py`, each report of that project is read at `HEAD`.
"""

import argparse
import gzip
import json
import random
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil

from bot.demo.server import BotServer, wait_for
from bot.demo.standin import StandIn
from bot.demo.standin.git import git
from bot.source.apart import read_apart
from bot.source.report import clues_of
from classifier import analyze

COMMITS, RELEASE_EVERY = 10_000, 100
FILES, FUNCTIONS, FRAMES = 300, 40, 6
# It has a finding without the code, so the first comment is due at once.
ERROR = "ImportError: cannot import name 'cached_download' from 'huggingface_hub'"

Report = tuple[str, str]


def generate(folder: Path) -> list[Report]:
    """A few files take most commits and most frames, as in real projects. Half the traces are of releases."""
    chance, weights = random.Random(1), [1 / (rank + 5) for rank in range(FILES)]
    files = [[[f"    x = step(x, {n})" for n in range(8)] for _ in range(FUNCTIONS)] for _ in range(FILES)]
    asked = {chance.randrange(1, COMMITS // RELEASE_EVERY) * RELEASE_EVERY + n % 2 * 37 for n in range(60)}
    reports = []

    def lines(file: int) -> Iterator[str]:
        for number, body in enumerate(files[file]):
            yield from (f"def stage_{file}_{number}(x):", *body, "")

    def frame(file: int) -> str:
        function = chance.randrange(FUNCTIONS)
        line = sum(len(body) + 2 for body in files[file][:function]) + 4
        place = f'  File "/venv/site-packages/engine/part_{file}.py", line {line}, in stage_{file}_{function}'
        return f"{place}\n{files[file][function][2]}\n"

    git(folder, "init", "--bare", "--initial-branch=main")
    importing = ["git", "fast-import", "--quiet"]
    with subprocess.Popen(importing, cwd=folder, stdin=subprocess.PIPE, text=True) as importer:
        assert importer.stdin
        write = importer.stdin.write
        for commit in range(COMMITS):
            write(
                f"commit refs/heads/main\ncommitter A <a@example.org> {1_600_000_000 + commit * 9000} +0000\n"
            )
            write(f"data <<END\nTune a stage (#{commit})\nEND\n")
            for file in set(chance.choices(range(FILES), weights, k=2)) if commit else range(FILES):
                body = chance.choice(files[file])
                at = chance.randrange(len(body))
                body[at : at + chance.randrange(2)] = [f"    x = tuned_{commit}(x)"]
                write(
                    f"M 100644 inline engine/part_{file}.py\ndata <<END\n"
                    + "\n".join(lines(file))
                    + "\nEND\n"
                )
            if not commit % RELEASE_EVERY:
                write(f"reset refs/tags/v1.{commit // RELEASE_EVERY}.0\nfrom refs/heads/main\n")
            if commit in asked:
                trace = "".join(map(frame, chance.choices(range(FILES), weights, k=FRAMES)))
                reports.append(
                    ("It crashes", f"```\nTraceback (most recent call last):\n{trace}{ERROR}\n```")
                )
    git(folder, "repack", "-adfq")
    git(folder, "commit-graph", "write", "--reachable")
    return reports


def spread(seconds: Sequence[float]) -> str:
    return f"median {statistics.median(seconds):.2f} s, p95 {statistics.quantiles(seconds, n=20)[-1]:.2f} s"


def read(folder: Path, reports: Sequence[Report]) -> None:
    elapsed, pinned, peak = [], 0, [0]
    with _watching(peak):
        for title, body in reports:
            clues = clues_of(analyze(body, title))
            started = time.monotonic()
            pinned += bool(read_apart(folder, clues, 600).revision)
            elapsed.append(time.monotonic() - started)
    print(f"{git(folder, 'rev-list', '--count', 'HEAD').decode().strip()} commits")
    print(f"{len(reports)} reports, {pinned} pinned: {spread(elapsed)}")
    print(f"peak memory of the reading process and its gits together: {peak[0] / 1e6:.0f} MB")


@contextmanager
def _watching(peak: list[int]) -> Iterator[None]:
    done, us = threading.Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(0.1):
            with suppress(psutil.Error):
                # A child that has not yet started its own program shares our memory.
                started = [each for each in us.children(recursive=True) if each.cmdline() != us.cmdline()]
                peak[0] = max(peak[0], sum(each.memory_info().rss for each in started))

    threading.Thread(target=watch, daemon=True).start()
    yield
    done.set()


def first_comments(folder: Path, reports: Sequence[Report], scratch: Path) -> None:
    """Two servers take each issue in turn, one of them while it fetches and reads the repository."""
    waits: dict[int, list[float]] = {0: [], 10: []}
    with ExitStack() as stack:
        sides = []
        for gigabytes in waits:
            (home := scratch / f"server-{gigabytes}").mkdir()
            github = stack.enter_context(StandIn())
            stack.enter_context(BotServer(github, home, mirrors_gb=gigabytes))
            repository = github.hub.create_repository("owner/engine")
            repository.git_folder = folder
            sides.append((github.hub, repository, waits[gigabytes]))
        for number, (title, body) in enumerate(reports):
            for hub, repository, times in sides[:: 1 if number % 2 else -1]:
                started, issue = time.monotonic(), hub.open_issue(repository, title, body, f"user-{number}")
                if not wait_for(partial(getattr, issue, "bot_comments"), 120):
                    raise SystemExit("no comment came")
                times.append(time.monotonic() - started)
    print(f"first comment without the code: {spread(waits[0])}; with it: {spread(waits[10])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--real", nargs=3, metavar=("REPORTS", "CLONES", "OWNER/NAME"))
    if real := parser.parse_args().real:
        with gzip.open(real[0], "rt") as lines:
            reports = [(r["title"], r["body"]) for r in map(json.loads, lines) if r["clone"] == real[2]]
        read(Path(real[1], real[2].replace("/", "+"), "repo"), reports)
        return
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name, "engine.git")).mkdir()
        reports = generate(folder)
        read(folder, reports)
        first_comments(folder, reports, Path(name))


if __name__ == "__main__":
    main()
