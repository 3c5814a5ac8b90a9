"""/repro's part of the diagnosis comment: the offer to run, and afterwards what was proved."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Self

from bot.comments.capture import CAPTURE_PATH
from bot.comments.repro_plan import commands_of, render_draft, render_offer
from bot.comments.repro_result import render_proof
from bot.core.errors import Declined
from bot.core.plan import Plan, RunOptions
from bot.github.errors import Refused
from bot.github.models import Comment, Issue
from bot.github.repository import UnreadableFile
from bot.jobs.context import Context
from bot.repro.commits import Commits
from bot.repro.planning import Planner
from bot.settings.repository import RepositorySettings
from bot.store.database import Row
from bot.store.issues import IssueRecord
from bot.store.proofs import proofs_of, proved_releases
from bot.store.runs import Run, Runs
from classifier import Diagnosis
from classifier.analysis import with_family
from classifier.families import built_in_families
from classifier.results import UNKNOWN
from repro_runner.result import Releases


def planner_for(context: Context, settings: RepositorySettings) -> Planner:
    repository = context.repository
    usable = [
        runner for runner in context.runners if runner.settings.serves(repository.id, repository.full_name)
    ]
    return Planner(settings.repro, usable, repository.clone_url, repository.id, Commits(repository))


@dataclass(frozen=True)
class ReproState:
    """What is known of /repro on one issue."""

    planner: Planner
    issue: Issue
    first_offer: Row | None
    # Oldest first.
    runs: list[Run]
    # Asks GitHub, so it is called only when there is a request to make.
    capture_page: Callable[[], str | None] = lambda: None

    @classmethod
    def load(cls, context: Context, issue: Issue, settings: RepositorySettings) -> Self:
        database, repository_id = context.database, context.job.repository_id
        offer = IssueRecord(database, repository_id, issue.number).offer()
        runs = Runs(database, repository_id).of_issue(issue.number)
        return cls(planner_for(context, settings), issue, offer, runs, cache(lambda: _capture_page(context)))

    def with_evidence(self, diagnosis: Diagnosis) -> Diagnosis:
        """A debugger sees more than the report shows. It does not outrank a repository's own family."""
        built_in = built_in_families()
        results = [run.result for run in self._proofs(diagnosis) if run.result]
        found = [r.family for r in results if r.family != r.reported_family and r.family in built_in]
        if found and found[0] != diagnosis.family and diagnosis.family in (*built_in, UNKNOWN):
            return with_family(diagnosis, found[0])
        return diagnosis

    def section(self, diagnosis: Diagnosis, *, fixed: bool = False) -> str:
        """What a plan lacks is not worth anybody's time where the comment says that the crash is `fixed`."""
        if proofs := self._proofs(diagnosis):
            return render_proof(proofs[0])
        if not (self.planner.runners and self.planner.settings.enabled and diagnosis.crashes):
            return ""
        try:
            plan = self.offered(diagnosis)
        except Declined as reason:
            return "" if fixed else f"Maintainers: `/repro` cannot do as the reporter did. {reason}"
        return render_offer(
            plan, changed=self.first_offer is not None and self.first_offer.digest != plan.digest
        )

    def proved(self, diagnosis: Diagnosis) -> Releases | None:
        return proved_releases(self.runs, diagnosis.crashes[0].signature) if diagnosis.crashes else None

    def plan(self, diagnosis: Diagnosis, asked: RunOptions) -> Plan:
        day = datetime.fromtimestamp(self.issue.created_at, UTC).date()
        return self.planner.plan(diagnosis, f"{self.issue.title}\n{self.issue.body}", asked, day)

    def offered(self, diagnosis: Diagnosis) -> Plan:
        """What a bare /repro would run."""
        plan = self.plan(diagnosis, RunOptions())
        if plan.missing:
            raise Declined(render_draft(plan))
        return plan

    def note_showing(
        self, context: Context, diagnosis: Diagnosis, comment: str | None, posted: Comment | None
    ) -> None:
        """Call before the diagnosis comment is written. `posted` is that comment as it stands."""
        try:
            plan = self.offered(diagnosis) if diagnosis.crashes else None
        except Declined:
            plan = None
        record = context.issue_record(self.issue.number)
        first = self.first_offer
        if first and first.digest != (plan and plan.digest):
            record.save_offer(digest=None, shown_at=first.shown_at)
        # Until it is really there, nobody has seen it.
        elif plan and _shows(comment, plan) and not (first and _shows(posted.body if posted else None, plan)):
            record.save_offer(digest=plan.digest, shown_at=time.time())

    def was_shown(self, plan: Plan, posted: Comment | None, by_time: float) -> bool:
        first = self.first_offer
        if not (first and first.digest == plan.digest and first.shown_at <= by_time):
            return False
        # Once a run has proved something, that takes the offer's place in the comment.
        ran = (run.plan.job for run in self.runs if run.approval)
        same = ((commands_of(job), job.files) == (commands_of(plan.job), plan.job.files) for job in ran)
        return _shows(posted.body if posted else None, plan) or any(same)

    def _proofs(self, diagnosis: Diagnosis) -> list[Run]:
        return proofs_of(self.runs, diagnosis.crashes[0].signature) if diagnosis.crashes else []


def _capture_page(context: Context) -> str | None:
    """The repository's address, if it has committed the capture script."""
    try:
        return context.repository.page if context.repository.file(CAPTURE_PATH) else None
    except (Refused, UnreadableFile):
        return None


def _shows(comment: str | None, plan: Plan) -> bool:
    # GitHub may tidy the spaces of a comment.
    return "".join(render_offer(plan, changed=False).split()) in "".join((comment or "").split())
