"""The queue shows what really happened, and one decision has one effect by any route."""

from dataclasses import replace

import pytest

from bot.core.errors import Declined
from bot.triage.diagnose_pasted import diagnose_pasted
from bot.triage.listing import list_groups
from bot.triage.models import Query
from tests.bot.memory.support import ROPE, SEGFAULT, SETTINGS, lease, one_database, said
from tests.standin.faults import Fault

pytestmark = one_database


def test_a_comment_is_shown_as_github_has_it(bot, hub, repo, me):
    quiet, deleted = bot.file(repo, SEGFAULT), bot.file(repo, SEGFAULT)
    posted = me.opens(quiet)
    assert posted.comment_posted and posted.posted_comment in said(quiet)
    bot.say(quiet, "/crashbot quiet")
    me.do("merge", quiet, into=deleted.number)
    hub.delete_comment(deleted, deleted.bot_comments[0])
    bot.settle()
    shown = me.opens(quiet, shown=quiet.number)
    assert (shown.comment_posted, shown.posted_comment) == (False, posted.posted_comment)
    assert shown.held_back == "it was told to be quiet"
    shown = me.opens(deleted, shown=deleted.number)
    assert (shown.comment_id, shown.held_back) == (None, "a person deleted its comment")
    hub.push(repo, SETTINGS, b"shadow = true\n")
    shown = me.opens(bot.file(repo, SEGFAULT))
    assert (shown.posted_comment, shown.held_back) == (None, "this repository is in shadow mode")


def test_a_failure_and_its_text_stay_until_dismissed(bot, github, repo, me):
    issue = bot.file(repo, lease())
    github.faults.add(Fault("^POST .*/comments", 403, "Resource not accessible"))
    asked = me.do("ask", issue, text="Which cluster?")
    assert me.tray().waiting == [asked]
    bot.settle()
    me.do("done", issue)
    replace(me, login="other").maintainer.dismiss(asked.id)
    assert [(each.id, each.typed) for each in me.tray().failed] == [(asked.id, "Which cluster?")]
    me.maintainer.dismiss(asked.id)
    assert (me.tray().failed, me.now(asked).typed) == ([], None)


@pytest.mark.parametrize("invite", ["", "on"])
def test_an_old_issue_is_answered_only_if_the_dialog_said_so(bot, hub, repo, me, invite):
    original, old = bot.file(repo, lease()), hub.open_issue(repo, "It crashes", ROPE)
    old.created_at -= 30 * 86400
    bot.miss()
    bot.say(old, "Any news?", by="reporter")
    preview = me.preview("merge", old, into=original.number, invite=invite)
    assert f"{'a first' if invite else 'no'} comment on 1 old issue (#2)" in preview
    merged = me.do("merge", old, into=original.number, invite=invite)
    bot.settle()
    assert (bool(old.bot_comments), bool(old.labels)) == (bool(invite),) * 2
    me.undo(merged)
    bot.settle()
    assert (old.bot_comments, old.labels) == ([], [])


def test_an_action_is_refused_if_a_colleague_changed_what_was_seen(bot, repo, me):
    issue, ann = bot.file(repo, lease()), replace(me, login="ann")
    for change, refused, reason in [
        (lambda: ann.do("family", issue, family="gpu-hang"), "confirm", "its family is now gpu-hang"),
        (lambda: ann.do("assign", issue, login="maintainer"), "assign", "now assigned to maintainer"),
        (lambda: bot.file(repo, lease()), "done", "reports is now 2"),
    ]:
        seen = me.sees(issue)
        change()
        with pytest.raises(Declined, match=reason):
            me.do(refused, issue, seen=[seen])
    assert me.do("done", issue, seen=[me.sees(issue)]).status == "done"


@pytest.mark.parametrize("route", ["queue", "command", "label"])
def test_a_family_holds_for_the_whole_group_by_any_route(bot, hub, database, repo, me, route):
    issues = [bot.file(repo, body) for body in (lease(), lease(), ROPE)]
    bot.say(issues[2], "/duplicate #1")
    if route == "queue":
        me.do("family", issues[1], family="gpu-hang")
    elif route == "command":
        hub.comment(issues[1], "/family gpu-hang", "maintainer")
    else:
        hub.set_label(issues[1], "crash: gpu-hang", True)
    bot.settle()
    assert [sorted(issue.labels) for issue in issues] == [["crash", "crash: gpu-hang"]] * 3
    assert diagnose_pasted(database, repo.id, lease())["crashes"][0]["family"] == "gpu-hang"


def test_no_crash_can_be_taken_back_by_anyone(bot, repo, me):
    issue = bot.file(repo, lease())
    bot.say(issue, "/family none")
    replace(me, login="ann").do("restore", number=issue.number)
    bot.settle()
    assert (me.sees(issue).state, issue.labels) == ("triage", ["crash"])


def test_editing_the_issue_answers_a_question(bot, hub, repo, me):
    issue = bot.file(repo, lease())
    me.do("ask", issue)
    bot.settle()
    hub.edit_issue(issue, body=lease() + "\nI ran it on two cards.")
    bot.settle()
    assert me.sees(issue).state == "triage"
    assert ("reporter", "answered by editing #1", False) in me.history(issue)


def test_a_search_finds_what_people_paste(bot, database, repo):
    bot.file(repo, lease(), "Swapping fails"), bot.file(repo, ROPE, "Fails when swapping")
    pasted = "(Worker pid=41) RuntimeError: the lease on block 4096 expired before the transfer ended"
    for text, numbers in {pasted: [1], '"swapping fails"': [1], "swapping fails": [1, 2], "2": [2]}.items():
        found = list_groups(database, repo.id, Query("all", search=text)).groups
        assert sorted(group.number for group in found) == numbers, text


def test_a_label_that_is_put_back_repairs_the_reports_filed_meanwhile(bot, hub, repo, crashes):
    first, label = bot.file(repo, crashes.missing_module), "crash: missing-module"
    hub.set_label(first, label, False)
    bot.settle()
    meanwhile = bot.file(repo, crashes.missing_module)
    assert label not in meanwhile.labels
    hub.set_label(first, label, True)
    bot.settle()
    assert label in meanwhile.labels


def test_reports_after_a_split_are_still_duplicates_and_a_short_name_is_explained(bot, repo, me):
    first, second = bot.file(repo, lease()), bot.file(repo, lease())
    me.do("split", first, numbers=second.number)
    bot.settle()
    assert "Likely duplicate" not in said(second)
    assert "Likely duplicate:** #1" in said(bot.file(repo, lease()))
    bot.say(first, "/family oom")
    assert "Did you mean `gpu-out-of-memory` or `host-out-of-memory`?" in first.bot_comments[-1].body
