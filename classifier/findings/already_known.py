"""What the reporter has shown that they know, whether or not they say how it went. It is no news to them."""

from collections.abc import Callable

from packaging.version import Version

from classifier.families.schema import RemedySpec
from classifier.patterns import Pattern
from classifier.phrases import has_phrase, lines_holding
from classifier.remedies.history import goes_as_far
from classifier.remedies.situation import Situation

_SHM_SIZE = Pattern(r"""shm[-_ ]size(?: to| of)?[=: "']{1,3}(\d{1,5}) ?g""")
_CAME_OR_WENT = Pattern(
    r"\b(?:removed|dropped|added|introduced|new) (?:in|since|from|with) \D{0,20}\d"
    r"|(?:n't|not) (?:exist|available|present|supported) (?:in|on|before|until) \D{0,12}\d"
    r"|python ?3\.\d++ (?:lacks|has no|does(?:n't| not))"
    r"|python ?3\.\d++.{0,60}(?:n't|not) (?:exist|available)"
)
_ASKS_FOR_RELEASE = Pattern(
    r"\b(?:please|(?:can|could) you)\b.{0,60}\b(?:publish|release|upload|push)\b"
    r".{0,40}\b(?:to|on) (?:pypi|pip)\b"
)
_PRINTED = Pattern(r"error:|warning|deprecated")
_TRIED = Pattern(r"\b(?:tried|work ?around)\b")
_PINNED = Pattern(r"(?<![\w-])([\w-]++)==(\d{1,4}(?:\.\d{1,4}){1,3})")


def knows_remedy(spec: RemedySpec, situation: Situation) -> bool:
    report = situation.lower_report
    settings = [f"{name}={value}".lower() for name, value in spec.change.env.items()] if spec.change else []
    if has_phrase(report, [*spec.known_as, *settings[:1]]):
        return True
    # Compose files and prose give this size too, so the command alone does not tell.
    ours = _SHM_SIZE.search(spec.text)
    return ours is not None and any(
        goes_as_far(size[1], ours[1], "at-least") for size in _SHM_SIZE.finditer(report)
    )


def knows_name_came_or_went(name: str, situation: Situation) -> bool:
    """A line that is no error or warning says so, or they ask for the release that would have it."""
    if _ASKS_FOR_RELEASE.search(situation.lower_report):
        return True
    lines = _lines_with(name.lower(), situation.lower_report)
    return any(_CAME_OR_WENT.search(line) and not _PRINTED.search(line) for line in lines)


def knows_requirement(
    package: str, bound: str | None, fits: Callable[[Version], bool], situation: Situation
) -> bool:
    """They give that bound, or a release that fits, as what they tried or as their workaround."""
    for line in filter(_TRIED.search, _lines_with(package, situation.lower_report.replace("_", "-"))):
        if any(fits(Version(pin[2])) for pin in _PINNED.finditer(line) if pin[1] == package):
            return True
        if bound and f"{package}{bound}" in line:
            return True
    return False


def knows_allocator_setting(name: str, situation: Situation) -> bool:
    """They name it outside the advice that torch prints with the error."""
    lines = _lines_with(name, situation.lower_report.replace(" ", "_"))
    return any(not has_phrase(line, ("if_reserved", "to_avoid_fragm")) for line in lines)


def _lines_with(word: str, text: str) -> list[str]:
    return [text[start:end] for start, end in lines_holding(text, word)]
