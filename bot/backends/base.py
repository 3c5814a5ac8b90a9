"""What a back end is: a place that runs `python -m repro_runner`, and can be asked about it later.

A back end keeps nothing in memory. The bot stores each job's `State`, and may restart between any two calls.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from bot.github.repository import Repository
from bot.settings.runners import RunnerSettings
from repro_runner import Job, Result

# JSON of the back end's choosing, such as a scheduler's job number.
State = dict[str, Any]
Settings = TypeVar("Settings", bound=RunnerSettings)


class CannotSubmit(Exception):
    """The job certainly did not start, and trying again will not help. The message says what to do."""


@dataclass(frozen=True)
class Request:
    # Hex digits, stored before `submit` is called. Name the job by it, so that `find` can.
    id: str
    # Its `repo` is the clone URL, with no credentials. Its `host` is the back end's to fill in.
    job: Job
    # Calls GitHub the first time, so a back end that polls elsewhere spends none of the rate limit.
    repository: Callable[[], Repository]
    # Call it after a long preparation. `settle_seconds` then count from there, even if the worker is killed.
    starting_now: Callable[[], object] = lambda: None


@dataclass(frozen=True)
class Progress:
    state: State
    # The latest result, partial while its status is `running`. Any other status ends the job.
    result: Result | None = None
    # False while the job waits in a scheduler's queue, which is not counted as time used.
    started: bool = True


class Backend(ABC, Generic[Settings]):
    """Any exception but CannotSubmit is taken as passing, and the call is made again later."""

    # The operator's table for a runner of this kind.
    settings_model: ClassVar[type[RunnerSettings]]
    poll_seconds: ClassVar[float] = 15

    def __init__(self, settings: Settings, data_dir: Path) -> None:
        self.settings = settings
        self.data_dir = data_dir

    @property
    def settle_seconds(self) -> float:
        """How long after a `submit` with an unclear result the job may yet turn up in `find`."""
        return 60

    @abstractmethod
    def submit(self, request: Request) -> State:
        """Start the job. Called again only if `find` still has nothing after `settle_seconds`."""

    @abstractmethod
    def find(self, request: Request) -> State | None:
        """The job that an unclear `submit` started, if it did, whether or not that has ended."""

    @abstractmethod
    def poll(self, request: Request, state: State) -> Progress:
        """Never waits. A job that is gone without a final result is reported with `lost`."""

    @abstractmethod
    def cancel(self, request: Request, state: State) -> None:
        """Ask the job to stop; `poll` says when it has. May be repeated, or come after the end."""

    @abstractmethod
    def clean_up(self, request: Request) -> None:
        """Remove the job's files. Called once the end is stored, perhaps twice, perhaps with no `submit`."""


def lost(reason: str, partial: Result | None = None) -> Result:
    """The end of a job that was lost, pre-empted or never scheduled. What it had found is kept."""
    ended = {"status": "finished", "stage": None, "verdict": "error", "error": reason}
    return (partial or Result()).model_copy(update=ended)
