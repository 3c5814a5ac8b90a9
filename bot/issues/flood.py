"""What one account can make the bot write. Its crashes are read and queued all the same."""

import logging
from functools import cache

from bot.github.models import Role
from bot.jobs.context import Context
from bot.store.pacing import Allowance

log = logging.getLogger(__name__)

WINDOW_SECONDS = 3600
# For each issue that an account may have answered: a comment, labels, and a change to both.
WRITES_PER_REPLY = 4


class Account:
    """Whoever wrote the text that the bot is about to answer, and when."""

    def __init__(self, context: Context, login: str, wrote_at: float) -> None:
        self._context, self._login, self._wrote_at = context, login, wrote_at
        self._limit = context.replies_per_author
        self._is_maintainer = cache(lambda: context.repository.role(login) >= Role.TRIAGE)

    def pay_for_writes(self) -> None:
        """This job's writes wait if the account has caused too many, as by editing its issues."""
        if self._limit and self._context.pace:
            writes = self._limit * WRITES_PER_REPLY
            self._context.pace.allowance = Allowance(self._login, writes, self._is_maintainer)

    def is_flooding(self, number: int) -> bool:
        """Call before the first write on a stored issue. The answer is the same however often it is asked."""
        if not self._limit:
            return False
        record = self._context.issue_record(number)
        # By when they were written, so that catching up after an outage is not taken for a flood.
        ahead = record.claim_reply(self._login, self._wrote_at, WINDOW_SECONDS)
        if ahead < self._limit or self._is_maintainer():
            return False
        log.info(
            "%s#%d: only queued, as %s is over CRASHBOT_REPLIES_PER_AUTHOR (%d an hour)",
            self._context.repository.full_name,
            number,
            self._login,
            self._limit,
        )
        return True
