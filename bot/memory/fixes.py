"""The first release with a fix, and whether a reporter's version has that fix."""

import re
from functools import cached_property

from packaging.version import InvalidVersion, Version

from bot.github.history import History
from bot.source.releases import COMMIT
from bot.store.database import Database, Row
from bot.store.issues import IssueRecord
from bot.store.memory import StoredMemory

# Of the releases after a fix, this many are asked about. Some come from older branches, and lack it.
MAX_RELEASES_TRIED = 12

_STATED = r"(v?\d+\.\d[\w.+-]{0,60}?|[0-9a-f]{7,40})[`*]*[ \t\r]*$"
_TAG_PREFIX = re.compile(r"^\D*")


def stated_versions(project: str, body: str, found: str | None) -> list[str]:
    """What may be the reporter's version of `project`, best first. `found` is the analysis's own answer.

    The analysis does not know whose tracker it reads, so it misses `NAME==1.2` and a bare "Version" heading.
    """
    name = "[-_ ]".join(map(re.escape, re.split("[-_]", project)))
    # A bare `Version:` line is not enough: `pip show` prints one for any package.
    labels = (rf"[ #*`-]{{0,8}}{name}(?: version)?", r"[#*]{1,4} ?version")
    stated = [m[1] for label in labels if (m := re.search(rf"(?im)^{label}[\s:=*`]{{1,60}}{_STATED}", body))]
    exact = [found] if found and COMMIT.search(found) else []
    return list(dict.fromkeys(filter(None, [*exact, *stated[:1], found])))


class Releases:
    def __init__(self, database: Database, repository_id: int, history: History, project: str) -> None:
        self.project = project
        self._database = database
        self._repository_id = repository_id
        self._history = history

    def first_with_fix(self, fixed: Row) -> str | None:
        """For a stored issue with a fix. Once there is such a release, it is kept with the issue."""
        if fixed.fix_release:
            return str(fixed.fix_release)
        later = sorted((at, tag) for tag, at in self.tags.items() if at >= fixed.fixed_at)
        for _, tag in later[:MAX_RELEASES_TRIED]:
            if self._history.contains(tag, fixed.fix_commit):
                IssueRecord(self._database, self._repository_id, fixed.number).update(fix_release=tag)
                return tag
        return None

    def has_fix(self, version: str, fix: str, release: str | None) -> bool | None:
        """None when it cannot be told, as for a version that this project never had."""
        if (commit := COMMIT.search(version)) and (
            known := self._history.contains(commit[1], fix)
        ) is not None:
            return known
        theirs = _version(version.partition("+")[0])
        if tag := self._tag_of(version, theirs):
            return self._history.contains(tag, fix)
        fixed = _version(release) if release else None
        # A nightly build lies between releases, so it tells only when it is not of the fix's own release.
        if theirs and fixed and theirs.is_prerelease and theirs.major == fixed.major:
            base = Version(theirs.base_version)
            return None if base == fixed else base > fixed
        return None

    @cached_property
    def tags(self) -> dict[str, float]:
        """When each release was published. GitHub is asked only for those that are new."""
        stored = StoredMemory(self._database, self._repository_id)
        known = stored.releases()
        new: dict[str, float] = {}
        for page in self._history.releases():
            new |= {tag: at for tag, at in page.items() if tag not in known}
            if page.keys() & known.keys():
                break
        stored.add_releases(new)
        return known | new

    def _tag_of(self, version: str, parsed: Version | None) -> str | None:
        if version in self.tags:
            return version
        equal = [tag for tag in self.tags if parsed and _version(tag) == parsed]
        return equal[0] if len(equal) == 1 else None


def _version(text: str) -> Version | None:
    try:
        return Version(_TAG_PREFIX.sub("", text))
    except InvalidVersion:
        return None
