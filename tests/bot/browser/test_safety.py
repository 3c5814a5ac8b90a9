"""Every page, filled with markup: it stays text, stays in its repository, and is accessible."""

import re
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from bot.demo.standin.hub import MAINTAINER
from bot.demo.standin.sign_in import csrf_token
from bot.store.runs import Runs
from tests.bot.browser.visitor import make_reproducible
from tests.bot.conftest import pasted

MARKUP = "</pre></details><img src=x id=planted onerror=alert(1)>\"'><script id=planted>alert(1)</script>"
PROGRAM = (
    f"def parse_input():\n    raise ValueError({MARKUP + ' ``` [a](javascript:alert(1))'!r})\nparse_input()\n"
)
LONG_NAME = "kernels::launch<" + ", ".join(f"std::vector<Functor{n}>" for n in range(60)) + ">"
LONG_TRACE = "Program received signal SIGSEGV, Segmentation fault.\n" + "".join(
    f"#{n}  0x00007f3a1c2b41d0 in {LONG_NAME}::call{n} (this=0x0) at /{'deep/' * 40}loops.cuh:14\n"
    for n in range(30)
)


@pytest.fixture(scope="module")
def filled(bot, tmp_path_factory):
    hub = bot.github.hub
    repository = hub.create_repository("team/filled")
    make_reproducible(hub, repository, tmp_path_factory.mktemp("filled"), PROGRAM)
    body = "Run this:\n\n```sh\npython script.py\n```\n\n" + pasted(PROGRAM).replace("\n```\n", "\n````\n")
    issue = bot.file(repository, body, MARKUP)
    bot.file(repository, f"```\n{LONG_TRACE}```", "Segfault" + "_in_one_word" * 15)
    for command in ("/repro --runs 1", "/repro --runs 2"):
        hub.comment(issue, command)
        hub.comment(issue, "/family unknown", MAINTAINER)
        bot.settle()
        if len(runs := Runs(bot.database, repository.id).of_issue(issue.number)) == 1:
            hub.comment(issue, f"/repro approve {runs[0].short_id}", MAINTAINER)
            bot.settle()
    group, (finished, held) = bot.stored(issue).group_id, runs
    tails = ["?view=all", f"/groups/{group}", f"/repro?group={group}", f"/runs/{finished.id}"]
    return SimpleNamespace(
        repository=repository,
        issue=issue,
        group=group,
        held=held,
        queue="/queue/team/filled",
        with_markup=[*tails, f"/groups/{group}/family"],
        api=[f"/groups/{group}", f"/groups/{group}/runs", f"/runs/{finished.id}"],
    )


def test_markup_in_titles_traces_and_logs_stays_text(visit, filled):
    page = visit(filled.repository).page

    def check():
        assert page.locator("#planted, a[href^=javascript], main img, main script").count() == 0
        assert "planted" in page.locator("main").text_content()

    for tail in filled.with_markup:
        page.goto(filled.queue + tail)
        check()
        if "/runs/" in tail:
            expect(page.locator("section > pre").first).to_contain_text(MARKUP)
    page.goto(f"{filled.queue}/try")
    page.get_by_role("textbox").fill("</textarea>" + filled.issue.body)
    page.get_by_role("button", name="Diagnose").click()
    expect(page.locator("pre.error")).to_contain_text("<script id=planted>")
    check()


def test_another_repository_cannot_be_reached_by_any_id(bot, visit, filled, repo, crashes):
    owner = visit(filled.repository)
    owner.page.goto(f"{filled.queue}/groups/{filled.group}")
    owner.answer("s", "2")
    owner.told("Snoozed")
    action_id = owner.page.locator("[data-key=z]").get_attribute("formaction").partition("id=")[2]
    bot.file(repo, crashes.recursion)
    outsider, own = visit(repo, "admin"), f"/queue/{repo.full_name}"
    ask = outsider.page.request

    theirs = [filled.queue + tail for tail in [*filled.with_markup, "/issues/1", "/try", "/history"]]
    theirs += [f"/api/v1/repositories/team/filled{tail}" for tail in [*filled.api, "/groups", "/overview"]]
    assert {owner.page.request.get(path).status for path in theirs} == {200}
    borrowed = [own + tail for tail in filled.with_markup[1:]]
    borrowed += [f"/api/v1/repositories/{repo.full_name}{tail}" for tail in filled.api]
    assert {path for path in theirs + borrowed if ask.get(path).status != 404} == set()
    page = ask.get(f"{own}/history?by=everyone").text()
    assert "Snoozed #" not in page
    assert "filled" not in ask.get("/api/v1/repositories").text()

    form = {"csrf_token": csrf_token(page), "key": "1"}
    for queue, status in ((filled.queue, 404), (own, 422)):
        for tail in (
            f"/actions?action=done&group={filled.group}",
            f"/actions?action=repro-approve&run={filled.held.id}",
            f"/actions?action=repro-cancel&run={filled.held.id}",
            f"/undo?id={action_id}",
            f"/dismiss?id={action_id}",
        ):
            assert ask.post(queue + tail, form=form).status == status
    bot.settle()
    assert Runs(bot.database, filled.repository.id).get(filled.held.id) == filled.held
    assert bot.stored(filled.issue).snoozed_until and not bot.stored(filled.issue).done_at


def test_an_action_needs_the_pages_token_and_rights_that_still_hold(bot, visit, repo, crashes):
    issue = bot.file(repo, crashes.recursion)
    person = visit(repo)
    forged = {"key": "1", "action": "done", "group": bot.stored(issue).group_id}
    assert person.page.request.post(f"/queue/{repo.full_name}/actions", form=forged).status == 400
    away = {"csrf_token": csrf_token(person.page.content()), "back": "//elsewhere.invalid/"}
    away |= forged | {"action": "confirm"}
    reply = person.page.request.post(f"/queue/{repo.full_name}/actions", form=away, max_redirects=0)
    assert reply.headers["location"].startswith(f"/queue/{repo.full_name}?")
    person.go("8")
    repo.roles[person.login] = "read"
    person.press("j", "e")
    expect(person.page.locator("#refusal .refused")).to_be_visible()
    assert bot.stored(issue).done_at is None


def test_try_it_diagnoses_and_stores_nothing(bot, visit, filled, crashes):
    page = visit(filled.repository).page
    page.get_by_role("link", name="Try it").click()
    page.get_by_role("textbox").fill(crashes.missing_module.replace("flash_attn", "only_pasted"))
    page.get_by_role("button", name="Diagnose").click()
    expect(page.locator("#diagnosis")).to_contain_text("missing-module")
    with closing(sqlite3.connect(bot.database.engine.url.database)) as stored:
        assert "only_pasted" not in "".join(stored.iterdump()) + bot.server.log
    page.get_by_role("textbox").fill("Please add a dark mode.")
    page.get_by_role("button", name="Diagnose").click()
    expect(page.locator("#diagnosis")).to_contain_text("No crash found")


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_every_page_is_accessible_and_fits_the_window(visit, filled, scheme, width):
    person = visit(filled.repository)
    page = person.page
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    tails = ["?q=nothing-like-it", "/issues/2", "/try", "/groups/absent", *filled.with_markup]
    for path in ["/login", *(filled.queue + tail for tail in tails)]:
        page.goto(path)
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert (path, person.violations()) == (path, [])
        assert (path, page.evaluate("document.documentElement.scrollWidth")) == (path, width)
    page.goto(f"{filled.queue}?view=all")
    for key in "?fi":
        person.press("j", key)
        expect(page.locator("dialog[open]")).to_be_visible()
        assert (key, person.violations()) == (key, [])
        person.press("Escape")
    page.evaluate("document.querySelector('.brand img').removeAttribute('alt')")
    assert re.search("image-alt", str(person.violations()))
