"""Count the groups that pass some filters, and find those on one page."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import sqlalchemy as sa

from bot.store.database import Database
from bot.store.queue_tables import ORDERS, queue_counts, queue_groups
from bot.store.tables import issues

Condition = sa.ColumnElement[bool]
# How many groups there are of each combination of views.
Sizes = Mapping[int, int]

_SIZE = sa.func.sum(queue_counts.c.size)
# So many matches are sooner sorted than sought in an order's index.
_FEW = 500
_SPARE = 3


@dataclass(frozen=True)
class Term:
    """A group must hold this word or phrase, or this issue."""

    text: str | None = None
    issue: int | None = None


@dataclass(frozen=True)
class Search:
    repository_id: int
    # A view's bit, a key of `ORDERS`, and the positions on the page.
    view: int
    sort: str
    page: range
    family: str = ""
    assignee: str = ""
    repro: str | None = None
    seen_since: float | None = None
    terms: Sequence[Term] = ()


def size_of(view: int, sizes: Sizes) -> int:
    return sum(count for views, count in sizes.items() if views & view)


def find_groups(database: Database, search: Search) -> tuple[Sizes, list[int]]:
    """How many groups pass the filters, and the numbers of those on the page."""
    if search.terms:
        return _by_terms(database, search)
    table, size = (queue_groups, sa.func.count()) if search.seen_since else (queue_counts, _SIZE)
    sizes = _count(database, table, size, *_filters(table, search))
    return sizes, _page(database, search, *_filters(queue_groups, search))


def filter_choices(database: Database, repository_id: int) -> tuple[list[str], list[str]]:
    """The families and the sets of assignees that groups have."""
    ours = queue_counts.c.repository_id == repository_id
    families = sa.select(queue_counts.c.family, sa.null()).where(ours)
    rows = database.run(families.union(sa.select(sa.null(), queue_counts.c.assignees).where(ours)))
    return [family for family, _ in rows if family], [team for _, team in rows if team]


def _count(database: Database, table: sa.Table, size: sa.ColumnElement[int], *filters: Condition) -> Sizes:
    counted = sa.select(table.c.views, size).where(*filters).group_by(table.c.views)
    return {row[0]: row[1] for row in database.run(counted)}


def _keys(search: Search) -> list[sa.ColumnElement[Any]]:
    return [queue_groups.c[key] for key in ORDERS[search.sort]]


def _ordered(search: Search) -> sa.Select[int]:
    in_view = queue_groups.c.views.bitwise_and(search.view) != 0
    return sa.select(queue_groups.c.number).where(in_view).order_by(*(key.desc() for key in _keys(search)))


def _page(database: Database, search: Search, *filters: Condition) -> list[int]:
    page = _ordered(search).where(*filters).limit(len(search.page)).offset(search.page.start)
    return [row.number for row in database.run(page)]


def _by_terms(database: Database, search: Search) -> tuple[Sizes, list[int]]:
    """Reads the words only once, and takes the order from its index."""
    ours, *filters = _filters(queue_groups, search)
    # The longest is likely to be the rarest.
    for term in sorted(search.terms, key=lambda term: -len(term.text or "")):
        filters.append(sa.or_(*_ways_to_hold(database, term, search.repository_id)))
    every = _count(database, queue_counts, _SIZE, queue_counts.c.repository_id == search.repository_id)
    matching = sa.select(queue_groups.c.views, sa.func.count(), _joined(queue_groups.c.number))
    found = database.run(matching.where(ours, *filters).group_by(queue_groups.c.views))
    sizes, start, end = {views: count for views, count, _ in found}, search.page.start, search.page.stop
    if not (misses := max(size_of(search.view, every) - size_of(search.view, sizes), 0)):
        return sizes, _page(database, search, ours)
    matches = set(" ".join(numbers for views, _, numbers in found if views & search.view).split())
    if len(matches) <= _FEW:
        few = queue_groups.c.number.in_(list(map(int, matches)))
        # The sum keeps SQLite from reading the whole of the order's index instead.
        keys = sa.select(*_keys(search)).where(queue_groups.c.repository_id + 0 == search.repository_id, few)
        return sizes, [row.number for row in sorted(database.run(keys), reverse=True)[start:end]]
    # Matches that are spread evenly fill the page long before the order ends.
    likely_enough = _SPARE * end * (len(matches) + misses) // len(matches)
    for limit in sorted({min(likely_enough, end + misses), end + misses}):
        first = _ordered(search).where(ours).limit(limit).subquery()
        ordered = database.run(sa.select(_joined(first.c.number)))[0][0].split()
        if len(page := list(islice(filter(matches.__contains__, ordered), start, end))) == len(search.page):
            break
    return sizes, list(map(int, page))


def _joined(column: sa.ColumnElement[int]) -> sa.ColumnElement[str]:
    """Tens of thousands of numbers come several times faster as one text than as rows."""
    return sa.func.coalesce(sa.func.aggregate_strings(sa.cast(column, sa.Text), " "), "")


def _filters(table: sa.Table, search: Search) -> Iterator[Condition]:
    columns = table.c
    yield columns.repository_id == search.repository_id
    if search.family:
        yield columns.family == search.family
    if search.assignee == "none":
        yield columns.assignees == ""
    elif search.assignee:
        yield columns.assignees != ""
        yield sa.func.lower(columns.assignees).contains(f",{search.assignee.lower()},", autoescape=True)
    if search.repro:
        yield columns.repro == search.repro
    if search.seen_since:
        yield columns.last_seen >= search.seen_since


def _ways_to_hold(database: Database, term: Term, repository_id: int) -> Iterator[Condition]:
    """By number, which the index of words has, and not by the group's id."""
    ours = issues.c.repository_id == repository_id
    group = queue_groups.alias()
    if term.issue:
        its = sa.select(issues.c.group_id).where(ours, issues.c.number == term.issue).scalar_subquery()
        stands_for = sa.select(group.c.number).filter_by(repository_id=repository_id, group_id=its)
        yield queue_groups.c.number == stands_for.scalar_subquery()
    if term.text:
        words = term.text.casefold().split()
        # Faster than LIKE.
        position = sa.func.instr if database.is_sqlite else sa.func.strpos
        holds: list[Condition] = [position(queue_groups.c.words, word) > 0 for word in words]
        if len(words) > 1:
            texts = (
                column.icontains(term.text, autoescape=True)
                for column in (issues.c.title, issues.c.signature)
            )
            holds.append(
                sa.exists().where(ours, issues.c.group_id == queue_groups.c.group_id, sa.or_(*texts))
            )
        yield sa.and_(*holds)


def sort_fields(sort: str) -> tuple[str, ...]:
    """The fields of a group that decide its place in that order."""
    return tuple(ORDERS[sort])
