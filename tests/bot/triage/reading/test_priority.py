import random
from dataclasses import asdict

from bot.source.brief import Brief, Mention
from bot.store import members
from bot.store.briefs import Briefs
from bot.store.queue_tables import queue_groups
from bot.triage.clock import DAY
from bot.triage.priority import SET_UP_FAMILIES, SEVERE_FAMILIES
from classifier import results
from classifier.families import built_in_families
from repro_runner.result import Result, Verification
from tests.bot.memory.support import one_database
from tests.bot.triage.reading.stored import LEASE, ROPE, SEGFAULT


def test_the_rules_name_real_families():
    assert {*SET_UP_FAMILIES, *SEVERE_FAMILIES} <= set(built_in_families())
    assert (members.UNKNOWN, members.NO_CRASH) == (results.UNKNOWN, results.NO_CRASH)


@one_database
def test_the_order_is_a_maintainers(stored):
    ancient = stored.file("SIGABRT in abort", days_ago=400)
    set_up = stored.file("ModuleNotFoundError: No module named 'x'", family="missing-module")
    plain, segfault = stored.file(ROPE), stored.file(SEGFAULT)
    regression = stored.file("ValueError: again", regression_of=ancient)
    spike, *_ = (stored.file(LEASE) for _ in range(3))
    assert stored.numbers() == [regression, spike, segfault, plain, set_up, ancient]
    for group in stored.listing().groups:
        points = [reason.points for reason in group.reasons]
        assert (sum(points), points) == (group.priority, sorted(points, reverse=True))
    assert stored.reasons(spike)["reporters"] == (13, "3 reporters")
    assert stored.reasons(spike)["spike"] == (25, "Spike: 3 reports this week")


@one_database
def test_one_account_or_a_steady_stream_is_no_spike(stored):
    for _ in range(5):
        stored.file(ROPE, author="loud")
    assert stored.reasons().keys() == {"severity", "unanswered", "recent"}
    steady = [stored.file(LEASE, days_ago=days) for days in range(60, 0, -2)]
    assert "spike" not in stored.reasons(steady[0])


@one_database
def test_time_unanswered_grows_with_no_write_and_an_answer_ends_it(stored):
    stored.file()
    seen = []
    for days in (0, 1, 3, 1, 3):
        stored.wait(days)
        seen.append(stored.reasons()["unanswered"])
    texts = ["Not answered yet", "Unanswered for 1 day", *(f"Unanswered for {n} days" for n in (4, 5, 8))]
    assert seen == list(zip([4, 8, 12, 12, 15], texts, strict=True))
    stored.change(1, answered_at=stored.now, asked_at=stored.now)
    assert "unanswered" not in stored.reasons()
    stored.change(1, reporter_replied_at=stored.now)
    assert stored.reasons()["unanswered"] == (4, "Not answered yet")


def test_rows_that_only_age_are_as_if_built_afresh(stored):
    chance = random.Random(0)
    for _ in range(50):
        snooze = {"snoozed_at": stored.now, "snoozed_until": stored.now + chance.uniform(1, 20) * DAY}
        days_ago = chance.uniform(0, chance.choice([6, 70]))
        stored.file(f"Error: {chance.randrange(8)}", days_ago, **(snooze if chance.random() < 0.1 else {}))
    first = stored.listing()
    for days in [0.7] * 12 + [6] * 15:
        stored.wait(days)
        aged = stored.listing()
        stored.database.run(queue_groups.update().values(due_at=0))
        assert aged == stored.listing()
    assert any(reason.name == "spike" for group in first.groups for reason in group.reasons)
    assert {reason.name for group in aged.groups for reason in group.reasons} == {"reporters", "severity"}


@one_database
def test_the_trend_is_of_twelve_weeks(stored):
    for days_ago in (90, 83, 8, 6, 0):
        stored.file(days_ago=days_ago)
    assert stored.group().trend == [1, *[0] * 9, 1, 2]
    stored.wait(7)
    assert stored.group().trend == [*[0] * 9, 1, 2, 0]


@one_database
def test_a_native_assertion_kills_the_process_and_a_python_one_does_not(stored):
    signatures = ("Assertion: GGML_ASSERT(rows > N) failed", "AssertionError: no rows", "Hang", "Crash")
    severities = [stored.reasons(stored.file(signature))["severity"][1] for signature in signatures]
    assert severities == ["Kills the process", "Raises an error", "Hangs", "Is said to crash"]


def test_what_the_code_says_ranks_crashes_that_would_tie(stored):
    briefs, commit = Briefs(stored.database, stored.id), Mention("a" * 40, "Guard the division", 0, pull=12)
    said = [
        {"suspects": [commit], "changes": [commit]},
        {"error": "accident"},
        {"error": "check"},
        {"changes": [commit]},
        {"changes": [commit], "likely_fix": commit.commit},
    ]
    numbers = [stored.file(f"KeyError: {name}", has_range=name == "a") for name in "abcde"]
    assert stored.numbers() == [1, 5, 4, 3, 2]
    for number, facts in zip(numbers, said, strict=True):
        briefs.save_clues(number, {}, new_crash=True)
        stored.listing()
        briefs.update(briefs.load(number), brief=asdict(Brief("b" * 40, **facts)))
    assert stored.numbers() == numbers
    assert stored.reasons(1)["range"] == (24, "Worked before; #12 is a suspect")
    assert stored.reasons(5)["fixed"] == (-15, "Likely fixed by #12")
    briefs.delete(5)
    stored.run(4, "held")
    assert stored.numbers() == [1, 2, 4, 3, 5]


@one_database
def test_a_run_on_the_default_branch_raises_or_lowers_it(stored):
    stored.file()
    for outcome, crashed, name, points in [("no-effect", 3, "unchanged", 20), ("cured", 0, "fixed", -25)]:
        tried = Verification(commit="a" * 40, runs=3, crashed=crashed, outcome=outcome)
        stored.run(1, result=Result(status="finished", verdict="reproduced", default_branch=tried))
        assert stored.reasons()[name][0] == points
