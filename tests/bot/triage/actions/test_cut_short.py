"""An action and its undo, with the process ending at each database statement, and with replies lost."""

import itertools
from contextlib import contextmanager, suppress

import pytest
import sqlalchemy as sa

from bot.core.job import Job
from bot.store.action_tables import actions
from tests.bot.memory.support import ROPE, lease, one_database
from tests.bot.triage.actions.support import questions, writes
from tests.standin.faults import Fault

pytestmark = one_database


class Killed(BaseException):
    pass


@contextmanager
def killed_at_write(database, position):
    """No later statement runs either. Yields a list that is filled if it came to that."""
    counter, deaths = itertools.count(), []

    def execute(_connection, _cursor, statement, *_):
        if deaths or (not statement.startswith(("SELECT", "PRAGMA")) and next(counter) == position):
            deaths.append(statement)
            raise Killed

    sa.event.listen(database.engine, "before_cursor_execute", execute)
    try:
        with suppress(Killed):
            yield deaths
    finally:
        sa.event.remove(database.engine, "before_cursor_execute", execute)


@pytest.fixture(autouse=True)
def no_waits(monkeypatch):
    monkeypatch.setattr("bot.jobs.own_comments.SETTLE_SECONDS", 0)


def on_github(issue):
    return issue.open, issue.assignees, len(questions(issue))


OUTCOMES = {
    "assign": (True, ["maintainer"], 0),
    "ask": (True, ["ann"], 1),
    "close-duplicate": (False, ["ann"], 0),
}


@pytest.fixture
def issue(bot, hub, repo):
    repo.roles["ann"] = "write"
    bot.file(repo, ROPE)
    hub.assign(issue := bot.file(repo, lease()), "ann")
    bot.settle()
    return issue


@pytest.mark.parametrize("action", OUTCOMES)
def test_the_worker_dies(bot, database, repo, me, issue, action):
    def dying(taken, position):
        job = Job("carry_out_act", repo.installation.id, repo.id, "action", {"act_id": taken.id})
        with killed_at_write(database, position) as deaths:
            bot.executor.run(job)
        assert bot.executor.run(job) is None
        assert me.now(taken).status == "done"
        return deaths

    for position in itertools.count():
        taken = me.do(action, issue, login="maintainer", original=1)
        died = dying(taken, position)
        assert on_github(issue) == OUTCOMES[action]
        died += dying(me.undo(taken), position)
        assert (on_github(issue), me.sees(issue).reports) == ((True, ["ann"], 0), 1)
        if not died:
            break
    assert position > 3


@pytest.mark.parametrize("action", OUTCOMES)
def test_every_reply_to_a_write_is_lost(bot, github, repo, me, issue, action):
    def finish(taken):
        before = len(writes(github, repo))
        github.faults.add(
            Fault("^(POST .*/(comments|assignees)|PATCH .*/issues/2|DELETE .*)$", 502, after=True, times=9)
        )
        bot.settle()
        for _ in range(3):
            bot.resume()
        github.faults.clear()
        made = [
            line
            for line in writes(github, repo)[before:]
            if not line.startswith("PATCH") or "comments" not in line
        ]
        assert (me.now(taken).status, len(made)) == ("done", 2 if action == "assign" else 1)

    finish(taken := me.do(action, issue, login="maintainer", original=1))
    assert on_github(issue) == OUTCOMES[action]
    finish(me.undo(taken))
    assert on_github(issue) == (True, ["ann"], 0)


@pytest.mark.parametrize("sent_again", [False, True])
def test_the_web_process_dies(bot, database, me, issue, sent_again):
    """Nothing happens, or all of it."""
    outcomes = []
    for position in itertools.count():
        groups = [me.id(issue)]
        with killed_at_write(database, position) as deaths:
            me.do("merge", groups=groups, into=1, key=str(position))
        if sent_again:
            me.do("merge", groups=groups, into=1, key=str(position))
        bot.settle()
        taken = database.first(actions.select().order_by(actions.c.made_at.desc()))
        happened = bool(taken and taken.status == "done" and not taken.undoes)
        assert me.sees(issue).reports == 1 + happened
        outcomes.append(happened)
        if happened:
            me.undo(taken)
        if not deaths:
            break
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {True, sent_again}
