"""Run the report in one environment after another, and remember how each did."""

import math
from dataclasses import dataclass, replace

from classifier import Crash
from repro_runner.environments.choosing import Selection
from repro_runner.errors import BuildFailed, OutOfTime
from repro_runner.excerpts import one_line
from repro_runner.judging import Run, judge, victims
from repro_runner.lab import Baseline, Lab
from repro_runner.luck import clean_runs_needed, runs_for_cure
from repro_runner.result import Releases, TestedRelease
from repro_runner.script import script_of, stopped_at
from repro_runner.symptoms import corrupts_heap

CURED = ("good", "raises")
# These say that the script no longer fits the package, and not that the package refuses its input.
_UNFIT_TYPES = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError")
_UNFIT_WORDS = ("keyword argument", "positional argument", "required argument", "deprecated", "removed")
# What a library raises only when it has a bug.
_INTERNAL_TYPES = ("SystemError", "PanicException", "InternalException")
# About as many as a search takes. They share the allowance for luck.
_STEPS = 8


@dataclass(frozen=True)
class Tested:
    # None when the versions cannot be had together.
    selection: Selection | None
    record: TestedRelease

    @property
    def cured(self) -> bool:
        return self.record.state in CURED


class Bench:
    def __init__(self, lab: Lab, baseline: Baseline, origin: Selection, record: Releases) -> None:
        self._lab = lab
        self._baseline = baseline
        self._origin = origin
        self._record = record
        # That is what `python -c` calls its script.
        self._script = script_of(baseline.target.steps, lab.build) or "<string>"
        self._line = stopped_at(baseline.example, self._script)
        runs, crashed = baseline.runs, baseline.crashed
        first = TestedRelease(
            package=record.package, version=record.crashes_with, state="bad", runs=runs, crashed=crashed
        )
        record.tested.append(first)
        self.origin = Tested(origin, first)
        self._known = {origin.key: self.origin}
        steady = crashed == runs
        # One run guides the search for a steady crash. Whatever it ends on is then run in full.
        self._glance = 1 if steady else clean_runs_needed(crashed, runs, luck=baseline.luck / _STEPS)
        self._in_full = max(self._glance, runs_for_cure(crashed, runs, luck=baseline.luck))

    def test(self, selection: Selection, package: str) -> Tested:
        """`package` is the one that the record is about."""
        if selection.key not in self._known:
            changes = selection.changes_from(self._origin)
            beside = {name: version for name, version in changes.items() if name != package}
            version = selection.versions[package]
            record = TestedRelease(package=package, version=version, state="good", beside=beside)
            self._run(tested := Tested(selection, record), self._glance)
            self._known[selection.key] = tested
            self._note(record)
        return self._known[selection.key]

    def unusable(self, package: str, version: str, error: BuildFailed) -> Tested:
        record = TestedRelease(package=package, version=version, state="does-not-install", reason=_why(error))
        self._note(record)
        return Tested(None, record)

    def confirm(self, tested: Tested) -> bool:
        """It is cured often enough to rule out luck."""
        self._run(tested, self._in_full)
        return tested.cured

    def _note(self, record: TestedRelease) -> None:
        self._record.tested.append(record)
        self._lab.publish()

    def _run(self, tested: Tested, runs: int) -> None:
        lab, record, target = self._lab, tested.record, self._baseline.target
        while tested.cured and record.runs < runs:
            if self._baseline.seconds > lab.seconds_left:
                raise OutOfTime
            try:
                run = lab.run(target.steps, replace(lab.build, selection=tested.selection))
            except BuildFailed as error:
                record.state, record.reason = "does-not-install", _why(error)
                return
            record.runs += 1
            if judge(run, target) == "reported" and self._on_its_line(run):
                record.state, record.crashed = "bad", 1
            elif self._refuses(run):
                record.state, record.reason = "raises", one_line(run.crashes[0].type)
            elif not self._passes(run):
                record.state, record.reason = "fails-otherwise", run.failure

    def _on_its_line(self, run: Run) -> bool:
        """A report's bare signal fits any other, such as one at import."""
        if corrupts_heap(self._baseline.target.crash):
            return True
        line = stopped_at(run, self._script)
        return (
            self._baseline.crashed < self._baseline.runs or None in (line, self._line) or line == self._line
        )

    def _passes(self, run: Run) -> bool:
        before = self._baseline.example
        if states := {run.log.states.get(test) for test in victims(before, self._baseline.target)}:
            return states == {"passed"} and not run.died
        return run.clean and run.left_out <= before.left_out

    def _refuses(self, run: Run) -> bool:
        """Many a segfault is fixed by raising an error for the input that caused it."""
        before = self._baseline.example
        fatal = before.died or any(map(_is_internal, before.crashes))
        if not fatal or run.died or run.finished.succeeded or not run.crashes:
            return False
        error = run.crashes[0]
        unfit = error.type in _UNFIT_TYPES or any(words in error.message for words in _UNFIT_WORDS)
        unfit |= any(map(_is_internal, run.crashes))
        return not unfit and self._line is not None and stopped_at(run, self._script) == self._line

    def seconds_for(self, releases: int) -> float:
        steps = math.log2(releases + 1) + 2
        return steps * (self._lab.result.setup_seconds + self._glance * self._baseline.seconds)


def _is_internal(crash: Crash) -> bool:
    return crash.type.endswith(_INTERNAL_TYPES)


def _why(error: BuildFailed) -> str:
    return one_line(error.output or str(error))
