"""The stand-in refuses what GitHub refuses, and its pages keep text as text."""

import time

import jwt
import pytest
import requests

from bot.demo.standin.sign_in import CLIENT_ID
from bot.demo.standin.state import APP_ID
from bot.settings import SETTINGS_PATH
from tests.standin import StandIn


def status_of(url, credential):
    return requests.get(url, headers={"Authorization": credential}, timeout=30).status_code


@pytest.mark.parametrize(
    ("issuer", "lifetime", "status"),
    [(APP_ID, 300, 200), (1, 300, 401), (APP_ID, -1, 401), (APP_ID, 900, 401)],
)
def test_app_tokens(github, issuer, lifetime, status):
    claims = {"iss": str(issuer), "iat": int(time.time()) - 60, "exp": int(time.time()) + lifetime}
    token = jwt.encode(claims, github.private_key, "RS256")
    assert status_of(f"{github.api_url}/app", f"Bearer {token}") == status
    if status == 200:
        with StandIn() as with_another_key:
            assert status_of(f"{with_another_key.api_url}/app", f"Bearer {token}") == 401


def test_installation_tokens(github, hub, repo):
    repo.installation.tokens |= {"good": time.time() + 600, "expired": time.time() - 1}
    hub.create_repository("stranger/project").installation.tokens["foreign"] = time.time() + 600
    url = hub.json.repository_url(repo)
    statuses = [status_of(url, f"token {token}") for token in ("good", "expired", "unknown", "foreign")]
    assert statuses == [200, 401, 401, 200]
    repo.private = True
    assert status_of(url, "token foreign") == 404


def test_an_issue_can_be_filed_and_read_in_a_browser(github, repo):
    body = "**bold** <script>alert(1)</script>\n\n<details><summary>More</summary></details><!-- hidden -->"
    issues = f"{github.url}/{repo.full_name}/issues"
    page = requests.post(issues, {"title": "<i>Crash</i>", "body": body}, timeout=30).text
    shown = page.partition("<main>")[2].partition("<form")[0]
    assert "<strong>bold</strong> &lt;script&gt;" in shown
    assert "<summary>More</summary>" in shown
    assert "hidden" not in shown
    assert "&lt;i&gt;Crash" in requests.get(issues, timeout=30).text


def test_another_site_cannot_file_an_issue(github, repo):
    form, headers = {"title": "t", "body": "b"}, {"Origin": "https://example.invalid"}
    response = requests.post(f"{github.url}/{repo.full_name}/issues", form, headers=headers, timeout=30)
    assert (response.status_code, repo.issues) == (403, {})


def test_a_visitor_comments_closes_and_commits_as_who_they_are(github, hub, repo):
    issue, visitor = hub.open_issue(repo, "It crashes", "", "ann"), requests.Session()
    page, settings = hub.json.issue_page(issue), f"{github.url}/{repo.full_name}/edit/main/{SETTINGS_PATH}"
    assert visitor.post(page, {"state": "closed"}).status_code == 403
    assert visitor.post(settings, {"text": "shadow = true"}).status_code == 403
    visitor.post(page, {"comment": "Me too"})
    asked = {"client_id": CLIENT_ID, "redirect_uri": f"{github.url}/login/callback"}
    visitor.post(f"{github.url}/login/oauth/authorize", {"login": "maintainer"}, params=asked)
    assert "Reopen the issue" in visitor.post(page, {"comment": "/family none", "state": "closed"}).text
    assert "shadow = true" in visitor.post(settings, {"text": "shadow = true"}).text
    visitor.post(f"{github.url}/session", {"login": "ann", "back": "/"})
    visitor.post(page, {"comment": "", "state": "open"})
    sent = [(each.payload.get("action"), each.payload["sender"]["login"]) for each in hub.webhooks.log[-5:]]
    by_maintainer = [(action, "maintainer") for action in ("created", "closed", None)]
    assert sent == [("created", "reporter"), *by_maintainer, ("reopened", "ann")]
