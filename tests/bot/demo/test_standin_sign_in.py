"""The stand-in's sign-in refuses what GitHub's does, or else the tests of ours would prove little."""

from urllib.parse import parse_qs, urlsplit

import pytest
import requests

from bot.demo.standin.accounts import Client, accounts_of
from bot.demo.standin.sign_in import CLIENT_ID, CLIENT_SECRET

# RFC 7636, appendix B.
VERIFIER, CHALLENGE = (
    "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk",
    "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM",
)
CLIENT = {"client_id": CLIENT_ID, "redirect_uri": "http://127.0.0.1/login/callback"}


def authorize(github, **changes):
    query = CLIENT | {"code_challenge": CHALLENGE, "code_challenge_method": "S256"} | changes
    url = f"{github.url}/login/oauth/authorize"
    return requests.post(url, {"login": "maintainer"}, params=query, allow_redirects=False, timeout=30)


def exchange(github, approval, **changes):
    [code] = parse_qs(urlsplit(approval.headers["Location"]).query)["code"]
    form = CLIENT | {"client_secret": CLIENT_SECRET, "code": code, "code_verifier": VERIFIER} | changes
    answer = requests.post(f"{github.url}/login/oauth/access_token", form, timeout=30)
    assert answer.status_code == 200
    return {name: value for name, [value] in parse_qs(answer.text).items()}


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"client_id": "unknown"}, 404),
        ({"client_id": "registered"}, 400),
        ({"redirect_uri": "https://other.invalid/login/callback"}, 400),
        ({"code_challenge_method": "plain"}, 400),
        ({"code_challenge": None}, 400),
    ],
)
def test_a_wrong_request_gets_no_code(github, changes, status):
    accounts_of(github.app).clients["registered"] = Client("secret", ["http://127.0.0.1:1/login/callback"])
    assert authorize(github, **changes).status_code == status


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"client_secret": "wrong"}, "incorrect_client_credentials"),
        ({"code_verifier": None}, "bad_verification_code"),
        ({"code_verifier": CHALLENGE}, "bad_verification_code"),
        ({"redirect_uri": "http://127.0.0.1:1/login/callback"}, "redirect_uri_mismatch"),
    ],
)
def test_a_wrong_exchange_gets_no_token(github, changes, error):
    assert exchange(github, authorize(github), **changes) == {"error": error}


def test_a_code_works_once(github):
    approval = authorize(github)
    assert exchange(github, approval)["access_token"].startswith("ghu_")
    assert exchange(github, approval) == {"error": "bad_verification_code"}


def test_the_issue_page_shows_what_was_done_from_the_queue(github, hub, repo):
    original, copy, deleted = (hub.open_issue(repo, title, None) for title in ("First", "Second", "Third"))
    hub.close_issue(copy, "duplicate", duplicate_of=original)
    hub.delete_issue(deleted)
    copy.assignees.append("maintainer")
    page = requests.get(hub.json.issue_page(copy), timeout=30).text
    assert all(text in page for text in ("Closed as duplicate", "Duplicate of #1", "Assigned to maintainer"))
    assert requests.get(hub.json.issue_page(deleted), timeout=30).status_code == 410
    assert "Third" not in requests.get(f"{github.url}/{repo.full_name}/issues", timeout=30).text
