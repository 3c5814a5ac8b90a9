"""Settings, ceilings and slips: each gets a reply that says what to do, and starts nothing."""

import pytest

from bot.comments.markdown import cell
from bot.demo.standin.state import BOT
from bot.triage.actions.known import COMMANDS
from tests.bot.repro.harness import report

pytestmark = pytest.mark.usually_on("postgresql")

DECLINED = {
    "/rerpo": "Did you mean `/repro`?",
    "/reproduce": "Did you mean `/repro`?",
    "/repro.": "Did you mean `/repro`?",
    "/repro-bisect": "Did you mean `/repro bisect`?",
    "/repro python app.py": "goes after `--`",
    "/repro verify 12": "write `#12`",
    "/repro verify main": "the same commit",
    "/repro bisect main..main": "the same commit",
    "/repro bisect main..#1": "a bisection runs only",
    f"/repro -- python -c 'pass{' ' * 400};1'": "long run of blanks",
    "/repro cancle": "Did you mean `/repro cancel`?",
    "/repro cancel now": "takes no arguments",
    "/repro cancel": "Nothing is running",
    "/repro --rusn 3": "`--rusn` is not understood",
    "/repro --runs many": "takes a whole number",
    "/repro --runs 0": "takes a whole number",
    "/repro --runs 301": "at most 300",
    "/repro --ref": "takes a name",
    "/repro --ref=--upload-pack=x": "takes a name",
    "/repro --ref absent": "`absent` is not a branch, tag or commit",
    "/repro --ref ../issues/1": "is not a branch, tag or commit",
    "/repro --runner big": "This repository has `here`",
    "/repro --gpus 2": "needs 2 GPUs, and the nearest runner has none",
    "/repro --": "A command must follow",
    "/repro bisect": "GOOD..BAD",
    "/repro bisect v1": "two dots",
    "/repro verify": "Name the fix",
    "/repro approve": "Name the id",
    "/repro -- ruby test.rb": "`ruby` is not among",
    "/repro -- pytest && ruby test.rb": "`ruby` is not among",
    "/repro -- LD_PRELOAD=x.so pytest": "`LD_PRELOAD` is not among",
    "/repro -- pytest $(date)": "needs a shell",
    "/repro -- pytest 'a\u202eb'": "U+202E",
    f"/repro -- pytest {'x' * 17_000}": "too long",
}


def test_what_cannot_be_done_is_explained(world):
    world.configure('programs = ["python", "pytest"]')
    issue = world.file()
    replies = {command: world.say(issue, command) for command in DECLINED}
    assert {command[:60]: reply for command, reply in replies.items() if DECLINED[command] not in reply} == {}
    assert not any("Value error" in reply for reply in replies.values())
    assert "COMMAND" not in replies["/repro --gpus 2"]
    assert world.runs(issue) == []
    assert {tuple(c.reactions) for c in issue.comments if c.author != BOT} == {((BOT, "confused"),)}


@pytest.mark.parametrize("command", ["./build/tool", "cd build && ./tool", "MY_SEED=1 build/tests/one -x"])
def test_what_the_repository_allows_runs(world, command):
    world.configure('programs = ["build/t*"]')
    issue = world.file()
    assert "`python` is not among" in issue.bot_comments[0].body
    world.say(issue, f"/repro -- {command}")
    assert world.statuses(issue) == ["queued"]


def test_help_lists_every_command_and_other_bots_commands_are_left_alone(world):
    issue = world.file()
    reply = world.say(issue, "/repro help", "stranger")
    assert all(cell(command.usage) in reply for command in COMMANDS)
    assert world.say(issue, "/assign\n/retest\n/reopen\n/remove") == ""


def test_it_is_off_until_both_turn_it_on(world):
    world.configure(enabled=False)
    issue = world.file()
    assert "enabled = true" in world.say(issue, "/repro")
    world.configure()
    world.declare(repositories=["someone/else", world.repo.id + 1])
    assert "CRASHBOT_RUNNERS_FILE" in world.say(issue, "/repro")
    assert world.runs(issue) == []
    assert "/repro" not in issue.bot_comments[0].body + world.file().bot_comments[0].body


def test_a_slip_in_the_settings_is_quoted(world):
    world.configure(enabled=False)
    world.configure("minuets = 3")
    reply = world.say(world.file(), "/repro")
    assert "minuets" in reply and "enabled = true" not in reply


def test_what_is_missing_takes_the_offers_place(world):
    issue = world.file(report(version=None))
    assert "does not say which version" in issue.bot_comments[0].body
    assert "would run on the default branch" in issue.bot_comments[0].body
    assert "`/repro` runs" not in issue.bot_comments[0].body
    assert "Waiting for approval" in world.say(issue, "/repro")


def test_rewrites_are_shown_with_the_offer(world):
    issue = world.file(report("CUDA_VISIBLE_DEVICES=3 python /home/user/work/app.py"))
    offer = issue.bot_comments[0].body
    assert "`/repro` runs `python app.py`" in offer
    assert "`CUDA_VISIBLE_DEVICES`" in offer and "`/home/user/work/app.py`" in offer


def test_approval_checks_the_allowed_programs_again(world):
    issue = world.file()
    world.say(issue, "/repro", "stranger")
    world.configure('programs = ["pytest", "./python"]')
    assert "not an allowed program" in world.say(issue, f"/repro approve {world.runs(issue)[0].short_id}")
    assert world.statuses(issue) == ["held"]


def test_a_report_with_no_command_asks_for_one(world):
    issue = world.file(report().replace("$ python app.py\n", ""))
    assert "`/repro -- COMMAND`" in world.say(issue, "/repro")


@pytest.mark.parametrize(("option", "minutes"), [("", 7), ("--deep", 30)])
def test_the_operators_ceilings_bound_the_repository(world, option, minutes):
    world.declare(max_minutes=30, max_setup_minutes=2, limits={"disk_mb": 5})
    world.configure("minutes = 7\ndeep_minutes = 999\nsetup_minutes = 999")
    issue = world.file()
    world.say(issue, f"/repro {option}")
    job = world.runs(issue)[0].plan.job
    assert (job.budget_seconds, job.setup.seconds, job.limits.disk_mb) == (minutes * 60, 120, 5)
    assert not job.setup.network


def test_the_first_runner_that_fits_is_chosen(world):
    world.declare("theirs", gpus=8, repositories=["someone/*"])
    world.declare("big", gpus=4, repositories=[world.repo.id])
    issue = world.file()
    for command in ("/repro", "/repro --gpus 2", "/repro --runner big"):
        world.say(issue, command)
    assert [run.plan.runner for run in world.runs(issue)] == ["here", "big", "big"]
    assert "no runner `theirs`" in world.say(issue, "/repro --runner theirs")
    assert "already queued" in world.say(issue, "/repro")


def test_the_bots_bare_name_gets_the_help(world):
    assert "/crashbot quiet" in world.say(world.file(), "/crashbot")
