import subprocess
import sys
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from bot.triage.clock import DAY, WEEK
from bot.triage.models import PAGE_SIZE, Query
from bot.triage.overview import overview
from bot.triage.query import SORTS, BadQuery, parse_query, query_args
from tests.bot.triage.reading.stored import LEASE, ROPE, SEGFAULT, Stored


def test_filters_and_searches_pick_groups_of_one_repository(stored):
    stored.file(LEASE, days_ago=40, title="ÜBER slow, 100% of runs")
    stored.file(LEASE, days_ago=40, title="Crash on Hopper")
    stored.file(ROPE, family="api-version-skew", assignees=["Ann", "bob"])
    stored.file(SEGFAULT, assignees=["anna"], title="Hopper again")
    stored.run(4, "held")
    Stored(stored.database, 2).file("Error: secret", title="Hopper", family="gpu-hang", assignees=["eve"])
    cases = [
        ({"q": "hopper"}, {1, 4}),
        ({"q": "hopper LEASE über"}, {1}),
        ({"q": "pool::rel"}, {4}),
        ({"q": "%"}, {1}),
        ({"q": "_"}, {3}),
        ({"q": "#2"}, {1}),
        ({"q": "#999999999999999999"}, set()),
        ({"q": "secret"}, set()),
        ({"family": "api-version-skew"}, {3}),
        ({"assignee": "@ann"}, {3}),
        ({"assignee": "none"}, {1}),
        ({"repro": "held"}, {4}),
        ({"days": "30"}, {3, 4}),
        ({"days": "30", "q": "hopper", "view": "triage"}, set()),
    ]
    for args, numbers in cases:
        assert (set(stored.numbers(**args)), stored.listing(**args).total) == (numbers, len(numbers)), args
    listing = stored.listing(q="hopper")
    assert {view: n for view, n in listing.counts.items() if n} == {
        "triage": 1,
        "new": 2,
        "approval": 1,
        "all": 2,
    }
    assert (listing.families, listing.assignees) == (["api-version-skew", "unknown"], ["Ann", "anna", "bob"])


def test_pages_give_every_group_once_in_each_order(stored, monkeypatch):
    stored.file(SEGFAULT, days_ago=-1, family="gpu-hang", open=False)
    for position in range(2 * PAGE_SIZE + 30):
        stored.file(f"Error: {position % (2 * PAGE_SIZE + 5)}", position % 11, author=f"a{position % 2}")
    for sort in SORTS:
        found = []
        for few, more in ((0, {}), (0, {"q": "error"}), (500, {"q": "error"}), (0, {"family": "unknown"})):
            monkeypatch.setattr("bot.store.queue_search._FEW", few)
            view = "all" if more else "triage"
            pages = [stored.listing(view=view, sort=sort, page=str(page), **more) for page in (1, 2, 3, 4)]
            assert [(len(page.groups), page.total) for page in pages] == [(n, 105) for n in (50, 50, 5, 0)]
            found.append([group for page in pages for group in page.groups])
        keys = [getattr(group, sort.replace("-", "_")) for group in found[0]]
        assert (keys, len({group.id for group in found[0]})) == (sorted(keys, reverse=True), 105)
        assert found == [found[0]] * 4


def test_matches_at_the_end_of_the_order_are_found(stored, monkeypatch):
    monkeypatch.setattr("bot.store.queue_search._FEW", 0)
    monkeypatch.setattr("bot.triage.listing.PAGE_SIZE", 1)
    for position in range(20):
        stored.file(f"Error: {position}", title="Old" if position < 8 else "New")
    assert stored.numbers(q="old") == [8]


@contextmanager
def statements(database):
    seen = []

    def note(*call):
        if not call[2].startswith("PRAGMA"):
            seen.append(call[2])

    sa.event.listen(database.engine, "before_cursor_execute", note)
    yield seen
    sa.event.remove(database.engine, "before_cursor_execute", note)


def test_the_number_of_queries_does_not_grow_with_the_data(stored):
    def cost(**args):
        with statements(stored.database) as seen:
            stored.listing(**args), overview(stored.database, stored.id)
        return len(seen)

    costs = []
    for size in (2, 120):
        for position in range(size):
            number = stored.file(f"Error: {position % 70}", assignees=[f"user-{position}"])
            stored.choose(number, f"family-{position}")
            stored.run(number, verdict="reproduced")
        # The first has every group to rebuild.
        costs.append([cost(), cost(), cost(q="error", days="9"), cost(sort="reports", page="2")])
    assert costs == [[12, 7, 8, 7]] * 2


def test_the_overview_counts_weeks_corrections_and_minutes(stored):
    families = ["a", "a", "a", "b", "b", "c", "c", "d", "d", "e", "f"]
    for family in families:
        stored.file(family=family)
    last_week, too_old = stored.file(days_ago=3, family="a"), stored.file(days_ago=200, family="a")
    stored.file(None, family="none")
    for number, choices in {1: "a", 2: "b", 3: "ba", 4: "a", too_old: "b"}.items():
        for family in choices:
            stored.choose(number, family)
            stored.change(number, family=family, family_from=number)
    stored.take_back(4)
    stored.change(4, family="b", family_from=None)
    stored.choose(last_week, "none")
    stored.corrections.add(5, "duplicate", stored.actor(), distinct=True)
    for number in (5, 6):
        stored.corrections.add(number, "duplicate", stored.actor(), other=1)
    stored.run(1, minutes=2.5, finished_at=stored.now)
    stored.run(1, minutes=7, finished_at=stored.now - 200 * DAY)
    stored.run(1, "running", minutes=60)

    found = overview(stored.database, stored.id)
    assert found.weeks == [found.weeks[0] + week * WEEK for week in range(26)]
    assert int((stored.now - found.weeks[-1]) // 3600) == 2 * 24 + 12
    last_two = [(family, counts[-2:]) for family, counts in found.reports.items()]
    assert last_two == [("a", [1, 2]), ("b", [0, 3]), ("c", [0, 2]), ("d", [0, 2]), ("other", [0, 2])]
    assert (found.diagnosed, found.corrected, found.gpu_minutes) == (12, 3, 2.5)


def test_a_query_survives_its_url():
    query = Query("done", "lease #3", "gpu-hang", "ann", "held", 7, "reports", 3)
    assert parse_query(query_args(query)) == query
    assert query_args(parse_query({"view": "triage", "q": " ", "days": "", "other": "x"})) == {}


@pytest.mark.parametrize(
    "args",
    [
        *({key: "<b>"} for key in ("view", "sort", "repro", "days")),
        *({"page": page} for page in ("0", "-1", "1.5", "²", "9" * 5000)),
        *({"q": text} for text in ("a\0", "\udc80")),
    ],
)
def test_a_bad_query_is_explained_without_its_text(args):
    with pytest.raises(BadQuery, match=r"^[\w ,.-]{10,120}$"):
        parse_query(args)


def test_the_queue_loads_no_classifier():
    code = "import sys, bot.web.api, bot.triage.detail; print({'numpy', 'classifier'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
