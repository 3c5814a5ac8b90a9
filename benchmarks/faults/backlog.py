"""Waiting until the bot has nothing left to do."""

import math
import time
from collections.abc import Callable


def drain(outstanding: Callable[[], int], patience: float) -> bool:
    """True once nothing is outstanding. False when the count has not reached a new low for that long."""
    lowest, since = math.inf, time.monotonic()
    # Twice, because a job that ends while they are counted may have made more work.
    while left := outstanding() or outstanding():
        if left < lowest:
            lowest, since = left, time.monotonic()
        elif time.monotonic() - since > patience:
            return False
        time.sleep(0.5)
    return True
