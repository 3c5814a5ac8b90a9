"""How much a group matters, as a sum of terms that each say why. No database."""

import math
from collections.abc import Sequence

from bot.core.words import counted
from bot.source.brief import Brief
from bot.store.members import Member
from bot.triage.clock import DAY, WEEK, Clock
from bot.triage.models import Reason
from bot.triage.states import Regression, Standing

SPIKE_REPORTERS = 3
SPIKE_FACTOR = 3
USUAL_WEEKS = 8
# Up to so many days, so many points. What nobody has answered for three months is no longer urgent.
UNANSWERED = ((1, 4), (3, 8), (7, 12), (90, 15))
RECENT = ((7, 15, "Seen this week"), (30, 10, "Seen this month"), (90, 5, "Seen this quarter"))

_MEMORY = (15, "Corrupts memory")
_GPU = (15, "Faults on the GPU")
# Native failures that no Python handler can catch, by the first word of their signature.
_ABORTING = (
    "Abort", "Assertion", "CheckFailed", "Crash", "Fatal", "FatalPythonError", "GPUFault", "HeapCorruption",
    "KernelDied", "LLVMError", "StackOverflow", "terminate",
)  # fmt: skip
_HANG = (15, "Hangs")
_WRONG = (10, "Gives wrong numbers")
SEVERE_FAMILIES = {
    "device-buffer-lifetime": _MEMORY,
    "heap-corruption": _MEMORY,
    "illegal-memory-access": _GPU,
    "device-side-assert": (10, "Fails an assertion on the GPU"),
    "gpu-hang": _HANG,
    "collective-timeout": _HANG,
    "compiler-internal-error": (10, "Crashes the compiler"),
    "non-finite-values": _WRONG,
    "numerical-tolerance": _WRONG,
}
# The cause is most often the reporter's machine or installation.
SET_UP_FAMILIES = frozenset(
    {"abi-mismatch", "corrupt-checkpoint", "device-count-mismatch", "disk-full", "download-failure",
     "driver-mismatch", "duplicate-openmp", "file-not-found", "gpu-hardware-fault", "gpu-out-of-memory",
     "headless-display", "host-out-of-memory", "jit-toolchain-missing", "missing-library", "missing-module",
     "no-gpu-visible", "shared-memory-exhausted", "too-many-open-files", "unsupported-gpu-arch"}
)  # fmt: skip


def reasons_for(
    issues: Sequence[Member], standing: Standing, brief: Brief | None, clock: Clock
) -> list[Reason]:
    """`issues` are oldest first. The largest term comes first."""
    reasons = (
        _regression(standing.regression),
        _spike(issues, clock),
        _reporters(issues),
        _severity(standing.family, standing.first.signature),
        _reproduction(standing),
        _range(standing, brief),
        _code(standing, brief),
        _unanswered(unanswered_since(standing, clock), clock),
        _recent(issues[-1].created_at, clock),
    )
    return sorted(filter(None, reasons), key=lambda reason: -reason.points)


def count_reporters(issues: Sequence[Member]) -> int:
    """An issue whose author is not known counts as one more."""
    return len({issue.author or issue.number for issue in issues})


def unanswered_since(standing: Standing, clock: Clock) -> float | None:
    """Since when a reporter has waited: for a first answer, or after giving what they were asked for."""
    waiting = sorted(filter(None, map(_waits_since, standing.active)))
    return next((since for since in waiting if clock.before(since + UNANSWERED[-1][0] * DAY)), None)


def unanswered_text(since: float, now: float) -> str:
    days = int((now - since) // DAY)
    return f"Unanswered for {counted(days, 'day')}" if days > 0 else "Not answered yet"


def _waits_since(issue: Member) -> float | None:
    if not (spoke_at := max(issue.answered_at or 0, issue.asked_at or 0)):
        return issue.created_at
    replied_at = issue.reporter_replied_at or 0
    return replied_at if issue.asked_at and replied_at > spoke_at else None


def _regression(regression: Regression | None) -> Reason | None:
    if regression is None:
        return None
    if regression.proved:
        return Reason("regression", 50, f"Regression of #{regression.of}")
    return Reason("regression", 30, f"Reported after #{regression.of} was fixed")


def _reproduction(standing: Standing) -> Reason | None:
    if standing.reproduced:
        return Reason("confirmed", 20, "Reproduced")
    if standing.repro == "held":
        return Reason("command", 10, "A repro is ready to approve")
    ready = any(issue.has_command for issue in standing.active)
    return Reason("command", 6, "Has a command to run") if ready else None


def _range(standing: Standing, brief: Brief | None) -> Reason | None:
    """A bisection can start from it."""
    if standing.regression or not any(issue.has_range for issue in standing.active):
        return None
    if brief and brief.suspects:
        return Reason("range", 24, f"Worked before; {brief.suspects[0].name} is a suspect")
    return Reason("range", 18, "Worked in an earlier version")


def _code(standing: Standing, brief: Brief | None) -> Reason | None:
    """What has become of the failing code on the default branch."""
    if standing.family in SET_UP_FAMILIES:
        return None
    if standing.crashes_on_default_branch is False and not standing.regression:
        return Reason("fixed", -25, "Fixed on the default branch")
    # Before a run's crash, since the fix may have come after that run.
    if brief and brief.fix and not standing.regression:
        return Reason("fixed", -15, f"Likely fixed by {brief.fix.name}")
    if standing.crashes_on_default_branch:
        return Reason("unchanged", 20, "Crashes on the default branch")
    if not brief or any(not (change.beside or change.may_have) for change in brief.changes):
        return None
    # A deliberate check, or an error from further down, is less surely the project's bug.
    return Reason("unchanged", 16 if brief.error == "accident" else 8, "Failing code is still there")


def _spike(issues: Sequence[Member], clock: Clock) -> Reason | None:
    """By reporters, so that one account cannot make one."""
    week = [issue for issue in issues if clock.now < issue.created_at + WEEK]
    if (reporters := count_reporters(week)) < SPIKE_REPORTERS:
        return None
    span = (USUAL_WEEKS + 1) * WEEK
    before = [issue for issue in issues[: -len(week)] if clock.before(issue.created_at + span)]
    clock.before(week[0].created_at + WEEK)
    if reporters < SPIKE_FACTOR * len(before) / USUAL_WEEKS:
        return None
    return Reason("spike", 25, f"Spike: {counted(len(week), 'report')} this week")


def _reporters(issues: Sequence[Member]) -> Reason | None:
    if (reporters := count_reporters(issues)) < 2:
        return None
    return Reason("reporters", min(round(8 * math.log2(reporters)), 40), counted(reporters, "reporter"))


def _severity(family: str, signature: str) -> Reason | None:
    if family in SET_UP_FAMILIES:
        return None
    if severe := SEVERE_FAMILIES.get(family):
        return Reason("severity", *severe)
    kind = signature.partition(" ")[0].rstrip(":")
    if kind == "Hang":
        return Reason("severity", *_HANG)
    if signature == "Crash":
        return Reason("severity", 5, "Is said to crash")
    if kind.startswith(("SIG", "std::")) or kind in _ABORTING:
        return Reason("severity", 15, "Kills the process")
    return Reason("severity", 5, "Raises an error")


def _unanswered(since: float | None, clock: Clock) -> Reason | None:
    if since is None:
        return None
    points = next(points for days, points in UNANSWERED if clock.before(since + days * DAY))
    return Reason("unanswered", points, unanswered_text(since, clock.now))


def _recent(last_seen: float, clock: Clock) -> Reason | None:
    for days, points, text in RECENT:
        if clock.before(last_seen + days * DAY):
            return Reason("recent", points, text)
    return None
