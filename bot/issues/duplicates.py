"""Keep what comments say of an original true when that is fixed, released, reopened or deleted."""

from collections.abc import Iterator
from typing import Any

from bot.jobs.context import Context
from bot.memory.fixes import Releases
from bot.store.database import Row
from bot.store.issues import commented_matches


def tell_duplicates(context: Context, number: int, *, replies_changed: bool = False) -> None:
    """Read again each duplicate whose comment is out of date. A closed one only if it quotes a reply."""
    original = context.issue_record(number).load()
    answered = original is not None and not original.open and not original.fix_commit
    for duplicate, match in _claims(context, only_open=not replies_changed):
        if match["number"] != number:
            continue
        quote_may_differ = replies_changed and (match.get("reply") or (answered and duplicate.open))
        if quote_may_differ or (duplicate.open and original and _is_outdated(match, original)):
            context.read_again(duplicate.number)


def find_released_fixes(context: Context) -> None:
    """After a push. GitHub is asked only while an open duplicate waits for its fix to be released."""
    claims = _claims(context, only_open=True)
    if not (
        waiting := {match["number"] for _, match in claims if match["fix_commit"] and not match["release"]}
    ):
        return
    database, repository = context.database, context.repository
    releases = Releases(database, repository.id, context.history, repository.full_name.partition("/")[2])
    for number in waiting:
        original = context.issue_record(number).load()
        if original and original.fix_commit and releases.first_with_fix(original):
            tell_duplicates(context, number)


def _claims(context: Context, *, only_open: bool) -> Iterator[tuple[Row, dict[str, Any]]]:
    """The issues that the bot calls duplicates, each with what it says of the original."""
    for row in commented_matches(context.database, context.job.repository_id, only_open=only_open):
        yield from ((row, match) for match in row.matches or () if match["certainty"] != "similar")


def _is_outdated(match: dict[str, Any], original: Row) -> bool:
    told = (match["open"], match["closed_as"], match["fix_commit"], match["release"])
    return told != (original.open, original.closed_as, original.fix_commit, original.fix_release)
