"""One page of the queue."""

import re
import time
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

import sqlalchemy as sa

from bot.queue.clock import DAY
from bot.queue.models import PAGE_SIZE, Group, Listing, Query, Sort
from bot.queue.refresh import refresh
from bot.queue.summary import VIEW_BITS, logins_in, read_groups
from bot.store.database import Database
from bot.store.queue_tables import queue_groups
from bot.store.tables import issues

# Each is descending. No two groups have the same number.
_ORDERS: dict[Sort, tuple[str, ...]] = {
    "priority": ("priority", "last_seen", "number"),
    "last-seen": ("last_seen", "number"),
    "first-seen": ("first_seen", "number"),
    "reports": ("reports", "last_seen", "number"),
    "reporters": ("reporters", "last_seen", "number"),
}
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
    sizes, numbers = _page(database, repository_id, query, unfiltered, now)
    found = read_groups(database, repository_id, queue_groups.c.number.in_(numbers), now)
    counts = {view: sum(n for views, n in sizes.items() if views & bit) for view, bit in VIEW_BITS.items()}
    return Listing(
        groups=sorted(found, key=lambda group: _position(group, query.sort), reverse=True),
        total=counts[query.view],
        counts=counts,
        families=sorted({row.family for row in facets}),
        assignees=sorted({login for row in facets for login in logins_in(row.assignees)}, key=str.lower),
    )


def load_groups(database: Database, repository_id: int, group_ids: Collection[str]) -> list[Group]:
    """Those of them that exist, in the order given."""
    now, wanted = time.time(), list(dict.fromkeys(filter(GROUP_ID.fullmatch, group_ids)))
    refresh(database, repository_id, now, wanted)
    found = read_groups(database, repository_id, queue_groups.c.group_id.in_(wanted), now)
    return sorted(found, key=lambda group: wanted.index(group.id))


def _position(group: Group, sort: Sort) -> tuple[float, ...]:
    return tuple(getattr(group, name) for name in _ORDERS[sort])


def _page(
    database: Database, repository_id: int, query: Query, unfiltered: Counter[int], now: float
) -> tuple[dict[int, int], list[int]]:
    """How many groups pass the filters, by their views, and the numbers of those on the page."""
    filters, keys = list(_filters(repository_id, query, now)), _ORDERS[query.sort]
    matching = (
        sa.select(queue_groups.c.views, *(queue_groups.c[key] for key in keys))
        .where(queue_groups.c.repository_id == repository_id, *filters)
        .cte("matching")
        # A search is worth making only once. The other filters are quick, from the index.
        .prefix_with("MATERIALIZED" if query.search else "NOT MATERIALIZED")
    )
    in_view = matching.c.views.in_([views for views in unfiltered if views & VIEW_BITS[query.view]])
    page = (
        sa.select(sa.null().label("views"), matching.c.number)
        .where(in_view)
        .order_by(*(matching.c[key].desc() for key in keys))
        .limit(PAGE_SIZE)
        .offset((query.page - 1) * PAGE_SIZE)
    )
    if not filters:
        return unfiltered, [row.number for row in database.run(page)]
    sizes = sa.select(matching.c.views, sa.func.count()).group_by(matching.c.views)
    numbers = sa.select(sa.null(), page.subquery().c.number)
    rows = database.run(sa.union_all(sizes, numbers))
    return {views: n for views, n in rows if views is not None}, [n for views, n in rows if views is None]


def _filters(repository_id: int, query: Query, now: float) -> Iterator[sa.ColumnElement[Any]]:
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
