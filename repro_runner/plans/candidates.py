"""The report's commands and its script, in the order in which they agree with the crash."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from classifier import Diagnosis
from classifier.parsing.cleanup import clean
from classifier.parsing.page import Page
from repro_runner.plans import questions, servers
from repro_runner.plans.answers import read_answers
from repro_runner.plans.draft import CannotPlan, Draft, quote
from repro_runner.plans.evidence import Evidence
from repro_runner.plans.knowledge import is_a, last_part
from repro_runner.plans.listings import (
    has_broken_script,
    only_listing,
    read_listings,
    side_files,
    whole_script,
)
from repro_runner.plans.manifests import container_commands
from repro_runner.plans.scripts import is_test_file

_SCRIPT_NAME = "reproduce.py"
_WEIGHTS = (".bin", ".gguf", ".safetensors", ".pt", ".pth", ".onnx")
_SEARCHED = 200_000
_NOTHING = "The report has no command or script: give a command."
_BROKEN = "The report's script is not valid Python: it may have lost lines or indentation."
_OUTPUT = re.compile(r"(?:--out\w*|-o)[ =](\S+\.\w+)|quantize\S* .* (\S+\.(?:gguf|bin))(?!\S)")


@dataclass(frozen=True)
class Candidates:
    commands: list[str]
    script: str | None
    evidence: Evidence
    why_none: CannotPlan
    # The crash is a test's, and the commands are those of its several tests.
    of_tests: bool
    # The lines that the reporter gave in a reply, each with that reply.
    answered: dict[str, str]
    # The first line of a listing that may be the script, or belong to it.
    left_out: str | None
    # Data and modules that the report shows under their names.
    shown: dict[str, str]

    @cached_property
    def script_line(self) -> list[str]:
        return [_running(self.script)] if self.script else []

    @cached_property
    def lines(self) -> list[str]:
        """Best first. Among equals the parser's order stands."""
        lines = [*self.commands, *self.script_line]
        lines = [line for line in lines if not self.is_client(line)] or lines
        lines = lines if self.of_tests else sorted(lines, key=self._agreement, reverse=True)
        return sorted(lines, key=lambda line: line not in self.answered)

    def is_client(self, line: str) -> bool:
        return servers.is_client(self.script or "" if line in self.script_line else line)

    def note_doubts(self, line: str, runnable: Sequence[str], draft: Draft) -> None:
        """Why `line`, the best of `runnable`, may not be what crashed."""
        evidence = self.evidence
        for other in self.commands:
            made = _OUTPUT.search(other) if other != line else None
            if made and (name := last_part(made[1] or made[2])) in _inputs(line):
                sentence = f"It reads {quote(name)}, which an earlier step makes: {quote(other)}."
                draft.lacks(sentence, questions.without(quote(name)))
        if draft.files and self.left_out:
            sentence = f"The report has more source than this script, from {quote(self.left_out)} on."
            draft.lacks(sentence, questions.SCRIPT)
        if line in self.answered:
            return
        if evidence.edit and not draft.files:
            sentence = f"The report tells of an edit that the plan lacks: {quote(evidence.edit)}."
            draft.lacks(sentence, questions.SCRIPT)
        if flag := evidence.contradicted(line.split()):
            sentence = f"The crash's log has another {quote(flag)} than the command: it is from another run."
            draft.lacks(sentence, questions.COMMAND)
        started = evidence.starts(" ".join([line, *filter(self.is_client, self.commands)]))
        if (
            evidence.reached
            and (evidence.entry_points or evidence.in_notebook)
            and not (draft.files or started)
        ):
            start = quote(evidence.entry_points[0]) if evidence.entry_points else "a notebook's cell"
            draft.lacks(
                f"The traceback starts in {start}, which the command does not run.", questions.ANYTHING
            )
        if not self.of_tests and (rival := self._rival(line, runnable)):
            draft.lacks(f"The crash does not tell this command from {quote(rival)}.", questions.COMMAND)

    def _agreement(self, line: str) -> tuple[bool, int, bool]:
        if line in self.script_line:
            return self.evidence.runs(self.script or ""), 0, True
        starts, arguments = self.evidence.agreement(line)
        # `python mine.py` is how the script was run, unless the traceback calls it something else.
        starts |= ".py" in line and not self.evidence.entry_points and self.evidence.runs(self.script or "")
        # A program's bare name is more often a mention than a command.
        return starts, arguments, " " in line or "/" in line

    def _rival(self, line: str, runnable: Sequence[str]) -> str | None:
        """Another command that fits the crash as well. A part of this one is only a mention of it."""
        if line in self.script_line or self._leads_to_output(line):
            return None
        tied = (other for other in runnable if self._agreement(other) == self._agreement(line))
        words = set(line.split())
        return next((o for o in tied if o not in self.script_line and not words >= set(o.split())), None)

    def _leads_to_output(self, line: str) -> bool:
        """It was pasted with what it printed."""
        ends = re.finditer(rf"{re.escape(line[-30:])} *\n(.+)", self.evidence.text)
        return any(not any(end[1][-20:] in other for other in self.commands) for end in ends)


def _prose(page: Page) -> Iterator[str]:
    """Less lines of a log, and an issue form's check-boxes and headings."""
    outside = (line for row, line in enumerate(page.lines) if not (page.block_at(row) or row in page.levels))
    return (line for line in outside if not line.lstrip().startswith(("- [", "#")))


def _running(script: str) -> str:
    return f"{'pytest' if is_test_file(script) else 'python'} {_SCRIPT_NAME}"


def _inputs(line: str) -> list[str]:
    words = line.split()
    return [last_part(word) for flag, word in pairwise(words) if flag == "-m" or is_a(flag, "model")]


def _as_run(line: str) -> str:
    # A sentence's closing backtick may have come with the command.
    return line.rstrip("`.") if line.count("`") == 1 else line


def read_candidates(diagnosis: Diagnosis, report: str, project: str) -> Candidates:
    page = clean(report[:_SEARCHED], "", ())
    evidence = Evidence(page.text, "\n".join(_prose(page)))
    contained = container_commands(page.lines)
    # The parser takes parts of a manifest for commands of their own.
    typed = [
        _as_run(line)
        for line in diagnosis.facts.commands
        if not any(line[:60] in whole or "compose" in line for whole in contained)
    ]
    # A file that an error names at the start of a line is no program.
    typed = [line for line in typed if not line.endswith(_WEIGHTS) or " " in line]
    listings = read_listings(page)
    script, left_out = whole_script(diagnosis, page, listings, evidence, project)
    answers = read_answers(diagnosis)
    latest = next((a for a in answers if not all(map(servers.is_client, a.commands))), None)
    answered = {_as_run(line): latest.text for line in latest.commands} if latest else {}
    for answer in answers:
        if replied := only_listing(clean(answer.text)):
            script, left_out = replied, None
            if not (answered or servers.is_client(script) or any(".py" in line for line in typed)):
                answered = {_running(script): answer.text}
            break
    broken = not script and has_broken_script(page, listings)
    why_none = (
        CannotPlan(_BROKEN, question=questions.SCRIPT)
        if broken
        else CannotPlan(_NOTHING, question=questions.ANYTHING)
    )
    of_tests = any(crash.tests for crash in diagnosis.crashes)
    return Candidates(
        [*contained, *typed], script, evidence, why_none, of_tests, answered, left_out, side_files(listings)
    )
