"""What a run must show to agree with a report that only tells of its crash in words."""

from classifier import Crash
from classifier.similarity.signature import python_name, same_crash
from repro_runner.job import ReportedCrash, Target

HOST_MEMORY, GPU_MEMORY = "host-out-of-memory", "gpu-out-of-memory"
# So few frames, since the outer ones are the same wherever a program waits.
_INNERMOST = 3


def is_vague(target: Target) -> bool:
    """The report shows no error, or says only that it crashes, so no exception can be matched to it."""
    return not target.hang and (target.crash is None or target.crash.type == "Crash")


def lacks_memory(crash: ReportedCrash | None) -> bool:
    """The machine's own, not a GPU's."""
    if crash is None:
        return False
    return crash.family == HOST_MEMORY or (crash.type == "OutOfMemory" and crash.family != GPU_MEMORY)


def corrupts_heap(crash: ReportedCrash | None) -> bool:
    return crash is not None and crash.type == "HeapCorruption"


def fits(reported: ReportedCrash, seen: Crash) -> bool:
    # What the allocator then says, or whether a collection or the exit trips over it first, is chance.
    unplaced = seen.type in ("SIGSEGV", "SIGBUS") and not seen.frames
    if corrupts_heap(reported) and (seen.type == reported.type or unplaced):
        return True
    # "It crashes" may mean any error, but a signal is a crash in anybody's words.
    if reported.type in ("KernelDied", "Crash"):
        return seen.fatal_signal
    if reported.type in ("OutOfMemory", "Error") and not reported.frames:
        if reported.family in (HOST_MEMORY, GPU_MEMORY):
            return seen.family == reported.family
        if reported.type == "OutOfMemory":
            return seen.family in (HOST_MEMORY, GPU_MEMORY)
    return same_crash(reported.to_crash(), seen)


def waits_elsewhere(reported: ReportedCrash, output: str) -> bool:
    """Both have Python stacks, and no thread of the run is where the reporter's was."""
    named = [frame.function for frame in reported.frames if not frame.native and python_name(frame)]
    places = [f" in {name}\n" for name in named[:_INNERMOST] if name != "<module>"]
    return bool(places) and "(most recent call first)" in output and not any(map(output.__contains__, places))
