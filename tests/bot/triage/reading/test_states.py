import pytest

from bot.triage.clock import DAY
from tests.bot.memory.support import one_database
from tests.bot.triage.reading.stored import ROPE

pytestmark = one_database


def test_only_crashes_are_in_the_queue(stored):
    stored.file(None, family="none")
    stored.file(ROPE, family="none")
    number = stored.file()
    assert stored.numbers() == [number]
    stored.choose(number, "none")
    assert stored.numbers() == []
    stored.take_back(number)
    assert stored.numbers() == [number]


def test_confirming_or_assigning_triages_and_undoing_brings_it_back(stored):
    stored.file()
    assert stored.views() == {"triage", "new"}
    stored.choose(1, "disk-full")
    group = stored.group()
    assert (group.state, group.family, group.confirmed, group.confidence) == ("triaged", "disk-full", True, 1)
    stored.file()
    assert stored.views() == set()
    stored.take_back(1)
    assert stored.views() == {"triage", "new"}
    stored.change(2, assignees=["Cy"])
    assert (stored.views(), stored.group().assignees) == ({"new"}, ["Cy"])
    stored.close(2)
    assert (stored.views(), stored.group().assignees) == ({"triage", "new"}, [])


@pytest.mark.parametrize("how", ["new report", "reopened"])
def test_a_done_group_comes_back_for_triage_though_it_was_confirmed(stored, how):
    stored.file(), stored.file()
    stored.choose(1)
    stored.change(1, done_at=stored.now)
    assert (stored.group().state, stored.group().number) == ("triaged", 2)
    stored.change(2, done_at=stored.now)
    stored.close(2)
    assert stored.views() == {"done"}
    stored.change(1, open=True, title="Edited, and open as before")
    assert stored.views() == {"done"}
    stored.file() if how == "new report" else stored.change(2, open=True, closed_at=None)
    stored.close(stored.file())
    assert stored.views() == {"triage"}
    stored.choose(1)
    assert stored.group().state == "triaged"


def test_a_snooze_lapses_with_no_write_and_then_asks_for_triage(stored):
    stored.file(family="disk-full")
    stored.choose(1, "disk-full")
    stored.change(1, snoozed_at=stored.now, snoozed_until=(until := stored.now + 7 * DAY))
    stored.wait(6.9)
    assert (stored.views(), stored.group().snoozed_until) == ({"snoozed"}, until)
    stored.wait(0.2)
    assert (stored.views(), stored.group().snoozed_until) == ({"triage"}, None)


@pytest.mark.parametrize("last", [[{}, {}], [{"regression_of": 99}]])
def test_a_third_new_report_or_a_regression_ends_a_snooze(stored, last):
    stored.file()
    stored.change(1, snoozed_at=stored.now, snoozed_until=stored.now + 7 * DAY)
    for columns in [{}, *last]:
        assert stored.group().state == "snoozed"
        stored.file(**columns)
    assert stored.group().state == "triage"


@pytest.mark.parametrize("news", ["reply", "report"])
def test_a_question_waits_for_what_comes_after_it(stored, news):
    stored.file(), stored.file()
    stored.change(1, reporter_replied_at=stored.now)
    stored.change(1, asked_at=stored.now)
    stored.change(2, reporter_replied_at=stored.now)
    assert stored.views() == {"waiting", "new"}
    stored.change(1, reporter_replied_at=stored.now) if news == "reply" else stored.file()
    assert stored.views() == {"triage", "new"}


@pytest.mark.parametrize(
    ("columns", "new"),
    [
        ({}, True),
        ({"family": "disk-full"}, False),
        ({"matches": [{"number": 7, "certainty": "similar"}]}, True),
        ({"matches": [{"number": 7, "certainty": "likely"}]}, False),
    ],
)
def test_new_is_of_no_family_and_not_seen_before(stored, columns, new):
    stored.file(**columns)
    assert ("new" in stored.views()) == new
    stored.close(1)
    stored.change(1, open=True)
    assert ("new" in stored.views()) == new
    stored.close(1)
    stored.file(**columns)
    assert stored.views() == {"triage"}


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"regression_of": 1}, (50, "Regression of #1")),
        ({}, (30, "Reported after #1 was fixed")),
        ({"days_ago": 1}, None),
        ({"matches": [{"number": 1, "certainty": "likely", "has_fix": False}]}, None),
        ({"regression_of": 1, "open": False}, None),
    ],
)
def test_a_regression_is_a_report_that_the_fix_should_have_prevented(stored, columns, reason):
    stored.close(stored.file(days_ago=9), fixed_at=stored.now)
    stored.file(**columns)
    assert (stored.reasons().get("regression"), "regressions" in stored.views()) == (reason, bool(reason))


def test_the_repro_state_follows_the_runs(stored):
    stored.file()
    stored.run(1, verdict="error")
    assert stored.group().repro == "error"
    run = stored.run(1, "held")
    assert (stored.group().repro, "approval" in stored.views()) == ("held", True)
    stored.runs.update(run, status="running")
    assert (stored.group().repro, "approval" in stored.views()) == ("running", False)
    stored.runs.cancel(1, "ann", stored.now)
    stored.run(1, verdict="reproduced")
    stored.run(1, verdict="not-reproduced")
    assert (stored.group().repro, stored.reasons()["confirmed"]) == ("reproduced", (20, "Reproduced"))


def test_a_cancelled_run_counts_only_if_it_had_crashed_and_a_done_group_shows_its_request(stored):
    stored.run(stored.file(), verdict="not-reproduced", cancelled_by="ann")
    assert stored.group().repro == "none"
    stored.run(1, verdict="reproduced", cancelled_by="ann")
    assert stored.group().repro == "reproduced"
    stored.close(1)
    stored.run(1, "held")
    assert stored.views() == {"done", "approval"}
