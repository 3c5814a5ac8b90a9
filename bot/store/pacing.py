"""Each installation's share of GitHub, kept in the database so that every worker and restart honours it."""

import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import sqlalchemy as sa

from bot.core.job import Later, NoRoom
from bot.store.database import Database, Row
from bot.store.job_tables import writes
from bot.store.tables import installations

# GitHub allows 80 and 500. A write reaches it a little after it is booked, so the windows are longer too.
PER_MINUTE, PER_HOUR = 75, 480
MINUTE, HOUR = 62.0, 3605.0
# Only urgent jobs may use the last tenth of a limit.
RESERVED = 0.1
# A repository may have used this many times what is still free. Alone it gets five sixths, a newcomer always
# finds room, and rivals settle on like shares.
GREED = 5
# A write is booked no further ahead than this, which is as long as it can keep an urgent one waiting.
BOOK_AHEAD, URGENT_BOOK_AHEAD = 3.0, 10.0
# A job sleeps this long at most for its turn. For a longer wait it gives up its slot.
LONGEST_SLEEP = 8.0
# However many replies an account is allowed, it causes no more than this share of the hour's writes.
ACCOUNT_SHARE = 0.25
_SETTINGS = {MINUTE: "CRASHBOT_WRITES_PER_MINUTE", HOUR: "CRASHBOT_WRITES_PER_HOUR"}


@dataclass(frozen=True)
class WriteLimits:
    interval: float
    per_minute: int | None = None
    per_hour: int | None = None

    @property
    def windows(self) -> dict[float, int]:
        """The most writes for each length of time. An interval of 0 turns off those that are not given."""
        usual = (PER_MINUTE, PER_HOUR) if self.interval else (None, None)
        limits = {MINUTE: self.per_minute or usual[0], HOUR: self.per_hour or usual[1]}
        return {seconds: limit for seconds, limit in limits.items() if limit}


class Allowance(NamedTuple):
    account: str
    # In an hour, in one repository.
    writes: int
    # Asked only once they are used up.
    is_exempt: Callable[[], bool]


class Pace:
    """The writes of one job. Unless `patient`, it gives up its slot instead of queueing for its first."""

    def __init__(
        self,
        database: Database,
        installation_id: int,
        repository_id: int,
        limits: WriteLimits,
        *,
        urgent: bool = False,
        patient: bool = True,
    ) -> None:
        self.allowance: Allowance | None = None
        self._patient = patient
        self._database = database
        self._id = installation_id
        self._repository_id = repository_id
        self._limits = limits
        self._urgent = urgent
        self._has_written = False

    def note_limit(self, seconds: float) -> None:
        """GitHub has told this installation to wait."""
        self._database.upsert(installations, id=self._id, limited_until=self._database.now + seconds)

    def limited_for(self) -> float:
        row = self._database.first(_limit_query(self._database.now), {"installation": self._id})
        return max(float(row[0]), 0) if row else 0

    def check_limit(self) -> None:
        if wait := self.limited_for():
            raise Later(wait, "the installation is rate limited")

    def wait_for_room(self) -> float:
        """Seconds until a job that has only its writes left is worth starting."""
        if (wait := self.limited_for()) or not self._limits.windows:
            return wait
        usage = self._usage()
        turn_in: float = usage.last_at + self._limits.interval - usage.now
        return max(self._window_wait(usage), turn_in - BOOK_AHEAD, 0)

    def before_write(self) -> None:
        """Return when it is this write's turn, or raise Later."""
        self.check_limit()
        if not self._limits.windows:
            return
        if self.allowance and not self._has_written:
            self._check_allowance(self.allowance)
        slept, ahead = 0.0, URGENT_BOOK_AHEAD if self._urgent else BOOK_AHEAD
        while True:
            usage = self._usage()
            turn_in = max(usage.last_at + self._limits.interval - usage.now, 0)
            # A repository books one turn at a time, so repositories take turns however many jobs each has.
            pause = max(self._window_wait(usage), usage.own_last_at - usage.now, turn_in - ahead)
            if pause <= 0:
                if self._book(usage.number + 1, usage.now + turn_in):
                    time.sleep(turn_in)
                    self._has_written = True
                    return
            elif slept + pause > LONGEST_SLEEP or not (self._patient or self._has_written):
                raise NoRoom(max(pause, turn_in), self._what_limits(usage))
            else:
                # A job that has begun goes first, so that its comment is not left without its labels.
                pause += 0 if self._has_written else random.uniform(0.01, 0.03)
                time.sleep(pause)
                slept += pause

    def _check_allowance(self, allowance: Allowance) -> None:
        if HOUR not in self._limits.windows:
            return
        most = min(allowance.writes, math.ceil(self._limits.windows[HOUR] * ACCOUNT_SHARE))
        c = writes.c
        left = sa.select(c.at + HOUR - self._database.now).order_by(c.at.desc()).offset(most - 1).limit(1)
        theirs = c.installation_id == self._id, c.repository_id == self._repository_id
        oldest = self._database.first(left.where(*theirs, c.account == allowance.account))
        if oldest and oldest[0] > 0 and not allowance.is_exempt():
            reason = f"{allowance.account} has had its {most} writes an hour (CRASHBOT_REPLIES_PER_AUTHOR)"
            raise NoRoom(oldest[0], reason)

    def _what_limits(self, usage: Row) -> str:
        if full := [seconds for seconds, free in self._free_writes(usage).items() if free <= 0]:
            limit = f"{_SETTINGS[max(full)]} ({self._limits.windows[max(full)]})"
            return f"the repository has used its share of {limit}"
        return f"writes are CRASHBOT_WRITE_INTERVAL ({self._limits.interval:g} s) apart"

    def _book(self, number: int, at: float) -> bool:
        """False if another write was booked since the usage was read."""
        row = {"installation_id": self._id, "repository_id": self._repository_id, "urgent": self._urgent}
        booking = {"number": number, "at": at, "account": self.allowance.account if self.allowance else None}
        return bool(self._database.insert_all_new(writes, [row | booking]))

    def _usage(self) -> Row:
        values = {"installation": self._id, "repository": self._repository_id, "urgency": self._urgent}
        return self._database.run(_usage_query(self._database.now), values)[0]

    def _free_writes(self, usage: Row) -> dict[float, int]:
        counts = {MINUTE: (usage.minute, usage.own_minute), HOUR: (usage.hour, usage.own_hour)}
        return {
            seconds: self._free(limit, *counts[seconds]) for seconds, limit in self._limits.windows.items()
        }

    def _free(self, limit: int, used: int, own: int) -> int:
        free = limit - used - (0 if self._urgent else math.ceil(limit * RESERVED))
        # To stop half-way would cost another reading of the issue.
        finishing = self._has_written and not self._urgent
        return free if finishing else min(free, math.ceil((GREED * free - own) / (GREED + 1)))

    def _window_wait(self, usage: Row) -> float:
        full = [seconds for seconds, free in self._free_writes(usage).items() if free <= 0]
        return max((self._until_free(seconds, usage.now) for seconds in full), default=0)

    def _until_free(self, seconds: float, now: float) -> float:
        """Let the oldest writes leave the window, one by one, until there is room."""
        recent = writes.select().where(writes.c.installation_id == self._id, writes.c.at > now - seconds)
        rows = self._database.run(recent.order_by(writes.c.at))
        ours = [(row.repository_id, row.urgent) == (self._repository_id, self._urgent) for row in rows]
        used, own = len(rows), sum(ours)
        for row, is_ours in zip(rows, ours, strict=True):
            used, own = used - 1, own - is_ours
            if self._free(self._limits.windows[seconds], used, own) > 0:
                return float(row.at) + seconds - now
        return seconds


@cache
def _limit_query(now: sa.ColumnElement[float]) -> sa.Executable:
    return sa.select(installations.c.limited_until - now).filter_by(id=sa.bindparam("installation"))


@cache
def _usage_query(now: sa.ColumnElement[float]) -> sa.Executable:
    c = writes.c
    own = (c.repository_id == sa.bindparam("repository")) & (c.urgent == sa.bindparam("urgency"))
    in_minute, in_hour = c.at > now - MINUTE, c.at > now - HOUR
    return sa.select(
        now.label("now"),
        sa.func.coalesce(sa.func.max(c.number), 0).label("number"),
        sa.func.coalesce(sa.func.max(c.at), 0).label("last_at"),
        sa.func.coalesce(sa.func.max(c.at).filter(own), 0).label("own_last_at"),
        sa.func.count().filter(in_minute).label("minute"),
        sa.func.count().filter(in_minute & own).label("own_minute"),
        sa.func.count().filter(in_hour).label("hour"),
        sa.func.count().filter(in_hour & own).label("own_hour"),
    ).where(c.installation_id == sa.bindparam("installation"))


def forget_old_writes(database: Database) -> None:
    database.run(writes.delete().where(writes.c.at < database.now - HOUR))
