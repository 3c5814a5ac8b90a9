"""Hand jobs to DBOS: from the inbox, and again when one is not done. Each step may be repeated or raced."""

import hashlib
import json
from collections import Counter
from dataclasses import replace

from dbos import EnqueueOptions

from bot.core.job import Job
from bot.store.database import Database
from bot.store.failed_jobs import keep_failed
from bot.store.inbox import arrivals, mark_dispatched
from bot.store.ledger import JOB, REFUSED_JOB, TURN_TO_WRITE, UNTIL_ACCESS, VERSION, Attempt, Ledger
from bot.worker.joining import joined
from bot.worker.kinds import ISSUES, KINDS

# The queue in which jobs wait for room to write, one repository a partition.
WRITES = "writes"
# Places are times, counted in steps of this length.
PLACE_SECONDS = 10
# Of one installation's jobs, this many are handed over before the inbox is read again.
JOBS_AT_ONCE = 20


class Dispatcher:
    def __init__(self, database: Database, ledger: Ledger) -> None:
        self._database, self._client = database, ledger.client
        self._last_place: dict[int, int] = {}
        # For each delivery that is partly handed over, how many of its jobs are.
        self._handed: Counter[str] = Counter()

    def take_deliveries(self) -> set[str]:
        """Returns the queues that got a job. After a crash, a job's id stops a second copy."""
        queues, done, taken = set(), [], Counter[int]()
        waiting = joined(arrivals(self._database, JOBS_AT_ONCE))
        self._handed = Counter({each.name: self._handed[each.name] for each in waiting})
        for each in waiting:
            name, received_at = each.name, each.received_at
            for index in range(self._handed[name], len(each.jobs)):
                job = replace(each.jobs[index], delivery=each.jobs[index].delivery or each.guids[0])
                if taken[job.installation_id] == JOBS_AT_ONCE:
                    break
                # DBOS orders by id the jobs that it got at the same time.
                job_id = f"{received_at:.6f}/{name}/{index:05}"
                if kind := KINDS.get(job.handler):
                    attempt = Attempt(job_id, job, place=self._place(job, received_at))
                    self._enqueue(attempt, _options(attempt), once=kind.repeatable)
                    queues.add(kind.queue.name)
                else:
                    keep_failed(self._database, job_id, job, 0, "this version has no such job")
                taken[job.installation_id] += 1
                self._handed[name] += 1
            else:
                done += each.guids
        if done:
            mark_dispatched(self._database, done)
        return queues

    def enqueue(self, attempt: Attempt, seconds: float | None = 0) -> str:
        """It is due after `seconds`, or with None once access returns. Returns the workflow's id."""
        options = _options(attempt, seconds)
        self._enqueue(attempt, options, once=False)
        return options["workflow_id"]

    def await_room(self, attempt: Attempt, seconds: float | None) -> None:
        options = _options(attempt, seconds)
        options["workflow_name"], options["workflow_id"] = TURN_TO_WRITE, f"{options['workflow_id']}/turn"
        options["queue_name"], options["queue_partition_key"] = WRITES, str(attempt.job.repository_id)
        self._enqueue(attempt, options, once=KINDS[attempt.job.handler].repeatable)

    def _place(self, job: Job, received_at: float) -> int:
        kind, place = KINDS[job.handler], int(received_at / PLACE_SECONDS)
        if kind.erases:
            return 1
        if kind.queue is ISSUES:
            # A repository's flood takes places in the future, so its neighbours' jobs go ahead of it.
            place = max(place, self._last_place.get(job.repository_id, 0) + 1)
            self._last_place[job.repository_id] = place
        return place

    def _enqueue(self, attempt: Attempt, options: EnqueueOptions, *, once: bool) -> None:
        """With `once`, an equal job that has not started stands for this one."""
        job = attempt.job
        arguments = attempt.job_id, job.to_json(), attempt.run, attempt.failures
        named = {"place": attempt.place, "refusal": attempt.refusal}
        # DBOS holds a key until its job ends, so the job that is running may have the first.
        for turn in ("first", "second") if once else ():
            unique = options.copy()
            unique["deduplication_id"], unique["duplication_policy"] = _key(job, turn), "return-existing"
            holder = self._client.enqueue(unique, *arguments, **named).get_workflow_id()
            if holder == options["workflow_id"] or self._has_not_started(holder):
                return
        self._client.enqueue(options, *arguments, **named)

    def _has_not_started(self, workflow_id: str) -> bool:
        return bool(self._client.list_workflows(workflow_ids=[workflow_id], status=["DELAYED", "ENQUEUED"]))


def _options(attempt: Attempt, seconds: float | None = 0) -> EnqueueOptions:
    queue = KINDS[attempt.job.handler].queue
    options: EnqueueOptions = {
        "workflow_name": REFUSED_JOB if attempt.refusal else JOB,
        "workflow_id": f"{attempt.job_id}/{attempt.run}",
        "app_version": VERSION,
        "queue_name": queue.name,
        "queue_partition_key": queue.partition_of(attempt.job),
        "priority": attempt.place,
    }
    if seconds != 0:
        options["delay_seconds"] = seconds or UNTIL_ACCESS
    return options


def _key(job: Job, turn: str) -> str:
    alike = [job.handler, job.installation_id, job.repository_id, job.arguments, turn]
    return hashlib.sha256(json.dumps(alike, sort_keys=True).encode()).hexdigest()
