"""Actions that reach GitHub."""

import pytest

from bot.core.errors import Declined
from bot.store.action_tables import action_steps
from bot.triage.carrying import MOST_FAILURES
from tests.bot.memory.support import ROPE, SEGFAULT, SETTINGS, lease, one_database
from tests.bot.triage.actions.support import on_postgresql, questions, writes
from tests.standin.faults import Fault


@pytest.fixture(autouse=True)
def colleagues(repo):
    repo.roles |= dict.fromkeys(["ann", "bob"], "write")


@on_postgresql
def test_assign_replaces_and_undo_restores(bot, hub, repo, me):
    issues = [bot.file(repo, lease()) for _ in range(3)]
    hub.assign(issues[0], "ann")
    taken = me.do("assign", issues[0], login="@Maintainer")
    assert (taken.status, me.sees(issues[0]).assignees) == ("pending", ["Maintainer"])
    bot.settle()
    assert [issue.assignees for issue in issues] == [["maintainer"]] * 3
    assert (me.now(taken).status, me.sees(issues[0]).assignees) == ("done", ["maintainer"])

    hub.assign(issues[1], "bob")
    hub.unassign(issues[2], "maintainer")
    undone = me.undo(taken)
    bot.settle()
    assert [issue.assignees for issue in issues] == [["ann"], ["bob"], []]
    assert (me.now(undone).status, me.sees(issues[0]).assignees) == ("done", ["ann", "bob"])
    me.do("assign", issues[0], login="")
    bot.settle()
    assert [issue.assignees for issue in issues] == [[]] * 3


@one_database
def test_an_assignee_whom_github_ignores(bot, github, hub, repo, me):
    first, _ = bot.file(repo, lease()), bot.file(repo, lease())
    hub.assign(first, "ann")
    bot.settle()
    before = len(writes(github, repo))
    taken = me.do("assign", first, login="stranger")
    bot.settle()
    taken = me.now(taken)
    assert (taken.status, taken.undoable) == ("declined", False)
    assert taken.problem.startswith("#1 and 1 other: GitHub does not let stranger be assigned")
    assert first.assignees == me.sees(first).assignees == ["ann"]
    assert (len(writes(github, repo)) - before, me.history(first)) == (1, [])


@one_database
def test_actions_reach_github_in_their_order(bot, github, repo, me):
    issue = bot.file(repo, lease())
    github.faults.add(Fault("^POST .*/assignees", 502))
    me.do("assign", issue, login="ann")
    me.do("assign", issue, login="bob")
    bot.settle()
    assert (issue.assignees, me.sees(issue).assignees) == ([], ["bob"])
    bot.resume()
    assert issue.assignees == me.sees(issue).assignees == ["bob"]


@one_database
def test_undo_before_the_job_writes_nothing(bot, github, repo, me):
    issue, _ = bot.file(repo, lease()), bot.file(repo, lease())
    before = writes(github, repo)
    undone = [me.undo(me.do(action, issue, login="ann")) for action in ("assign", "ask", "close-duplicate")]
    assert me.sees(issue).state == "triage"
    bot.settle()
    assert ([me.now(taken).status for taken in undone], writes(github, repo)) == (["done"] * 3, before)


@on_postgresql
def test_ask_waits_for_the_reporter(bot, hub, database, repo, me):
    older, issue = bot.file(repo, lease()), bot.file(repo, lease())
    bot.say(issue, "Any news?", by="reporter")
    me.do("snooze", issue)
    secret = "ghp_" + "a1B2" * 9
    taken = me.do("ask", issue, text=f"Does @ann's fix in #1 help?\0 Use {secret}")
    assert me.sees(issue).state == "waiting"
    assert secret not in str(database.run(action_steps.select()))
    bot.settle()
    [question] = questions(issue)
    assert question.startswith("@reporter, maintainer `maintainer` asks:")
    assert ("@ann" in question, secret in question, questions(older)) == (False, False, [])
    assert "help?" not in str(database.run(action_steps.select()))

    bot.say(issue, "Same here.", by="passer-by")
    assert me.sees(issue).state == "waiting"
    bot.say(issue, "It does not.", by="reporter")
    assert me.sees(issue).state == "triage"
    me.undo(taken)
    bot.settle()
    assert (questions(issue), me.sees(issue).state) == ([], "snoozed")


@one_database
def test_the_default_question_is_for_what_each_report_lacks(bot, database, repo, me):
    rope, segfault = bot.file(repo, ROPE), bot.file(repo, SEGFAULT)
    assert "exact command" in me.preview("ask", rope)
    me.do("ask", rope, segfault)
    bot.settle()
    assert "exact command" in questions(rope)[0]
    assert "gdb" in questions(segfault)[0]


@one_database
def test_a_locked_issue_declines_only_its_own_step(bot, hub, repo, me):
    first, locked, rope = (bot.file(repo, body) for body in (lease(), lease(), ROPE))
    me.do("snooze", first)
    hub.set_locked(locked, True)
    taken = me.do("ask", first, rope)
    bot.settle()
    taken = me.now(taken)
    assert taken.problem == "#2: The issue is locked, so nobody was asked."
    assert taken.partly_done
    assert (taken.status, me.sees(first).state, me.sees(rope).state) == ("declined", "snoozed", "waiting")
    assert bot.stored(first).snoozed_until
    me.undo(taken)
    bot.settle()
    assert questions(rope) == []


@on_postgresql
def test_close_as_duplicate_and_undo(bot, hub, repo, me):
    original, copy, again, already = (bot.file(repo, lease()) for _ in range(4))
    taken = me.do("close-duplicate", original)
    hub.close_issue(already, "not_planned")
    bot.settle()
    assert (original.open, copy.closed_as, copy.duplicate_of) == (True, "duplicate", original)
    assert (me.now(taken).status, me.sees(original).open_reports) == ("done", 1)
    assert bot.stored(copy).duplicate_of == original.number

    hub.reopen_issue(again)
    hub.close_issue(again)
    undone = me.undo(taken)
    bot.settle()
    assert (copy.open, again.open, already.open, bot.stored(copy).duplicate_of) == (True, False, False, None)
    assert me.now(undone).problem.startswith("#3: Someone has closed it again")


@one_database
def test_close_as_duplicate_of_a_named_issue(bot, hub, repo, me):
    rope, plain = bot.file(repo, ROPE), bot.file(repo, "Loading is slow.", "A question")
    pull = hub.open_pull_request(repo, "A fix", "Text")
    wrong = [me.do("close-duplicate", rope, original=number) for number in (pull.number, 99)]
    bot.settle()
    assert rope.open
    assert all("has no issue" in me.now(taken).problem for taken in wrong)
    me.do("close-duplicate", rope, original=f"#{plain.number}")
    bot.settle()
    assert (rope.duplicate_of, me.sees(rope).state) == (plain, "done")
    for action in ("reopen", "snooze", "assign"):
        with pytest.raises(Declined, match="closed"):
            me.do(action, rope)


@one_database
def test_a_huge_group_takes_a_bounded_number_of_writes(bot, repo, me, monkeypatch):
    monkeypatch.setattr("bot.triage.actions.selection.MOST_ISSUES", 3)
    issues = [bot.file(repo, body) for body in (*[lease()] * 5, ROPE, ROPE)]
    taken = me.do("close-duplicate", issues[0], issues[5])
    assert taken.summary == "Closed 3 issues as duplicates. Do it again for the other 2 issues"
    bot.settle()
    assert [issue.number for issue in issues if issue.open] == [1, 4, 5, 6]


@one_database
@pytest.mark.parametrize("obstacle", ["archived", "shadow mode", "not accessible", "failed"])
def test_the_queue_shows_the_truth_when_github_does_not_follow(bot, github, repo, me, obstacle):
    issue = bot.file(repo, lease())
    taken = me.do("assign", issue, login="ann")
    repo.archived = obstacle == "archived"
    if obstacle == "shadow mode":
        repo.files[SETTINGS] = b"shadow = true\n"
    status = 502 if obstacle == "failed" else 403
    github.faults.add(Fault("^POST .*/assignees", status, "Resource not accessible", times=99))
    bot.settle()
    for _ in range(MOST_FAILURES):
        bot.resume()
    assert obstacle in me.now(taken).problem
    assert (me.now(taken).status, me.sees(issue).assignees, bot.waiting) == ("declined", [], [])


@one_database
def test_an_undo_that_github_refused_can_be_tried_again(bot, repo, me):
    issue = bot.file(repo, lease())
    taken = me.do("assign", issue, login="ann")
    bot.settle()
    for repo.archived, status, assignees in [(True, "declined", ["ann"]), (False, "done", [])]:
        undone = me.undo(taken)
        bot.settle()
        assert (me.now(undone).status, me.now(taken).undoable) == (status, repo.archived)
        assert issue.assignees == me.sees(issue).assignees == assignees


def test_an_action_goes_with_its_issue_and_its_repository(bot, github, hub, database, repo, me):
    issue = bot.file(repo, lease())
    github.faults.add(Fault("^POST .*/comments", 502))
    taken = me.do("ask", issue, text="Which cluster?")
    bot.settle()
    assert "cluster" in str(database.run(action_steps.select()))
    hub.delete_issue(issue)
    bot.settle()
    bot.resume()
    assert (database.run(action_steps.select()), bot.waiting) == ([], [])
    hub.delete_repository(repo)
    bot.settle()
    assert (me.now(taken), bot.rows(repo)) == (None, {})


@one_database
def test_a_shown_issue_that_is_closed_is_named_when_nobody_can_be_asked(bot, hub, repo, me):
    closed, _ = bot.file(repo, lease()), bot.file(repo, lease())
    hub.close_issue(closed)
    bot.settle()
    with pytest.raises(Declined, match="reporter of #1 cannot be asked"):
        me.do("ask", closed, number=closed.number)
