from dataclasses import replace
from itertools import count, permutations

import pytest

from bot.store.groups import Groups, lone_key
from bot.store.index import StoredIndex
from bot.store.issues import IssueRecord
from bot.store.tables import issues, repositories
from classifier.similarity.index import MemoryIndex
from classifier.similarity.ranking import find_similar
from tests.classifier.similarity.support import backtrace, profile, traceback

BLANK = {"title": "", "open": True, "family": "unknown", "diagnosis": {}, "wanted_labels": []}
BLANK |= {"created_at": 0, "diagnosed_at": 0, "confidence": 0}


@pytest.fixture
def store(database):
    def store(number, repository_id=1):
        database.upsert(repositories, id=repository_id, installation_id=1, full_name="a/b", settings={})
        IssueRecord(database, repository_id, number).save(**BLANK)
        return StoredIndex(database, repository_id, number)

    return store


def test_it_ranks_as_the_index_in_memory_does_whatever_else_is_stored(store):
    texts = [
        text
        for name in ("load", "decode", "sample") * 6
        for text in (
            backtrace(f"{name}_block {name} run"),
            traceback(f"KeyError: '{name}'", f"a.{name} b.run"),
        )
    ]
    crashes = list(map(profile, texts))
    for number, crash in enumerate(crashes):
        store(number).save(crashes[number - 1], {})
        store(number).save(crash, {})
        store(number, repository_id=2).save(crashes[0], {})
    memory = MemoryIndex()
    for number, crash in enumerate(crashes):
        expected = find_similar(crash, memory)
        assert find_similar(crash, store(number)) == expected
        memory.add(crash)
    assert expected


def test_a_common_term_is_counted_in_the_sample_and_a_rare_one_exactly(store, monkeypatch):
    monkeypatch.setattr("bot.store.index.SAMPLE", 4)
    monkeypatch.setattr("bot.store.index.ENOUGH_SAMPLED", 5)
    crash = profile(backtrace("a b c"))
    for number in range(1, 31):
        store(number).save(replace(crash, terms=(1, 5) if number <= 9 else (1,)), {})
    index = store(31)
    assert (index.frequencies([1, 5, 6]), index.count()) == ({1: 28, 5: 9}, 28)
    assert {term: sorted(found) for term, found in index.postings([1, 5], 2).items()} == {
        1: [29, 30],
        5: [8, 9],
    }


def test_groups_follow_chains_and_cycles_of_links_and_part_again(database, store):
    groups = Groups(database, 1)

    def place(number, own_group, original=None):
        before = IssueRecord(database, 1, number).load()
        store(number)
        groups.place(number, own_group, original, before)

    place(2, "b", original=1)
    place(3, "c", original=1)
    assert groups.members(lone_key(1)) == [2, 3]
    place(1, "a")
    place(4, "c")
    place(5, "d", original=4)
    assert groups.members("a") == [1, 2, 3, 4, 5]
    place(1, "a", original=5)
    assert len(groups.members("a")) == 5
    place(1, "a")
    place(3, "e", original=1)
    assert (groups.members("a"), groups.members("c")) == ([1, 2, 3], [4, 5])
    groups.leave(1)
    assert [groups.members(own_group) for own_group in "abec"] == [[1], [2], [3], [4, 5]]


@pytest.mark.parametrize(
    ("earlier", "first", "second"), list(permutations([(1, "a", None), (2, "b", 1), (3, "b", None)]))
)
def test_two_issues_that_are_placed_at_once_end_as_if_in_turn(database, store, earlier, first, second):
    """The second is placed in full between each two statements of the first."""
    groups = Groups(database, 1)
    for number in (1, 2, 3):
        store(number)

    class Interrupted:
        def __init__(self, at):
            self.left = at

        def __getattr__(self, method):
            self.left -= 1
            if self.left == 0:
                groups.place(*second, None)
            return getattr(database, method)

    for at in count(1):
        database.run(issues.update().values(own_group=None, group_id=None, duplicate_of=None))
        groups.place(*earlier, None)
        Groups(interrupted := Interrupted(at), 1).place(*first, None)
        if interrupted.left > 0:
            break
        assert groups.members("a") == [1, 2, 3], at
    assert at > 2
