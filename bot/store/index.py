"""The duplicate index: each crash's profile, and the crashes that have each term."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from bot.store.database import Database
from bot.store.memory_tables import postings, profiles
from classifier.similarity.profile import ANY_CRASH, Profile

# One crash in this many is also filed under the negatives of its terms. A common term is counted in that
# sample, so a search stays cheap without counters that could drift or outlive a deleted issue.
SAMPLE = 32
# With fewer than this many in the sample, which is about a thousand crashes, a term is counted exactly.
ENOUGH_SAMPLED = 32

_EARLIER = (
    postings.c.repository_id == sa.bindparam("repository"),
    postings.c.number < sa.bindparam("before"),
)
_COUNTS = (
    sa.select(postings.c.term, sa.func.count())
    .where(*_EARLIER, postings.c.term.in_(sa.bindparam("terms", expanding=True)))
    .group_by(postings.c.term)
)
_PROFILES = sa.select(profiles.c.number, profiles.c.profile).where(
    profiles.c.repository_id == sa.bindparam("repository"),
    profiles.c.number.in_(sa.bindparam("numbers", expanding=True)),
)


@cache
def _newest(terms: int) -> sa.Executable:
    """Each term has a query of its own, which stops at the limit however common the term is."""
    parts = [
        sa.select(postings.c.term, postings.c.number)
        .where(*_EARLIER, postings.c.term == sa.bindparam(f"term{at}"))
        .order_by(postings.c.number.desc())
        .limit(sa.bindparam("limit"))
        .subquery()
        for at in range(terms)
    ]
    return sa.union_all(*map(sa.select, parts))


def stored_terms(number: int, profile: Profile) -> list[int]:
    return [*profile.terms, *(-term for term in profile.terms if number % SAMPLE == 0)]


def _readable(stored: dict[str, Any]) -> Profile | None:
    """One of another version is out of use until the backfill has made it again."""
    try:
        return Profile.from_dict(stored)
    except ValueError:
        return None


class StoredIndex:
    """The index as one issue sees it: the repository's crashes with lower numbers, and its own entry."""

    def __init__(self, database: Database, repository_id: int, number: int) -> None:
        self._database = database
        self._number = number
        self._key = {"repository_id": repository_id, "number": number}
        self._scope = {"repository": repository_id, "before": number}

    def count(self) -> int:
        return self.frequencies([ANY_CRASH]).get(ANY_CRASH, 0)

    def frequencies(self, terms: Sequence[int]) -> Mapping[int, int]:
        sampled = self._counts([-term for term in terms])
        common = {-term: count * SAMPLE for term, count in sampled.items() if count >= ENOUGH_SAMPLED}
        return common | self._counts([term for term in terms if term not in common])

    def postings(self, terms: Sequence[int], limit: int) -> Mapping[int, Sequence[int]]:
        values = self._scope | {"limit": limit} | {f"term{at}": term for at, term in enumerate(terms)}
        found = defaultdict(list)
        for term, number in self._database.run(_newest(len(terms)), values):
            found[term].append(number)
        return found

    def profiles(self, ids: Sequence[int]) -> Mapping[int, Profile]:
        rows = self._database.run(_PROFILES, self._scope | {"numbers": list(ids)}) if ids else []
        return {number: profile for number, stored in rows if (profile := _readable(stored))}

    def own_profile(self) -> Profile | None:
        row = self._database.row(profiles, **self._key)
        return _readable(row.profile) if row else None

    def save(self, profile: Profile, example: dict[str, Any]) -> None:
        """The profile is written last, so a save that is cut short is repeated in full."""
        if self.own_profile() != profile:
            self.remove()
            rows = [self._key | {"term": term} for term in sorted(stored_terms(self._number, profile))]
            self._database.insert_all_new(postings, rows)
        self._database.upsert(profiles, **self._key, profile=profile.to_dict(), example=example)

    def remove(self) -> None:
        for table in (profiles, postings):
            self._database.delete(table, **self._key)

    def _counts(self, terms: list[int]) -> dict[int, int]:
        rows = self._database.run(_COUNTS, self._scope | {"terms": terms}) if terms else []
        return {row[0]: row[1] for row in rows}
