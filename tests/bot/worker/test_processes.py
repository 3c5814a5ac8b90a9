"""Real `crashbot serve` processes, stopped and killed."""

import http.client
import socket
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import requests

from bot.core.job import MAX_FAILURES, Job
from bot.store.failed_jobs import list_failed, retry_failed
from bot.store.job_counts import count_jobs
from bot.store.tables import installations, workers
from bot.web.webhook import signature_of
from bot.worker.kinds import ISSUES
from tests.bot.jobs import put_off
from tests.bot.support import alive, comments_of, eventually, read_of, running_bot
from tests.standin.faults import Fault, secondary_limit


@pytest.fixture(scope="module")
def bot(github, tmp_path_factory):
    with running_bot(github, tmp_path_factory.mktemp("bot"), drain_seconds=5) as bot:
        yield bot


@pytest.fixture
def stuck(bot, github, hub, repo, crashes):
    """Acknowledged issues whose jobs hang: one before its comment, and one in a post that took effect."""
    with hub.webhooks.held() as held:
        unread, posted = (hub.open_issue(repo, "It crashes", crashes.missing_module) for _ in range(2))
    faults = [Fault(read_of(unread), hang=True), Fault(comments_of(posted), hang=True, after=True)]
    for fault, delivery in zip(faults, held, strict=True):
        github.faults.add(fault)
        assert hub.webhooks.send(delivery) == 202
        eventually(fault.hit.is_set)
    assert (len(unread.comments), len(posted.comments)) == (0, 1)
    return [unread, posted]


def assert_answered_once(bot, issues):
    bot.settle()
    assert [(len(issue.comments), len(issue.labels)) for issue in issues] == [(1, 2)] * len(issues)


@pytest.mark.thorough
def test_kill_9_of_the_worker(bot, hub, repo, crashes, stuck):
    bot.process("bot.worker").kill()
    meanwhile = hub.open_issue(repo, "It crashes", crashes.missing_module)
    assert_answered_once(bot, [*stuck, meanwhile])


@pytest.mark.thorough
def test_kill_9_of_everything(bot, stuck):
    for process in bot.processes():
        process.kill()
    bot.server.process.wait()
    bot.server.start()
    assert_answered_once(bot, stuck)


@pytest.mark.thorough
def test_a_worker_that_never_returns_is_taken_over(bot, stuck):
    for process in bot.processes():
        process.kill()
    bot.server.process.wait()
    # As when a container is replaced: the database stays, and the worker's identity goes.
    Path(bot.server.environment["CRASHBOT_DATA_DIR"], "worker-0.id").unlink()
    bot.database.run(workers.update().values(seen_at=0))
    bot.server.start()
    assert_answered_once(bot, stuck)


def test_kill_9_of_gunicorn(bot):
    master = bot.process("bot.web.server")
    [worker] = master.children()
    master.kill()
    eventually(lambda: not alive(worker))
    assert requests.get(f"{bot.server.url}/healthz", timeout=60).ok


@pytest.mark.parametrize(("how", "status"), [("terminate", 0), ("kill", -9)])
def test_no_process_outlives_the_supervisor(bot, how, status):
    assert requests.get(f"{bot.server.url}/healthz", timeout=60).ok
    processes = bot.processes()
    assert len(processes) == 4
    getattr(bot.server.process, how)()
    assert bot.server.process.wait() == status
    eventually(lambda: not any(map(alive, processes)))
    socket.create_server(("127.0.0.1", bot.server.port)).close()
    assert "Traceback" not in bot.server.log
    bot.server.start()


def test_sigterm_answers_a_request_in_flight_and_hands_over_what_hangs(bot, hub, stuck):
    body = b'{"zen": "Keep it simple."}'
    connection = http.client.HTTPConnection("127.0.0.1", bot.server.port)
    connection.putrequest("POST", "/webhook")
    connection.putheader("X-Hub-Signature-256", signature_of(body, hub.webhooks.secret))
    for name, value in {
        "X-GitHub-Event": "ping",
        "X-GitHub-Delivery": "last",
        "Content-Length": len(body),
    }.items():
        connection.putheader(name, value)
    with closing(connection):
        connection.endheaders(body[:5])
        # Connections are accepted in order.
        assert requests.get(f"{bot.server.url}/healthz", timeout=60).ok
        bot.server.process.terminate()
        time.sleep(0.5)
        connection.send(body[5:])
        assert connection.getresponse().status == 202
    assert bot.server.process.wait() == 0
    assert "handing over 2 running jobs" in bot.server.log
    assert bot.database.run(workers.select()) == []
    bot.server.start()
    assert_answered_once(bot, stuck)


def test_a_full_disk_is_refused_and_survived(bot, hub, repo, crashes):
    with hub.webhooks.held() as held:
        issue = hub.open_issue(repo, "It crashes", crashes.missing_module)
    assert requests.get(f"{bot.server.url}/healthz", timeout=60).ok
    usual = bot.processes()[0].rlimit(psutil.RLIMIT_FSIZE)
    for process in bot.processes():
        process.rlimit(psutil.RLIMIT_FSIZE, (0, usual[1]))
    try:
        assert [hub.webhooks.send(held[0]) for _ in range(3)] == [503] * 3
    finally:
        for process in bot.processes():
            process.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert hub.webhooks.send(held[0]) == 202
    eventually(lambda: issue.labels)
    assert len(issue.comments) == 1


def test_a_job_that_keeps_failing_is_kept_and_can_be_retried(bot, github, hub, repo, crashes):
    with hub.webhooks.held():
        issue = hub.open_issue(repo, "It crashes", crashes.missing_module)
    github.faults.add(Fault(read_of(issue), 502))
    job = Job("triage_issue", repo.installation.id, repo.id, "issue 1", {"number": 1}, delivery="guid")
    put_off(bot.database, job, 0, failures=MAX_FAILURES - 1)
    eventually(lambda: list_failed(bot.database))
    [failed] = list_failed(bot.database)
    assert (failed.job, failed.job.delivery, failed.failures) == (job, "guid", MAX_FAILURES)
    assert failed.error.startswith("Unavailable: GET ")
    retry_failed(bot.database, failed)
    eventually(lambda: issue.labels)
    assert list_failed(bot.database) == []


@pytest.mark.thorough
def test_a_rate_limited_installation_delays_no_other(github, hub, repo, crashes, tmp_path, monkeypatch):
    monkeypatch.setattr(hub.webhooks, "url", hub.webhooks.url)  # restored for the module's own server
    with running_bot(github, tmp_path) as bot:
        github.faults.add(secondary_limit(f"POST .*/{repo.full_name}/", 3600))
        flood = [hub.open_issue(repo, "It crashes", crashes.missing_module)]
        eventually(lambda: bot.database.run(installations.select()))
        asked = github.faults.matching(f"{repo.full_name}|{repo.id}")
        flood += [hub.open_issue(repo, "It crashes", crashes.missing_module) for _ in range(2 * ISSUES.slots)]
        other = hub.open_issue(hub.create_repository("other/project"), "It crashes", crashes.missing_module)
        eventually(lambda: other.labels and count_jobs(bot.database).waiting == len(flood))
        assert github.faults.matching(f"{repo.full_name}|{repo.id}") == asked
