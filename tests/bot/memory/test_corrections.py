"""What maintainers tell the bot, and what it learns from that."""

import sys

import pytest

from bot.core.errors import Declined
from bot.demo.standin.state import BOT
from bot.memory.corrector import correcting
from bot.memory.learning import Learner
from bot.store.corrections import Actor, Corrections
from tests.bot.memory.support import GRAMMAR, ROPE, SEGFAULT, SETTINGS, lease, one_database, report, said

pytestmark = pytest.mark.usually_on("postgresql")

DISK = ["crash", "crash: disk-full"]
MODULE = ["crash", "crash: missing-module"]
OWN = b"""
[families.lease-expired]
title = "a block lease expired"
owners = ["@org/cache"]
tracking_issue = 77
"""
SIGNALS = b"""signals = { error = ["lease on block * expired"] }
remedies = [{ id = "renew", kind = "fix", text = "raise the lease time", source = "https://example.com/a" }]
"""


def history(bot, issue):
    rows = Corrections(bot.database, issue.repository.id).history(issue.number)
    return [(row.family or row.kind, row.made_by, row.undone_by) for row in rows]


def test_a_family_holds_through_edits_reaches_the_same_signature_and_can_be_undone(bot, hub, repo):
    issue = bot.file(repo, lease())
    bot.say(issue, "/family disk-full")
    hub.edit_issue(issue, title="Another title")
    later, other = bot.file(repo, lease()), bot.file(repo, ROPE)
    assert (issue.labels, later.labels, other.labels) == (DISK, DISK, ["crash"])
    assert "(set by a maintainer)" in said(issue)
    assert "(set by a maintainer on #1)" in said(later)

    bot.say(issue, "/family undo")
    assert (issue.labels, bot.file(repo, lease()).labels) == (["crash"], ["crash"])
    assert history(bot, issue) == [("disk-full", "maintainer", "maintainer")]


@one_database
def test_a_generic_signature_passes_on_no_correction_and_has_no_group(bot, repo):
    first = bot.file(repo, SEGFAULT)
    bot.say(first, "/family disk-full")
    second = bot.file(repo, SEGFAULT)
    assert (first.labels, second.labels) == (DISK, ["crash"])
    assert bot.stored(first).group_id != bot.stored(second).group_id


def test_a_reporter_cannot_move_a_correction_to_another_crash(bot, hub, repo):
    issue = bot.file(repo, lease())
    bot.say(issue, "/family disk-full")
    hub.edit_issue(issue, body=ROPE)
    assert (bot.file(repo, ROPE).labels, issue.labels) == (["crash"], DISK)


@one_database
def test_no_crash_takes_back_the_labels_and_the_match(bot, repo, crashes):
    issue = bot.file(repo, crashes.missing_module)
    bot.say(issue, "/family none")
    assert issue.labels == []
    assert "Likely cause" not in said(issue)
    assert "profiles" not in bot.rows(repo)
    bot.say(issue, "/family undo")
    assert issue.labels == MODULE


@one_database
def test_a_family_can_be_given_where_no_crash_was_found(bot, repo):
    issue = bot.file(repo, "It stops, with no message.", title="A question")
    bot.say(issue, "/family disk-full")
    assert issue.labels == DISK


@one_database
def test_mistakes_are_answered_and_record_nothing(bot, hub, repo):
    issue, pull = bot.file(repo, lease()), hub.open_pull_request(repo, "A change", "")
    for text, answer in {
        "/family disk-ful": "Did you mean `disk-full`?",
        "/family": "/family ID",
        "/family undo": "nothing to undo",
        "/duplicate #1": "duplicate of itself",
        "/duplicate #99": "no issue",
        f"/duplicate #{pull.number}": "no issue",
        "/duplicate @everyone": "/duplicate #N",
    }.items():
        bot.say(issue, text)
        assert issue.comments[-1].author == BOT, text
        assert answer in issue.comments[-1].body, text
    for text in ("/family disk-full", "/duplicate no", "/crashbot quiet"):
        bot.say(issue, text, by="reporter")
    assert history(bot, issue) == []


def test_a_label_changed_by_hand_is_a_correction(bot, hub, repo, crashes):
    issue = bot.file(repo, crashes.missing_module)
    hub.set_label(issue, "crash: disk-full", True)
    bot.settle()
    assert (issue.labels, bot.file(repo, crashes.missing_module).labels) == (DISK, DISK)

    hub.set_label(issue, "crash: disk-full", False)
    bot.settle()
    assert (issue.labels, history(bot, issue)) == (MODULE, [("disk-full", "maintainer", "maintainer")])

    hub.set_label(issue, "crash: missing-module", False)
    bot.settle()
    assert (issue.labels, bot.stored(issue).family) == (["crash"], "unknown")


@one_database
def test_the_later_of_a_label_and_a_command_holds(bot, hub, repo):
    issue = bot.file(repo, lease())
    hub.set_label(issue, "crash: disk-full", True)
    bot.settle()
    bot.say(issue, "/family missing-module")
    assert issue.labels == MODULE
    hub.set_label(issue, "crash: disk-full", True)
    bot.settle()
    assert (issue.labels, bot.stored(issue).family) == (DISK, "disk-full")


@one_database
def test_a_label_from_an_issue_template_teaches_nothing(bot, hub, repo):
    issue = hub.open_issue(repo, "It crashes", lease())
    hub.set_label(issue, "crash: disk-full", True, by="reporter")
    bot.settle()
    assert (history(bot, issue), bot.file(repo, lease()).labels) == ([], ["crash"])


def test_a_duplicate_merges_groups_until_it_is_undone(bot, repo):
    issues = original, _, copy = [bot.file(repo, body) for body in (ROPE, lease(), lease())]
    groups = [bot.stored(issue).group_id for issue in issues]
    bot.say(copy, "/duplicate #1")
    assert "**Duplicate:** #1 (open)" in said(copy)
    assert (copy.open, {bot.stored(issue).group_id for issue in issues}) == (True, {groups[0]})
    assert "**Likely duplicate:** #1 (open)" in said(bot.file(repo, lease()))

    bot.say(original, "/duplicate #3")
    assert "Undo that first" in original.comments[-1].body
    bot.say(copy, "/duplicate undo")
    assert [bot.stored(issue).group_id for issue in issues] == groups


def test_a_denied_duplicate_leaves_the_group_which_goes_on_gathering(bot, repo):
    first, second = bot.file(repo, lease()), bot.file(repo, lease())
    bot.say(second, "/duplicate no")
    assert "#1" not in said(second)
    assert bot.stored(first).group_id != bot.stored(second).group_id
    assert "Likely duplicate:** #1" in said(bot.file(repo, lease()))


@one_database
def test_quiet_stops_every_write_until_it_is_undone(bot, hub, repo, crashes):
    issue = bot.file(repo, crashes.missing_module)
    before = said(issue)
    bot.say(issue, "/crashbot quiet")
    hub.edit_issue(issue, body=crashes.segfault)
    bot.settle()
    assert (said(issue), issue.labels) == (before, MODULE)
    bot.say(issue, "/crashbot quiet undo")
    assert issue.labels == ["crash", "crash: device-buffer-lifetime"]


@one_database
def test_a_correction_needs_no_comment_and_the_same_one_counts_once(bot, repo):
    issue = bot.file(repo, lease())

    def correct(source, method, *arguments):
        with correcting(bot.database, repo.id, Actor("ann", source)) as corrector:
            getattr(corrector, method)(*arguments)

    for _ in range(2):
        correct("first", "set_family", 1, "disk-full")
        correct("second", "set_family", 1, "none")
    for _ in range(2):
        correct("third", "undo", 1, "family")
    bot.settle()
    assert (issue.labels, history(bot, issue)) == (DISK, [("disk-full", "ann", None), ("none", "ann", "ann")])
    with pytest.raises(Declined):
        correct("fourth", "set_duplicate", 1, 2)


@one_database
def test_an_own_family_brings_its_remedy_owners_and_tracking_issue(bot, hub, repo):
    hub.push(repo, SETTINGS, OWN + SIGNALS)
    issue = bot.file(repo, lease())
    assert (issue.labels, bot.stored(issue).owners) == (["crash", "crash: lease-expired"], ["@org/cache"])
    assert all(words in said(issue) for words in ("a block lease expired", "raise the lease time", "#77"))
    assert "@org" not in said(issue)
    bot.say(issue, "/family disk-full")
    assert issue.labels == DISK


@one_database
@pytest.mark.thorough
def test_three_corrections_teach_a_fourth_wording_until_one_is_deleted(bot, hub, repo, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.linear_model", None)  # the worker itself must not need it
    hub.push(repo, SETTINGS, OWN)
    wordings = [
        report("RuntimeError: the lease on block 7 expired before the transfer ended", "cache.swap_out"),
        report("TimeoutError: block lease has expired, transfer abandoned", "transport.send"),
        report("ValueError: cannot renew an expired lease for block 12", "leases.renew"),
        report("AssertionError: worker still holds blocks whose leases expire at step 40", "worker.check"),
    ]
    *taught, before = (bot.file(repo, body) for body in wordings)
    assert before.labels == ["crash"]
    hub.delete_issue(before)
    bot.file(repo, GRAMMAR)
    for issue in taught:
        hub.comment(issue, "/family lease-expired", "maintainer")
    bot.settle()

    fourth = bot.file(repo, wordings[3])
    assert (fourth.labels, bot.file(repo, ROPE).labels) == (["crash", "crash: lease-expired"], ["crash"])
    assert "#77" in said(fourth)
    sibling = hub.create_repository(f"{repo.installation.account}/sibling")
    hub.push(sibling, SETTINGS, OWN)
    assert bot.file(sibling, wordings[3]).labels == ["crash"]

    hub.delete_issue(taught[0])
    hub.delete_issue(taught[1])
    bot.settle()
    assert Learner(bot.database, repo.id).model() is None
