"""Run jobs on DBOS. The workflows are generic, so that stored jobs survive changes to the handlers."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer, WorkflowStatus

from bot.core.job import MAX_FAILURES
from bot.core.logs import log_context
from bot.store import ledger
from bot.store.database import (
    IDLE_TRANSACTION_SECONDS,
    Database,
    DatabaseError,
    configure_sqlite,
    create_private,
)
from bot.store.failed_jobs import keep_failed
from bot.store.ledger import Attempt, Ledger
from bot.worker.dispatch import WRITES, Dispatcher
from bot.worker.executor import Executor, GaveUp, Retry
from bot.worker.kinds import KINDS, QUEUES
from bot.worker.lease import Lease

log = logging.getLogger(__name__)

# A job that kills its worker this often is kept as failed.
MOST_RECOVERIES = 20
# A job that DBOS has given to this worker and not started for this long was lost to a database error.
STRANDED_SECONDS = 10
# For jobs that another worker enqueued, or whose delay is over.
POLL_SECONDS = 0.5
# A job's slot is free a moment after it ends, and DBOS is woken for this long.
WAKE_SECONDS = 0.06
# While this many run, free slots wait for the next poll: to take one job costs as much as to take eight.
FEW_JOBS = 3
# Room to write is looked for again this soon, in case another process has changed what took it.
LONGEST_WAIT_FOR_ROOM = 5
_REASONS = {
    "MAX_RECOVERY_ATTEMPTS_EXCEEDED": "its worker died each time that it ran",
    "CANCELLED": "it was cancelled in DBOS",
}


class Engine:
    """There can be one in a process."""

    def __init__(self, executor: Executor, lease: Lease) -> None:
        self._executor, self._lease = executor, lease
        # The queue of each job that runs, by its workflow.
        self._in_hand: dict[str | None, str] = {}
        self._unstarted_since: dict[str, float] = {}
        self._ended_at: dict[str, float] = {}
        self.ledger = _configure(executor.database, lease.worker_id)
        self._dispatcher = Dispatcher(executor.database, self.ledger)

        @DBOS.workflow(name=ledger.JOB, max_recovery_attempts=MOST_RECOVERIES)
        def job(*arguments: Any, **named: Any) -> None:
            self._run(self._attempt, Attempt.read(*arguments, **named))

        @DBOS.workflow(name=ledger.REFUSED_JOB, max_recovery_attempts=MOST_RECOVERIES)
        def refused_job(*arguments: Any, **named: Any) -> None:
            self._run(self._attempt, Attempt.read(*arguments, **named))

        @DBOS.workflow(name=ledger.TURN_TO_WRITE, max_recovery_attempts=None)
        def turn_to_write(*arguments: Any, **named: Any) -> None:
            self._run(self._write_in_turn, Attempt.read(*arguments, **named), WRITES)

        DBOS.listen_queues([WRITES, *(queue.name for queue in QUEUES)])
        DBOS.launch()
        for name, slots in {WRITES: None, **{queue.name: queue.slots for queue in QUEUES}}.items():
            DBOS.register_queue(
                name, worker_concurrency=slots, partition_concurrency=1, polling_interval_sec=POLL_SECONDS
            )

    def dispatch(self) -> bool:
        """Call it many times a second. True if the inbox had jobs."""
        filled, lately = self._dispatcher.take_deliveries(), time.monotonic() - WAKE_SECONDS
        freed = {name for name, ended_at in self._ended_at.copy().items() if ended_at > lately}
        busy = Counter(self._in_hand.copy().values())
        for name in filled | {name for name in freed if name == WRITES or busy[name] < FEW_JOBS}:
            DBOS.wake_queue(name)
        return bool(filled)

    def carry_over(self) -> None:
        """Take over the jobs that crashbot 0.1.0 left in its one queue."""
        for workflow in self.ledger.find(queue_name="jobs", status=ledger.UNFINISHED, load_input=True):
            self._dispatcher.enqueue(_next(Attempt.of(workflow)))
            self.ledger.client.delete_workflow(workflow.workflow_id)

    def recover(self, holders: Callable[[], Collection[str]]) -> None:
        """Requeue the jobs of workers that have no lease, and any that DBOS or this worker has lost."""
        # In this order: a worker has its lease before it takes a job.
        found = self.ledger.find(status=["PENDING", *ledger.BROKEN], load_input=True)
        running = [each for each in found if each.status == "PENDING"]
        if gone := {each.executor_id for each in running if each.executor_id} - set(holders()):
            log.info("Took over %d jobs of stopped workers", len(DBOS.recover_workflows(list(gone))))
        self._resume_stranded(running)
        # After conflicts between workers, DBOS polls ever more slowly, down to once in two minutes.
        for name in (WRITES, *(queue.name for queue in QUEUES)):
            DBOS.wake_queue(name)
        for broken in (each for each in found if each.status != "PENDING"):
            self._salvage(broken)

    def drain(self, seconds: float) -> int:
        """Start no more jobs, wait for those that run, and return how many have not ended."""
        deadline = time.monotonic() + seconds
        # This stops the dequeueing first, and counts its time in whole seconds.
        stopping = threading.Thread(
            target=DBOS.destroy, kwargs={"workflow_completion_timeout_sec": int(seconds) + 2}, daemon=True
        )
        stopping.start()
        stopping.join(min(seconds, 0.1))
        while time.monotonic() < deadline and (self._lease.jobs or self._has_jobs()):
            time.sleep(0.05)
        return self._lease.jobs

    def _has_jobs(self) -> bool:
        names = [ledger.JOB, ledger.REFUSED_JOB]
        try:
            return bool(self.ledger.find(status="PENDING", name=names, executor_id=self._lease.worker_id))
        except DatabaseError:
            return False

    def _run(self, work: Callable[[Attempt], None], attempt: Attempt, queue: str | None = None) -> None:
        workflow_id = DBOS.workflow_id
        self._in_hand[workflow_id] = queue or KINDS[attempt.job.handler].queue.name
        try:
            # Outside a step, DBOS would checkpoint each call of its client.
            DBOS.run_step({"name": "attempt"}, work, attempt)
        finally:
            self._in_hand.pop(workflow_id, None)

    def _attempt(self, attempt: Attempt) -> None:
        outcome: Retry | GaveUp | None
        try:
            with self._lease.held():
                outcome = self._executor.run(attempt.job, attempt.failures)
        except GaveUp as error:
            outcome = error
        except DatabaseError:
            outcome = Retry(1, attempt.failures)
        while outcome:
            try:
                self._keep(attempt, outcome)
                break
            except DatabaseError:
                time.sleep(1)
        self._ended_at[KINDS[attempt.job.handler].queue.name] = time.monotonic()

    def _keep(self, attempt: Attempt, outcome: Retry | GaveUp) -> None:
        """Store a job that is not done."""
        if isinstance(outcome, GaveUp):
            self._give_up(attempt, outcome.reason)
            return
        again = replace(_next(attempt), failures=outcome.failures, refusal=outcome.refusal)
        if outcome.no_room:
            job = replace(attempt.job, waits_to_write=True)
            self._dispatcher.await_room(replace(again, job=job), outcome.seconds)
        else:
            self._dispatcher.enqueue(again, outcome.seconds)

    def _write_in_turn(self, attempt: Attempt) -> None:
        """Only the first of a repository's jobs looks for room, so the others cost nothing meanwhile."""
        pace = self._executor.pace(attempt.job)
        while wait := pace.wait_for_room():
            time.sleep(min(wait, LONGEST_WAIT_FOR_ROOM))
        started = self._dispatcher.enqueue(attempt)
        self._ended_at[KINDS[attempt.job.handler].queue.name] = time.monotonic()
        while self.ledger.find(workflow_ids=[started], status=ledger.UNFINISHED):
            time.sleep(0.1)
        self._ended_at[WRITES] = time.monotonic()

    def _resume_stranded(self, running: list[WorkflowStatus]) -> None:
        now, since = time.monotonic(), self._unstarted_since
        mine = [each for each in running if each.executor_id == self._lease.worker_id]
        self._unstarted_since = {}
        for each in (each for each in mine if each.workflow_id not in self._in_hand):
            if now - since.get(each.workflow_id, now) <= STRANDED_SECONDS:
                self._unstarted_since[each.workflow_id] = since.get(each.workflow_id, now)
            else:
                DBOS.resume_workflow(
                    each.workflow_id, queue_name=each.queue_name, queue_partition_key=each.queue_partition_key
                )

    def _salvage(self, broken: WorkflowStatus) -> None:
        attempt = Attempt.of(broken)
        if broken.status in _REASONS or attempt.failures + 1 >= MAX_FAILURES:
            self._give_up(attempt, _REASONS.get(broken.status, "DBOS could not store its outcome"))
        else:
            # It is DBOS that failed, as when its disk was full.
            self._dispatcher.enqueue(replace(_next(attempt), failures=attempt.failures + 1), 1)
        self.ledger.client.delete_workflow(broken.workflow_id)

    def _give_up(self, attempt: Attempt, reason: str) -> None:
        job = attempt.job
        kept = keep_failed(self._executor.database, attempt.job_id, job, attempt.failures + 1, reason)
        with log_context(**job.log_fields):
            log.error("%s has failed for good. To try again: crashbot jobs retry %s", job.name, kept)


def _next(attempt: Attempt) -> Attempt:
    return replace(attempt, run=attempt.run + 1)


def _configure(database: Database, worker_id: str) -> Ledger:
    url = ledger.jobs_database_url(database)
    create_private(url)
    # Of its twenty by default, a few workers would use up PostgreSQL's hundred connections.
    options: dict[str, Any] = {"pool_size": 6, "max_overflow": 4}
    if database.is_sqlite:
        # What a worker notes of its progress need not survive a power cut, as a job may run twice.
        options = {"pool_events": [(configure_sqlite, "connect")]}
    DBOS(
        config={
            "name": ledger.APPLICATION,
            "system_database_url": url,
            "db_engine_kwargs": options,
            "sys_db_idle_transaction_timeout_sec": IDLE_TRANSACTION_SECONDS,
            "application_version": ledger.VERSION,
            "executor_id": worker_id,
            "serializer": DBOSPortableJSONSerializer(),
            "enable_otlp": False,
            "log_level": "WARNING",
        }
    )
    return ledger.open_ledger(database)
