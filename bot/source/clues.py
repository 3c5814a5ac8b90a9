"""What a report offers for reading the project's code. It can be stored, and read again after a push."""

import re
from dataclasses import dataclass
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|s|e)$")
_EMPTY = frozenset(
    re.findall(r"\w+", "the and for with when not are from this that use using can cannot does has have")
) | {"fix", "bug", "error", "issue"}


@dataclass(frozen=True, slots=True)
class Printed:
    """A frame as the report has it. All of it is untrusted."""

    file: str
    line: int
    function: str | None
    # The source that the report prints for it.
    text: str | None
    # The error is an assertion that names this file and line.
    asserts: bool
    # How many calls lie between it and the error; None for a frame of another trace in the report.
    depth: int | None


@dataclass(frozen=True, slots=True)
class Clues:
    # The main crash's, innermost first, and then those of the report's other traces.
    frames: list[Printed]
    message: str
    excerpt: str
    # What may be the project's version, the other versions that the report lists, and one that worked.
    version: str | None
    packages: dict[str, str]
    good: str | None
    # Sorted stems, to compare with commit messages.
    title: list[str]
    opening: list[str]

    def same_crash_as(self, other: "Clues") -> bool:
        """What was read for the one still holds for the other, until that is read too."""
        mine, theirs = (
            ([frame for frame in each.frames if frame.depth is not None], each.message, each.version)
            for each in (self, other)
        )
        return mine == theirs


def words_in(text: str) -> set[str]:
    """Those by which a report and a commit message are compared."""
    return set(map(_stem, _WORD.findall(text))) - {""}


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    word = word.lower()
    return "" if len(word) < 3 or word in _EMPTY else _ENDING.sub("", word)
