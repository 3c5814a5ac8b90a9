"""From a report's clues and a git directory to the brief."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from bot.source.brief import Brief, Mention, OwnFrame
from bot.source.changes import (
    Change,
    Followed,
    changes_before,
    changes_between,
    changes_code,
    failing_functions,
)
from bot.source.checkout import Checkout, Commit
from bot.source.clues import Clues
from bot.source.code import name_at
from bot.source.fixes import likeliest_first, likely_fix, signs_of
from bot.source.git import Git, OutOfTime, Unreadable
from bot.source.names import lacked_name
from bot.source.pinning import Pin, Stated, pinned_trace
from bot.source.places import Place
from bot.source.releases import finals_first
from bot.source.shipping import first_releases

MAX_CHANGES = 10

_FRAMES_SHOWN = 8
_LINES_ABOVE, _LINES_BELOW = 3, 2
_LINE_LENGTH = 200
_DELIBERATE = re.compile(r"(?:raise|assert|throw)\b")


def read_brief(
    directory: Path, clues: Clues | None, seconds: float, at: str | None = None, seen_at: float | None = None
) -> Brief:
    """Raises `Unreadable`. The brief is empty when the report shows nothing of this project.

    A trace that was there at `seen_at` cannot be from a later version, even one that has its lines.
    """
    with Git(directory, seconds) as git:
        checkout = Checkout(git, at)
        if not clues:
            return Brief()
        pinned, said = pinned_trace(checkout, clues, seen_at)
        unpinned = Brief(stated=said.text if said else None)
        brief = _of_trace(checkout, clues, pinned, said, seen_at) if pinned else unpinned
        theirs = brief.revision or (said.commit if said else None)
        return replace(brief, lacked=lacked_name(checkout, clues, theirs))


def state_of(directory: Path, seconds: float) -> str:
    """It changes whenever a brief may."""
    with Git(directory, seconds) as git:
        names = git.run("rev-parse", "HEAD", "--") + git.run("for-each-ref", "refs/tags")
    return hashlib.sha256(names.encode()).hexdigest()[:16]


def _of_trace(
    checkout: Checkout, clues: Clues, pinned: Pin, stated: Stated | None, seen_at: float | None
) -> Brief:
    held = pinned.failing
    place, path = next(iter(held.items()))
    followed = failing_functions(checkout, pinned.revision, held)
    later = candidates(checkout, pinned)
    signs = signs_of(clues, later, checkout.subjects() if later else [])
    leads = likeliest_first(later, signs)[:MAX_CHANGES]
    ranked = [(change, chance) for change, chance in leads if changes_code(checkout, change)]
    changes = [change for change, _ in ranked]
    own = next((release for release in reversed(pinned.releases) if release.commit == pinned.revision), None)
    releases = first_releases(checkout, changes, pinned.revision, own)
    good = checkout.commit_named(clues.good or "")
    return Brief(
        revision=pinned.revision,
        releases=[release.tag for release in finals_first(pinned.releases)],
        stated=stated.text if stated else None,
        agreement=_agreement(checkout, pinned, stated, seen_at) if stated else None,
        frames=[_frame(checkout, pinned.revision, *each) for each in list(held.items())[:_FRAMES_SHOWN]],
        error=_kind_of_error(place, followed) if place.depth is not None else None,
        last_change=_last_change(checkout, pinned.revision, place, path),
        changes=[
            replace(_mention(c.commit), release=r.tag if r else None, beside=not c.edits, may_have=c.may_have)
            for c, r in zip(changes, releases, strict=True)
        ],
        likely_fix=likely_fix(ranked),
        good=clues.good if good else None,
        suspects=_suspects(checkout, good, pinned.revision, followed) if good else [],
    )


def candidates(checkout: Checkout, pinned: Pin) -> list[Change]:
    """The changes to the trace's files since the oldest version that may have crashed, oldest first."""
    found = []
    for start, end in ((pinned.earliest, pinned.revision), (pinned.revision, checkout.tip)):
        if start != end:
            changes = changes_between(
                checkout, start, end, failing_functions(checkout, start, pinned.failing)
            )
            found += [replace(change, may_have=start != pinned.revision) for change in changes]
    return found


def _agreement(
    checkout: Checkout, pinned: Pin, stated: Stated, seen_at: float | None
) -> Literal["agrees", "older", "differs"]:
    if pinned.revision == stated.commit:
        return "agrees"
    release = checkout.release_named(stated.text)
    # A build of the default branch often bears the number of a release that is still to come.
    if not release or release.commit != stated.commit or (seen_at and release.time > seen_at):
        return "differs"
    finals = [each for each in pinned.releases if not each.version.is_prerelease]
    older = pinned.exact and pinned.contradicts and finals and finals[-1].version < release.version
    return "older" if older else "differs"


def _frame(checkout: Checkout, revision: str, place: Place, path: str) -> OwnFrame:
    lines = checkout.git.text(f"{revision}:{path}").split("\n")
    start = max(1, place.line - _LINES_ABOVE)
    source = [line.rstrip()[:_LINE_LENGTH] for line in lines[start - 1 : place.line + _LINES_BELOW]]
    return OwnFrame(path, place.line, name_at(path, lines, place.line).function, start, source)


def _kind_of_error(place: Place, followed: Sequence[Followed]) -> Literal["check", "accident", "below"]:
    if place.error:
        return "check"
    if place.depth:
        return "below"
    failing = followed[0].failing.text if followed else ""
    return "check" if _DELIBERATE.match(failing) else "accident"


def _last_change(checkout: Checkout, revision: str, place: Place, path: str) -> Mention | None:
    """The newest change to the failing line, or to the two above it, which often hold its condition."""
    lines = f"-L{max(1, place.line - 2)},{place.line}"
    options = ("-w", "--no-textconv", "--no-ignore-revs-file", "--incremental", "--first-parent")
    try:
        blamed = checkout.git.run("blame", *options, lines, revision, "--", path)
    except OutOfTime:
        raise
    except Unreadable:  # a partial copy lacks the large files among which git looks for a rename
        return None
    return _mention(checkout.commit(blamed.split(maxsplit=1)[0]))


def _suspects(checkout: Checkout, good: str, bad: str, followed: Sequence[Followed]) -> list[Mention]:
    changes = changes_before(checkout, good, bad, followed)
    changes.sort(key=lambda change: min((edit.before.rank, abs(edit.distance)) for edit in change.edits))
    return [_mention(change.commit) for change in changes[:MAX_CHANGES]]


def _mention(commit: Commit) -> Mention:
    return Mention(commit.id, commit.subject[:_LINE_LENGTH], commit.time, commit.pull)
