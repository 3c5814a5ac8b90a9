"""One crash and its report's facts, in the terms that remedies and findings use."""

from functools import cached_property

from packaging.version import InvalidVersion, Version

from classifier.parsing.page import Page
from classifier.patterns import Pattern
from classifier.phrases import has_phrase
from classifier.project import BUILT_IN, Project
from classifier.remedies.programs import APPLICATIONS, PROGRAMS
from classifier.remedies.shell import CommandLine
from classifier.results import Crash, Facts

_MAX_ERROR = 20_000
_CHARACTERS_AT_EACH_END = 100_000
_FRAMES_AT_EACH_END = 100
_COMMANDS_READ = 5
_POWERSHELL = Pattern(r"\bps [a-z]:\\")
_INSTALLED = ("site-packages", "dist-packages", "/lib/python", "<frozen", "<string>", "/bin/", "/scripts/")


class Situation:
    def __init__(
        self, crash: Crash, facts: Facts, project: Project = BUILT_IN, page: Page | None = None
    ) -> None:
        self.page = page or Page([])
        self.project = project
        self.crash = crash
        self.facts = facts
        self.system = facts.environment.get("os") or (
            "macos" if "-apple-darwin" in self.page.lower else "linux"
        )
        files = [frame.file or "" for frame in crash.frames[:_FRAMES_AT_EACH_END] if not frame.native]
        if self.system == "windows" and files and all(file.startswith("/") for file in files):
            # Windows is only where they sit. Advice is for the machine that crashed.
            self.system = "linux"

    @cached_property
    def error(self) -> str:
        """All that the program said about the crash."""
        crash = self.crash
        return "\n".join([f"{crash.type}: {crash.message}", crash.excerpt, *crash.details])[:_MAX_ERROR]

    @cached_property
    def lower_error(self) -> str:
        return self.error.lower()

    @cached_property
    def output(self) -> str:
        """The error, and then the post that holds it. An earlier post's error may have been mended since."""
        page = self.page
        stated = max(self.crash.excerpt.split("\n"), key=len).strip()
        holding = page.search([stated], page.text) if page.comment_starts and stated else []
        post = page.post_of(holding[0]) if holding else 0
        rows = page.rows_of(post)
        lines = page.lines[rows.start : rows.stop]
        return "\n".join([self.error, "" if post else page.title, _ends_of("\n".join(lines))])

    @cached_property
    def lower_output(self) -> str:
        return self.output.lower()

    @cached_property
    def lower_report(self) -> str:
        return f"{self.lower_error}\n{self.page.title.lower()}\n{_ends_of(self.page.lower)}"

    def version(self, name: str) -> Version | None:
        """The release that crashed, of a package or a key of the environment, or the GPU's `capability`."""
        facts = self.facts
        stated = facts.packages.get(name) or facts.environment.get(name, "")
        if name == "capability" and (facts.architecture or "").startswith("sm_"):
            digits = (facts.architecture or "").strip("sm_af")
            stated = f"{digits[:-1]}.{digits[-1:]}"
        try:
            return Version(Version(stated).base_version) if stated else None
        except InvalidVersion:
            return None

    @cached_property
    def frames(self) -> str:
        frames = self.crash.frames
        if len(frames) > 2 * _FRAMES_AT_EACH_END:
            frames = [*frames[:_FRAMES_AT_EACH_END], *frames[-_FRAMES_AT_EACH_END:]]
        names = (f"{frame.file or ''} {frame.module or ''} {frame.function or ''}" for frame in frames)
        return "\n".join(names).lower().replace("\\", "/")

    @cached_property
    def _steps(self) -> list[CommandLine]:
        return [step for line in self.facts.commands[:_COMMANDS_READ] for step in CommandLine.steps(line)]

    @cached_property
    def _application(self) -> CommandLine | None:
        if self.facts.stack.isdisjoint(APPLICATIONS):
            return None
        return next((step for step in self._steps if step.runs_application()), None)

    @cached_property
    def command(self) -> CommandLine | None:
        """What crashed: a server rather than the client that talked to it."""
        return self._application or next(iter(self._steps), None)

    @cached_property
    def lower_command(self) -> str:
        return str(self.command or "").lower()

    def command_for(self, program: str | None) -> CommandLine | None:
        """The command to write a change into, when `program` takes its flags."""
        if program is None:
            return self.command
        return next((step for step in [self.command, *self._steps] if step and step.runs(program)), None)

    def calls_from_python(self, program: str | None) -> bool:
        frame = PROGRAMS[program].python_api if program else None
        if frame is None:
            return False
        # A test or a script has no server's command line to add a flag to.
        scripted = "pytest" in self.facts.stack or "LLM(" in (self.facts.script or "")
        return frame in self.frames or (scripted and not self._application)

    @cached_property
    def own_code(self) -> bool:
        """The reporter ran code that they can edit, and not just a project's command line."""
        facts = self.facts
        if self._application:
            return False
        if facts.script or not facts.stack.isdisjoint(("notebook", "pytest", "gtest")):
            return True
        if self.command and any(word.endswith(".py") for word in self.command.words):
            return True
        if not facts.stack.isdisjoint(("vllm", "sglang", "llama.cpp")):
            return self.calls_from_python("vllm")
        # An installed command's frames all lie in the environment.
        paths = [frame.file for frame in self.crash.frames[-_FRAMES_AT_EACH_END:] if not frame.native]
        installed = (has_phrase((path or "").lower().replace("\\", "/"), _INSTALLED) for path in paths)
        return not (self.command and paths and all(installed))

    @cached_property
    def native_frames(self) -> bool:
        return any(frame.native and frame.function not in (None, "??") for frame in self.crash.frames)

    @cached_property
    def in_powershell(self) -> bool:
        return self.system == "windows" and _POWERSHELL.search(self.lower_report) is not None

    @cached_property
    def in_python(self) -> bool:
        """The process that crashed was a Python interpreter."""
        return any((frame.file or "").endswith(".py") for frame in self.crash.frames[-_FRAMES_AT_EACH_END:])


def _ends_of(text: str) -> str:
    if len(text) <= 2 * _CHARACTERS_AT_EACH_END:
        return text
    return f"{text[:_CHARACTERS_AT_EACH_END]}\n{text[-_CHARACTERS_AT_EACH_END:]}"
