"""A report's frames, mapped onto the repository's files."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from bot.source.clues import Clues
from bot.source.code import MODULE, name_at, squeezed

MAX_PLACES = 24

_INSTALLED = re.compile(r".*/(?:site|dist)-packages/(?:[^/]+\.egg/)?|.*\.egg/|.*/lib/python[\d.]*/", re.I)
_PACKAGE = re.compile(r"(?:src/|python/|lib/)?[^/]+/__init__\.py")
_MAX_PATHS = 3
_CHECK = re.compile(r"(?i)assert|check|abort|enforce|fatal|panic|throw|error|expect|unwrap")
_WORD = re.compile(r"[A-Za-z_]\w{2,}")
# A check that spans lines is reported at its first line or its last, by compiler.
_CHECK_LINES = 4


class Paths:
    """From a path on somebody's machine to the repository's file."""

    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        self._by_name: dict[str, list[str]] = {}
        for path in sorted(paths, key=lambda path: (len(path), path)):
            self._by_name.setdefault(path.rpartition("/")[2], []).append(path)

    def of_module(self, tail: str) -> list[str]:
        """The files that would be installed as `tail`. `horovod/torch/x.py` is not `torch/x.py`."""
        return [
            path
            for path in self._by_name.get(tail.rpartition("/")[2], ())
            if f"/{path}".endswith(f"/{tail}") and not self._inside_package(path, tail)
        ]

    def packages(self) -> list[str]:
        """The `__init__.py` of each package that the repository installs."""
        return [path for path in self._by_name.get("__init__.py", ()) if _PACKAGE.fullmatch(path)]

    def _inside_package(self, path: str, tail: str) -> bool:
        root = path.removesuffix(tail)
        foreign = re.search(r"(?:^|/)(?:tests?|third_?party|_?vendor|examples?|docs?)/", root)
        return bool(foreign) or (root not in ("", "src/", "python/") and f"{root}__init__.py" in self._paths)

    def of_frame(self, file: str) -> tuple[list[str], bool]:
        """The paths, best first, and whether one of them is surely meant."""
        file = re.sub(r"[\\/]+", "/", file)
        if installed := _INSTALLED.match(file):
            tail = file[installed.end() :]
            return self.of_module(tail)[:_MAX_PATHS], "/" in tail
        parts = [part for part in file.split("/") if part not in (".", "..")] or [""]
        shared = {path: _shared_end(parts, path.split("/")) for path in self._by_name.get(parts[-1], ())}
        most = max(shared.values(), default=0)
        best = [path for path, count in shared.items() if count == most]
        return best[:_MAX_PATHS] if most > 1 or len(best) <= _MAX_PATHS else [], most > 1


def _shared_end(one: list[str], other: list[str]) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return next((n for n, (a, b) in enumerate(pairs) if a != b), min(len(one), len(other)))


@dataclass(frozen=True, slots=True)
class Place:
    """A frame that may be the project's."""

    # Where the repository has, or once had, such a file. Best first.
    paths: tuple[str, ...]
    line: int
    function: str | None
    # The source that the report prints for it.
    text: str | None
    # For an assertion's `file:line`: the error, which quotes the check.
    error: str | None
    # How many calls lie between it and the error; None for a frame of another trace in the report.
    depth: int | None
    # The path leaves no doubt. Otherwise it may be a script of the reporter's own, with a common name.
    surely_ours: bool

    @property
    def quoted(self) -> bool:
        return bool(self.text or self.error)

    def holds(self, path: str, lines: list[str]) -> bool:
        """Whether a file with these lines could have printed this frame."""
        if not 0 < self.line <= len(lines):
            return False
        there = squeezed(lines[self.line - 1])
        if self.text:
            # Markdown eats underscores and stars, and terminals cut long lines.
            ours, theirs = (re.sub(r"[_*`]", "", text) for text in (there, squeezed(self.text)))
            return ours == theirs or _cut_or_annotated(ours, theirs)
        if self.error:
            return _is_check_for(self.error, lines, self.line)
        named = re.sub(r"[(<].*", "", self.function or "").rpartition("::")[2].rpartition(".")[2]
        code = bool(there) and not there.startswith(("#", "//", '"""', "def"))
        return code and name_at(path, lines, self.line).function == (named or MODULE)


def _cut_or_annotated(ours: str, theirs: str) -> bool:
    """Not when one only goes on with more code, as after a fix that appends `.cpu()`."""
    shorter, longer = sorted((ours, theirs.rstrip(".…")), key=len)
    if len(shorter) < 20 or not longer.startswith(shorter):
        return False
    unfinished = shorter.count("(") > shorter.count(")") or theirs.endswith(("...", "…"))
    return (unfinished and shorter != ours) or not re.match(r"[\w.,()\[\]+/]", longer[len(shorter) :])


def _is_check_for(error: str, lines: list[str], line: int) -> bool:
    first = line
    while first > max(1, line - _CHECK_LINES) and lines[first - 2].rstrip().endswith((",", "(", "&&", "||")):
        first -= 1
    last = line
    while last < min(len(lines), line + _CHECK_LINES) and not lines[last - 1].rstrip().endswith((";", "{")):
        last += 1
    statement = " ".join(lines[first - 1 : last])
    words = {word for word in _WORD.findall(statement) if not _CHECK.search(word)}
    shared = words & set(_WORD.findall(error))
    edge = line in (first, last) and bool(lines[line - 1].strip())
    return edge and bool(_CHECK.search(statement)) and 2 * len(shared) >= max(1, len(words))


def places_in(clues: Clues, paths: Paths) -> list[Place]:
    places: dict[tuple[tuple[str, ...], int], Place] = {}
    for frame in clues.frames:
        found, sure = paths.of_frame(frame.file)
        if found and (frame.text or frame.asserts or frame.function):
            error = clues.excerpt if frame.asserts else None
            place = Place(tuple(found), frame.line, frame.function, frame.text, error, frame.depth, sure)
            places.setdefault((place.paths, frame.line), place)
        if len(places) == MAX_PLACES:
            break
    return list(places.values())
