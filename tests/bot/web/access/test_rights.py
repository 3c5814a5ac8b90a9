import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.github.models import Role
from bot.store.sessions import sessions
from bot.store.tables import repositories
from bot.web.access import recent, threads
from bot.web.access.callers import EMPTY_RECHECK_SECONDS, LIST_SECONDS, RECHECK_SECONDS
from tests.bot.support import eventually
from tests.bot.web.access.served import deliver, running_site
from tests.standin.faults import Fault, primary_limit

ANY_CALL = "^GET /api/v3/"


@pytest.fixture(params=["person", "script"])
def caller(request, site, accounts):
    """Makes a client for a login."""
    if request.param == "person":
        return site.signed_in
    return lambda login: site.script(accounts.personal_token(login))


def listed(client):
    return client.visit("/api/").json()["roles"]


def test_only_triage_rights_or_more_count(site, hub, accounts, repo, login, caller):
    accounts.custom_roles |= {"helper": "triage", "auditor": "read", "releaser": "write"}
    roles = {"read": None, "auditor": None, "triage": "TRIAGE", "helper": "TRIAGE", "none": None}
    roles |= dict.fromkeys(["write", "maintain", "admin", "releaser"], "WRITE")
    owner = repo.installation.account
    for role in roles:
        site.serve(other := hub.create_repository(f"{owner}/{role}"))
        other.roles = {} if role == "none" else {login: role}
    client = caller(login)
    expected = {f"{owner}/{role}": seen for role, seen in roles.items() if seen}
    assert listed(client) == expected | {repo.full_name: "WRITE"}
    for role, seen in roles.items():
        assert client.visit(f"/api/{owner}/{role}").json().get("role") == (seen and Role[seen])


def test_forbidden_looks_like_absent(site, hub, repo, login, caller):
    owner = repo.installation.account
    public, private, unserved = (hub.create_repository(f"{owner}/{name}") for name in ("a", "b", "c"))
    private.private, unserved.roles[login] = True, "admin"
    site.serve(public, private)
    client = caller(login)
    names = ["a", "b", "c", "absent", "%00", "%C3%A9", "project%3Fa", "project%0A", "x" * 500]
    answers = [client.visit(f"/api/{owner}/{name}") for name in names]
    assert {(answer.status_code, answer.text) for answer in answers} == {(404, answers[0].text)}
    assert client.visit(f"/api/{repo.full_name.upper()}").json() == {
        "id": repo.id,
        "full_name": repo.full_name,
        "installation_id": repo.installation.id,
        "role": Role.WRITE,
    }


def test_hundreds_of_repositories_and_installations(site, hub, repo, login, caller):
    names = [f"{login}/r{index}" for index in range(205)] + [f"{login}-{index}/r" for index in range(101)]
    many = [hub.create_repository(name) for name in names]
    for each in many:
        each.roles = {login: "triage"}
    site.serve(*many)
    assert list(listed(caller(login))) == sorted([*names, repo.full_name])


@pytest.mark.parametrize("first", ["list", "repository"])
def test_a_removed_role_ends_access_within_30_seconds(site, repo, login, caller, monkeypatch, first):
    client = caller(login)
    looks = {
        "list": lambda: bool(listed(client)),
        "repository": lambda: client.visit(f"/api/{repo.full_name}").ok,
    }
    assert all(look() for look in looks.values())
    repo.roles[login] = "read"
    site.let_pass(30)
    monkeypatch.setattr(recent, "monotonic", lambda: time.monotonic() + 30)
    assert not looks.pop(first)()
    assert not looks.popitem()[1]()


def test_a_repositorys_pages_ask_about_it_alone_and_not_each_time(site, repo, login, browser, monkeypatch):
    path, asked = f"/queue/{repo.full_name}", len(site.github.faults.requests)
    assert browser.visit(path).ok and len(site.github.faults.requests) == asked
    site.let_pass(RECHECK_SECONDS)
    assert browser.visit(path).ok and browser.visit(path).ok
    assert len(site.github.faults.requests) == asked + 1
    del repo.roles[login]
    monkeypatch.setattr(recent, "monotonic", lambda: time.monotonic() + 30)
    assert browser.visit(path).status_code == 404


def test_a_clock_that_is_put_back_does_not_extend_access(site, repo, login, browser):
    del repo.roles[login]
    site.database.run(sessions.update().filter_by(login=login).values(checked_at=time.time() + 3600))
    assert browser.visit(f"/queue/{repo.full_name}").status_code == 404


def test_revoking_the_app_ends_access_at_once_on_every_server(github, database, accounts, repo):
    repo.roles["leaver"] = repo.roles["stayer"] = "write"
    path = f"/api/{repo.full_name}"
    with running_site(github, database) as site, running_site(github, database) as other:
        site.serve(repo)
        clients = [
            site.signed_in("leaver"),
            site.script(accounts.app_token("leaver")),
            site.signed_in("stayer"),
        ]
        assert [client.visit(path).status_code for client in clients] == [200, 200, 200]
        accounts.revoke("leaver")
        payload = {"action": "revoked", "sender": {"login": "Leaver"}}
        assert deliver(other, other.browser(), "github_app_authorization", payload).status_code == 202
        assert [client.visit(path).status_code for client in clients] == [401, 401, 200]
        assert (
            deliver(other, other.browser(), "github_app_authorization", {"action": "revoked"}).status_code
            == 400
        )


def test_each_action_asks_github_once_and_the_pages_follow(site, repo, login, browser):
    path, token, asked = f"/queue/{repo.full_name}", browser.token(), len(site.github.faults.requests)
    assert browser.submit(path, token).json()["role"] == Role.WRITE
    assert len(site.github.faults.requests) == asked + 1
    repo.roles[login] = "triage"
    assert browser.submit(path, token).json()["role"] == browser.visit(path).json()["role"] == Role.TRIAGE
    del repo.roles[login]
    assert browser.submit(path, token).status_code == browser.visit(path).status_code == 404
    assert browser.roles() == {}


def test_new_rights_need_no_wait(site, repo, login):
    direct, waiting = site.signed_in(f"{login}-new"), site.signed_in(f"{login}-new")
    repo.roles[f"{login}-new"] = "triage"
    assert direct.visit(f"/queue/{repo.full_name}").status_code == 200
    site.let_pass(EMPTY_RECHECK_SECONDS)
    assert direct.roles() == waiting.roles() == {repo.full_name: "TRIAGE"}


def test_revoking_the_apps_authorization_ends_the_sessions(site, accounts, repo, login, browser):
    reader, token = site.signed_in(login), browser.token()
    accounts.revoke(login)
    refused = browser.submit(f"/queue/{repo.full_name}", token)
    assert refused.status_code == 401
    site.let_pass(RECHECK_SECONDS)
    assert reader.visit("/").headers["Location"] == "/login?next=/"
    assert site.database.run(sessions.select().filter_by(login=login)) == []


@pytest.mark.parametrize("how", ["uninstalled", "removed", "deleted", "suspended"])
def test_a_repository_that_the_app_loses(site, hub, repo, login, how):
    site.serve(kept := hub.create_repository(f"{login}/kept"))
    kept.roles[login] = "admin"
    browser = site.signed_in(login)
    {
        "uninstalled": lambda: hub.uninstall(repo.installation),
        "removed": lambda: hub.remove_repository(repo),
        "deleted": lambda: hub.delete_repository(repo),
        "suspended": lambda: setattr(repo.installation, "suspended", True),
    }[how]()
    site.let_pass(LIST_SECONDS)
    assert browser.visit(f"/queue/{repo.full_name}").status_code == 404
    assert browser.roles() == {kept.full_name: "WRITE"}


def test_a_forgotten_repository_is_gone_at_once(site, repo, login, caller):
    client = caller(login)
    assert client.visit(f"/api/{repo.full_name}").ok and listed(client)
    site.database.run(repositories.delete().filter_by(id=repo.id))
    assert (client.visit(f"/api/{repo.full_name}").status_code, listed(client)) == (404, {})


def test_both_names_of_a_renamed_repository_work(hub, repo, login, caller):
    client, former = caller(login), repo.full_name
    hub.rename_repository(repo, "renamed")
    for name in (repo.full_name, former):
        assert client.visit(f"/api/{name}").json()["full_name"] == repo.full_name
    assert list(listed(client)) == [repo.full_name]


def test_rights_do_not_pass_with_a_name(site, hub, repo, browser):
    name, token = repo.full_name, browser.token()
    hub.rename_repository(repo, "renamed")
    site.serve(hub.create_repository(name))
    assert browser.submit(f"/queue/{name}", token).json()["id"] == repo.id
    assert browser.visit(f"/queue/{name}").status_code == 404


@pytest.mark.parametrize("limited", [False, True], ids=["down", "rate limit"])
def test_nothing_is_shown_or_done_when_github_cannot_be_asked(site, accounts, repo, login, browser, limited):
    path, token = f"/queue/{repo.full_name}", browser.token()
    fault = site.github.faults.add(primary_limit(ANY_CALL, 600) if limited else Fault(ANY_CALL, 502))
    fault.times = 99
    answers = [browser.submit(path, token), site.script(accounts.personal_token(login)).visit("/api/")]
    site.let_pass(RECHECK_SECONDS)
    answers += [browser.visit("/"), browser.visit(path)]
    for answer in answers:
        assert (answer.status_code, int(answer.headers["Retry-After"]) > 60) == (503, limited)
        assert "cannot be checked" in answer.json()["problem"]
    site.github.faults.clear()
    assert browser.visit(path).status_code == 200


def test_half_a_list_is_not_taken_for_the_whole(site, repo, browser):
    site.let_pass(RECHECK_SECONDS)
    site.github.faults.add(Fault(f"/user/installations/{repo.installation.id}/", 500))
    assert browser.visit("/").status_code == 503
    assert list(browser.roles()) == [repo.full_name]


def test_signing_out_during_a_check_is_final(site, login, browser):
    tab, token = site.browser(), browser.token()
    tab.cookies.update(browser.cookies)
    site.let_pass(RECHECK_SECONDS)
    slow = site.github.faults.add(Fault(ANY_CALL, hang=True))
    with ThreadPoolExecutor() as pool:
        pool.submit(tab.visit, "/")
        slow.hit.wait(60)
        left = browser.submit("/logout", token)
        slow.release.set()
    assert (left.status_code, tab.visit("/api/").status_code) == (303, 401)


def test_strangers_tokens_cannot_crowd_out_those_who_are_signed_in(site, repo, browser):
    slow = site.github.faults.add(Fault("^GET .*/user$", hang=True, times=99))
    with ThreadPoolExecutor(8) as pool:
        try:
            calls = [pool.submit(site.script(f"ghp_{index:036}").visit, "/api/") for index in range(8)]
            eventually(lambda: sum(call.done() for call in calls) == 8 - threads.SCRIPT_THREADS)
            assert browser.submit(f"/queue/{repo.full_name}", browser.token()).status_code == 200
        finally:
            slow.release.set()
    assert [call.result().status_code for call in calls].count(401) == threads.SCRIPT_THREADS


def test_a_scripts_token_is_trusted_briefly(site, accounts, repo, login, monkeypatch):
    script = site.script(token := accounts.personal_token(login))
    paths = ["/api/", f"/api/{repo.full_name}"]
    assert [script.visit(path).status_code for path in paths] == [200, 200]
    del accounts.tokens[token]
    assert [script.visit(path).status_code for path in paths] == [200, 200]
    monkeypatch.setattr(recent, "RECHECK_SECONDS", 0)
    assert [script.visit(path).status_code for path in paths] == [401, 401]


def test_tokens_that_are_nobodys(site, repo, browser):
    repo.installation.tokens[of_installation := "ghs_" + "a" * 36] = float("inf")
    for header in (
        "",
        "Bearer",
        "Bearer \xe9" * 9,
        "Basic YTpi",
        "Bearer " + "b" * 40,
        f"Bearer {of_installation}",
    ):
        for path in ("/api/", f"/api/{repo.full_name}"):
            answer = site.browser().visit(path, headers={"Authorization": header})
            assert (answer.status_code, answer.headers["WWW-Authenticate"][:6]) == (401, "Bearer")
    asked = len(site.github.faults.requests)
    assert site.script("b" * 40).visit(f"/api/{repo.full_name}-other").status_code == 401
    assert len(site.github.faults.requests) == asked
    assert browser.visit("/api/", headers={"Authorization": "Bearer short"}).status_code == 401
    # A proxy in front may ask browsers for a password of its own.
    assert browser.visit("/api/", headers={"Authorization": "Basic YTpi"}).status_code == 200


def test_a_token_opens_the_api_only(site, accounts, repo, login):
    script, path = site.script(accounts.personal_token(login)), f"/queue/{repo.full_name}"
    assert (script.visit(path).status_code, script.submit(path, "").status_code) == (302, 401)
    assert not script.cookies


def test_the_oldest_answers_make_room():
    answers, asked = recent.Recent(), []
    for index in [*range(recent.MOST_ANSWERS + 1), 1, 0]:
        answers.answer(str(index), "question", lambda index=index: asked.append(index))
    assert asked[-2:] == [recent.MOST_ANSWERS, 0]
