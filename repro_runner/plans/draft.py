"""What is noted while one command is fitted to this project. Its sentences quote the report in backticks."""

from dataclasses import dataclass, field
from enum import Enum, auto

from repro_runner.excerpts import one_line

_LONGEST_QUOTE = 160


class Obstacle(Enum):
    """Why there is no job. Each caller says in its own terms what to do about it."""

    COMMAND = auto()
    NOT_ALLOWED = auto()
    NO_GOOD_REVISION = auto()
    HARDWARE = auto()
    OTHER = auto()


class CannotPlan(ValueError):
    """The report and the options do not make a job. The message says what to do."""

    def __init__(self, message: str, obstacle: Obstacle = Obstacle.COMMAND) -> None:
        super().__init__(message)
        self.obstacle = obstacle


class SeveralNodes(CannotPlan):
    """No other command of the report will do either: it would be another node's, or a smaller run."""


class ShowsNoProgram(CannotPlan):
    """The command only opens a shell or a container, so another of the report's may take its place."""


def quote(text: str) -> str:
    line = one_line(text).replace("`", "'")
    return f"`{line if len(line) <= _LONGEST_QUOTE else line[: _LONGEST_QUOTE - 1] + '…'}`"


@dataclass
class Draft:
    rewrites: list[str] = field(default_factory=list)
    # What it would take to do as the reporter did.
    missing: list[str] = field(default_factory=list)
    # What to ask the reporter, for those gaps that they can close.
    questions: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    # Model ids, and paths under /assets.
    needs: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    # Variables whose values were written into the command, which is all that they were for.
    substituted: set[str] = field(default_factory=set)
    renamed: dict[str, str] = field(default_factory=dict)
    # What the reporter's own command tells of their run.
    image: str | None = None
    visible_gpus: int | None = None
    shm_mb: int | None = None

    def lacks(self, sentence: str, question: str) -> None:
        self.missing.append(sentence)
        self.questions.append(question)

    def replaced(self, old: str, new: str) -> str:
        if new != old:
            self.renamed[old] = new
            self.rewrites.append(f"{quote(old)} becomes {quote(new)}.")
        return new

    def dropped(self, what: str, why: str) -> None:
        self.rewrites.append(f"{quote(what)} is dropped: {why}.")
