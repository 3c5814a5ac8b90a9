"""Reading in a process of its own. In a worker's thread, it would hold Python's lock against every answer."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

from bot.source.brief import Brief
from bot.source.clues import Clues
from bot.source.git import OutOfTime, Unreadable
from bot.source.reading import read_brief

_NICENESS = 10


def read_apart(directory: Path, clues: Clues | None, seconds: float, seen_at: float | None = None) -> Brief:
    """As `read_brief`, at a low priority."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((directory, clues, seconds, None, seen_at)),
            capture_output=True,
            # It keeps to the limit itself, unless one file takes that long to compare.
            timeout=2 * seconds,
        )
    except subprocess.TimeoutExpired:
        raise OutOfTime from None
    if done.returncode:
        raise RuntimeError(f"the reader ended with {done.returncode}: {done.stderr.decode(errors='replace')}")
    answer: Brief | str = pickle.loads(done.stdout)
    if isinstance(answer, str):
        raise Unreadable(answer)
    return answer


if __name__ == "__main__":
    os.nice(_NICENESS)
    try:
        pickle.dump(read_brief(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
    except Unreadable as error:
        pickle.dump(str(error), sys.stdout.buffer)
