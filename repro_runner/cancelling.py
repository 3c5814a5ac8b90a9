"""Turn the signals that ask a process to stop into one KeyboardInterrupt."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class _Deferral(threading.local):
    active = False
    cancelled = False


_deferral = _Deferral()


def cancel_on_signals() -> None:
    for number in _SIGNALS:
        signal.signal(number, _cancel)


@contextmanager
def deferring_cancellation() -> Iterator[None]:
    """Until the end or a `raise_if_cancelled`, so that no process is left half started or half ended."""
    _deferral.active = True
    try:
        yield
    finally:
        _deferral.active = False
        raise_if_cancelled()


def raise_if_cancelled() -> None:
    if _deferral.cancelled:
        _deferral.cancelled = False
        raise KeyboardInterrupt


def _cancel(*_: object) -> None:
    # A second signal must not cut the clean-up short.
    for number in _SIGNALS:
        signal.signal(number, lambda *_: None)
    if not _deferral.active:
        raise KeyboardInterrupt
    _deferral.cancelled = True
