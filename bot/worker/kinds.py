"""Every kind of job, and the queues that they wait in."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.core.job import Job
from bot.issues import activity, answer, backfill, duplicates, forget, memory, source
from bot.jobs.settings import check_settings
from bot.repro.following import follow_run
from bot.triage.actions.known import obey_comment
from bot.triage.carrying import carry_out_act
from bot.upkeep import suspension
from bot.upkeep.issues import catch_up_issues


@dataclass(frozen=True)
class JobQueue:
    name: str
    # How many of its jobs each worker runs at once.
    slots: int
    # How many of one installation's run at once, on all workers together.
    partitions: int
    # Someone is waiting for its jobs, so they may use the writes that are kept back.
    urgent: bool = False

    def partition_of(self, job: Job) -> str:
        """DBOS runs one job of a partition at a time, and gives a free slot to any partition that waits.

        So jobs with one subject never overlap, and a flood has no more chances than this many jobs.
        """
        # A sum, so that issues which follow each other are in different partitions.
        spread = job.repository_id + sum(job.subject.encode())
        return f"{job.installation_id}/{spread % self.partitions}"


ISSUES = JobQueue("issues", slots=8, partitions=6)
COMMANDS = JobQueue("commands", slots=8, partitions=6, urgent=True)
# Apart from the commands, so that `/repro cancel` never waits for a slow scheduler.
RUNS = JobQueue("runs", slots=8, partitions=6, urgent=True)
BACKFILLS = JobQueue("backfills", slots=1, partitions=1)
# Each fit holds scikit-learn in memory.
MODELS = JobQueue("models", slots=1, partitions=1)
# Apart from the issues, so that no comment waits for a fetch.
SOURCES = JobQueue("sources", slots=2, partitions=1)
QUEUES = (ISSUES, COMMANDS, RUNS, BACKFILLS, MODELS, SOURCES)


@dataclass(frozen=True)
class JobKind:
    # Stored jobs hold its name and its arguments, so neither may change. It may run twice.
    handler: Callable[..., None]
    # Kinds that share a subject must share a queue.
    queue: JobQueue
    # It acts on how things stand when it starts, so of several equal ones that wait only one runs.
    repeatable: bool = False
    # Its arguments say what happened, so one job with those of two does the work of both.
    joins: bool = False
    # It reads and stores at once. If it then finds no room to write, it gives up its slot until there is.
    answers: bool = False
    # It goes first, and needs nothing from GitHub, so none of GitHub's limits holds it up.
    erases: bool = False
    # It finds nothing to do for an account that is not served, so GitHub need not be asked whose it is.
    on_stored_rows: bool = False


KINDS = {
    kind.handler.__name__: kind
    for kind in [
        JobKind(answer.triage_issue, ISSUES, repeatable=True, joins=True, answers=True),
        JobKind(answer.label_changed, ISSUES, repeatable=True, answers=True),
        JobKind(activity.assignees_changed, ISSUES, repeatable=True),
        JobKind(activity.account_renamed, ISSUES),
        JobKind(check_settings, ISSUES, repeatable=True),
        JobKind(memory.owners_changed, ISSUES, repeatable=True),
        JobKind(duplicates.find_released_fixes, ISSUES, repeatable=True, on_stored_rows=True),
        JobKind(catch_up_issues, ISSUES),
        JobKind(suspension.catch_up_installation, ISSUES),
        JobKind(suspension.suspended, ISSUES),
        JobKind(suspension.unsuspended, ISSUES),
        JobKind(suspension.access_granted, ISSUES),
        JobKind(forget.forget_issue, ISSUES, erases=True),
        JobKind(obey_comment, COMMANDS),
        JobKind(carry_out_act, COMMANDS, on_stored_rows=True),
        JobKind(forget.forget_comment, COMMANDS, erases=True),
        JobKind(forget.forget_edited_commands, COMMANDS, erases=True),
        JobKind(forget.forget_installation, COMMANDS, erases=True),
        JobKind(follow_run, RUNS, on_stored_rows=True),
        JobKind(backfill.start_backfill, BACKFILLS),
        JobKind(backfill.backfill, BACKFILLS),
        JobKind(forget.forget_repository, BACKFILLS, erases=True),
        JobKind(memory.refit_model, MODELS, repeatable=True, on_stored_rows=True),
        JobKind(source.read_source, SOURCES, repeatable=True, on_stored_rows=True),
    ]
}
