"""A maintainer clears the queue from the keyboard."""

import re

import pytest
from playwright.sync_api import expect

from bot.settings import SETTINGS_PATH
from tests.bot.browser.visitor import Visitor, make_reproducible
from tests.bot.memory.support import SEGFAULT, lease, report
from tests.bot.support import comments_of, eventually
from tests.bot.triage.actions.support import Triager
from tests.standin.faults import Fault


@pytest.fixture
def three(bot, repo, crashes):
    """Issues in the order of their priority."""
    return [
        bot.file(repo, crashes.segfault, "Segfault"),
        bot.file(repo, crashes.no_family, "Division"),
        bot.file(repo, crashes.missing_module, "Import"),
    ]


def test_signing_in_and_out(visit, repo, three):
    person = visit(repo)
    person.sees("Segfault", "Division", "Import")
    person.page.get_by_role("button", name="Sign out").click()
    expect(person.page.get_by_role("link", name="Sign in with GitHub")).to_be_visible()
    person.page.goto(f"/queue/{repo.full_name}")
    assert "Segfault" not in person.page.content()


def test_the_queue_is_cleared_by_keyboard(visit, repo, three):
    segfault, division, _ = three
    person = visit(repo)
    person.press("j")
    person.answer("a", person.login)
    person.sees("Division", "Import")
    person.answer("i", "Which input was it?")
    person.sees("Import")
    person.answer("s", "3")
    expect(person.page.get_by_role("heading", name="Nothing needs triage")).to_be_visible()
    eventually(lambda: segfault.assignees == [person.login])
    eventually(lambda: any("Which input was it?" in comment.body for comment in division.bot_comments))
    person.go("5")
    person.sees("Division")
    person.go("6")
    person.sees("Import")


def test_keys_typed_ahead_reach_the_next_rows_and_undo_takes_back_the_last(visit, repo, three):
    person = visit(repo)
    person.press("j", "e", "e")
    person.sees("Import")
    person.answer("m", "")
    expect(person.page.locator("dialog[open]")).to_contain_text("one group already")
    person.press("Escape", "z")
    person.sees("Division", "Import")


def test_enter_on_a_box_and_a_search_typed_ahead_are_no_actions(visit, repo, three):
    person = visit(repo)
    person.page.get_by_label("Select #1").check()
    person.press("Enter", "e")
    person.page.keyboard.type("/decode")
    person.told("Marked #1 done")
    expect(person.page.get_by_role("searchbox")).to_have_value("decode")
    person.sees("Division", "Import")


def test_a_groups_page_acts_on_the_issues_that_are_ticked_or_shown(bot, visit, repo, crashes):
    issues = [bot.file(repo, crashes.no_family) for _ in range(4)]
    person = visit(repo)
    page = person.page
    page.goto(f"/queue/{repo.full_name}/issues/1?issue=2")
    person.answer("i", "Which input?")
    person.told("the reporter of #2")
    page.get_by_label("Select #3").check()
    for _ in range(2):
        bot.file(repo, crashes.no_family)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#issues")).to_contain_text("6 open")
    # A change counts as seen only once there was time to read it.
    page.wait_for_timeout(2100)
    person.answer("d", "")
    person.told("Closed #3 as a duplicate of #1")
    assert [issue.open for issue in issues] == [True, True, False, True]
    person.press("d")
    expect(page.locator("dialog[open]")).to_contain_text("Closes 4 issues")
    person.press("Escape")
    person.go("r")
    expect(page.get_by_role("button", name="Prepare a run of #2")).to_be_visible()


def test_a_bulk_action_and_its_undo(visit, repo, three):
    person = visit(repo)
    person.press("j", "x", "j", "j", "x", "k")
    expect(person.page.locator("#selected")).to_contain_text("2 selected")
    person.press("e")
    person.sees("Division")
    person.press("z")
    person.sees("Segfault", "Division", "Import")


def test_a_family_reaches_github_and_a_wrong_one_is_refused(visit, repo, three):
    person = visit(repo)
    person.press("j", "j")
    person.answer("f", "no-such-thing")
    expect(person.page.locator("dialog[open]")).to_contain_text("no such family")
    person.press("Escape")
    person.answer("f", "non-finite")
    person.sees("Segfault", "Import")
    eventually(lambda: "crash: non-finite-values" in three[1].labels)


def test_merging_splitting_and_closing_duplicates(bot, visit, repo, three):
    _, division, imported = three
    person = visit(repo)
    page = person.page
    person.press("j", "j", "x", "j", "x")
    person.answer("m", "")
    person.sees("Segfault", "Division")
    bot.settle()
    page.goto(f"/queue/{repo.full_name}/issues/{imported.number}")
    person.answer("d", "")
    expect(page.locator("#issues")).to_contain_text("1 open of 2")
    eventually(lambda: not imported.open)
    assert imported.duplicate_of is division
    person.told("duplicate")
    person.press("z")
    eventually(lambda: imported.open)
    expect(page.locator("#issues")).to_contain_text("2 open of 2")
    bot.settle()
    page.get_by_label(f"Select #{imported.number}").check()
    page.get_by_role("button", name="Split off").click()
    expect(page.locator("#issues")).to_contain_text("1 open of 1")


def test_filters_live_in_the_address_and_outlast_a_visit_to_a_group(visit, repo, three):
    person = visit(repo)
    person.press("/")
    person.page.keyboard.type("error")
    person.go("Enter")
    assert person.page.url.endswith("?q=error")
    person.sees("Division", "Import")
    person.press("j", "j")
    person.go("o")
    expect(person.page.get_by_role("heading", level=1)).to_have_text("Import")
    person.go("q")
    person.sees("Division", "Import")
    expect(person.page.locator("tr.current")).to_contain_text("Import")


def test_the_keys_are_listed_and_can_be_turned_off(visit, repo, three):
    person = visit(repo)
    person.press("?")
    person.page.get_by_label("Use these keys").uncheck()
    person.press("Escape", "j")
    expect(person.page.locator("tr.current")).to_have_count(0)


def test_changes_on_github_show(bot, hub, visit, repo, three):
    person = visit(repo)
    hub.close_issue(three[0])
    hub.edit_issue(three[1], title="Renamed")
    bot.settle()
    person.page.reload()
    person.sees("Renamed", "Import")


def test_shadow_mode_shows_the_comment_that_was_not_posted(bot, hub, visit, repo, crashes):
    hub.push(repo, SETTINGS_PATH, b"shadow = true\n")
    issue = bot.file(repo, crashes.segfault)
    page = visit(repo).page
    expect(page.locator("#notices")).to_contain_text("Shadow mode")
    page.get_by_role("link", name="It crashes").click()
    expect(page.locator("#comment")).to_contain_text(re.compile("Not posted.*Likely cause", re.DOTALL))
    assert issue.comments == []


def test_a_reporters_repro_is_approved_and_its_result_appears(bot, hub, visit, repo, crashes, tmp_path):
    commit = make_reproducible(hub, repo, tmp_path)
    issue = bot.file(repo, crashes.segfault, "Segfault")
    hub.comment(issue, "/repro --runs 2")
    bot.settle()
    triager = visit(repo, "triage")
    triager.press("j")
    triager.go("r")
    expect(triager.page.get_by_text("Approving needs write permission")).to_be_visible()

    person = visit(repo)
    page = person.page
    person.go("4")
    person.press("j")
    person.go("r")
    expect(page.locator(".run")).to_contain_text(commit)
    expect(page.locator(".run pre")).to_contain_text("python benchmark.py")
    page.get_by_role("button", name="Approve and run").click()
    expect(page.locator(".run")).to_contain_text(
        re.compile("Reproduced in 2 of 2 runs.*Run it yourself", re.S)
    )
    page.get_by_role("link", name="Logs").click()
    expect(page.locator("section > pre").first).to_contain_text("Segmentation fault")
    eventually(lambda: f"approved by `{person.login}`" in issue.bot_comments[-1].body)


def test_a_prepared_run_is_shown_before_it_runs_and_can_be_discarded(
    bot, hub, visit, repo, crashes, tmp_path
):
    commit = make_reproducible(hub, repo, tmp_path)
    bot.file(repo, crashes.segfault)
    person = visit(repo)
    page = person.page
    person.press("j")
    person.go("r")
    page.get_by_role("button", name="Prepare a run").click()
    expect(page.locator(".run")).to_contain_text(re.compile(f"Needs approval.*{commit}", re.DOTALL))
    page.get_by_role("button", name="Change the command").click()
    expect(page.get_by_label("Command")).to_have_value("python benchmark.py")
    page.get_by_label("Command").fill("python script.py --typed")
    page.get_by_label("Release").fill("main")
    page.get_by_label("GPUs").fill("0")
    person.press("Enter")
    expect(page.locator(".run")).to_contain_text(re.compile(f"{commit}.*python script.py --typed", re.DOTALL))
    page.get_by_role("button", name="Discard").click()
    expect(page.locator(".run .tag")).to_have_text("Cancelled")


def test_runs_are_prepared_and_discarded_in_bulk(bot, hub, visit, repo, crashes, tmp_path):
    make_reproducible(hub, repo, tmp_path)
    for _ in range(2):
        bot.file(repo, crashes.segfault)
    person = visit(repo)
    page = person.page
    person.press("j", "x", "j", "x")
    person.go("r")
    page.get_by_role("button", name="Prepare all 2").click()
    expect(page.get_by_role("button", name="Approve all 2")).to_be_visible()
    page.get_by_role("button", name="Cancel all 2").click()
    expect(page.locator(".run .tag")).to_have_text(["Cancelled"] * 2)


def test_a_slow_network_and_a_fast_typist(bot, visit, repo, three):
    segfault, division, _ = three
    repo.roles["bob"] = "write"
    person = visit(repo)
    page = person.page
    person.slow_down(milliseconds=500)
    person.press("j", "c", "a")
    page.keyboard.type("bob\n")
    person.sees("Import")
    eventually(lambda: division.assignees == ["bob"])
    assert segfault.assignees == []
    person.press("z", "z")
    person.sees("Segfault", "Division", "Import")
    expect(page.locator("tr.current")).to_contain_text("Segfault")
    page.get_by_role("button", name="Done").dblclick()
    person.told("Marked #1 done")
    person.sees("Division", "Import")
    person.press("d", "3", "Escape", "d")
    expect(page.locator("dialog[open] input")).to_have_value("")
    person.press("Escape")
    person.answer("f", "memory")
    expect(page.locator("dialog[open]")).to_contain_text("Several families fit")
    person.press("Escape", "c", "s", "Enter")
    expect(page.get_by_role("heading", name="Nothing needs triage")).to_be_visible()
    page.get_by_label("Order").press("ArrowDown")
    with page.expect_navigation(url=re.compile("sort=first-seen")):
        person.press("ArrowDown", "Enter")


def test_a_colleagues_change_and_a_refusal_by_github_are_seen(bot, hub, visit, repo, three):
    person = visit(repo)
    page = person.page
    person.press("j", "j", "x")
    Triager(bot.database, repo, "ann").do("family", three[1], family="gpu-hang")
    person.press("c")
    expect(page.locator("#refusal")).to_contain_text("its family is now gpu-hang")
    person.sees("Segfault", "Import")
    hub.edit_issue(three[0], title="Renamed")
    person.sees("Renamed", "Import")
    expect(page.locator("tr.current")).to_contain_text("Import")
    person.answer("a", "stranger")
    expect(page.locator("#toast .refused")).to_be_visible()
    page.goto(f"/queue/{repo.full_name}/history")
    expect(page.locator("#toast .refused")).to_contain_text("does not let stranger be assigned")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.locator("#toast .refused")).to_have_count(0)


def test_the_page_shows_what_reached_github_and_keeps_what_did_not(bot, github, hub, visit, repo, crashes):
    issue = bot.file(repo, crashes.missing_module)
    hub.comment(issue, "/crashbot quiet", "maintainer")
    bot.settle()
    person = visit(repo)
    page = person.page
    page.goto(f"/queue/{repo.full_name}/issues/1")
    person.slow_down(milliseconds=300)
    person.answer("f", "gpu-hang")
    expect(page.locator("#comment")).to_contain_text("it was told to be quiet")
    expect(page.locator("#comment .posted")).to_contain_text("flash_attn")
    refusal = github.faults.add(Fault(comments_of(issue), 403, "Resource not accessible", hang=True))
    person.answer("i", "Which cluster?")
    expect(page.locator("#heading")).to_contain_text("Waiting for GitHub")
    person.go("q")
    refusal.release.set()
    expect(page.locator("#toast .refused pre")).to_have_text("Which cluster?")


def test_a_one_key_merge_and_a_close_are_undone_from_anywhere_without_a_trace(bot, github, visit, repo):
    error = "RuntimeError: the lease on block 7 expired before the transfer ended"
    bot.file(repo, lease(), "Swapping fails")
    second = bot.file(repo, report(error, "leases.extend", "cache.swap_out", "engine.step"), "Swapping stops")
    before = [comment.body for comment in second.comments], list(second.labels)
    person, colleague = visit(repo), visit(repo)
    person.slow_down(milliseconds=300)
    expect(person.page.locator(".like")).to_contain_text("Like #1 Swapping fails")
    person.press("j", "M")
    person.answer("d", "")
    person.told("Closed #2 as a duplicate of #1")
    person.go("o")
    github.faults.add(Fault(f"^PATCH .*/{repo.full_name}/issues/2$", 403, "Resource not accessible"))
    person.press("z")
    expect(person.page.locator("#toast .refused")).to_contain_text("GitHub refused")
    colleague.page.goto(f"/queue/{repo.full_name}/issues/1")
    colleague.page.locator("#activity").get_by_role("button", name="Undo: closed").click()
    eventually(lambda: second.open)
    person.press("z")
    person.told("Undone: Merged")
    bot.settle()
    assert ([comment.body for comment in second.comments], second.labels) == before
    person.go("q")
    person.sees("Swapping stops", "Swapping fails")


def test_a_decision_has_one_effect_from_the_page_or_from_github(bot, github, hub, visit, repo):
    issues = [bot.file(repo, lease(), "Lease") for _ in range(2)]
    for title in ("Server dies", "Client dies"):
        bot.file(repo, SEGFAULT, title)
    person = visit(repo)
    page = person.page
    page.goto(f"/queue/{repo.full_name}/issues/1")
    person.slow_down(milliseconds=300)
    github.faults.add(Fault(f"^POST .*/{repo.full_name}/issues/2/labels", 502))
    person.answer("f", "gpu-hang")
    eventually(lambda: [sorted(each.labels) for each in issues] == [["crash", "crash: gpu-hang"]] * 2)
    hub.comment(issues[1], "/family disk-full", "maintainer")
    expect(page.locator("#heading")).to_contain_text("disk-full")
    expect(page.locator("#activity")).to_contain_text("maintainer set the family of #2 to disk-full")
    eventually(lambda: [sorted(each.labels) for each in issues] == [["crash", "crash: disk-full"]] * 2)
    page.goto(f"/queue/{repo.full_name}/issues/4")
    person.answer("f", "gpu-hang")
    person.told("too general for the choice to carry over")
    person.press("M")
    expect(page.locator("#issues")).to_contain_text("2 open of 2")


@pytest.mark.thorough
def test_a_new_installation_and_a_suspended_one_say_so(bot, browser, hub):
    repository = hub.create_repository("newcomer/project")
    repository.roles["newcomer"] = "admin"
    (person := Visitor(browser, bot.server.url, "newcomer")).sign_in("/")
    expect(person.page.get_by_role("listitem")).to_contain_text("newcomer/project Installed, not read yet")
    hub.install(repository)
    bot.settle()
    person.page.reload()
    expect(person.page.get_by_role("heading", name="No crashes yet")).to_be_visible()
    hub.suspend(repository.installation)
    person.page.goto("/")
    expect(person.page.get_by_role("main")).to_contain_text("The App is suspended on newcomer")
    person.page.context.close()
