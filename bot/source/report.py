"""From a diagnosis to its clues. Only this and `findings` need the classifier."""

import re
from collections.abc import Collection, Iterator

from packaging.utils import canonicalize_name

from bot.source.clues import Clues, Printed, words_in
from bot.source.code import is_python
from classifier import Diagnosis
from classifier.parsing.page import Page
from classifier.parsing.source_lines import source_lines

_MAX_FRAMES = 200
_MAX_TEXT = 300
_OPENING_READ = 3000

# Stands for a name where the label is only "Version".
_UNNAMED = ""

_LABELLED = re.compile(
    r"(?i)[\s#*`|-]*+(?P<name>[a-z][\w .-]{0,40}?)??[ *`]*+(?:version)?[ *]*+(?:\([^()]{0,40}\))?"
    r"[\s:=*`|]*+(?P<version>(?<![\w.-])v?\d+\.\d[\w.+-]{0,60})?[\s*`|]*+"
)
_MAX_LINES = 3000
_MAX_LENGTH = 120


def clues_of(diagnosis: Diagnosis) -> Clues | None:
    if not diagnosis.crashes or not (page := diagnosis.page):
        return None
    crash, facts = diagnosis.crashes[0], diagnosis.facts
    frames: dict[tuple[str, int], Printed] = {}
    for frame in _frames(diagnosis):
        frames.setdefault((frame.file, frame.line), frame)
        if len(frames) == _MAX_FRAMES:
            break
    mentioned = " ".join([crash.excerpt, *(frame.file for frame in frames.values())])
    labelled = _labelled_versions(page, set(map(canonicalize_name, re.findall(r"[\w-]+", mentioned))))
    unnamed = labelled.pop(_UNNAMED, None)
    return Clues(
        frames=list(frames.values()),
        message=crash.message[:2000],
        excerpt=crash.excerpt,
        version=facts.version or unnamed,
        packages=labelled | facts.packages | facts.environment,
        good=facts.good,
        title=sorted(words_in(page.title)),
        opening=sorted(words_in("\n".join(page.lines[: page.rows_of(0).stop])[:_OPENING_READ])),
    )


def _frames(diagnosis: Diagnosis) -> Iterator[Printed]:
    crash = diagnosis.crashes[0]
    printed = source_lines(diagnosis.page) if diagnosis.page else []
    texts = {(quoted.file, quoted.line): quoted.text for quoted in printed}
    for depth, frame in enumerate(crash.frames):
        if frame.file and frame.line:
            name = re.split(r"[\\/]", frame.file)[-1]
            asserts = not is_python(name) and name in crash.excerpt and str(frame.line) in crash.excerpt
            text = texts.get((frame.file, frame.line))
            yield _printed(frame.file, frame.line, frame.function, text, asserts, depth)
    for quoted in reversed(printed):
        yield _printed(quoted.file, quoted.line, quoted.function, quoted.text, False, None)


def _printed(
    file: str, line: int, function: str | None, text: str | None, asserts: bool, depth: int | None
) -> Printed:
    function, text = (each and each[:_MAX_TEXT] for each in (function, text))
    return Printed(file[-_MAX_TEXT:], line, function, text, asserts, depth)


def _labelled_versions(page: Page, names: Collection[str]) -> dict[str, str]:
    """The analysis knows only well-known packages' versions. Two that disagree give none."""
    lines = [
        line
        for row, line in enumerate(page.lines[:_MAX_LINES])
        if line.strip() and page.by_reporter(row) and len(line) < _MAX_LENGTH
    ]
    found: dict[str, set[str]] = {}
    for above, line in zip(["", *lines], lines, strict=False):
        if not ((match := _LABELLED.fullmatch(" ".join(line.split()))) and match["version"]):
            continue
        name, labelled = match["name"], "version" in line.lower()
        if not name and above.startswith("Name: "):  # as `pip show` prints it
            name = above.removeprefix("Name: ").strip()
        elif not name and not labelled:
            heading = _LABELLED.fullmatch(" ".join(above.split()))
            if not heading or heading["version"] or "version" not in above.lower():
                continue
            name = heading["name"]
        found.setdefault(canonicalize_name((name or _UNNAMED).replace(" ", "-")), set()).add(match["version"])
    return {name: min(said) for name, said in found.items() if len(said) == 1 and name in (*names, _UNNAMED)}
