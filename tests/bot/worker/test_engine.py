"""Which waiting jobs DBOS starts, and in what order. The jobs do nothing, and end when a test says so."""

import itertools
import shutil
import threading
import time
import uuid
from contextlib import closing, nullcontext, suppress
from types import SimpleNamespace

import pytest
from dbos import DBOS

from bot.core.job import Job, Later
from bot.store.database import Database
from bot.store.failed_jobs import list_failed
from bot.store.inbox import add_delivery, arrivals
from bot.store.job_counts import count_jobs
from bot.store.job_tables import writes
from bot.store.pacing import Pace, WriteLimits
from bot.worker.dispatch import Dispatcher
from bot.worker.engine import Engine
from bot.worker.executor import Retry
from bot.worker.kinds import ISSUES
from tests.bot.support import PATIENCE, eventually

LIMITS = WriteLimits(0, per_minute=10)
INSTALLATIONS = itertools.count(1)


class Worker:
    def __init__(self, database):
        self.database, self.started, self.outcomes = database, [], {}
        self.may_end = threading.Event()
        self.engine = Engine(self, SimpleNamespace(worker_id="worker", held=nullcontext))

    def run(self, job, failures):
        self.started.append(job)
        assert self.may_end.wait(PATIENCE)
        return self.outcomes.pop(job.name, None)

    def pace(self, job):
        return Pace(self.database, job.installation_id, job.repository_id, LIMITS)

    def ask(self, *jobs, guid=None):
        add_delivery(self.database, guid or uuid.uuid4().hex, "issues", jobs)
        while self.engine.dispatch():
            pass

    def until(self, condition):
        eventually(lambda: not self.engine.dispatch() and condition())

    def start(self, *jobs):
        self.ask(*jobs)
        self.until(lambda: all(job in self.started for job in jobs))

    def finish(self):
        self.may_end.set()
        self.until(lambda: count_jobs(self.database).idle)
        return self.started


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def shared(request, tmp_path_factory, migrated_sqlite):
    url = f"sqlite:///{shutil.copy(migrated_sqlite, tmp_path_factory.mktemp('engine'))}"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").create_database()
    with closing(Database(url)) as database:
        yield Worker(database)
        DBOS.destroy(destroy_registry=True)


@pytest.fixture
def worker(shared):
    shared.started.clear(), shared.may_end.clear()
    yield shared
    shared.finish()


@pytest.fixture
def ours():
    return next(INSTALLATIONS)


def triage(installation, number, repository=1, **arguments):
    return Job("triage_issue", installation, repository, f"issue {number}", {"number": number, **arguments})


def command(installation, comment_id=1):
    return Job("obey_comment", installation, 1, "commands 1", {"number": 1, "comment_id": comment_id})


def test_a_flood_leaves_slots_for_another_installation_and_for_commands(worker, ours):
    worker.ask(*(triage(ours, number) for number in range(1, 13)))
    worker.until(lambda: len(worker.started) == ISSUES.partitions)
    worker.start(triage(next(INSTALLATIONS), 1), triage(next(INSTALLATIONS), 1))
    assert len(worker.started) == ISSUES.slots
    worker.start(command(ours))
    assert len(worker.finish()) == 15


def test_a_flood_goes_behind_a_later_job_of_a_neighbouring_repository(worker, ours):
    neighbour = triage(ours, 1, repository=2)
    flood = [triage(ours, number) for number in range(100)]
    flood = [job for job in flood if ISSUES.partition_of(job) == ISSUES.partition_of(neighbour)][:8]
    worker.ask(*flood)
    worker.ask(neighbour)
    assert worker.finish().index(neighbour) < 5
    assert [job for job in worker.started if job != neighbour] == flood


def test_backfills_take_one_slot_and_none_from_issues(worker, ours):
    worker.ask(*(Job("backfill", ours, repository, "backfill") for repository in range(1, 6)))
    worker.until(lambda: worker.started)
    worker.start(triage(ours, 1))
    assert [job.handler for job in worker.started] == ["backfill", "triage_issue"]
    assert len(worker.finish()) == 6


def test_equal_jobs_run_once_more_after_the_one_that_is_running(worker, ours):
    worker.start(job := triage(ours, 1))
    worker.ask(*[job] * 5, other := triage(ours, 1, new_comment=7))
    assert worker.finish() == [job, job, other]


def test_deliveries_about_one_issue_that_wait_together_make_one_reading(worker, ours):
    forget = Job("forget_issue", ours, 1, "issue 2", {"number": 2})
    for job in (
        triage(ours, 1, opened=True),
        triage(ours, 2, opened=True),
        triage(ours, 1, new_body=True, edited=True),
        triage(ours, 1, new_body=False, new_comment=7),
        triage(ours, 1, new_comment=8),
        forget,
        triage(ours, 2, new_comment=9),
    ):
        add_delivery(worker.database, uuid.uuid4().hex, "issues", [job])
    started = worker.finish()
    assert [job for job in started if job.subject == "issue 1"] == [
        triage(ours, 1, opened=True, new_body=True, edited=True, new_comment=7),
        triage(ours, 1, new_comment=8),
    ]
    assert len([job for job in started if job.subject == "issue 2"]) == 3


def test_a_delivery_is_not_lost_by_joining_one_that_a_killed_worker_handed_over(worker, ours, monkeypatch):
    add_delivery(worker.database, f"opened {ours}", "issues", [opened := triage(ours, 1, opened=True)])
    with monkeypatch.context() as killed:
        killed.setattr("bot.worker.dispatch.mark_dispatched", lambda *_: None)
        Dispatcher(worker.database, worker.engine.ledger).take_deliveries()
    worker.ask(triage(ours, 1, new_comment=7))
    assert worker.finish() == [opened, triage(ours, 1, opened=True, new_comment=7)]


def test_commands_all_run_in_order_after_what_erases(worker, ours):
    worker.start(command(ours))
    erase = Job("forget_comment", ours, 1, "commands 1", {"comment_id": 9})
    worker.ask(*(later := [command(ours, 3), command(ours, 2), command(ours, 2)]), erase)
    assert worker.finish() == [command(ours), erase, *later]


def test_a_delivery_that_a_slow_worker_takes_again_neither_runs_twice_nor_swallows_a_newer(
    worker, ours, monkeypatch
):
    add_delivery(worker.database, "slow", "issues", [job := triage(ours, 1)])
    read_long_ago = arrivals(worker.database, 1)
    assert worker.finish() == [job]
    with monkeypatch.context() as slow:
        slow.setattr("bot.worker.dispatch.arrivals", lambda *_: read_long_ago)
        Dispatcher(worker.database, worker.engine.ledger).take_deliveries()
    worker.ask(job)
    assert worker.finish() == [job, job]


def test_a_job_that_is_put_off_holds_up_nothing(worker, ours):
    worker.outcomes[(job := command(ours)).name] = Retry(500, 1)
    worker.may_end.set()
    worker.start(job, later := command(ours, 2))
    [delayed] = worker.engine.ledger.find(status="DELAYED")
    assert delayed.delay_until_epoch_ms / 1000 == pytest.approx(time.time() + 500, abs=PATIENCE)
    worker.engine.ledger.set_delay([delayed], 0)
    assert worker.finish() == [job, later, job]


def test_only_a_job_that_has_nothing_left_but_to_write_waits_for_room(worker, ours, monkeypatch):
    monkeypatch.setattr("bot.worker.engine.LONGEST_WAIT_FOR_ROOM", 0.1)
    job = triage(ours, 1)
    with suppress(Later):
        while True:
            worker.pace(job).before_write()
    worker.outcomes[job.name] = Retry(0, 0, no_room=True)
    worker.may_end.set()
    worker.start(job)
    worker.until(lambda: worker.engine.ledger.find(queue_name="writes", status="PENDING"))
    worker.ask(job)
    worker.until(lambda: len(worker.started) == 2 and not count_jobs(worker.database).running)
    assert count_jobs(worker.database).waiting == 1
    worker.database.run(writes.delete())
    assert [each.waits_to_write for each in worker.finish()] == [None, None, True]


def test_a_job_carries_the_first_delivery_that_led_to_it(worker, ours):
    worker.ask(triage(ours, 1), guid="first")
    worker.ask(*worker.finish(), guid="made-by-a-job")
    assert [job.delivery for job in worker.finish()] == ["first", "first"]


def test_a_job_of_an_unknown_kind_is_kept_as_failed(worker, ours):
    worker.ask(unknown := Job("from_the_future", ours, 1, "x"), known := triage(ours, 1))
    assert worker.finish() == [known]
    assert [each.job for each in list_failed(worker.database)] == [unknown]
