"""What a handler works with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bot.backends import NamedRunner
from bot.backends.mirror import Mirrors
from bot.core.job import Job
from bot.github.app import Installation
from bot.github.attachments import AttachmentReader
from bot.github.history import History
from bot.github.repository import Repository
from bot.store.database import Database
from bot.store.inbox import add_job
from bot.store.issues import IssueRecord
from bot.store.pacing import Pace


@dataclass
class Context:
    job: Job
    database: Database
    github: Installation
    attachments: AttachmentReader
    runners: Sequence[NamedRunner] = ()
    # How often this job has failed before.
    failures: int = 0
    # Not in a workflow, which keeps nothing between runs.
    takes_commands: bool = True
    # None where writes are not counted.
    pace: Pace | None = None
    # 0 is no limit.
    replies_per_author: int = 0
    # None where the project's code is not read.
    mirrors: Mirrors | None = None
    # A workflow has no later job to complete its comment.
    waits_for_source: bool = False

    @cached_property
    def repository(self) -> Repository:
        return Repository(self.github, self.job.repository_id)

    @cached_property
    def history(self) -> History:
        return History(self.repository)

    def enqueue(self, handler: str, subject: str, **arguments: object) -> None:
        """Ask for another job in this repository."""
        job = replace(self.job, handler=handler, subject=subject, arguments=arguments, waits_to_write=None)
        add_job(self.database, job)

    def read_again(self, number: int) -> None:
        self.enqueue("triage_issue", f"issue {number}", number=number)

    def in_repository(self, repository_id: int) -> "Context":
        """For a job that is about a whole installation."""
        return replace(self, job=replace(self.job, repository_id=repository_id))

    def issue_record(self, number: int) -> IssueRecord:
        return IssueRecord(self.database, self.job.repository_id, number)
