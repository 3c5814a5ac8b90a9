"""Who may start what. No run is started here: `queued` is the decision."""

import time

import pytest
import sqlalchemy as sa

from bot.demo.standin.git import git
from bot.demo.standin.payloads import timestamp
from bot.demo.standin.state import BOT
from bot.store.tables import deliveries
from tests.bot.repro.harness import FIXED, commit, report
from tests.standin.faults import Fault

pytestmark = pytest.mark.usually_on("sqlite")

SCRIPT = "This is enough:\n\n```python\nimport os\nimport app\nprint(os.getcwd())\n```\n"


def with_script(command, script=SCRIPT):
    """A traceback's line that the script lacks would leave the plan a draft."""
    return report(command, script).replace("    import flash_attn\n", "")


def argv(run):
    return run.plan.job.targets[0].steps[-1].argv


def test_a_bare_repro_runs_what_was_offered(world):
    issue = world.file()
    assert "`/repro` runs `python app.py` at `v1.0.0` on `here`" in issue.bot_comments[0].body
    world.say(issue, "/repro")
    [run] = world.runs(issue)
    assert (run.status, run.requested_by, run.approved_by) == ("queued", "maintainer", "maintainer")
    assert run.approval == run.plan.digest
    assert run.plan.job.revision.ref == git(world.repo.git_folder, "rev-parse", "main").decode().strip()
    assert issue.comments[-1].reactions == [(BOT, "+1")]


@pytest.mark.parametrize(
    ("role", "status"),
    [(None, "held"), ("read", "held"), ("triage", "held"), ("write", "queued"), ("admin", "queued")],
)
def test_only_write_permission_starts_a_run(world, role, status):
    world.repo.roles |= {"someone": role} if role else {}
    issue = world.file()
    world.say(issue, "/repro", "someone")
    assert world.statuses(issue) == [status]


@pytest.mark.parametrize(("status", "statuses"), [(403, ["held"]), (404, ["held"]), (502, [])])
def test_permission_fails_closed(world, github, status, statuses):
    issue = world.file()
    github.faults.add(Fault("/permission$", status, "Resource not accessible by integration"))
    world.say(issue, "/repro")
    assert world.statuses(issue) == statuses


def test_a_request_runs_as_shown_once_a_maintainer_names_it(world):
    issue = world.file()
    plan = world.say(issue, "/repro -- python app.py --one", "stranger")
    [run] = world.runs(issue)
    assert f"/repro approve {run.short_id}" in plan and "python app.py --one" in plan
    assert run.plan.job.revision.ref in plan
    assert "needs write permission" in world.say(issue, f"/repro approve {run.short_id}", "stranger")
    assert run.short_id in world.say(issue, "/repro approve 0123abcd")
    assert "No plan with that id" in world.say(world.file(), f"/repro approve {run.short_id}")
    world.hub.edit_issue(issue, body=report("python other.py"))
    commit(world.repo.git_folder, FIXED)
    world.say(issue, f"/repro approve {run.short_id}")
    [approved] = world.runs(issue)
    assert (approved.status, approved.plan, approved.approved_by) == ("queued", run.plan, "maintainer")


def test_permission_is_asked_each_time(world):
    issue = world.file()
    world.say(issue, "/repro")
    world.repo.roles.clear()
    assert "needs write permission" in world.say(issue, "/repro cancel")
    assert world.runs(issue)[0].cancelled_by is None


def test_a_strangers_command_does_not_become_the_bare_one(world):
    issue = world.file()
    world.say(issue, "/repro -- python theirs.py", "stranger")
    world.say(issue, "/repro")
    assert [(run.status, argv(run)[1]) for run in world.runs(issue)] == [
        ("held", "theirs.py"),
        ("queued", "app.py"),
    ]


@pytest.mark.parametrize("bot_has_seen_it", [True, False])
@pytest.mark.parametrize(
    "after",
    [
        with_script("python other.py"),
        with_script("SEED=1 python new.py"),
        with_script("python new.py", SCRIPT.replace("getcwd", "getuid")),
    ],
    ids=["command", "variable", "script"],
)
def test_after_a_change_the_plan_is_shown_again_with_an_id(world, after, bot_has_seen_it):
    issue = world.file(with_script("python new.py"))
    assert "os.getcwd()" in issue.bot_comments[0].body
    assert "runs the reporter's script" in issue.bot_comments[0].body
    if bot_has_seen_it:
        world.hub.edit_issue(issue, body=after)
        world.step()
        assert "would run has changed" in issue.bot_comments[0].body
    issue.body = after
    assert "has changed since it was first shown" in world.say(issue, "/repro")
    assert world.statuses(issue) == ["held"]


def test_changing_it_back_does_not_undo_the_change(world):
    issue = world.file()
    for body in (report("python other.py"), report()):
        world.hub.edit_issue(issue, body=body)
        world.step()
    world.say(issue, "/repro")
    assert world.statuses(issue) == ["held"]


def test_an_offer_made_after_the_command_was_not_seen(world):
    issue = world.hub.open_issue(world.repo, "It crashes", report())
    world.hub.comment(issue, "/repro", "maintainer")
    world.hub.webhooks.log[-1].payload["comment"]["created_at"] = timestamp(time.time() - 60)
    world.step(follow=False)
    assert world.statuses(issue) == ["held"]


def test_with_no_offer_only_the_maintainers_own_words_run_at_once(world):
    world.configure(top="[comments]\nenabled = false")
    issue = world.file(report(extra=SCRIPT))
    assert "has not been shown" in world.say(issue, "/repro")
    assert "os.getcwd()" in world.say(issue, "/repro -- python takes_the_script.py")
    world.say(issue, "/repro -- pytest -x")
    assert world.statuses(issue) == ["held", "held", "queued"]


def test_a_seed_that_the_report_adds_to_a_given_command_must_have_been_shown(world):
    world.configure(top="[comments]\nenabled = false")
    issue = world.file(report("MY_SEED=7 python app.py"))
    assert "MY_SEED=7 python app.py" in world.say(issue, "/repro -- python app.py")
    assert world.statuses(issue) == ["held"]


def test_a_pull_request_runs_at_once_only_when_named_by_its_head(world):
    folder, issue = world.repo.git_folder, world.file()
    number = world.hub.open_pull_request(world.repo, "Fix", "").number
    git(folder, "checkout", "--detach")
    old, head = commit(folder, "pass\n", tag=None), commit(folder, FIXED, tag=None)
    git(folder, "update-ref", f"refs/pull/{number}/head", head)
    assert f"is now {head}" in world.say(issue, f"/repro verify #{number}@{old[:10]}")
    assert "no pull request" in world.say(issue, "/repro verify #99")
    assert head in world.say(issue, f"/repro verify #{number}")
    assert world.statuses(issue) == ["held"]
    world.say(issue, f"/repro verify #{number}@{head[:10]}")
    assert world.statuses(issue) == ["queued"]
    assert {(run.plan.job.fix.ref, run.plan.job.fix.pull_request) for run in world.runs(issue)} == {
        (head, number)
    }


def test_a_command_is_read_from_the_delivery_once(world):
    issue = world.file()
    comment = world.hub.comment(issue, "/repro --runs 3", "maintainer")
    signed = world.hub.webhooks.log[-1].payload
    world.hub.edit_comment(issue, comment, "/repro --runs 200")
    world.step(follow=False)
    world.say(issue, "/repro cancel")
    world.finish()
    world.deliver("issue_comment", signed, "the same delivery under another id")
    world.step(follow=False)
    assert [(run.plan.job.runs, run.status) for run in world.runs(issue)] == [(3, "finished")]
    assert world.database.run(sa.select(deliveries).where(deliveries.c.comment.is_not(None))) == []


@pytest.mark.parametrize(("age", "statuses"), [(3500, ["queued"]), (3700, [])])
def test_a_command_is_ignored_when_an_hour_old(world, age, statuses):
    issue = world.file()
    world.hub.comment(issue, "/repro -- pytest", "maintainer")
    world.hub.webhooks.log[-1].payload["comment"]["created_at"] = timestamp(time.time() - age)
    world.step(follow=False)
    assert world.statuses(issue) == statuses


def delayed(world, issue, command):
    """A maintainer's comment, and its delivery of a minute ago that has yet to arrive."""
    comment = world.hub.comment(issue, command, "maintainer")
    delivery = world.hub.webhooks.log.pop()
    delivery.payload["comment"]["created_at"] = timestamp(time.time() - 60)
    return comment, lambda: world.deliver(delivery.event, delivery.payload, delivery.guid)


def test_a_late_command_whose_comment_is_deleted_can_only_cancel(world):
    issue = world.file()
    world.say(issue, "/repro -- pytest")
    comment, arrive = delayed(world, issue, "/repro -- pytest -x\n/repro cancel")
    world.store.update(world.runs(issue)[0], requested_at=time.time() - 120)
    world.hub.delete_comment(issue, comment)
    world.step(follow=False)
    arrive()
    world.step(follow=False)
    assert [run.cancelled_by for run in world.runs(issue)] == ["maintainer"]


@pytest.mark.parametrize(("by", "statuses"), [("maintainer", []), ("stranger", ["queued"])])
def test_a_late_request_yields_to_a_maintainers_later_cancel(world, by, statuses):
    issue = world.file()
    _, arrive = delayed(world, issue, "/repro -- pytest")
    world.say(issue, "/repro cancel", by)
    arrive()
    world.step(follow=False)
    assert world.statuses(issue) == statuses
    assert ("after a later `/repro cancel`" in issue.bot_comments[-1].body) == (not statuses)


def test_bots_edits_and_shadow_mode_start_nothing(world):
    issue = world.file()
    world.say(issue, "/repro", "helper[bot]")
    world.hub.edit_comment(issue, world.hub.comment(issue, "Hello", "maintainer"), "/repro")
    world.configure(top="shadow = true")
    assert world.say(issue, "/repro") == ""
    assert world.runs(issue) == []


def test_a_stranger_cannot_make_the_bot_write_without_end(world):
    issue = world.file()
    replies = [world.say(issue, "/repro help", "stranger") for _ in range(11)]
    assert [bool(reply) for reply in replies] == [True] * 10 + [False]


def test_a_token_in_a_command_is_not_stored(world, tmp_path):
    token = "ghp_" + "a1B2" * 9
    reply = world.say(world.file(), f"/repro -- python app.py {token}", "stranger")
    assert "python app.py" in reply and token not in reply
    assert not any(token.encode() in path.read_bytes() for path in tmp_path.glob("crashbot.sqlite*"))
