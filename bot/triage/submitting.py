"""Record an action, show it at once, and leave a job to make GitHub follow. All of it, or none."""

import hashlib
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.core.errors import Declined
from bot.core.job import Job
from bot.github.models import Role
from bot.memory.corrector import Corrector, correcting
from bot.settings.repository import RepositorySettings
from bot.store.actions import ActionRecord
from bot.store.corrections import Actor
from bot.store.database import Database, DatabaseError, Row
from bot.store.inbox import add_delivery
from bot.store.issue_sets import Issues
from bot.store.queue_groups import is_deadlock
from bot.store.repositories import stored_repository
from bot.triage.actions.action import Action, Plan, source_of
from bot.triage.actions.known import ACTIONS
from bot.triage.actions.selection import ID, Selection, select_groups
from bot.triage.outcomes import Outcome, describe, is_undoable
from bot.triage.seen import check_unchanged
from bot.triage.undoing import plan_undo

IN_SHADOW = "This repository is in shadow mode, so the bot writes nothing to GitHub and starts no run."


@dataclass(frozen=True)
class Request:
    action: str
    group_ids: Sequence[str]
    arguments: Mapping[str, str]
    # Each as `bot.triage.seen.Seen` writes it.
    seen: Sequence[str] = ()


@dataclass(frozen=True)
class Maintainer:
    """Someone at one repository's queue. Every method raises Declined."""

    database: Database
    repository_id: int
    login: str
    # What GitHub has just said.
    role: Role

    def preview(self, request: Request) -> Plan:
        action = _action(request.action)
        return self._plan(action, request, self._permitted(action), time.time())

    def submit(self, request: Request, key: str) -> Outcome:
        """The same `key` twice is one action."""
        action = _action(request.action)
        repository, record = self._permitted(action), self._record(_id(self.repository_id, self.login, key))

        def change(corrector: Corrector) -> None:
            if record.load() is None:
                plan = self._plan(action, request, repository, corrector.actor.at)
                self._store(record, repository, action, plan, corrector.actor.at)
                _correct(corrector, record.id, plan)

        return self._atomically(record, change)

    def undo(self, action_id: str) -> Outcome:
        """Take back what the action changed, but not what anyone has changed since."""
        earlier, taken = self._existing(action_id)
        action = ACTIONS[taken.action]
        # A run must be stoppable in shadow mode too.
        repository = self._permitted(replace(action, on_github=False) if action.about_runs else action)
        record = self._record(_id(self.repository_id, "", action_id))

        def change(corrector: Corrector) -> None:
            if (tried := record.load()) and tried.status != "declined":
                return
            if not is_undoable(earlier.load() or taken):
                raise Declined("That cannot be undone.")
            # One that GitHub refused is tried again.
            record.delete()
            plan = plan_undo(earlier, taken)
            self._store(record, repository, action, plan, corrector.actor.at, undoes=action_id)
            earlier.update(undone=True)
            for position in reversed(range(max(len(step.corrections) for step in plan.steps))):
                corrector.take_back(source_of(action_id, position))

        return self._atomically(record, change)

    def dismiss(self, action_id: str) -> None:
        """Its author has seen that it failed, so what they typed need not be kept."""
        record, taken = self._existing(action_id)
        if taken.login == self.login and taken.status == "declined":
            with self.database.transaction():
                record.update(dismissed=True)
                for step in record.failed_steps():
                    record.update_step(step.number, task=step.task | {"text": None})

    def _atomically(
        self, record: ActionRecord, change: Callable[[Corrector], None], retries: int = 2
    ) -> Outcome:
        try:
            with correcting(
                self.database, self.repository_id, Actor(self.login, source_of(record.id))
            ) as corrector:
                # Now that it is this one's turn, so that actions are stored in the order in which they hold.
                corrector.actor = replace(corrector.actor, at=time.time())
                change(corrector)
        except DatabaseError as error:
            if retries and is_deadlock(error):
                return self._atomically(record, change, retries - 1)
            raise
        return describe(*self._existing(record.id))

    def _plan(self, action: Action, request: Request, repository: Row, now: float) -> Plan:
        if action.needs_group and not request.group_ids:
            raise Declined("Select a group first.")
        groups = select_groups(self.database, self.repository_id, request.group_ids, now)
        check_unchanged(groups, request.seen, counts_reports=action.counts_reports)
        settings = RepositorySettings.model_validate(repository.settings)
        return action.plan(
            Selection(self.database, self.repository_id, groups, request.arguments, now, settings)
        )

    def _store(
        self,
        record: ActionRecord,
        repository: Row,
        action: Action,
        plan: Plan,
        at: float,
        undoes: str | None = None,
    ) -> None:
        pending = any(step.pending for step in plan.steps)
        record.create(
            plan.steps,
            action=action.name,
            login=self.login,
            role=int(self.role),
            made_at=at,
            status="pending" if pending else "done",
            summary=plan.summary,
            history_text=plan.history_text,
            undoes=undoes,
            undone=False,
        )
        Issues(self.database, self.repository_id).change({step.number: step.after for step in plan.steps})
        if pending:
            # With an issue's slash commands, so that the two cannot both start a run.
            in_line = action.about_runs and len(plan.steps) == 1
            subject = f"commands {plan.steps[0].number}" if in_line else f"action {record.id}"
            job = Job(
                "carry_out_act", repository.installation_id, repository.id, subject, {"act_id": record.id}
            )
            add_delivery(self.database, str(uuid.uuid4()), "action", [job])

    def _permitted(self, action: Action) -> Row:
        if self.role < action.role:
            raise Declined(f"That needs {action.role.name.lower()} permission in this repository.")
        if not (repository := stored_repository(self.database, self.repository_id)):
            raise Declined("Nothing is stored of this repository.")
        if action.on_github and repository.settings.get("shadow"):
            raise Declined(IN_SHADOW)
        return repository

    def _record(self, action_id: str) -> ActionRecord:
        return ActionRecord(self.database, self.repository_id, action_id)

    def _existing(self, action_id: str) -> tuple[ActionRecord, Row]:
        record = self._record(action_id)
        if (taken := record.load() if ID.fullmatch(action_id) else None) is None:
            raise Declined("There is no such action.")
        return record, taken


def _action(name: str) -> Action:
    if name not in ACTIONS:
        raise Declined("There is no such action.")
    return ACTIONS[name]


def _id(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def _correct(corrector: Corrector, action_id: str, plan: Plan) -> None:
    wanted = [
        (step.number, position, kind, value)
        for step in plan.steps
        for position, (kind, value) in enumerate(step.corrections)
    ]
    # Families last, since they hold for the groups that the links leave.
    for number, position, kind, value in sorted(wanted, key=lambda each: each[2] == "family"):
        corrector.actor = replace(corrector.actor, source=source_of(action_id, position))
        match kind:
            case "family":
                corrector.set_family(number, value)
            case "duplicate":
                corrector.set_duplicate(number, value)
            case "unlinked":
                corrector.set_unlinked(number)
            case "distinct":
                corrector.set_distinct(number)
            case "undo":
                corrector.undo(number, value)
    for number, old_issues in plan.invited.items():
        corrector.invite(number, old_issues)
