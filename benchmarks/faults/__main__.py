"""Send traffic to real bots while they are killed, their database fails and GitHub misbehaves.

    python -m benchmarks.faults postgresql    two `serve` and two `worker`, on a PostgreSQL of its own
    python -m benchmarks.faults sqlite        one `serve`

The seed fixes the traffic and the order of the faults. Which request meets a fault depends on timing.
A delivery that fails is never sent again: the bot must fetch it. Exits with 1 if a check fails.
"""

import argparse
import json
import os
import signal
import sys
import tempfile
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from benchmarks.faults.fleet import Stalled
from benchmarks.faults.run import FLEETS, FaultRun, Outcome, Plan

PROBLEMS_SHOWN = 10


def show(outcome: Outcome) -> None:
    found = {name: len(problems) for name, problems in outcome.problems.items()}
    sections = {"Traffic": outcome.traffic, "Faults that struck": outcome.faults, "Checks": found}
    for heading, rows in sections.items():
        print(f"\n{heading}", *(f"  {name:50}{value}" for name, value in rows.items()), sep="\n")
    for name, problems in outcome.problems.items():
        for problem in problems[:PROBLEMS_SHOWN]:
            print(f"{name}: {problem}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("database", choices=FLEETS)
    parser.add_argument("--deliveries", type=int, default=5000, help="from people; the bot's writes add more")
    parser.add_argument("--rounds", type=int, default=2, help="how often each kind of outage happens")
    parser.add_argument("--rate", type=float, default=25, help="people's deliveries a second, at most")
    parser.add_argument("--minute-scale", type=float, default=2, help="writes a minute, in GitHub's limits")
    parser.add_argument("--hour-scale", type=float, default=6, help="writes an hour, in GitHub's limits")
    parser.add_argument("--lease-seconds", type=float, default=8)
    parser.add_argument("--github-timeout", type=int, default=15, help="how long the bot waits for GitHub")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the logs")
    parser.add_argument("--json", action="store_true")
    options = vars(parser.parse_args())
    keep, as_json = options.pop("keep"), options.pop("json")
    if min(value for name, value in options.items() if name not in ("database", "seed")) <= 0:
        parser.error("every size must be above 0")
    if keep and keep.exists():
        parser.error(f"{keep} exists already")
    if keep:
        keep.mkdir(parents=True)
    if not as_json:
        print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} at the start", flush=True)
    # So that what it has started is stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with (
            nullcontext(keep) if keep else tempfile.TemporaryDirectory(prefix="faults-") as folder,
            FaultRun(Plan(**options), Path(folder).resolve()) as run,
        ):
            outcome = run.run()
    except Stalled as error:
        sys.exit(f"The run stalled: {error}")
    if as_json:
        print(json.dumps(asdict(outcome)))
    else:
        show(outcome)
    return int(any(outcome.problems.values()))


if __name__ == "__main__":
    sys.exit(main())
