from dataclasses import replace

import pytest

from bot.comments.repro_plan import commands_of
from bot.core.errors import Declined
from bot.github.models import Role
from tests.bot.memory.support import one_database
from tests.bot.repro.conftest import world  # noqa: F401
from tests.bot.repro.harness import FIXED, commit, report
from tests.bot.triage.actions.support import on_postgresql


@pytest.fixture
def lab(request):
    return request.getfixturevalue("world")


def finished(lab, me, taken):
    lab.step(follow=False)
    return me.now(taken)


def planned(lab, me, issue):
    assert finished(lab, me, me.do("repro-plan", issue)).status == "done"
    return lab.runs(issue)[-1]


@on_postgresql
def test_an_approval_runs_exactly_what_was_shown(lab, hub, repo, me):
    issue = lab.file()
    comments = len(issue.comments)
    run = planned(lab, me, issue)
    assert planned(lab, me, issue) == run
    assert (me.sees(issue).repro, commands_of(run.plan.job)) == ("held", ["python app.py"])
    assert len(issue.comments) == comments

    hub.edit_issue(issue, body=report("python app.py --evil"))
    commit(repo.git_folder, FIXED)
    with pytest.raises(Declined, match="write permission"):
        replace(me, role=Role.TRIAGE).do("repro-approve", run=run.id)
    me.do("repro-approve", run=run.id)
    lab.finish()
    [ran] = lab.runs(issue)
    assert (ran.plan, ran.approved_by, me.sees(issue).repro) == (run.plan, "maintainer", "reproduced")
    assert "**Reproduced**" in issue.comments[-1].body


@one_database
def test_a_preview_is_replaced_or_dropped_without_a_comment(lab, hub, me):
    issue = lab.file()
    first = planned(lab, me, issue)
    hub.edit_issue(issue, body=report("python app.py --other"))
    comments = len(issue.comments)
    taken = finished(lab, me, me.do("repro-plan", issue))
    assert lab.statuses(issue) == ["finished", "held"]
    with pytest.raises(Declined, match="replaced"):
        me.do("repro-approve", run=first.id)
    me.undo(taken)
    lab.finish()
    assert (lab.statuses(issue), me.sees(issue).repro) == (["finished"] * 2, "none")
    assert len(issue.comments) == comments


@one_database
def test_a_comment_never_points_to_a_plan_that_the_issue_does_not_show(lab, me):
    issue = lab.file()
    preview = planned(lab, me, issue)
    assert preview.short_id not in lab.say(issue, "/repro approve 0000")
    assert "python app.py" in lab.say(issue, "/repro", by="stranger")


@one_database
def test_undoing_an_approval_cancels_that_run_only(lab, me):
    issue = lab.file()
    lab.say(issue, "/repro -- python app.py --theirs", by="stranger")
    taken = finished(lab, me, me.do("repro-approve", run=planned(lab, me, issue).id))
    assert lab.statuses(issue) == ["held", "queued"]
    with pytest.raises(Declined, match="write permission"):
        replace(me, role=Role.TRIAGE).undo(taken)
    me.undo(taken)
    lab.step(follow=False)
    lab.finish()
    assert [(run.status, run.submitted_at) for run in lab.runs(issue)] == [("held", None), ("finished", None)]
    assert not finished(lab, me, me.do("repro-cancel", issue)).undoable
    assert lab.statuses(issue) == ["finished"] * 2


@one_database
def test_what_stops_a_run(lab, hub, repo, me, monkeypatch):
    issue = lab.file()
    run = planned(lab, me, issue)
    other = hub.create_repository(f"{repo.installation.account}/other")
    hub.open_issue(other, "It crashes", report())
    lab.step()
    with pytest.raises(Declined, match="has ended"):
        replace(me, repo=other).do("repro-approve", run=run.id)
    with monkeypatch.context() as patch:
        patch.setattr("bot.triage.actions.repro.STALE_SECONDS", 0)
        assert "over an hour" in finished(lab, me, me.do("repro-approve", run=run.id)).problem
    lab.configure(enabled=False)
    for taken in (me.do("repro-approve", run=run.id), me.do("repro-plan", issue)):
        assert "/repro is off" in finished(lab, me, taken).problem
    assert lab.statuses(issue) == ["held"]


@one_database
def test_a_typed_command_release_and_gpu_count_are_what_runs(lab, repo, me):
    lab.declare(gpus=2)
    issue = lab.file()
    newer = commit(repo.git_folder, FIXED, tag="v1.1.0")
    finished(lab, me, me.do("repro-plan", issue, command="python app.py --mine", ref="v1.1.0", gpus=2))
    job = lab.runs(issue)[-1].plan.job
    assert (commands_of(job), job.revision.ref, job.gpus) == (["python app.py --mine"], newer, 2)
    failed = finished(lab, me, me.do("repro-plan", issue, command="python app.py --kept", ref="v9"))
    assert (failed.status, failed.typed) == ("declined", "python app.py --kept")
