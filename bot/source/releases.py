"""Which tags are releases, and their order."""

import re
from collections import Counter
from dataclasses import dataclass

from packaging.version import InvalidVersion, Version

# `v1.2.0`, `proj-1.2`, and build numbers such as llama.cpp's `b4567`.
_TAG = re.compile(
    r"(?:(?P<series>[A-Za-z][\w.-]*?)[-_/@])??(?:[vV]?\.?(?P<dotted>\d+\.\d.*)|[bvr](?P<build>\d+))"
)
# A build's commit, as in `1.2.dev3+gabc1234`.
COMMIT = re.compile(r"(?:^(?=.*[a-f])|[+.-]g|\+git|\+(?=\d*[a-f]))([0-9a-f]{7,40})(?:$|[.-])")


@dataclass(frozen=True, slots=True)
class Release:
    tag: str
    version: Version
    commit: str
    # When its commit was made.
    time: int


def version_in(text: str) -> Version | None:
    """The version that a tag or a reporter's words name, without a local part such as `+cu121`."""
    match = _TAG.fullmatch(text.partition("+")[0][:100])
    try:
        return Version(match["dotted"] or match["build"]) if match else None
    except InvalidVersion:
        return None


def releases_among(tags: dict[str, tuple[str, int]]) -> list[Release]:
    """Oldest version first. Of a repository that tags several products, only the main one's."""
    series: dict[str, list[Release]] = {}
    for tag, (commit, time) in tags.items():
        if (match := _TAG.fullmatch(tag)) and (version := version_in(tag)):
            series.setdefault(match["series"] or "", []).append(Release(tag, version, commit, time))
    sizes = Counter({name: len(found) for name, found in series.items()})
    main = series.get("") or (series[sizes.most_common(1)[0][0]] if series else [])
    return sorted(main, key=lambda release: (release.version, release.time))


def finals_first(releases: list[Release]) -> list[Release]:
    """The final releases among them, or else all: nobody is sent to a release candidate needlessly."""
    return [release for release in releases if not release.version.is_prerelease] or releases
