"""A real `crashbot serve` and a real `crashbot worker` on a PostgreSQL of their own, which is stopped."""

import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import sqlalchemy as sa

from bot.core.job import Job
from bot.demo.server import BotServer
from bot.store import leases
from bot.store.database import Database
from bot.store.failed_jobs import list_failed
from bot.store.inbox import delivery_row
from bot.store.job_counts import count_jobs
from bot.store.job_tables import leases as terms
from bot.store.ledger import Attempt, find_jobs, ledger_of
from bot.store.tables import deliveries
from bot.web.intake import Intake, NotStored
from tests.bot.jobs import put_off
from tests.bot.support import alive, comments_of, eventually, read_of
from tests.postgres import programs, running_cluster
from tests.standin.faults import Fault
from tests.support import lacking

LEASE_SECONDS = 12


@contextmanager
def running_worker(server, folder, **variables):
    environment = server.environment | {"CRASHBOT_DATA_DIR": str(folder / "data")} | variables
    with (folder / "worker.log").open("w") as log:
        process = subprocess.Popen([sys.executable, "-m", "bot", "worker"], env=environment, stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


@pytest.fixture(scope="module")
def fleet(github, tmp_path_factory):
    """They start together on an empty database, so they race through both sets of migrations."""
    if not programs():
        lacking("needs PostgreSQL's server: apt-get install postgresql")
    first, second = tmp_path_factory.mktemp("serve"), tmp_path_factory.mktemp("worker")
    with (
        running_cluster() as cluster,
        closing(Database(url := cluster.create_database("template0"))) as database,
    ):
        server = BotServer(github, first, database_url=url, lease_seconds=LEASE_SECONDS, drain_seconds=20)
        with running_worker(server, second) as worker, server:
            eventually(lambda: "worker is ready" in (second / "worker.log").read_text())
            yield SimpleNamespace(
                cluster=cluster,
                database=database,
                server=server,
                supervisors={first: server.process, second: worker},
                log=lambda: server.log + (second / "worker.log").read_text(),
            )


@pytest.fixture
def stuck(fleet, github, hub, repo, crashes):
    """An issue whose job has read it and waits for the reply, and the worker that has that job."""
    eventually(lambda: fleet.server.idle() and count_jobs(fleet.database).workers == 2)
    with hub.webhooks.held() as held:
        issue = hub.open_issue(repo, "It crashes", crashes.missing_module)
    fault = github.faults.add(Fault(read_of(issue), hang=True, after=True))
    assert hub.webhooks.send(held[0]) == 202
    eventually(fault.hit.is_set)
    running = find_jobs(fleet.database, status="PENDING", load_input=True)
    [worker_id] = [each.executor_id for each in running if Attempt.of(each).job.repository_id == repo.id]
    [folder] = [each for each in fleet.supervisors if Path(each, "data/worker-0.id").read_text() == worker_id]
    children = psutil.Process(fleet.supervisors[folder].pid).children()
    [process] = [child for child in children if "bot.worker" in child.cmdline()]
    return SimpleNamespace(issue=issue, fault=fault, id=worker_id, process=process, delivery=held[0])


def assert_answered_once(fleet, github, issue):
    eventually(lambda: issue.labels and fleet.server.idle())
    assert len(github.faults.matching(comments_of(issue))) == 1
    assert "Traceback" not in fleet.log()


@pytest.mark.thorough
def test_an_idle_fleet_sits_out_an_outage_longer_than_its_leases(fleet, github, hub, repo, crashes):
    eventually(fleet.server.idle)
    before = leases.holders(fleet.database)
    with hub.webhooks.held() as held:
        issue = hub.open_issue(repo, "It crashes", crashes.missing_module)
    fleet.cluster.stop()
    assert hub.webhooks.send(held[0]) == 503
    time.sleep(LEASE_SECONDS)
    fleet.cluster.start()
    assert hub.webhooks.send(held[0]) == 202
    assert_answered_once(fleet, github, issue)
    assert leases.holders(fleet.database) == before


def test_a_database_that_hangs_is_refused_in_time(fleet, monkeypatch):
    monkeypatch.setattr("bot.web.intake.STORE_SECONDS", 3)
    with closing(Database(fleet.cluster.create_database())) as database:
        intake, [(backend,)] = Intake(database), database.run(sa.select(sa.func.pg_backend_pid()))
        (frozen := psutil.Process(backend)).suspend()
        try:
            for guid in "ab":
                with pytest.raises(NotStored, match="does not answer"):
                    intake.store(delivery_row(guid, "ping", [], None))
        finally:
            frozen.resume()
        eventually(lambda: database.run(deliveries.select()))
        monkeypatch.undo()
        intake.store(delivery_row("c", "ping", [], None))
        assert {row.guid for row in database.run(deliveries.select())} == {"a", "c"}


def test_a_job_outlives_a_restart_of_the_database_and_its_lines_name_the_delivery(fleet, github, stuck):
    fleet.cluster.stop()
    stuck.fault.release.set()
    eventually(
        lambda: (
            "failed: " in "".join(line for line in fleet.log().splitlines() if stuck.delivery.guid in line)
        )
    )
    fleet.cluster.start()
    assert_answered_once(fleet, github, stuck.issue)
    lines = [json.loads(line) for line in fleet.log().splitlines()]
    messages = [line["message"] for line in lines if line.get("delivery") == stuck.delivery.guid]
    assert "Accepted issues: triage_issue" in messages
    assert f"{stuck.issue.repository.full_name}#1: commented" in messages


def test_a_paused_worker_loses_its_jobs_and_never_acts_again(fleet, github, stuck):
    stuck.process.suspend()
    stuck.fault.release.set()
    try:
        assert_answered_once(fleet, github, stuck.issue)
        asked = github.faults.matching(stuck.issue.repository.full_name)
    finally:
        stuck.process.resume()
    eventually(lambda: not alive(stuck.process) and count_jobs(fleet.database).workers == 2)
    assert stuck.id not in leases.holders(fleet.database)
    assert github.faults.matching(stuck.issue.repository.full_name) == asked


def test_a_worker_whose_lease_is_taken_away_ends(fleet, github, stuck):
    leases.release(fleet.database, stuck.id)
    eventually(lambda: not alive(stuck.process))
    assert_answered_once(fleet, github, stuck.issue)


def test_sigterm_lets_a_running_job_finish_and_gives_up_the_lease(fleet, github, stuck):
    stuck.process.terminate()
    time.sleep(1.5)
    stuck.fault.release.set()
    stuck.process.wait()
    assert stuck.id not in leases.holders(fleet.database)
    assert stuck.issue.labels
    assert_answered_once(fleet, github, stuck.issue)
    assert "handing over 0 running jobs" in fleet.log()


@pytest.mark.thorough
def test_a_local_runner_on_a_second_machine_is_refused(fleet, tmp_path):
    (runners := tmp_path / "runners.toml").write_text('[here]\nbackend = "local"\nrepositories = ["a/b"]\n')
    with running_worker(
        fleet.server, tmp_path, CRASHBOT_RUNNERS_FILE=str(runners), CRASHBOT_LEASE_SECONDS="2"
    ) as worker:
        assert worker.wait(120) == 1
    assert "needs every worker on one machine" in (tmp_path / "worker.log").read_text()
    assert fleet.database.run(terms.select().where(terms.c.runs_locally)) == []


def test_jobs_that_dbos_has_ended_with_an_error_are_taken_back(fleet, github, hub, repo, crashes):
    """DBOS could not store their outcomes, and for one that was the last failure allowed."""
    with hub.webhooks.held():
        issue = hub.open_issue(repo, "It crashes", crashes.missing_module)
    job = Job("triage_issue", repo.installation.id, repo.id, "issue 1", {"number": 1})
    for failures in (29, 0):
        put_off(fleet.database, job, 3600, failures=failures, job_id=f"unstored-{failures}")
    fleet.database.run(sa.text("UPDATE dbos.workflow_status SET status = 'ERROR' WHERE status = 'DELAYED'"))
    assert_answered_once(fleet, github, issue)
    assert [(each.job, each.error) for each in list_failed(fleet.database)] == [
        (job, "DBOS could not store its outcome")
    ]


def test_finished_jobs_are_pruned_and_no_others(fleet, github, stuck):
    def stored(table):
        return len(fleet.database.run(sa.text(f"SELECT 1 FROM dbos.{table}")))

    assert ledger_of(fleet.database).prune(3600) == 0
    ledger_of(fleet.database).prune(-1)
    assert [stored(each) for each in ("workflow_status", "workflow_input", "operation_outputs")] == [1, 1, 0]
    stuck.fault.release.set()
    assert_answered_once(fleet, github, stuck.issue)
