"""A repository as it stood at one commit: its releases, files and line of history."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.source.git import Git, Incomplete, Unreadable
from bot.source.places import Paths
from bot.source.releases import COMMIT, Release, finals_first, releases_among, version_in

_PULL = re.compile(r"^Merge pull request #(\d+)|\(#(\d+)\)\s*$|^Pull Request resolved: \S+/pull/(\d+)", re.M)
_TAG_FIELDS = "%(refname:strip=2) %(creatordate:unix) %(objectname) %(*objectname) %(*committerdate:unix)"
_SUBJECTS = 2000
_RELEASES_BACK = (1, 4, 16, 64)
_LOG = ("log", "--format=%x01%H %ct %P%x02%B%x02", "--no-notes")
# Not `-m`, which a checkout's `log.diffMerges` can make run its merge drivers.
_RAW = ("--first-parent", "--diff-merges=first-parent", "--raw", "--no-abbrev", "--no-renames")
# A partial clone that leaves out only files of a megabyte or more.
_HAS_SOURCE = re.compile(r"blob:limit=(?:\d{7,}|\d+[mg])")


@dataclass(frozen=True)
class Commit:
    id: str
    time: int
    parent: str | None
    message: str
    # For each path asked about: its blob before and after, or None where it is absent.
    files: dict[str, tuple[str | None, str | None]]

    @cached_property
    def subject(self) -> str:
        """A merge's own subject names only a branch, so the pull request's title stands for it."""
        lines = [line for line in self.message.split("\n") if line.strip()] or [""]
        return lines[len(lines) > 1 and lines[0].startswith("Merge pull request #")].strip()

    @cached_property
    def pull(self) -> int | None:
        first, _, rest = self.message.partition("\n")
        match = _PULL.search(first) or next((m for m in _PULL.finditer(rest) if m[3]), None)
        return int(match[match.lastindex or 0][:9]) if match else None

    @property
    def is_revert(self) -> bool:
        return self.subject.lower().startswith("revert")

    def reverts(self, other: "Commit") -> bool:
        if self.time < other.time or not self.is_revert:
            return False
        named = other.id[:10] in self.message or str(other.pull) in re.findall(r"#(\d+)", self.subject)
        return named or f'"{other.subject}"' in self.subject


class Checkout:
    """With `at`, nothing later is read, tags included. Without it, the repository stands at `HEAD`."""

    def __init__(self, git: Git, at: str | None = None) -> None:
        self.git = git
        self._at = at
        tip = None if at and not at.isprintable() else git.ids([f"{at or 'HEAD'}^{{commit}}"])[0]
        if not tip:
            raise (
                Unreadable(f"it has no commit {at!r}") if at else Incomplete("the repository has no commits")
            )
        if git.run("rev-parse", "--is-shallow-repository").strip() == "true":
            raise Incomplete("the clone is shallow; run `git fetch --unshallow --tags` there")
        # A file that was left out would read as one that lacks every line and name.
        filters = re.findall(r"(?m)^remote\..*\.partialclonefilter=(.*)", git.run("config", "--list"))
        if not all(map(_HAS_SOURCE.fullmatch, filters)):
            raise Incomplete("the clone lacks the files of older commits; clone without `--filter`")
        self.tip = tip

    @cached_property
    def releases(self) -> list[Release]:
        """Oldest version first, with those made on release branches."""
        listed = self.git.run("for-each-ref", f"--format={_TAG_FIELDS}", "refs/tags")
        rows = [line.split(" ") for line in listed.splitlines()]
        limit = None
        if self._at:
            # A tag is made a little after its commit, and `at` may be that tag.
            named = self._at.removeprefix("refs/").removeprefix("tags/")
            limit = max([self.commit(self.tip).time, *(int(row[1] or 0) for row in rows if row[0] == named)])
        tags = {
            tag: (commit or target, int(committed or made))
            for tag, made, target, commit, committed in rows
            if made and (committed or not commit) and (limit is None or int(made) <= limit)
        }
        releases = releases_among(tags)
        if limit is not None and releases:
            # Dates can tie or be wrong. A descendant is later whatever its date.
            walk = ("rev-list", "--ancestry-path", "--stdin")
            later = set(self.git.run(*walk, lines=[f"^{self.tip}", *(r.commit for r in releases)]).split())
            releases = [release for release in releases if release.commit not in later]
        return releases

    def release_named(self, stated: str) -> Release | None:
        version = version_in(stated)
        return next((release for release in reversed(self.releases) if release.version == version), None)

    def commit_named(self, stated: str) -> str | None:
        """The commit that a reporter's version names, by its hash or its release."""
        if hashed := COMMIT.search(stated):
            (commit,) = self.git.ids([f"{hashed[1]}^{{commit}}"])
            # A mirror also has the commits of pull requests, which are strangers'.
            ours = [self.tip] if self._at else [self.tip, "--branches", "--tags", "--remotes"]
            if commit and not self.git.run("rev-list", "-1", commit, "--not", *ours):
                return commit
        release = self.release_named(stated)
        return release.commit if release else None

    def files(self, commit: str) -> dict[str, str]:
        """Each file's path and blob."""
        entries = (entry.partition("\t") for entry in self.git.run("ls-tree", "-rz", commit).split("\0"))
        return {
            path: about.rpartition(" ")[2]
            for about, _, path in entries
            if about.startswith("100") and path.isprintable()
        }

    @cached_property
    def paths(self) -> Paths:
        """The files of now and of a few releases, since a trace may come from before a move."""
        releases = finals_first(self.releases)
        count = len(releases)
        sampled = {*_RELEASES_BACK, count // 2, count * 3 // 4}
        back = [releases[-steps].commit for steps in sampled if 0 < steps <= count]
        listed = "".join(self.git.run("ls-tree", "-rz", "--name-only", each) for each in {self.tip, *back})
        return Paths({path for path in set(listed.split("\0")) if path and path.isprintable()})

    def commit(self, commit: str) -> Commit:
        return self._log("-1", commit)[0]

    def touching(self, paths: Collection[str], *limits: str) -> list[Commit]:
        """The commits of the main line that changed any of `paths`, newest first. A merge counts as one."""
        return self._log(*_RAW, *limits, "--", *paths)

    def subjects(self) -> list[str]:
        """Of the latest commits."""
        return self.git.run("log", "--format=%s", "--no-merges", f"-{_SUBJECTS}", self.tip).split("\n")[:-1]

    def containing(self, commits: Sequence[str], base: str) -> list[list[Release]]:
        """For each of `commits`, which `base` lacks, the releases that descend from it."""
        bits = {commit: 1 << place for place, commit in enumerate(commits)}
        ends = [f"^{base}", *(release.commit for release in self.releases)]
        walk = self.git.run("rev-list", "--parents", "--topo-order", "--reverse", "--stdin", lines=ends)
        held: dict[str, int] = {}
        for commit, *parents in map(str.split, walk.splitlines()):
            held[commit] = bits.get(commit, 0)
            for parent in parents:
                held[commit] |= held.get(parent, 0)
        return [[r for r in self.releases if held.get(r.commit, 0) & bits[commit]] for commit in commits]

    def _log(self, *arguments: str) -> list[Commit]:
        commits = []
        for entry in f"\n{self.git.run(*_LOG, *arguments)}".split("\n\x01")[1:]:
            head, _, rest = entry.partition("\x02")
            message, _, raw = rest.rpartition("\x02")
            if not re.fullmatch(r"[0-9a-f]{40,64} \d+ [0-9a-f ]*", head):
                continue
            commit, time, *parents = head.split()
            files = {}
            for about, _, path in (line.partition("\t") for line in raw.split("\n") if line.startswith(":")):
                old, new = (blob if blob.strip("0") else None for blob in about.split()[2:4])
                files[path] = (old, new)
            commits.append(Commit(commit, int(time), parents[0] if parents else None, message, files))
        return commits
