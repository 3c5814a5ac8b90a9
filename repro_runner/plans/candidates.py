"""The report's commands and its script, in the order in which they agree with the crash."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from classifier import Diagnosis
from classifier.parsing.cleanup import clean
from repro_runner.job import Step
from repro_runner.plans import servers
from repro_runner.plans.answers import read_answers
from repro_runner.plans.draft import Draft, quote
from repro_runner.plans.evidence import Evidence
from repro_runner.plans.listings import only_listing, read_listings, side_files, whole_script
from repro_runner.plans.manifests import container_commands
from repro_runner.plans.scripts import is_test_file

_SCRIPT_NAME = "reproduce.py"
_WEIGHTS = (".bin", ".gguf", ".safetensors", ".pt", ".pth", ".onnx")
_SEARCHED = 200_000


@dataclass(frozen=True)
class Candidates:
    commands: list[str]
    script: str | None
    evidence: Evidence
    # The crash is a test's, and the commands are those of its several tests.
    of_tests: bool
    # The lines that the reporter gave in a reply, each with that reply.
    answered: dict[str, str]
    # The first line of a listing that may be the script, or belong to it.
    left_out: str | None
    # Data and modules that the report shows under their names.
    shown: dict[str, str]
    # The reporter has replied with a yes, or with a request.
    confirmed: bool
    sends: bool

    @cached_property
    def script_line(self) -> list[str]:
        return [_running(self.script)] if self.script else []

    @cached_property
    def lines(self) -> list[str]:
        """Best first. Among equals the parser's order stands."""
        lines = [*self.commands, *self.script_line]
        lines = [line for line in lines if not self.is_client(line)] or lines
        if not self.of_tests:
            lines.sort(key=lambda line: (self._agreement(line), -self.evidence.distance(line)), reverse=True)
        return sorted(lines, key=lambda line: line not in self.answered)

    def is_client(self, line: str) -> bool:
        return servers.is_client(self._text(line))

    def doubt(self, line: str, others: Sequence[str], step: Step, draft: Draft) -> str | None:
        """None if there is evidence that `line` is what crashed, with all that it takes."""
        evidence, serving = self.evidence, step.serving
        clients = [*filter(self.is_client, [*self.commands, *self.script_line])]
        if serving and not serving.clients:
            if (
                not evidence.at_start
                or evidence.tells_of_requests
                or servers.had_requests(evidence.page.text)
            ):
                return "The plan sends no request, and the server may not have crashed as it started."
        elif serving and not self.sends and (evidence.takes_time or not self._tied(*clients or [line])):
            return "The report does not show that these requests alone crash the server."
        if line in self.answered:
            return None
        if draft.files and self.left_out:
            return f"The report has more source than this script, from {quote(self.left_out)} on."
        if evidence.edit and not draft.files:
            return f"The report tells of an edit that the plan lacks: {quote(evidence.edit)}."
        if rest := evidence.rest_of(line):
            return f"The command may go on with {quote(rest)}."
        if flags := evidence.contradicted(line):
            return f"The crash's log has another {quote(flags[0])} than the command."
        # A part of this command is only a mention of it.
        rivals = [o for o in others if o not in self.script_line and not set(line.split()) >= set(o.split())]
        if not self.of_tests and (
            rivals := [o for o in rivals if self._agreement(o) >= self._agreement(line)]
        ):
            return f"The crash does not tell this command from {quote(rivals[0])}."
        script = "" if serving else "\n".join(draft.files.values())
        started = evidence.starts(" ".join([line, *clients]))
        if evidence.reached and not (evidence.runs(script) if script else started):
            return f"The traceback runs {quote(evidence.reached[0])}, which the plan may not."
        tied = evidence.reached or started or self._tied(line, script)
        return None if tied else "The report does not show that these steps gave the crash."

    def _tied(self, *steps: str) -> bool:
        return any(self.evidence.ties(self._text(step)) for step in steps if step)

    def _text(self, line: str) -> str:
        return self.script or "" if line in self.script_line else line

    def _agreement(self, line: str) -> tuple[bool, int, bool]:
        if line in self.script_line:
            return self.evidence.runs(self.script or ""), 0, True
        starts, arguments = self.evidence.starts(line), -len(self.evidence.contradicted(line))
        # `python mine.py` is how the script was run, unless the traceback calls it something else.
        starts |= ".py" in line and not self.evidence.entry_points and self.evidence.runs(self.script or "")
        # A program's bare name is more often a mention than a command.
        return starts, arguments, " " in line or "/" in line


def _running(script: str) -> str:
    return f"{'pytest' if is_test_file(script) else 'python'} {_SCRIPT_NAME}"


def _as_run(line: str) -> str:
    # A sentence's closing backtick may have come with the command.
    return line.rstrip("`.") if line.count("`") == 1 else line


def read_candidates(diagnosis: Diagnosis, report: str, project: str) -> Candidates:
    page = clean(report[:_SEARCHED], "", ())
    evidence = Evidence(page, diagnosis.crashes)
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
    confirmed = any(answer.confirms for answer in answers)
    latest = next((a for a in answers if not all(map(servers.is_client, a.commands))), None)
    answered = {_as_run(line): latest.text for line in latest.commands} if latest else {}
    for answer in answers:
        if replied := only_listing(clean(answer.text)):
            script, left_out = replied, None
            if not (answered or servers.is_client(script) or any(".py" in line for line in typed)):
                answered = {_running(script): answer.text}
            break
    sends = any(servers.is_client(text) for answer in answers for text in (*answer.commands, answer.text))
    of_tests = any(crash.tests for crash in diagnosis.crashes)
    commands, shown = [*contained, *typed], side_files(listings)
    return Candidates(commands, script, evidence, of_tests, answered, left_out, shown, confirmed, sends)
