"""The first release that has a change, by descent or as a cherry-pick."""

from collections.abc import Sequence

from bot.source.changes import Change, Edit
from bot.source.checkout import Checkout
from bot.source.code import functions, is_python, statements
from bot.source.releases import Release, finals_first

_MAX_BRANCH_RELEASES = 12


def first_releases(
    checkout: Checkout, changes: Sequence[Change], base: str, after: Release | None
) -> list[Release | None]:
    """For changes that `base` lacks. With `after`, only releases newer than that one count."""
    if not changes:
        return []
    newer = [release for release in checkout.releases if not after or release.version > after.version]
    tags = {release.tag for release in newer}
    found: list[Release | None] = []
    for change, heirs in zip(changes, checkout.containing([c.commit.id for c in changes], base), strict=True):
        descended = finals_first([release for release in heirs if release.tag in tags])[:1]
        before = [
            release
            for release in newer
            if release.time >= change.commit.time
            and not release.version.is_prerelease
            and (not descended or release.version < descended[0].version)
        ]
        tried = before[:_MAX_BRANCH_RELEASES] if change.edits and not change.may_have else []
        picked = (release for release in tried if _has(checkout, release, change.edits[0]))
        found.append(next(picked, descended[0] if descended else None))
    return found


def _has(checkout: Checkout, release: Release, edit: Edit) -> bool:
    path = edit.before.path
    found = functions(path, checkout.git.text(f"{release.commit}:{path}"), edit.before.name)
    # An older branch may never have had what a change only removes.
    return bool(edit.added) and any(edit.is_in(statements(source, is_python(path))) for _, source in found)
