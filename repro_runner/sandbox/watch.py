"""Read a run's output while holding it to its caps."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from repro_runner import trees
from repro_runner.cancelling import raise_if_cancelled
from repro_runner.sandbox.processes import ProcessTree

Stop = Literal["time", "idle", "output", "disk"]

_HEAD_BYTES = 256 * 1024
_TAIL_BYTES = 1024 * 1024
_POLL_SECONDS = 0.02
_CHECK_SECONDS = 0.25
# Below this share of one core, a process is only waking up to find that it must still wait.
_BUSY = 0.05
_STACK_SECONDS = 30
_QUIET_SECONDS = 1
# These must outlive a hung program, or its stacks are never printed.
_WATCHERS = ("bwrap", "gdb", "sh", "bash", "dash", "make")


@dataclass(frozen=True)
class Caps:
    seconds: float
    idle_seconds: float | None
    output_bytes: int
    disk_bytes: int
    processes: int
    shm_bytes: int | None = None  # None: as much as the disk


@dataclass(frozen=True)
class Finished:
    """`status` is as a shell gives it: 128 and up for a signal."""

    status: int
    output: str
    seconds: float
    stopped: Stop | None = None

    @property
    def hung(self) -> bool:
        return self.stopped in ("time", "idle")

    @property
    def succeeded(self) -> bool:
        return self.status == 0 and self.stopped is None


class Watch:
    def __init__(self, tree: ProcessTree, caps: Caps, folder: Path, disk_before: int) -> None:
        self._tree = tree
        self._caps = caps
        self._folder = folder
        self._disk_allowed = disk_before + caps.disk_bytes
        self._head = bytearray()
        self._tail = bytearray()
        self._printed = 0
        self._open = True
        self._pipe = select.poll()
        self._pipe.register(tree.output, select.POLLIN)
        self._started = self._active_at = time.monotonic()
        self._cpu_when_active = 0.0
        self._next_scan = self._started

    def until_finished(self, on_check: Callable[[], None]) -> Finished:
        """Nothing of the run is left when this returns or raises."""
        try:
            try:
                stopped = self._follow(on_check)
                seconds = time.monotonic() - self._started
                if stopped in ("time", "idle"):
                    self._ask_for_stacks()
            finally:
                self._tree.end()
            while self._printed <= self._caps.output_bytes and self._read(0):
                pass
        finally:
            os.close(self._tree.output)
        if self._printed > self._caps.output_bytes:
            stopped = "output"
        status = self._tree.process.returncode
        gap = b"\n[...]\n" if self._printed > len(self._head) + len(self._tail) else b""
        output = (self._head + gap + self._tail).decode(errors="replace")
        return Finished(128 - status if status < 0 else status, output, seconds, stopped)

    def _follow(self, on_check: Callable[[], None]) -> Stop | None:
        next_check = self._started + _CHECK_SECONDS
        while self._running():
            now = time.monotonic()
            if self._printed > self._caps.output_bytes:
                return "output"
            if now - self._started > self._caps.seconds:
                return "time"
            if now >= next_check:
                on_check()
                if self._is_idle(now):
                    return "idle"
                if self._filled_disk(now):
                    return "disk"
                next_check = time.monotonic() + _CHECK_SECONDS
        return None

    def _running(self) -> bool:
        raise_if_cancelled()
        if self._open:
            self._read(_POLL_SECONDS)
        else:
            with suppress(subprocess.TimeoutExpired):
                self._tree.process.wait(_POLL_SECONDS)
        return self._tree.process.poll() is None

    def _read(self, seconds: float) -> bool:
        if not self._pipe.poll(seconds * 1000):
            return False
        data = os.read(self._tree.output, 65536)
        self._open = bool(data)
        self._printed += len(data)
        room = _HEAD_BYTES - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[:-_TAIL_BYTES]
        self._active_at = time.monotonic()
        return self._open

    def _is_idle(self, now: float) -> bool:
        limit = self._caps.idle_seconds
        if limit is None or now - self._active_at < limit / 4:
            return False
        members = self._tree.members()
        cpu = sum(member.cpu_seconds for member in members)
        if not members or abs(cpu - self._cpu_when_active) > _BUSY * limit:
            self._active_at, self._cpu_when_active = now, cpu
        return now - self._active_at > limit

    def _filled_disk(self, now: float) -> bool:
        if now < self._next_scan:
            return False
        used = trees.disk_used(self._folder)
        # A large tree is measured less often, so that measuring takes a twentieth of the time at most.
        self._next_scan = now + 20 * (time.monotonic() - now)
        return used is None or used > self._disk_allowed

    def _ask_for_stacks(self) -> None:
        """On SIGABRT, Python's fault handler and gdb print every thread. Children go first."""
        for member in reversed([member for member in self._tree.members() if member.name not in _WATCHERS]):
            with suppress(ProcessLookupError, PermissionError):
                os.kill(member.pid, signal.SIGABRT)
            self._read(_POLL_SECONDS)
        # gdb may read symbols for a long while before it prints.
        deadline, progress = time.monotonic() + _STACK_SECONDS, None
        while time.monotonic() < deadline and progress != (progress := self._debuggers_progress()):
            pause = time.monotonic() + _QUIET_SECONDS
            while time.monotonic() < pause:
                if self._printed > self._caps.output_bytes or not self._running():
                    return

    def _debuggers_progress(self) -> float:
        return sum(member.cpu_seconds for member in self._tree.members() if member.name == "gdb")
