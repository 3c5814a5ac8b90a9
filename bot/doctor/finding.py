"""What a check says."""

from dataclasses import dataclass
from typing import Literal

# A failure is something that stops a part of the bot which is meant to work. A warning is worth a look.
Status = Literal["ok", "warning", "failure", "skipped"]


class Skipped(Exception):
    """The check does not apply, or needs something whose own check has failed."""


@dataclass(frozen=True)
class Verdict:
    status: Status
    summary: str
    mend: str | None = None


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    summary: str
    mend: str | None


def ok(summary: str) -> Verdict:
    return Verdict("ok", summary)


def warning(summary: str, mend: str) -> Verdict:
    return Verdict("warning", summary, mend)


def failure(summary: str, mend: str) -> Verdict:
    return Verdict("failure", summary, mend)
