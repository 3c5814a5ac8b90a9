"""From the ranking to the earlier issues that a comment names."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from bot.comments.matches import Earlier
from bot.github.errors import Refused
from bot.github.models import Issue
from bot.memory.fixes import Releases, stated_versions
from bot.store.corrections import Decisions
from bot.store.database import Database, Row
from bot.store.groups import Groups
from bot.store.issues import issues_numbered
from bot.store.proofs import proved_on_any
from classifier import Diagnosis
from classifier.similarity.ranking import LIKELY, SIMILAR, Match
from repro_runner import result

log = logging.getLogger(__name__)

MAX_SHOWN = 3
MAX_LINKS_FOLLOWED = 5
_COLUMNS = (
    "number open closed_as fix_pull fix_commit fixed_at fix_release duplicate_of signature_key family"
    " own_group group_id author closed_at"
)


class Matcher:
    def __init__(self, database: Database, repository_id: int, releases: Releases | None) -> None:
        self._database = database
        self._repository_id = repository_id
        self._releases = releases
        self._groups = Groups(database, repository_id)

    def earlier(
        self,
        number: int,
        ranked: Sequence[Match],
        decisions: Decisions,
        confirmed: int | None,
        key: str | None,
    ) -> list[tuple[Earlier, Row | None]]:
        """Best first. `confirmed` is the original that a person named for it, and `key` its signature's."""
        if decisions.distinct:
            return []
        ranked = [match for match in ranked if match.score >= SIMILAR]
        ruled = decisions.duplicate_of
        rows = self._rows(
            [*(match.id for match in ranked), *filter(None, (ruled, confirmed)), *decisions.rejected]
        )
        ranked = [match for match in ranked if match.id in rows]
        shown: dict[int, Earlier] = {}
        if key and decisions.rejected and (joined := self._groups.joined_by(key)):
            # What was denied of an issue that has left is still true of those that stay.
            rejected = {n for n in decisions.rejected if n not in rows or rows[n].group_id != joined}
            decisions = replace(decisions, rejected=frozenset(rejected))
        split_off = {n for n, row in rows.items() if key and row.signature_key == key != row.own_group}
        candidates = [match for match in ranked if match.id not in split_off]
        if candidates and ranked[0].id in split_off and rows[candidates[0].id].signature_key == key:
            # Only the first is ever likely, and one that has left must not hide those that stay.
            likely = ranked[0].likely and candidates[0].score >= LIKELY
            candidates[0] = replace(candidates[0], likely=likely)
        if sure := confirmed or ruled or _likely(candidates, rows, decisions):
            sure = _original(sure, rows, number)
            if confirmed or sure not in decisions.rejected:
                shown[sure] = Earlier(sure, "confirmed" if confirmed else "likely")
        for match in ranked:
            original = _original(match.id, rows, number)
            # What a person has marked as a duplicate of this issue is no news.
            if rows[match.id].duplicate_of != number:
                shown.setdefault(original, Earlier(original, "similar"))
        return [(_with_state(match, rows.get(n)), rows.get(n)) for n, match in shown.items()][:MAX_SHOWN]

    def with_fix(self, match: Earlier, row: Row | None, issue: Issue, diagnosis: Diagnosis) -> Earlier:
        """Add what GitHub knows of the fix's release, and of the reporter's version."""
        if not (self._releases and row and row.fix_commit and match.sure):
            return match
        try:
            match = replace(match, release=self._releases.first_with_fix(row))
            theirs = diagnosis.inferred_versions
            # An older copy that lacks the fix is no regression, whatever version the report names.
            stale = theirs and self._releases.has_fix(theirs[-1], row.fix_commit, match.release) is False
            for version in stated_versions(self._releases.project, issue.body, diagnosis.facts.version):
                has_fix = self._releases.has_fix(version, row.fix_commit, match.release)
                # A report from before the fix cannot be of a regression, whatever version it names now.
                if has_fix is False or (has_fix and not stale and issue.created_at >= row.fixed_at):
                    return replace(match, version=version, has_fix=has_fix)
            # Of several that may have crashed, all must lack the fix, or all have it.
            for version, expected in [(theirs[-1], False), (theirs[0], True)] if theirs else []:
                has_fix = self._releases.has_fix(version, row.fix_commit, match.release)
                if has_fix is expected and (not has_fix or issue.created_at >= row.fixed_at):
                    return replace(match, version=version, has_fix=has_fix, inferred=True)
        except Refused as error:
            log.warning("cannot read the releases: %s", error)
        return match

    def proved_on(self, earlier: Sequence[Earlier], asking: int) -> tuple[result.Releases, int] | None:
        """What a search of releases proved on the original or on a twin of it, and that issue's number."""
        sure = [match.number for match in earlier if match.sure]
        if not sure:
            return None
        keys = [row.signature_key for row in self._rows(sure).values() if row.signature_key]
        return proved_on_any(self._database, self._repository_id, sure, keys, asking)

    def _rows(self, numbers: list[int]) -> dict[int, Row]:
        """These issues, and the originals that they duplicate."""
        rows: dict[int, Row] = {}
        for _ in range(MAX_LINKS_FOLLOWED):
            if not numbers:
                break
            found = issues_numbered(self._database, self._repository_id, numbers, _COLUMNS.split())
            rows |= {row.number: row for row in found}
            numbers = [row.duplicate_of for row in found if row.duplicate_of and row.duplicate_of not in rows]
        return rows


def _likely(ranked: Sequence[Match], rows: dict[int, Row], decisions: Decisions) -> int | None:
    """Of the reports that are the same as the likely one, the last with a fix says most."""
    if not ranked or not ranked[0].likely:
        return None
    best = rows[ranked[0].id]
    # A person has said that this signature is not enough.
    if any(rows[number].signature_key == best.signature_key for number in decisions.rejected & rows.keys()):
        return None
    # Out-of-memory errors share a signature whatever their cause.
    if best.duplicate_of or best.family.endswith("out-of-memory"):
        return ranked[0].id
    twins = [
        rows[m.id] for m in ranked if m.score >= LIKELY and rows[m.id].signature_key == best.signature_key
    ]
    return max((row.number for row in twins if row.fix_commit), default=ranked[0].id)


def _original(number: int, rows: dict[int, Row], asking: int) -> int:
    seen = {asking, number}
    while number in rows and (next_one := rows[number].duplicate_of) and next_one not in seen:
        seen.add(number := next_one)
    return number


def _with_state(match: Earlier, row: Row | None) -> Earlier:
    if row is None:
        return match
    return replace(
        match,
        open=row.open,
        closed_as=row.closed_as,
        fix_pull=row.fix_pull,
        fix_commit=row.fix_commit,
        release=row.fix_release,
    )
