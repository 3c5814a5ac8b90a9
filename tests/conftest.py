"""Without `--thorough`, leave out the slowest tests, so that CI ends in time on a slow machine."""

import zlib
from collections import Counter

from hypothesis import settings

# No deadlines, which a busy machine would miss.
settings.load_profile("ci")

DATABASES = ("sqlite", "postgresql")
# Each of their tests takes seconds, and together they make the same statements on either database.
ONE_DATABASE_EACH = ("tests/bot/repro/", "tests/bot/memory/")


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="run the slowest tests and every variant too")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--thorough"):
        return
    shared = {
        item: case for item in items if item.nodeid.startswith(ONE_DATABASE_EACH) and (case := _case(item))
    }
    variants = Counter(shared.values())
    left_out = {item for item in items if item.get_closest_marker("thorough")}
    for item, case in shared.items():
        if (
            variants[case] > 1
            and item.callspec.params["database"] != DATABASES[zlib.crc32(case.encode()) % 2]
        ):
            left_out.add(item)
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def _case(item):
    """Its id without the database, if it has one."""
    database = item.callspec.params.get("database") if hasattr(item, "callspec") else None
    return database and item.nodeid.replace(database, "")
