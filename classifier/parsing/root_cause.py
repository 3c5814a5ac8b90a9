"""How likely each clue is to be the error that started it all."""

from collections.abc import Container, Iterator
from functools import cache, cached_property
from pathlib import Path

from classifier.data import read_toml
from classifier.parsing.clue import Clue, Strength
from classifier.parsing.line_rules import is_warning
from classifier.parsing.page import Page
from classifier.parsing.scores import Score
from classifier.patterns import SimplePattern
from classifier.phrases import PhraseIndex
from classifier.similarity.noise import base_name

_WORD = SimplePattern(r"[a-z][a-z\d]{2,}+")
_EMPTY_WORDS = frozenset(
    "the and for with not when bug error failed from that this has was are while after using can".split()  # noqa: SIM905
)
_NOT_RAISED = ("Exception ignored", "Error in atexit")

_CEILINGS = ("harmless", "wrapper", "vague")


@cache
def _roles() -> PhraseIndex[str]:
    table = read_toml(Path(__file__).with_name("roles.toml"))
    return PhraseIndex(
        (phrase.replace("$", "\0"), role) for role, phrases in table.items() for phrase in phrases
    )


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower())) - _EMPTY_WORDS


def was_ignored(clue: Clue) -> bool:
    """Python printed it from a destructor or an exit handler, and carried on."""
    return bool(clue.details) and clue.details[-1].startswith(_NOT_RAISED)


class Judge:
    def __init__(self, page: Page, clues: list[Clue], known_errors: Container[int] = ()) -> None:
        """`known_errors` are the lines that hold a family's wording."""
        self._page = page
        self._known_errors = known_errors
        self._followed_by = {id(clue.cause): clue for clue in clues if clue.cause}
        self._fenced_trace = any(
            clue.frames and clue.strength == Strength.STATED and page.block_at(clue.at) for clue in clues
        )
        self._known_roles: dict[str, set[str]] = {}

    @cached_property
    def _title(self) -> set[str]:
        return _words(self._page.title)

    def roles(self, clue: Clue) -> set[str]:
        """The lists of roles.toml that it is on."""
        place = base_name(clue.frames[0].file or "") if clue.frames else ""
        key = f"{clue.type}: {clue.message[:400]}\0 in {place}".lower()
        if key not in self._known_roles:
            self._known_roles[key] = {role for _, role in _roles().find(key)}
        roles = self._known_roles[key]
        is_traceback = clue.raised and clue.frames and not clue.type.endswith("Warning")
        return roles | {"harmless"} if "asides" in roles and not is_traceback else roles

    def score(self, clue: Clue) -> Score:
        score = Score()
        for name in self._rules_for(clue):
            score.add(name)
        roles = self.roles(clue)
        if was_ignored(clue):
            if not self._in_title(clue):
                score.cap("ignored")
        elif ceiling := next((role for role in _CEILINGS if role in roles), None):
            score.cap(ceiling)
        elif self._in_title(clue):
            score.add("in-title")
        return score

    def _rules_for(self, clue: Clue) -> Iterator[str]:
        """The names in scores.toml that apply."""
        strength = clue.strength
        yield strength.name.lower()
        if strength == Strength.DEATH and clue.frames:
            yield "abort-with-stack" if clue.type == "SIGABRT" else "fault-with-stack"
        if "origin" in self.roles(clue):
            yield "origin"
        if strength == Strength.LOGGED and clue.at in self._known_errors:
            yield "known-wording"
        if clue.format == "torchrun":
            yield "first-rank"
        if clue.type == "SIGKILL":
            yield "killed"
        if self._retold(clue):
            yield "retold"
        if clue.cause and clue.cause.at > clue.at:
            yield "led-to"
        if clue.format == "pytest" and self._page.lines[clue.at].startswith("FAILED"):
            yield "summary-line"
        if strength == Strength.MENTION and clue.type.startswith("SIG"):
            yield "signal-named"
        if self._was_handled(clue):
            yield "handled"
        if clue.guessed:
            yield "guessed"
        elif is_warning(self._page, clue.at):
            yield "warning"

    def _retold(self, clue: Clue) -> bool:
        """It stands in the prose of a report that also has a trace in a code block."""
        return self._fenced_trace and not clue.frames and not self._page.block_at(clue.at)

    def _was_handled(self, clue: Clue) -> bool:
        """The program caught it and tried something else, which is what really failed."""
        next_error = self._followed_by.get(id(clue))
        if not next_error or "wrapper" in self.roles(next_error):
            return False
        if "steering" in self.roles(clue):
            return not (
                clue.type == "ModuleNotFoundError" and (next_error.direct or next_error.type == "ImportError")
            )
        # Three errors in a row, each raised while handling the last, are a list of fallbacks.
        third = self._followed_by.get(id(next_error))
        earlier = clue.cause and not clue.direct
        return not next_error.direct and bool(earlier or (third and not third.direct))

    def _in_title(self, clue: Clue) -> bool:
        """Reporters often put the error that they care about in the title."""
        if not self._title or clue.strength == Strength.MENTION or clue.format == "shell":
            return False
        words = _words(clue.message[:160])
        shared = len(words & self._title)
        return shared >= 2 and (shared >= 0.6 * len(words) or shared >= max(4, 0.6 * len(self._title)))
