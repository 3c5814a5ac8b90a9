"""One page of the queue."""

import re
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any

import sqlalchemy as sa

from bot.queue.clock import DAY
from bot.queue.models import PAGE_SIZE, Group, Listing, Query, Sort, View
from bot.queue.refresh import refresh
from bot.queue.summary import VIEW_BITS, logins_in, read_groups
from bot.store.database import Database
from bot.store.queue_tables import ORDERS, queue_groups
from bot.store.tables import issues

Condition = sa.ColumnElement[bool]

# So many matches are sooner sorted than sought in an order's index.
_FEW = 500
GROUP_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


def list_groups(database: Database, repository_id: int, query: Query) -> Listing:
    now = time.time()
    refresh(database, repository_id, now)
    ours = queue_groups.c.repository_id == repository_id
    facet = (queue_groups.c.views, queue_groups.c.family, queue_groups.c.assignees)
    facets = database.run(
        sa.select(*facet, sa.func.count()).where(ours, queue_groups.c.views > 0).group_by(*facet)
    )
    unfiltered: Counter[int] = Counter()
    for views, _, _, count in facets:
        unfiltered[views] += count
    narrow = _search if query.search else _filter
    sizes, numbers = narrow(database, ours, query, list(_filters(repository_id, query, now)), unfiltered)
    found = read_groups(database, repository_id, queue_groups.c.number.in_(numbers), now)
    counts = {view: _sum(sizes, view) for view in VIEW_BITS}
    teams = {assignees for _, _, assignees, _ in facets}
    return Listing(
        groups=sorted(found, key=lambda group: _position(group, query.sort), reverse=True),
        total=counts[query.view],
        counts=counts,
        families=sorted({family for _, family, _, _ in facets}),
        assignees=sorted({login for team in teams for login in logins_in(team)}, key=str.lower),
    )


def load_groups(database: Database, repository_id: int, group_ids: Collection[str]) -> list[Group]:
    """Those of them that exist, in the order given."""
    now, wanted = time.time(), list(dict.fromkeys(filter(GROUP_ID.fullmatch, group_ids)))
    refresh(database, repository_id, now, wanted)
    found = read_groups(database, repository_id, queue_groups.c.group_id.in_(wanted), now)
    return sorted(found, key=lambda group: wanted.index(group.id))


def _position(group: Group, sort: Sort) -> tuple[float, ...]:
    return tuple(getattr(group, name) for name in ORDERS[sort])


def _sum(sizes: Mapping[int, int], view: View) -> int:
    return sum(count for views, count in sizes.items() if views & VIEW_BITS[view])


def _keys(sort: Sort) -> list[sa.ColumnElement[Any]]:
    return [queue_groups.c[key] for key in ORDERS[sort]]


def _ordered(ours: Condition, query: Query) -> sa.Select[int]:
    order = (key.desc() for key in _keys(query.sort))
    in_view = queue_groups.c.views.bitwise_and(VIEW_BITS[query.view]) != 0
    return sa.select(queue_groups.c.number).where(ours, in_view).order_by(*order)


def _filter(
    database: Database, ours: Condition, query: Query, filters: list[Condition], sizes: Mapping[int, int]
) -> tuple[Mapping[int, int], list[int]]:
    """How many groups pass the filters, by their views, and the numbers of those on the page."""
    if filters:
        counted = sa.select(queue_groups.c.views, sa.func.count()).group_by(queue_groups.c.views)
        sizes = {views: count for views, count in database.run(counted.where(ours, *filters))}
    page = _ordered(ours, query).where(*filters).limit(PAGE_SIZE).offset((query.page - 1) * PAGE_SIZE)
    return sizes, [row.number for row in database.run(page)]


def _search(
    database: Database, ours: Condition, query: Query, filters: list[Condition], sizes: Mapping[int, int]
) -> tuple[Mapping[int, int], list[int]]:
    """As `_filter`, reading the words only once, and taking the order from its index."""
    matching = sa.select(_joined(queue_groups.c.number), _joined(queue_groups.c.views))
    numbers, views = database.run(matching.where(ours, *filters))[0]
    matches, end = set(numbers.split()), query.page * PAGE_SIZE
    found = {int(bits): count for bits, count in Counter(views.split()).items()}
    if len(matches) <= _FEW:
        few = queue_groups.c.number.in_(list(map(int, matches)))
        rows = database.run(sa.select(*_keys(query.sort), queue_groups.c.views).where(ours, few))
        ranked = [row.number for row in sorted(rows, reverse=True) if row.views & VIEW_BITS[query.view]]
        return found, ranked[end - PAGE_SIZE : end]
    misses = max(_sum(sizes, query.view) - _sum(found, query.view), 0)
    enough = _ordered(ours, query).limit(end + misses).subquery()
    ordered = database.run(sa.select(_joined(enough.c.number)))[0][0].split()
    return found, [
        int(number) for number in islice(filter(matches.__contains__, ordered), end - PAGE_SIZE, end)
    ]


def _joined(column: sa.ColumnElement[int]) -> sa.ColumnElement[str]:
    """Tens of thousands of numbers come several times faster as one text than as rows."""
    return sa.func.coalesce(sa.func.aggregate_strings(sa.cast(column, sa.Text), " "), "")


def _filters(repository_id: int, query: Query, now: float) -> Iterator[Condition]:
    columns = queue_groups.c
    if query.family:
        yield columns.family == query.family
    if query.assignee == "none":
        yield columns.assignees == ""
    elif query.assignee:
        yield columns.assignees != ""
        yield sa.func.lower(columns.assignees).contains(f",{query.assignee.lower()},", autoescape=True)
    if query.repro:
        yield columns.repro == query.repro
    if query.days:
        yield columns.last_seen >= now - query.days * DAY
    # The longest word is likely to be the rarest.
    for word in sorted(set(query.search.casefold().split()), key=len, reverse=True):
        if re.fullmatch(r"#[0-9]{1,18}", word):
            issue = (issues.c.repository_id == repository_id, issues.c.number == int(word[1:]))
            yield columns.group_id == sa.select(issues.c.group_id).where(*issue).scalar_subquery()
        else:
            yield columns.words.contains(word, autoescape=True)
