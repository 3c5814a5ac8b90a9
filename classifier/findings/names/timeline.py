"""Set the releases that have a name against the release that the reporter runs."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Literal

from packaging.utils import canonicalize_name
from packaging.version import Version

from classifier.findings.names.index import Index
from classifier.findings.names.packages import Package
from classifier.patterns import Pattern
from classifier.remedies.situation import Situation

# A release that still served a Python this many versions older than the reporter's is seldom theirs.
_PYTHONS_APART = 5
# Nor is the oldest tenth of them.
_ANCIENT_SHARE = 10


@dataclass(frozen=True, slots=True)
class Span:
    """A run of releases that have a name, by position, and the side of it on which the reporter is."""

    first: int
    last: int
    side: Literal["older", "newer", "outside"]


class Timeline:
    """The indexed releases of one package."""

    def __init__(self, package: Package, index: Index) -> None:
        self.package = package
        self._releases = index.find("package", package.name)[0].releases
        self.newest = len(self._releases) - 1
        self.every = (1 << len(self._releases)) - 1

    @cached_property
    def _versions(self) -> list[Version]:
        return [Version(version) for version, _, _ in self._releases]

    def label(self, position: int) -> str:
        """`0.26` for the first release of that series."""
        version = self._versions[position]
        opens_series = position == 0 or self._versions[position - 1].release[:2] != version.release[:2]
        if opens_series and (version.micro == 0 or self.package.step != "patch"):
            return f"{version.major}.{version.minor}"
        return str(version)

    def stated(self, situation: Situation) -> Version | None:
        name = canonicalize_name(self.package.name)
        version = situation.version(name)
        # An error that tells when the name left does not tell what is installed.
        told = version and Pattern(
            rf"(?:deprecated|removed) in (?:the )?{name} v?{version.major}\.{version.minor}\b"
        )
        if told and told.search(situation.lower_output):
            return None
        return version

    def listed(self, situation: Situation) -> list[Version]:
        """Every release given in the form `NAME version: 1.2`."""
        line = Pattern(
            rf"(?<![\w-]){self.package.name.lower()}`? version: ?(\d{{1,4}}(?:\.\d{{1,4}}){{1,2}})"
        )
        return [Version(match[1]) for match in line.finditer(situation.lower_output)]

    def position(self, version: Version) -> int:
        """Of the last release that is no newer, or -1. A withdrawn `.0` stands with its series."""
        labels = (Version(self.label(position)) for position in range(self.newest + 1))
        return len(list(takewhile(lambda label: label <= version, labels))) - 1

    def next_major(self, position: int) -> int | None:
        major = self._versions[position].major
        return next((later.major for later in self._versions[position:] if later.major > major), None)

    def oldest_python(self, position: int) -> int:
        return self._releases[position][1]

    def newest_python(self, position: int) -> int | None:
        return self._releases[position][2]

    def usual_on(self, python: int | None) -> int:
        """The releases that someone with that Python 3 may have."""
        # For a name that came that long ago, a broken install is the likelier cause.
        recent = self.every & -(1 << len(self._releases) // _ANCIENT_SHARE)
        if python is None:
            return recent
        return recent & sum(
            1 << position
            for position, (_, oldest, newest) in enumerate(self._releases)
            if oldest <= python <= (newest or python) and (not oldest or python - oldest < _PYTHONS_APART)
        )


def span_for(has: int, suspects: int) -> Span | None:
    """The releases to move to, from any of `suspects`, which lack the name."""
    if not has or not suspects:
        return None
    earlier = has & ((1 << (suspects.bit_length() - 1)) - 1)
    # Of a name that left and came back, the code knows the first life.
    last = earlier.bit_length() - 1 if earlier else _end_of_run(has, _lowest(has))
    first = (~has & ((1 << last) - 1)).bit_length()
    if not earlier:
        return Span(first, last, "older")
    return Span(first, last, "outside" if _lowest(suspects) < first else "newer")


def _lowest(releases: int) -> int:
    return (releases & -releases).bit_length() - 1


def _end_of_run(releases: int, first: int) -> int:
    return first + _lowest(~(releases >> first)) - 1


def python_of(situation: Situation) -> int | None:
    version = situation.version("python")
    return version.minor if version and version.major == 3 and len(version.release) > 1 else None
