"""The job that carries an action to GitHub, a step at a time, from wherever an earlier attempt stopped."""

import logging
import time
from functools import cached_property

from bot.commands.command import Call
from bot.comments.markdown import as_plain_text
from bot.core.errors import Declined
from bot.core.job import Later
from bot.github.errors import Gone, OutOfReach, RateLimited, Refused, Unavailable
from bot.github.models import Role
from bot.jobs.context import Context
from bot.jobs.settings import current_settings, stored_settings
from bot.settings.repository import RepositorySettings
from bot.store.actions import ActionRecord, Step
from bot.store.database import Row
from bot.store.issue_sets import Issues
from bot.triage.actions.action import DeclinedForAll, Work, source_of
from bot.triage.actions.known import ACTIONS
from bot.triage.submitting import IN_SHADOW
from bot.triage.undoing import unchanged
from classifier.masking import mask_secrets

log = logging.getLogger(__name__)

# A job gives up its slot after this long.
TURN_SECONDS = 10
# With waits that double from 1 s, these span over half an hour. Then the queue stops showing what is not so.
MOST_FAILURES = 12
# An earlier action whose job was dropped must not hold up the later ones for good.
LONGEST_QUEUEING = 24 * 3600
_MOST_REASON = 600


def carry_out_act(context: Context, act_id: str) -> None:
    """Stored jobs hold both names."""
    record = ActionRecord(context.database, context.job.repository_id, act_id)
    if (taken := record.load()) is None or taken.status != "pending":
        return
    _Attempt(context, record, taken).run()
    status = "declined" if record.failed_steps() else "done"
    with context.database.transaction():
        if status == "declined" and taken.undoes:
            record.other(taken.undoes).update(undone=False)
        record.update(status=status)
    log.info("Action %s, %s by %s: %s", act_id[:8], taken.action, taken.login, status)


class _Attempt:
    def __init__(self, context: Context, record: ActionRecord, taken: Row) -> None:
        self._context = context
        self._record = record
        self._taken = taken
        self._action = ACTIONS[taken.action]

    def run(self) -> None:
        deadline, progressed = time.monotonic() + TURN_SECONDS, False
        try:
            for step in self._record.pending_steps():
                if time.monotonic() > deadline:
                    raise Later(0)
                if any(map(self._is_ahead, self._record.pending_on(step.number))):
                    raise Later(min(0.2 + (time.time() - self._taken.made_at) / 10, 30))
                self._take(step)
                progressed = True
        except DeclinedForAll as reason:
            self._decline_the_rest(str(reason))
        except (Later, RateLimited):
            raise
        except Exception as error:
            # A long action meets many passing faults, which must not add up.
            if progressed and isinstance(error, Unavailable):
                raise Later(1, str(error)) from None
            if self._context.failures < MOST_FAILURES:
                raise
            log.warning("Action %s is given up: %s", self._taken.id[:8], error)
            self._decline_the_rest("The bot tried for half an hour and failed. See how it stands on GitHub.")

    def _is_ahead(self, other: Row) -> bool:
        """An issue's actions reach GitHub in their order, but stopping a run waits for no other kind."""
        taken = self._taken
        in_line = other.action == taken.action or not (
            self._action.about_runs or ACTIONS[other.action].about_runs
        )
        earlier = in_line and other.made_at < taken.made_at and other.undoes != taken.id
        return bool(
            (earlier or other.action_id == taken.undoes) and other.made_at > time.time() - LONGEST_QUEUEING
        )

    def _take(self, step: Step) -> None:
        try:
            self._do(step)
        except DeclinedForAll:
            raise
        except OutOfReach:
            raise DeclinedForAll("The App can no longer reach this repository.") from None
        except Gone:
            self._context.read_again(step.number)
            self._decline(step, "The issue has been deleted or transferred.")
        except Declined as reason:
            self._decline(step, str(reason))
        except Refused as error:
            self._decline(step, f"GitHub refused: {str(error).partition(': ')[2] or error}")
        else:
            # What was typed is kept only until it has arrived.
            self._record.update_step(step.number, pending=False, task=step.task | {"text": None})

    def _do(self, step: Step) -> None:
        taken, record = self._taken, self._record
        if taken.undoes:
            record = record.other(taken.undoes)
            done = record.step(step.number)
            if done is None or done.problem or not done.progress:
                return
            step = done
        elif not step.progress and ((now := record.load()) is None or now.undone):
            return
        key = source_of(taken.id, step.number)
        call = Call(
            self._context, self._settings, step.number, taken.login, Role(taken.role), key, taken.made_at
        )
        if work := self._action.undo if taken.undoes else self._action.work:
            work(Work(call, record, step.task, dict(step.progress)))

    @cached_property
    def _settings(self) -> RepositorySettings:
        # Stopping a run waits for nothing.
        if not self._action.on_github or (self._action.about_runs and self._taken.undoes):
            return stored_settings(self._context)
        settings = current_settings(self._context)
        if settings.shadow:
            raise DeclinedForAll(IN_SHADOW)
        if self._context.repository.archived:
            raise DeclinedForAll("This repository is archived, so nothing can be changed on GitHub.")
        return settings

    def _decline_the_rest(self, reason: str) -> None:
        for step in self._record.pending_steps():
            self._decline(step, reason)

    def _decline(self, step: Step, reason: str) -> None:
        """GitHub did not follow, so the queue no longer shows the step."""
        record = self._record
        along = [other for other in record.steps() if other.task.get("along_with") == step.number]
        withdrawn = {each.number: each.before for each in unchanged(record, [step, *along])}
        with record.database.transaction():
            Issues(record.database, record.repository_id).change(withdrawn)
            for other in along:
                record.update_step(other.number, problem="")
            problem = as_plain_text(mask_secrets(reason))[:_MOST_REASON]
            record.update_step(step.number, pending=False, problem=problem)
