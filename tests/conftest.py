"""Without `--thorough`, leave out the slowest tests, so that CI ends in time on a slow machine."""

import gc
from collections import Counter

from hypothesis import settings

# No deadlines, which a busy machine would miss.
settings.load_profile("ci")


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="run the slowest tests and every variant too")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--thorough"):
        return
    left_out = {item for item in items if item.get_closest_marker("thorough")}
    variants = Counter(map(_case, items))
    for item in items:
        usual = item.get_closest_marker("usually_on")
        if usual and variants[_case(item)] > 1 and _database(item) != usual.args[0]:
            left_out.add(item)
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


def pytest_collection_finish():
    # Otherwise every full collection walks torch and all the tests.
    gc.freeze()


def _database(item):
    return item.callspec.params.get("database", "") if hasattr(item, "callspec") else ""


def _case(item):
    """Its id without the database."""
    return item.nodeid.replace(_database(item), "")
