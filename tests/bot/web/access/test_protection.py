import subprocess
import sys
import time

import pytest
from itsdangerous import TimestampSigner

from tests.bot.web.access.served import PUBLIC_URL, behind_proxy, deliver, running_site


@pytest.fixture
def proxied(site):
    with behind_proxy(site.github, site.database) as running:
        yield running


def cookies_set(*answers):
    lines = [line.split("; ") for answer in answers for line in answer.raw.headers.getlist("Set-Cookie")]
    return {
        first.partition("=")[0]: {flag for flag in flags if not flag.startswith(("Expires", "Max-Age"))}
        for first, *flags in lines
    }


def test_a_form_needs_the_token_of_its_own_session(site, repo, login, browser):
    others = site.signed_in(login).token()
    for token in (None, "made-up", "\xe9", others):
        answer = browser.submit(f"/queue/{repo.full_name}", token)
        assert (answer.status_code, "Nothing was changed" in answer.text) == (400, True)
    assert browser.visit("/logout").status_code == 405
    by_script = browser.submit(f"/queue/{repo.full_name}", None, headers={"X-CSRFToken": browser.token()})
    assert by_script.status_code == 200


def test_another_site_signs_nobody_out(site, browser):
    # A browser leaves the cookie out of another site's form, but not out of a sibling host's.
    assert "crashbot" not in cookies_set(site.browser().submit("/logout", None))
    assert browser.submit("/logout", None, headers={"Sec-Fetch-Site": "same-site"}).status_code == 400
    assert browser.roles()


def test_a_page_that_was_open_for_hours_still_works(repo, browser, monkeypatch):
    token = browser.token()
    monkeypatch.setattr(TimestampSigner, "get_timestamp", lambda _: int(time.time()) + 7 * 3600)
    del browser.cookies["crashbot-state"]
    assert browser.submit(f"/queue/{repo.full_name}", token).status_code == 200


def test_every_answer_carries_the_policy(site, browser):
    own = dict.fromkeys(["script-src", "style-src", "img-src", "connect-src", "form-action"], "'self'")
    none = dict.fromkeys(["default-src", "frame-ancestors", "base-uri"], "'none'")
    stylesheet = browser.visit("/static/crashbot.css")
    pages = [*map(browser.visit, ["/", "/login", "/absent", "/api/a/b"]), site.browser().visit("/")]
    for answer in [*pages, stylesheet]:
        policy = answer.headers["Content-Security-Policy"]
        assert dict(rule.split(" ", 1) for rule in policy.split("; ")) == own | none
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert answer.headers["Referrer-Policy"] == "same-origin"
        assert "Strict-Transport-Security" not in answer.headers
        assert (answer.headers["Cache-Control"] == "no-store") == (answer is not stylesheet)


def test_cookies_on_this_machine(site, login):
    answer = (browser := site.browser()).visit(site.approved(browser, login))
    flags = {"HttpOnly", "SameSite=Lax", "Path=/"}
    assert cookies_set(answer) == {"crashbot": flags, "crashbot-state": flags}


def test_behind_a_proxy_that_ends_tls(proxied, repo, login):
    browser, path = proxied.browser(), f"/queue/{repo.full_name}"
    answer = browser.visit(proxied.approved(browser, login))
    flags = {"HttpOnly", "SameSite=Lax", "Path=/", "Secure"}
    assert cookies_set(answer) == {"__Host-crashbot": flags, "__Host-crashbot-state": flags}
    assert answer.headers["Strict-Transport-Security"] == "max-age=31536000"
    for referrer, status in {PUBLIC_URL + path: 200, "https://other.invalid/": 400, None: 400}.items():
        assert browser.submit(path, browser.token(), headers={"Referer": referrer}).status_code == status
    left = browser.submit("/logout", browser.token(), headers={"Referer": PUBLIC_URL + path})
    assert cookies_set(left)["__Host-crashbot"] == flags
    assert not browser.our_cookies()


def test_no_header_changes_the_servers_address(proxied):
    headers = {"Host": "other.invalid", "X-Forwarded-Host": "other.invalid", "X-Forwarded-Proto": "http"}
    for path in ("/login", "/login/github", "/login//github"):
        answer = proxied.browser().visit(path, headers=headers)
        said = answer.headers.get("Location", answer.text)
        assert "crashbot.invalid" in said and "other.invalid" not in said


@pytest.mark.parametrize(
    "host", ["other.invalid", "127.0.0.1.invalid", "localhost@other.invalid", "10.0.0.1", ""]
)
def test_without_a_public_url_only_this_machine_is_served(site, browser, host):
    cookie = f"crashbot={browser.cookies['crashbot']}"
    for path in ("/", "/api/", "/login", "/login/github", "/login/callback"):
        answer = browser.visit(path, headers={"Host": host, "Cookie": cookie})
        assert answer.status_code == 503
        assert "CRASHBOT_PUBLIC_URL" in answer.text


@pytest.mark.parametrize("unset", ["client_id", "client_secret"])
def test_without_a_client_the_webhook_works_and_the_pages_say_what_to_set(site, browser, unset):
    with running_site(site.github, site.database, **{unset: None}) as bare:
        browser.url = bare.url
        assert deliver(bare, browser).status_code == 202
        for answer in map(browser.visit, ["/", "/api/", "/queue/a/b", "/login", "/login/github"]):
            assert (answer.status_code, f"CRASHBOT_{unset.upper()}" in answer.text) == (503, True)


def test_the_webhook_knows_no_session(site, browser):
    answer = deliver(site, browser)
    assert answer.status_code == 202
    assert not answer.headers.keys() & {"Vary", "Set-Cookie"}


def test_githubs_clients_load_only_when_someone_signs_in():
    program = "import sys, bot.web.access; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert not {"authlib", "github", "requests", "cryptography"} & set(loaded.split())
