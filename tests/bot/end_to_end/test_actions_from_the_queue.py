import pytest

from tests.bot.support import comments_of, eventually
from tests.bot.triage.actions.support import Triager, questions
from tests.standin.faults import Fault


@pytest.mark.thorough
def test_a_worker_killed_while_it_asks(bot, github, repo, crashes):
    issues = [bot.file(repo, body) for body in (crashes.missing_module, crashes.recursion)]
    me = Triager(bot.database, repo)
    fault = github.faults.add(Fault(comments_of(issues[0]), after=True, hang=True))
    taken = me.do("ask", *issues)
    eventually(fault.hit.is_set)
    bot.process("bot.worker").kill()
    fault.release.set()
    assert [me.sees(issue).state for issue in issues] == ["waiting"] * 2
    bot.settle()
    assert (me.now(taken).status, [len(questions(issue)) for issue in issues]) == ("done", [1, 1])
    me.undo(taken)
    bot.settle()
    assert [questions(issue) for issue in issues] == [[], []]
