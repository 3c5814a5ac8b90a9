"""The releases or the commit that have a trace's lines, and the version that the report gives."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from bot.source.checkout import Checkout
from bot.source.clues import Clues
from bot.source.places import Place, places_in
from bot.source.releases import Release, finals_first

# The main line is searched this many commits at a time, newest first.
_STRETCH = 1000
_MAX_STRETCHES = 20
# A build that nearly matches a release was made near it.
_NEAR_SECONDS = 180 * 86400
# Frames that print no source hold in many versions, so it takes several to tell one.
_MIN_UNQUOTED = 3
_SOURCE_ROOTS = ("src", "python", "lib")

Blobs = Mapping[str, str | None]


@dataclass(frozen=True)
class Pin:
    # The newest and the oldest commit that has the lines. Both are the reporter's own, if that has them.
    revision: str
    earliest: str
    # Those that have the same lines, oldest first.
    releases: list[Release]
    # The frames that hold at `revision`, each with its file.
    held: dict[Place, str]
    # Every frame that is surely the project's holds.
    exact: bool
    # The revision that the reporter names lacks lines that the trace quotes.
    contradicts: bool

    @property
    def failing(self) -> dict[Place, str]:
        """The main crash's frames; or, if it has none here, those of the report's other traces."""
        return {place: path for place, path in self.held.items() if place.depth is not None} or self.held


@dataclass(frozen=True, slots=True)
class Stated:
    text: str
    commit: str


def pinned_trace(
    checkout: Checkout, clues: Clues, seen_at: float | None = None
) -> tuple[Pin | None, Stated | None]:
    """Of several versions that the report names, one with the trace's lines is the reporter's."""
    places = places_in(clues, checkout.paths)
    ours = [place.paths[0] for place in places if place.surely_ours]
    stated = _stated_in(checkout, clues, ours or checkout.paths.packages())
    pins = [(_pin(checkout, places, each.commit, seen_at), each) for each in stated]
    agreeing = [(pinned, each) for pinned, each in pins if pinned and pinned.revision == each.commit]
    return next(iter(agreeing or pins), None) or (_pin(checkout, places, None, seen_at), None)


def _stated_in(checkout: Checkout, clues: Clues, paths: Iterable[str]) -> list[Stated]:
    """Those that the repository has, best first. `paths` name the package."""
    texts = dict.fromkeys(_candidates(clues, paths))
    return [Stated(text, commit) for text in texts if (commit := checkout.commit_named(text))]


def _candidates(clues: Clues, paths: Iterable[str]) -> Iterator[str]:
    ours = {canonicalize_name(_package_of(path)) for path in paths}
    own = [version for name, version in clues.packages.items() if name in ours]
    # A report about one project often gives PyTorch's version under a heading as bare as "Version".
    if clues.version and (clues.version in own or clues.version not in clues.packages.values()):
        yield clues.version
    yield from own


def _package_of(path: str) -> str:
    return next((part for part in path.split("/") if part not in _SOURCE_ROOTS), path)


class _Matcher:
    def __init__(self, checkout: Checkout, places: Sequence[Place]) -> None:
        self._git = checkout.git
        self.places = places
        self.paths = list(dict.fromkeys(path for place in places for path in place.paths))
        self._holding: dict[tuple[str, str], set[Place]] = {}
        self.needed = {place for place in places if place.surely_ours} or set(places)

    def blobs(self, commits: Sequence[str]) -> list[dict[str, str | None]]:
        ids = iter(self._git.ids([f"{commit}:{path}" for commit in commits for path in self.paths]))
        return [{path: next(ids) for path in self.paths} for _ in commits]

    def held(self, blobs: Blobs, at_least: int = 0) -> dict[Place, str]:
        """Gives up, to save reading files, once fewer than `at_least` of the needed frames can hold."""
        held, spare = {}, len(self.needed) - at_least
        for place in self.places:
            if path := next((path for path in place.paths if place in self._in(path, blobs[path])), None):
                held[place] = path
            elif place in self.needed and (spare := spare - 1) < 0:
                return {}
        return held

    def count(self, held: Mapping[Place, str]) -> int:
        return len(self.needed & held.keys())

    def _in(self, path: str, blob: str | None) -> set[Place]:
        if not blob:
            return set()
        if (path, blob) not in self._holding:
            lines = self._git.text(blob).split("\n")
            self._holding[path, blob] = {p for p in self.places if path in p.paths and p.holds(path, lines)}
        return self._holding[path, blob]


def _pin(
    checkout: Checkout, places: Sequence[Place], stated: str | None, seen_at: float | None
) -> Pin | None:
    """`stated` is the commit that the reporter names. It is preferred wherever it has the lines."""
    if not places:
        return None
    matcher = _Matcher(checkout, places)
    known = [release for release in checkout.releases if seen_at is None or release.time <= seen_at]
    best, releases = _among_releases(known, matcher)
    revision = finals_first(releases)[-1].commit if releases else None
    earliest = finals_first(releases)[0].commit if releases else None
    at_stated = matcher.held(matcher.blobs([stated])[0]) if stated else {}
    if stated and at_stated and matcher.count(at_stated) >= best:
        releases = releases if matcher.count(at_stated) == best else []
        best, revision, earliest = matcher.count(at_stated), stated, stated
    if best < len(matcher.needed):
        near = releases[-1].time if releases else None
        if ends := _on_main_line(
            checkout, matcher, max(best + 1, len(matcher.needed) // 2 + 1), near, seen_at
        ):
            revision, earliest, releases = *ends, []
    if not revision or not earliest:
        return None
    held = matcher.held(matcher.blobs([revision])[0])
    if 2 * matcher.count(held) <= len(matcher.needed) or not _tells(held, revision == stated):
        return None
    lacking = [place for place in held if place.quoted and place.surely_ours and place not in at_stated]
    exact = matcher.count(held) == len(matcher.needed)
    return Pin(revision, earliest, releases, held, exact, bool(stated and lacking))


def _tells(held: Mapping[Place, str], as_stated: bool) -> bool:
    if any(
        place.quoted and (place.surely_ours or place.error or len(place.text or "") > 20) for place in held
    ):
        return True
    return sum(place.surely_ours for place in held) >= (1 if as_stated else _MIN_UNQUOTED)


def _among_releases(releases: Sequence[Release], matcher: _Matcher) -> tuple[int, list[Release]]:
    """The most frames that hold in any release, if that is most of them, and the releases where they do."""
    newest_first = releases[::-1]
    best = len(matcher.needed) // 2 + 1
    found: list[Release] = []
    for release, blobs in zip(newest_first, matcher.blobs([r.commit for r in newest_first]), strict=True):
        count = matcher.count(matcher.held(blobs, best))
        if count > best:
            best, found = count, []
        if count == best:
            found.append(release)
    return best if found else 0, found[::-1]


def _on_main_line(
    checkout: Checkout, matcher: _Matcher, at_least: int, near: int | None, seen_at: float | None
) -> tuple[str, str] | None:
    """The newest and oldest commit of the latest run in which the most frames hold, if `at_least` do."""
    limit = [f"--max-age={max(0, near - _NEAR_SECONDS)}"] if near else []
    limits = [f"--max-count={_STRETCH * _MAX_STRETCHES + 1}", *limit]
    if latest := min(filter(None, [seen_at, near and near + _NEAR_SECONDS]), default=None):
        limits.append(f"--min-age={int(latest)}")
    line = checkout.git.run("rev-list", "--first-parent", *limits, checkout.tip).split()
    found, best, unbroken = None, 0, False
    for start in range(0, len(line), _STRETCH):
        end = [f"^{commit}" for commit in line[start + _STRETCH : start + _STRETCH + 1]]
        (blobs,) = matcher.blobs([line[start]])
        states = [(line[start], blobs)]
        commits = checkout.touching(matcher.paths, *limit, line[start], *end)
        for commit in commits:
            if commit.parent:
                blobs = blobs | {path: old for path, (old, _) in commit.files.items()}
                states.append((commit.parent, blobs))
        for (revision, state), oldest in zip(states, [*(c.id for c in commits), None], strict=False):
            count = matcher.count(matcher.held(state, max(at_least, best)))
            if count >= at_least and count > best:
                found, best, unbroken = (revision, oldest or revision), count, True
            elif found and unbroken and count == best:
                found = (found[0], oldest or revision)
            elif best == len(matcher.needed):
                break
            else:
                unbroken = False
        if found:
            break
    return found
