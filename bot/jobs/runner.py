"""Run one job once, and say what should become of it."""

import logging
import random
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Self

import sqlalchemy as sa

from bot.backends import NamedRunner, load_runners
from bot.commands.dispatch import obey_comment
from bot.github.app import App, Installation
from bot.github.attachments import AttachmentReader
from bot.github.errors import GitHubError, NotFound, OutOfReach, RateLimited, Refused, Unavailable
from bot.github.keys import read_private_key
from bot.handlers.activity import account_renamed, assignees_changed
from bot.handlers.backfill import backfill, start_backfill
from bot.handlers.context import Context
from bot.handlers.forget import forget_comment, forget_installation, forget_issue, forget_repository
from bot.handlers.memory import owners_changed, refit_model
from bot.handlers.settings import check_settings
from bot.handlers.triage import label_changed, triage_issue
from bot.jobs.job import MAX_FAILURES, Job, Later
from bot.logs import log_context, masked
from bot.queue.acts.carrying import carry_out_act
from bot.repro.following import follow_run
from bot.settings.engine import load_engine_settings
from bot.settings.operator import OperatorSettings
from bot.store.database import Database, reason_of
from bot.store.pacing import Pace, WriteLimits
from bot.upkeep.issues import catch_up_issues

log = logging.getLogger(__name__)

# Stored jobs use these names, so none may change. A handler may run twice.
HANDLERS: dict[str, Callable[..., None]] = {
    "account_renamed": account_renamed,
    "assignees_changed": assignees_changed,
    "backfill": backfill,
    "carry_out_act": carry_out_act,
    "catch_up_issues": catch_up_issues,
    "check_settings": check_settings,
    "follow_run": follow_run,
    "forget_comment": forget_comment,
    "forget_installation": forget_installation,
    "forget_issue": forget_issue,
    "forget_repository": forget_repository,
    "label_changed": label_changed,
    "obey_comment": obey_comment,
    "owners_changed": owners_changed,
    "refit_model": refit_model,
    "start_backfill": start_backfill,
    "triage_issue": triage_issue,
}

LONGEST_BACKOFF = 900
LOOK_AGAIN_SECONDS = (1, 5, 30)


class GaveUp(Exception):
    def __init__(self, job: Job, error: Exception) -> None:
        # It is stored, and the message of any other error may hold users' text.
        detail = f": {masked(str(error))[:500]}" if isinstance(error, GitHubError) else ""
        self.reason = type(error).__name__ + detail
        super().__init__(f"{job.name} failed {MAX_FAILURES} times, last with {self.reason}")


@dataclass(frozen=True)
class Retry:
    seconds: float
    failures: int


@dataclass(frozen=True)
class Runner:
    database: Database
    app: App
    attachments: AttachmentReader
    write_interval: float
    runners: Sequence[NamedRunner] = ()
    writes_per_minute: int | None = None
    writes_per_hour: int | None = None
    # Called right before each write. It raises Later if this process may no longer act.
    confirm_lease: Callable[[], None] = lambda: None

    @classmethod
    def from_settings(cls, settings: OperatorSettings) -> Self:
        engine, key = load_engine_settings(), read_private_key(settings.private_key_file)
        return cls(
            Database(settings.database),
            App(settings.github_api_url, settings.app_id, key, engine.github_timeout),
            AttachmentReader(settings.github_web_url),
            settings.write_interval,
            load_runners(settings),
            engine.writes_per_minute,
            engine.writes_per_hour,
        )

    @property
    def write_limits(self) -> WriteLimits:
        return WriteLimits(self.write_interval, self.writes_per_minute, self.writes_per_hour)

    def run(self, job: Job, failures: int = 0) -> Retry | None:
        with log_context(**job.log_fields):
            return self._attempt(job, failures)

    def _attempt(self, job: Job, failures: int) -> Retry | None:
        name = job.name
        try:
            self._call_handler(job, failures)
        except Later as wait:
            if str(wait):
                log.info("%s waits %.0f s: %s", name, wait.seconds, wait)
            return Retry(wait.seconds, failures)
        except Refused as error:
            # A webhook can outrun GitHub's own replicas, so what is missing is looked for again.
            looks = 1 if isinstance(error, OutOfReach) else len(LOOK_AGAIN_SECONDS)
            if isinstance(error, NotFound) and failures < looks:
                return Retry(LOOK_AGAIN_SECONDS[failures], failures + 1)
            log.warning("%s ends: %s", name, error)
        except Exception as error:
            expected = isinstance(error, Unavailable | sa.exc.OperationalError | sa.exc.TimeoutError)
            log.warning("%s failed: %s", name, reason_of(error), exc_info=not expected)
            if failures + 1 >= MAX_FAILURES:
                raise GaveUp(job, error) from None
            return Retry(min(2**failures, LONGEST_BACKOFF) * random.uniform(0.8, 1.0), failures + 1)
        return None

    def _call_handler(self, job: Job, failures: int) -> None:
        pace = Pace(
            self.database, job.installation_id, job.repository_id, self.write_limits, urgent=job.urgent
        )
        pace.check_limit()

        def before_write() -> None:
            pace.before_write()
            self.confirm_lease()

        with closing(Installation(self.app, job.installation_id, before_write)) as github:
            context = Context(job, self.database, github, self.attachments, self.runners, failures)
            try:
                HANDLERS[job.handler](context, **job.arguments)
            except RateLimited as limit:
                pace.note_limit(limit.seconds)
                raise Later(limit.seconds, str(limit)) from None
