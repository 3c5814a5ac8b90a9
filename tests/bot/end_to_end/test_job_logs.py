"""An issue that only links to a job of GitHub Actions."""

import pytest

from tests.standin.faults import Fault

COMMIT = "3f9c2ab7" * 5
LOG = f"""[command]/usr/bin/git log -1 --format=%H
{COMMIT}
##[group]Run pytest -x tests/gpu
\x1b[36;1mpytest -x tests/gpu\x1b[0m
##[endgroup]
ModuleNotFoundError: No module named 'flash_attn'
""".replace("\n", "\n2025-09-01T10:00:00.1234567Z ")


@pytest.fixture
def allow_actions(hub, monkeypatch):
    granted = hub.json.app()["permissions"] | {"actions": "read"}
    return lambda: monkeypatch.setitem(hub.json.registration, "permissions", granted)


def test_a_failed_jobs_log_is_read(bot, github, repo, allow_actions):
    allow_actions()
    link = github.actions.add_ended(repo, LOG)
    github.faults.add(Fault("GET .*/logs", 502))
    for text in (f"[It fails]({link}?pr=3#step:4:1).", link.partition("/job/")[0]):
        issue = bot.file(repo, text)
        assert issue.labels == ["crash", "crash: missing-module"]
        stored = str(bot.stored(issue).diagnosis)
        assert COMMIT in stored and "pytest -x tests/gpu" in stored
    assert {seen.authorized for seen in github.faults.matching("/artifact-storage/")} == {False}


@pytest.mark.parametrize("why", ["no permission", "it passed", "another repository"])
def test_a_log_that_is_not_read_costs_nothing_else(bot, github, hub, repo, crashes, allow_actions, why):
    if why != "no permission":
        allow_actions()
    ran_in = hub.create_repository(f"{repo.full_name}-private") if why == "another repository" else repo
    link = github.actions.add_ended(ran_in, LOG, "success" if why == "it passed" else "failure")
    before = github.faults.matching("/artifact-storage/")
    disguised = link.replace(ran_in.full_name, repo.full_name)
    assert bot.file(repo, f"{link} {disguised}\n\n{crashes.no_family}").labels == ["crash"]
    assert github.faults.matching("/artifact-storage/") == before
