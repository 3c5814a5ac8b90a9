"""Run jobs on the bot's own machine, each in a process that outlives a restart of the bot."""

import fcntl
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from bot.backends.base import CannotSubmit, Progress, Request, State, lost
from bot.backends.folders import FolderBackend
from bot.backends.mirror import without_our_settings
from bot.settings.runners import RunnerSettings

# The process writes its own number, so there is no moment at which it runs and has left no trace.
_LAUNCH = 'echo $$ > pid && exec "$0" -P -m repro_runner job.json result.json'


class LocalBackend(FolderBackend[RunnerSettings]):
    settings_model = RunnerSettings
    poll_seconds = 1

    @property
    def settle_seconds(self) -> float:
        return 0

    def submit(self, request: Request) -> State:
        if request.job.image:
            raise CannotSubmit("The local back end runs no images.")
        self.write_job(request, str(self.root / "cache"))
        folder = self.folder(request)
        # The lock goes with the open file to the runner, and lasts exactly as long as that does.
        with (folder / "log").open("a") as log:
            fcntl.flock(log, fcntl.LOCK_EX)
            process = subprocess.Popen(
                ["sh", "-c", _LAUNCH, sys.executable],
                cwd=folder,
                env=without_our_settings(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        threading.Thread(target=process.wait, daemon=True).start()
        return {}

    def find(self, request: Request) -> State | None:
        folder = self.folder(request)
        return {} if _is_running(folder) or (folder / "pid").exists() else None

    def poll(self, request: Request, state: State) -> Progress:
        folder = self.folder(request)
        # Asked first: the runner writes its last result, and only then ends.
        running = _is_running(folder)
        result = self.read_result(request)
        if not running and (result is None or result.status == "running"):
            result = lost(
                "The runner's process ended without a result, as when its machine restarts.", result
            )
        return Progress(state, result)

    def cancel(self, request: Request, state: State) -> None:
        folder = self.folder(request)
        # Once the runner has ended, its number may be another process's.
        if _is_running(folder):
            with suppress(FileNotFoundError, ValueError, ProcessLookupError):
                os.kill(int((folder / "pid").read_text()), signal.SIGTERM)

    @property
    def root(self) -> Path:
        return self.data_dir / "repro"


def _is_running(folder: Path) -> bool:
    try:
        with (folder / "log").open() as log:
            fcntl.flock(log, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
