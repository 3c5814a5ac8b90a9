import html
import logging
import re
import time
from types import SimpleNamespace
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
import sqlalchemy as sa

from bot.demo.standin.sign_in import CLIENT_ID, CLIENT_SECRET
from bot.store.sessions import sessions
from bot.web.access import routes
from bot.web.access.sessions import SESSION_SECONDS
from tests.bot.web.access.served import Proxy, behind_proxy, running_site, whole_app
from tests.standin.faults import Fault

EXCHANGE = "^POST /login/oauth/access_token"


def is_signed_out(browser):
    return browser.visit("/").headers.get("Location", "").startswith("/login?")


def test_a_link_to_the_queue_leads_through_github_and_back(site, repo, login):
    browser, wanted = site.browser(), f"/queue/{repo.full_name}?q=a+b%26c&page=2"
    page = browser.visit(wanted, allow_redirects=True).text
    link = html.unescape(re.search(r'href="([^"]+)"[^>]*>Sign in with GitHub', page)[1])
    choice = browser.get(link)
    assert f"Sign in as {login}" in choice.text
    asked = {name: value for name, [value] in parse_qs(urlsplit(choice.url).query).items()}
    assert (asked["client_id"], asked["code_challenge_method"]) == (CLIENT_ID, "S256")
    assert asked["redirect_uri"] == f"{site.url}/login/callback"
    assert CLIENT_SECRET not in choice.url
    arrived = browser.post(choice.url, {"login": login})
    assert (arrived.url, arrived.json()["id"]) == (site.url + wanted, repo.id)


@pytest.mark.parametrize(
    "wanted",
    [
        *("https://other.invalid/", "//other.invalid", "/\\other.invalid", "/\t/other.invalid", "/a\n"),
        *("javascript:alert(1)", "queue", "", "/login/github", "/logout", "/" + "a" * 5000),
    ],
    ids=lambda wanted: wanted[:25],
)
def test_next_leads_only_to_our_own_pages(site, login, wanted):
    browser = site.browser()
    callback = site.approved(browser, login, f"/login/github?{urlencode({'next': wanted})}")
    assert browser.visit(callback).headers["Location"] == "/"


def test_a_callback_works_once_and_only_in_the_browser_that_began_it(site, login):
    began, other = site.browser(), site.browser()
    callback, own = site.approved(began, login), site.approved(other, login)
    exchanges = len(site.github.faults.matching(EXCHANGE))
    for wrong in (callback, callback.partition("&state")[0], "/login/callback?code=1&state=%C3%A9"):
        assert other.visit(wrong).status_code == site.browser().visit(wrong).status_code == 400
    assert len(site.github.faults.matching(EXCHANGE)) == exchanges
    # With the right state, another browser's code fails PKCE.
    code = site.approved(began, login).partition("&state")[0]
    assert other.visit(code + own[own.index("&state") :]).status_code == 400
    assert is_signed_out(other)
    assert [began.visit(callback).status_code for _ in range(2)] == [302, 400]


def test_an_old_attempt_expires(site, login, monkeypatch):
    callback = site.approved(browser := site.browser(), login)
    monkeypatch.setattr(
        routes, "time", SimpleNamespace(time=lambda: time.time() + routes.ATTEMPT_SECONDS + 1)
    )
    assert "expired" in browser.visit(callback).json()["problem"]


def test_several_tabs_can_sign_in_at_once_and_the_cookie_stays_small(site, accounts, login):
    browser = site.browser()
    paths = ["/" + "".join(accounts.personal_token(login) for _ in range(15)) for _ in range(6)]
    callbacks = [site.approved(browser, login, f"/login/github?next={path}") for path in paths]
    assert len(browser.cookies["crashbot-state"]) < 4000
    assert [browser.visit(callback).headers["Location"] for callback in callbacks[-3:]] == paths[-3:]


def test_declining_on_github(site):
    answer = (browser := site.browser()).visit(site.approved(browser, ""))
    assert (answer.status_code, is_signed_out(browser)) == (403, True)
    assert "did not authorize" in answer.json()["problem"]


def test_a_code_from_installing_the_app_signs_nobody_in(site):
    browser = site.browser()
    assert browser.visit("/login/callback?code=1&setup_action=install").headers["Location"] == "/login"
    assert is_signed_out(browser)


def test_a_wrong_client_secret_is_named(site, login):
    with running_site(site.github, site.database, client_secret="wrong") as wrong:
        answer = (browser := wrong.browser()).visit(wrong.approved(browser, login))
    assert answer.status_code == 503
    assert "CRASHBOT_CLIENT_SECRET" in answer.json()["problem"]


@pytest.mark.parametrize(
    ("pattern", "status"),
    [(EXCHANGE, 502), (EXCHANGE, 200), (EXCHANGE, 404), ("^GET .*/user/installations", 500)],
)
def test_signing_in_while_github_fails(site, login, pattern, status):
    callback = site.approved(browser := site.browser(), login)
    site.github.faults.add(Fault(pattern, status))
    assert (browser.visit(callback).status_code, is_signed_out(browser)) == (503, True)


def test_a_session_works_on_every_server_and_signing_out_ends_it_on_all(github, database, repo):
    with behind_proxy(github, database) as first, behind_proxy(github, database) as second:
        first.serve(repo)
        callback = first.approved(browser := first.browser(), "maintainer")
        browser.mount("https://", Proxy(second.url))
        assert browser.visit(callback).status_code == 302
        token, copy = browser.token(), second.browser()
        copy.cookies.update(browser.cookies)
        browser.mount("https://", Proxy(first.url))
        browser.headers["Referer"] = browser.url
        first.let_pass(3600)
        assert browser.submit(f"/queue/{repo.full_name}", token).json()["id"] == repo.id
        assert copy.roles() == {repo.full_name: "WRITE"}
        left = browser.submit("/logout", token)
        assert "You are signed out" in browser.visit(left.headers["Location"]).text
        assert (is_signed_out(copy), browser.our_cookies(), database.run(sessions.select())) == (True, [], [])
        assert browser.submit("/logout", token).status_code == 303


def test_signing_in_makes_a_new_session_and_ends_the_old(site, browser):
    old, token = site.browser(), browser.token()
    old.cookies.update(browser.cookies)
    browser.visit(site.approved(browser, "someone-else"))
    assert browser.visit("/").json()["login"] == "someone-else"
    assert is_signed_out(old)
    # From a tab of the first session.
    new = site.browser()
    new.cookies.update(browser.cookies)
    assert browser.submit("/logout", token).status_code == 303
    assert is_signed_out(new)


def test_signing_out_needs_no_database(site, browser, monkeypatch):
    def unavailable(*_):
        raise sa.exc.OperationalError("", None, Exception("database is locked"))

    monkeypatch.setattr(site.database.engine, "connect", unavailable)
    assert (browser.submit("/logout", None).status_code, browser.our_cookies()) == (303, [])


@pytest.mark.parametrize("path", ["/absent", "/acme/absent", "/"])
def test_an_error_page_has_the_button(site, login, path):
    with running_site(site.github, site.database, make_app=whole_app) as whole:
        browser, as_page = whole.signed_in(login), {"Accept": "text/html"}
        whole.let_pass(60)
        site.github.faults.add(Fault("^GET /api/v3/", 502, times=99))
        page = browser.visit(path, headers=as_page)
        assert page.status_code in (404, 503) and 'action="/logout"' in page.text
        assert "Sign out" not in whole.browser().visit("/absent", headers=as_page).text


@pytest.mark.parametrize("cookie", ["made-up", "\xe9\xff", "a" * 3000], ids=["unknown", "not ASCII", "long"])
def test_a_made_up_cookie(site, cookie):
    answer = site.browser().visit("/api/", headers={"Cookie": f"crashbot={cookie}; crashbot-state={cookie}"})
    assert answer.status_code == 401


def test_a_session_expires_and_is_then_removed(site, repo, login, browser):
    site.let_pass(SESSION_SECONDS - 60)
    token = browser.token()
    site.let_pass(61)
    assert is_signed_out(browser)
    assert browser.visit("/", headers={"Sec-Fetch-Dest": "empty"}).status_code == 401
    # No redirect, which would lose the action without a word.
    refused = browser.submit(f"/queue/{repo.full_name}", token)
    assert (refused.status_code, "nothing was changed" in refused.text) == (401, True)
    site.signed_in("someone-else")
    assert [row.login for row in site.database.run(sessions.select())] == ["someone-else"]


def test_no_secret_is_stored_logged_or_sent_in_clear(site, accounts, repo, login, caplog):
    caplog.set_level(logging.INFO)
    browser = site.signed_in(login)
    [token] = [token for token, holder in accounts.tokens.items() if holder.login == login]
    site.github.faults.add(Fault(f"^GET .*/repositories/{repo.id}$", 500))
    failed = browser.submit(f"/queue/{repo.full_name}", browser.token())
    [row] = site.database.run(sessions.select().filter_by(login=login))
    assert f"{login} signed in" in caplog.text and "Cannot check" in caplog.text
    for secret in (token, browser.cookies["crashbot"], CLIENT_SECRET):
        assert secret not in repr(row) + caplog.text + failed.text
    assert token not in repr(browser.cookies)
    for stored in (row.digest, row.sealed_token):
        assert site.browser().visit("/api/", cookies={"crashbot": stored}).status_code == 401
