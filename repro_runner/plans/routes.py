"""Each way in which the report says that the crash can be reached: a command, with all that goes with it."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from classifier import Diagnosis
from repro_runner.job import Step
from repro_runner.plans import questions, servers
from repro_runner.plans.candidates import Candidates, read_candidates
from repro_runner.plans.captured import CapturedRun
from repro_runner.plans.commands import Translator
from repro_runner.plans.draft import CannotPlan, Draft, SeveralNodes, ShowsNoProgram, quote
from repro_runner.plans.gaps import note_gaps
from repro_runner.plans.hardware import refuse_several_nodes, refuse_several_nodes_in
from repro_runner.plans.knowledge import known, last_part, value_of
from repro_runner.plans.places import Checkout, Places, module_of
from repro_runner.plans.prelude import prelude
from repro_runner.plans.recipe import Recipe
from repro_runner.plans.scripts import fit_script
from repro_runner.steps import changed

_MOST_CLIENTS = 3
_NOTHING = "The report has no command or script that can be read: give a command."


@dataclass(frozen=True)
class Route:
    steps: list[Step]
    draft: Draft


def _narrows(reported: Step, given: Step) -> bool:
    (program, *arguments), shared = reported.argv, len(given.argv) - 1
    same = (
        posixpath.normpath(program) == posixpath.normpath(given.argv[0]) and reported.folder == given.folder
    )
    if not same or arguments[:shared] != given.argv[1:] or not given.env.items() <= reported.env.items():
        return False
    added = [*arguments[shared:], *(reported.env.keys() - given.env.keys())]
    return bool(added) and all("seed" in word.lower() or "filter" in word.lower() for word in added)


@dataclass(frozen=True)
class Router:
    diagnosis: Diagnosis
    report: str
    checkout: Checkout
    recipe: Recipe
    set_up: Sequence[str]
    captured: CapturedRun | None = None

    @cached_property
    def candidates(self) -> Candidates:
        return read_candidates(self.diagnosis, self.report, module_of(self.recipe, self.checkout))

    def routes(self, given: str | None) -> dict[str, Route]:
        """By their command lines, best first. Raises CannotPlan when there is none."""
        if given:
            return {**self._fuller(given), given: self._route(given, given=True)}
        if self.captured:
            return self._captured(self.captured)
        routes, problems = {}, {}
        for line in self.candidates.lines:
            try:
                routes[line] = self._route(line, given=False)
            except CannotPlan as problem:
                if (isinstance(problem, SeveralNodes) or line in self.candidates.answered) and not routes:
                    raise
                problems[line] = problem
        if not routes:
            raise next(iter(problems.values()), CannotPlan(_NOTHING))
        line, best = next(iter(routes.items()))
        lines = [each for each in self.candidates.lines if not isinstance(problems.get(each), ShowsNoProgram)]
        doubt = self.candidates.doubt(line, lines, best.steps[-1], best.draft)
        if doubt and lines[0] != line:
            doubt = f"The report's first command is passed over. {problems[lines[0]]}"
        if (
            doubt
            and not self.candidates.confirmed
            and set(best.draft.questions).isdisjoint(questions.OF_STEPS)
        ):
            best.draft.lacks(doubt, questions.CONFIRM)
        # What the reporter has named is not to be replaced by anything else.
        return {line: routes[line] for line in routes if line in self.candidates.answered} or routes

    def _captured(self, captured: CapturedRun) -> dict[str, Route]:
        """Its one command, and any that its output gives for one test or one seed of it."""
        line, draft = self.diagnosis.facts.commands[0], Draft()
        translator = Translator(Places(self.checkout, self.recipe, draft), self.set_up)
        route = self._finished(captured.steps(translator), translator, line, given=False)
        routes, (step, *more) = {line: route}, route.steps
        for other in [] if more else self.candidates.commands:
            with suppress(CannotPlan):
                narrow, *more = self._route(other, given=False).steps
                if not more and _narrows(narrow, step.model_copy(update={"env": {}})):
                    routes[other] = Route([changed(step, narrow.argv, **narrow.env)], draft)
        # A test's own command holds the seed with which it failed.
        return dict(sorted(routes.items(), key=lambda item: item[0] == line))

    def _fuller(self, given: str) -> dict[str, Route]:
        """The report's commands that only add a seed or a test filter to the given one."""
        asked, found = self._route(given, given=True).steps, {}
        for line in self.candidates.commands:
            with suppress(CannotPlan):
                route = self._route(line, given=False)
                if len(route.steps) == len(asked) == 1 and _narrows(route.steps[0], asked[0]):
                    found[line] = route
        return found

    def _route(self, line: str, *, given: bool) -> Route:
        draft, passage = Draft(), self.candidates.answered.get(line, self.report)
        # Before anything else is found wrong with it.
        refuse_several_nodes(line.split() or [""])
        if not given and line.startswith(("srun ", "sbatch ")):
            refuse_several_nodes_in(self.report)
        translator = Translator(
            Places(self.checkout, self.recipe, draft, shown=self.candidates.shown),
            () if given and line in self.set_up else self.set_up,
            self.candidates.script,
        )
        for earlier in [] if given else prelude(passage, line):
            try:
                translator.steps(earlier)
            except CannotPlan:
                draft.dropped(earlier, "it needs a shell")
        translator.inherited = set(translator.variables)
        steps = [] if given else self._compiled(line, translator)
        steps += translator.steps(line)
        return self._finished(steps, translator, line, given=given)

    def _finished(self, steps: list[Step], translator: Translator, line: str, *, given: bool) -> Route:
        draft = translator.places.draft
        if not steps or steps[-1].argv in (["python"], ["python3"]):
            raise ShowsNoProgram("The command runs no program.")
        steps = self._with_clients(steps, translator, line, given=given)
        serving = steps[-1].serving
        for name, text in [file for file in draft.files.items() if file[0].endswith((".py", ".sh"))]:
            port = serving.port if serving and servers.is_client(text) else None
            error = self.diagnosis.crashes[0].type if self.diagnosis.crashes else ""
            draft.files[name] = fit_script(text, translator.places, port=port, error_type=error)
        if not serving and not given and self.candidates.is_client(line):
            draft.lacks(
                "The report shows a client, and not the command that started its server.", questions.SERVER
            )
        if not given:
            note_gaps(steps, translator.places, self.set_up)
        return Route(steps, draft)

    def _compiled(self, line: str, translator: Translator) -> list[Step]:
        """The report's command that compiles the program which `line` runs."""
        for other in [] if "&&" in line else self.candidates.commands:
            words = other.split()
            made = f"./{last_part(value_of(words, '-o') or 'a.out')}"
            if last_part(words[0]) in known()["compilers"] and other != line and made in line.split():
                return translator.steps(other)
        return []

    def _with_clients(
        self, steps: list[Step], translator: Translator, line: str, *, given: bool
    ) -> list[Step]:
        draft = translator.places.draft
        place = steps.index(translator.background[0]) if translator.background else len(steps) - 1
        server, clients = steps[place], steps[place + 1 :]
        reported = [*self.candidates.commands, *self.candidates.script_line]
        lines = (
            []
            if clients
            else [other for other in reported if other != line and self.candidates.is_client(other)]
        )
        texts = [" ".join(step.argv) for step in clients] or lines
        texts = [*texts, self.candidates.script or ""] if texts else []
        serving = (
            None
            if self.candidates.is_client(line) and not clients
            else servers.listening(server, self.recipe.servers, texts)
        )
        if serving is None:
            if clients:
                raise CannotPlan(
                    "The command's `&` needs a shell, unless it starts a server whose port is known."
                )
            return steps
        server, serving = servers.unprivileged(server, serving, draft)
        if not clients:
            clients = self._clients(lines, translator)
        clients = [servers.as_client(client, serving.port, draft) for client in clients]
        requested = servers.had_requests(self.report)
        if not clients and requested and self.candidates.evidence.tells_of_requests and not given:
            draft.lacks(
                "The report tells of a request, and has no command or script that sends it.",
                questions.REQUEST,
            )
        elif not clients:
            draft.doubts += ["The server was sent no request."] * requested
        then = "its clients run" if clients else "it has passed, as the report shows no client"
        draft.rewrites.append(f"It is a server: once it is ready on port {serving.port}, {then}.")
        return [
            *steps[:place],
            server.model_copy(update={"serving": servers.with_clients(serving, clients)}),
        ]

    def _clients(self, lines: Sequence[str], translator: Translator) -> list[Step]:
        """They were typed in another terminal, so each starts from the top of the checkout."""
        places, clients = translator.places, []
        # A bare mention of a client stands for its full command.
        lines = [
            line for line in lines if not any(other != line and other.startswith(line) for other in lines)
        ]
        for line in sorted(
            lines[:_MOST_CLIENTS], key=lambda line: self.report.find(line[:30]) % (len(self.report) + 1)
        ):
            if line in self.candidates.script_line and self.candidates.script in places.draft.files.values():
                continue
            script = None if self.candidates.script in places.draft.files.values() else self.candidates.script
            other = Translator(
                Places(self.checkout, self.recipe, places.draft, shown=places.shown),
                self.set_up,
                script,
                dict(translator.variables),
            )
            try:
                clients += other.steps(line)
            except CannotPlan as problem:
                places.draft.lacks(f"The client {quote(line)} cannot run. {problem}", questions.REQUEST)
        return clients
