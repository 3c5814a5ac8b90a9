"""Actions that show before any job has run."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from bot.core.errors import Declined
from bot.github.models import Role
from tests.bot.memory.support import GRAMMAR, ROPE, SEGFAULT, SETTINGS, lease, one_database, said
from tests.bot.triage.actions.support import Triager, on_postgresql, writes


@pytest.fixture
def family():
    return "disk-full"


@on_postgresql
def test_done_snooze_and_reopen_with_undo(bot, github, repo, me):
    first, _, rope = (bot.file(repo, body) for body in (lease(), lease(), ROPE))
    before = writes(github, repo)
    snoozed = me.do("snooze", first, rope, days=3)
    assert (snoozed.status, snoozed.summary) == ("done", "Snoozed 2 groups for 3 days")
    done = me.do("done", rope)
    assert [me.sees(issue).state for issue in (first, rope)] == ["snoozed", "done"]
    reopened = me.do("reopen", first, rope)
    assert [me.sees(issue).state for issue in (first, rope)] == ["triage", "triage"]

    for taken, states in [
        (reopened, ["snoozed", "done"]),
        (done, ["snoozed"] * 2),
        (snoozed, ["triage"] * 2),
    ]:
        undone = me.undo(taken)
        assert [me.sees(issue).state for issue in (first, rope)] == states
        assert me.undo(taken) == undone
        assert not (me.now(taken).undoable or undone.undoable)
    bot.settle()
    assert writes(github, repo) == before
    assert me.history(first)[-1] == ("maintainer", "snoozed it for 3 days", True)


@one_database
def test_undo_keeps_what_another_did_since(bot, repo, me):
    first, rope = bot.file(repo, lease()), bot.file(repo, ROPE)
    mine = me.do("snooze", first, rope, days=3)
    theirs = replace(me, login="other").do("snooze", rope, days=30)
    until = me.sees(rope).snoozed_until
    assert "Later changes to 1 issue were kept" in me.undo(mine).summary
    assert (me.sees(first).state, me.sees(rope).snoozed_until) == ("triage", until)
    me.undo(theirs)
    assert me.sees(rope).state == "triage"


@on_postgresql
def test_family_of_a_whole_group(bot, repo, me, family):
    first, second, generic = (bot.file(repo, body) for body in (lease(), lease(), SEGFAULT))
    me.do("merge", first, generic)
    bot.settle()
    issues = first, second, generic
    before = [(bot.stored(issue).family, sorted(issue.labels)) for issue in issues]
    taken = me.do("family", first, family=family)
    assert (me.sees(first).family, me.sees(first).state) == (family, "triaged")
    bot.settle()
    later = bot.file(repo, lease())
    assert all(f"crash: {family}" in issue.labels for issue in (*issues, later))
    assert bot.rows(repo)["corrections"] == 3

    me.undo(taken)
    assert (me.sees(first).family, me.sees(first).confirmed) == (before[0][0], False)
    bot.settle()
    assert [(bot.stored(issue).family, sorted(issue.labels)) for issue in issues] == before
    assert later.labels == second.labels


@one_database
def test_undoing_a_family_leaves_a_later_command(bot, repo, me, family):
    issue = bot.file(repo, lease())
    taken = me.do("family", issue, family=family)
    bot.say(issue, "/family unknown")
    me.undo(taken)
    bot.settle()
    assert (me.sees(issue).family, me.sees(issue).confirmed) == ("unknown", True)


@one_database
def test_confirm_and_reopen(bot, repo, me, crashes):
    issue = bot.file(repo, crashes.missing_module)
    family, evidence = me.sees(issue).family, me.opens(issue).evidence
    me.do("confirm", issue)
    bot.settle()
    assert me.opens(issue).evidence == evidence != []
    assert (me.sees(issue).family, me.sees(issue).state) == (family, "triaged")
    assert me.do("reopen", issue).summary == "Sent #1 back to triage"
    assert me.sees(issue).state == "triage"


@one_database
def test_back_to_triage_says_where_an_assigned_group_goes(bot, repo, me):
    taken, free = bot.file(repo, lease()), bot.file(repo, ROPE)
    me.do("assign", taken, login="maintainer")
    with pytest.raises(Declined, match="Unassign it first"):
        me.do("reopen", taken)
    me.do("snooze", taken, free)
    assert me.do("reopen", taken, free).summary.startswith("Sent #2 back to triage. Moved #1 to All")
    assert [me.sees(issue).state for issue in (taken, free)] == ["triaged", "triage"]


@one_database
def test_no_crash_leaves_the_queue_and_comes_back(bot, repo, me):
    issues = [bot.file(repo, lease()) for _ in range(3)]
    taken = me.do("family", issues[0], family="none")
    assert [me.id(issue) for issue in issues] == [None] * 3
    bot.settle()
    assert [issue.labels for issue in issues] == [[]] * 3
    with pytest.raises(Declined, match="not among"):
        me.do("merge", bot.file(repo, ROPE), into=1)
    me.undo(taken)
    assert me.sees(issues[0]).reports == 3
    bot.settle()
    assert me.together(*issues) == [[1, 2, 3]]


@on_postgresql
def test_merge_split_and_their_undo(bot, repo, me):
    issues = [bot.file(repo, body) for body in (lease(), lease(), ROPE, ROPE, GRAMMAR)]

    def expect(groups):
        assert me.together(*issues) == groups
        bot.settle()
        assert me.together(*issues) == groups

    merged = me.do("merge", issues[4], issues[2], issues[0])
    assert merged.summary == "Merged 2 groups into #1"
    expect([[1, 2, 3, 4, 5]])
    assert "#1" in said(issues[4])
    # These two hold the links that keep the others together.
    split = me.do("split", issues[0], numbers="1,3")
    expect([[1, 3], [2, 4, 5]])
    me.undo(split)
    expect([[1, 2, 3, 4, 5]])
    me.undo(merged)
    expect([[1, 2], [3, 4], [5]])
    assert me.do("merge", issues[0], into="#4").summary == "Merged #1 into #4"
    expect([[1, 2, 3, 4], [5]])


@one_database
@pytest.mark.parametrize("leaving", [[1], [2], [1, 4], [1, 2, 3]])
def test_splitting_a_chain(bot, repo, me, leaving):
    issues = [bot.file(repo, body) for body in (lease(), ROPE, GRAMMAR, lease())]
    bot.say(issues[1], "/duplicate #1")
    bot.say(issues[2], "/duplicate #2")
    bot.say(issues[3], "/duplicate #3")
    taken = me.do("split", issues[0], numbers=",".join(map(str, leaving)))
    assert taken.status == "done"
    assert me.together(*issues) == sorted([leaving, [n for n in range(1, 5) if n not in leaving]])
    me.undo(taken)
    assert me.together(*issues) == [[1, 2, 3, 4]]


def test_a_form_sent_many_times_at_once_is_one_action(bot, repo, me):
    first, rope = bot.file(repo, lease()), bot.file(repo, ROPE)
    groups = [me.id(first), me.id(rope)]
    with ThreadPoolExecutor(6) as pool:
        ids = set(pool.map(lambda _: me.do("merge", key="once", groups=groups).id, range(12)))
    assert len(ids) == bot.rows(repo)["actions"] == bot.rows(repo)["corrections"] == 1


@on_postgresql
def test_bad_input_is_refused_and_changes_nothing(bot, hub, database, repo, me):
    issue, rope = bot.file(repo, lease()), bot.file(repo, ROPE)
    elsewhere = Triager(database, hub.create_repository(f"{repo.installation.account}/other"))
    foreign = bot.file(elsewhere.repo, GRAMMAR)
    theirs = elsewhere.do("done", foreign)
    stale = me.id(rope)
    me.do("merge", issue, rope)
    before = bot.rows(repo)
    for action, arguments, message in [
        ("delete", {}, "no such action"),
        ("done", {"groups": [stale]}, "merged or removed"),
        ("done", {"groups": [me.id(issue), elsewhere.id(foreign)]}, "merged or removed"),
        ("done", {"groups": ["\0"]}, "merged or removed"),
        ("done", {"groups": [*map(str, range(101))]}, "100 groups at most"),
        ("reopen", {}, "needs triage already"),
        *(("snooze", {"days": days}, "1 to 365") for days in ("0", "366", "nan", "²", "9" * 5000)),
        ("family", {"family": "<b>\0"}, "no such family"),
        ("merge", {}, "one group already"),
        ("merge", {"into": 2}, "one group already"),
        ("merge", {"into": 99}, "not among"),
        ("merge", {"into": "9" * 30}, "number"),
        ("split", {}, "Select 1 to"),
        ("split", {"numbers": "1,2"}, "at least one"),
        ("split", {"numbers": "3"}, "not in this group"),
        ("assign", {"login": "a b"}, "one GitHub login"),
        ("assign", {}, "Nobody is assigned"),
        ("ask", {"text": "?" * 4001}, "4,000 characters"),
        ("ask", {"number": 9}, "not in this group"),
        ("close-duplicate", {"original": 2}, "itself marked"),
        ("repro-approve", {}, "Name the run"),
        ("repro-approve", {"run": "\0"}, "has ended"),
        ("repro-cancel", {}, "Nothing is running"),
    ]:
        with pytest.raises(Declined, match=message):
            me.do(action, issue, **arguments)
    with pytest.raises(Declined, match="Select a group"):
        me.do("repro-cancel", run="\N{NO-BREAK SPACE}")
    with pytest.raises(Declined, match="triage permission"):
        replace(me, role=Role.ANYONE).do("done", issue)
    with pytest.raises(Declined, match="triage permission"):
        replace(elsewhere, role=Role.ANYONE).undo(theirs)
    for absent in (theirs, replace(theirs, id="\0")):
        assert me.now(absent) is None
        with pytest.raises(Declined, match="no such action"):
            me.undo(absent)
    assert bot.rows(repo) == before


@one_database
def test_shadow_mode(bot, github, hub, repo, me, family):
    hub.push(repo, SETTINGS, b"shadow = true\n")
    issue, _, rope = (bot.file(repo, body) for body in (lease(), lease(), ROPE))
    for action in ("assign", "ask", "close-duplicate", "repro-plan", "repro-approve"):
        with pytest.raises(Declined, match="shadow mode"):
            me.do(action, issue, login="maintainer")
    me.do("merge", issue, rope)
    me.do("family", issue, family=family)
    me.do("done", issue)
    bot.settle()
    assert (me.sees(rope).reports, me.sees(rope).family, me.sees(rope).state) == (3, family, "done")
    assert writes(github, repo) == []


@one_database
@pytest.mark.parametrize("earlier", ["confirm", "snooze", "ask"])
def test_a_group_that_is_joined_keeps_its_family_and_state(bot, repo, me, crashes, earlier):
    original, joining = bot.file(repo, crashes.missing_module), bot.file(repo, ROPE)
    me.do(earlier, joining)
    bot.settle()
    before = me.sees(joining).state
    merged = me.do("merge", joining, into=original.number)
    bot.settle()
    group = me.sees(original)
    assert (group.reports, group.family, group.confirmed, group.state) == (
        2,
        "missing-module",
        False,
        "triage",
    )
    me.undo(merged)
    assert me.sees(joining).state == before != "triage"


@one_database
def test_confirming_says_nothing_on_an_old_issue(bot, github, hub, repo, me, crashes):
    issue = hub.open_issue(repo, "It crashes", crashes.missing_module)
    issue.created_at -= 30 * 86400
    bot.miss()
    bot.say(issue, "Any news?", by="reporter")
    me.do("confirm", issue)
    bot.settle()
    assert (me.sees(issue).confirmed, writes(github, repo)) == (True, [])


@one_database
def test_a_duplicate_by_command_brings_no_snooze_and_no_family_of_a_generic_crash(bot, repo, me):
    original, joining = bot.file(repo, SEGFAULT), bot.file(repo, SEGFAULT)
    family = me.sees(original).family
    me.do("family", joining, family="gpu-hang")
    me.do("snooze", joining)
    bot.say(joining, "/duplicate #1")
    group = me.sees(original)
    assert (group.reports, group.family, group.state) == (2, family, "triage")


@one_database
@pytest.mark.parametrize("original_is_oldest", [True, False])
def test_a_whole_signature_that_joins_leaves_the_originals_choice(bot, hub, repo, me, original_is_oldest):
    issues = [bot.file(repo, body) for body in [ROPE, lease(), lease()][:: 1 if original_is_oldest else -1]]
    original = issues[0 if original_is_oldest else 2]
    me.do("family", original, family="gpu-hang")
    me.do("confirm", issues[1])
    me.do("merge", issues[1], into=original.number)
    bot.settle()
    group = me.sees(original)
    assert (group.reports, group.number, group.family) == (3, original.number, "gpu-hang")
    hub.close_issue(original)
    bot.settle()
    assert (me.sees(original).family, me.sees(original).state) == ("gpu-hang", "triaged")


@one_database
def test_a_duplicate_that_moves_on_leaves_its_old_group_snoozed(bot, repo, me):
    left, moving, joined = (bot.file(repo, SEGFAULT) for _ in range(3))
    bot.say(moving, f"/duplicate #{left.number}")
    me.do("snooze", left)
    bot.say(moving, f"/duplicate #{joined.number}")
    assert [(me.sees(each).reports, me.sees(each).state) for each in (left, joined)] == [
        (1, "snoozed"),
        (2, "triage"),
    ]
