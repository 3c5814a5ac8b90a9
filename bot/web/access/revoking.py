"""Someone has withdrawn their authorization of the App. Every server must know at its next request."""

import time

from pydantic import BaseModel, Field

from bot.store.database import Database
from bot.store.sessions import Sessions
from bot.store.upkeep import Mark

_REVOKED = "authorization revoked"


class _Sender(BaseModel):
    login: str = Field(pattern=r"^[\w-]{1,100}$")


class Revocation(BaseModel):
    sender: _Sender

    def carry_out(self, database: Database) -> None:
        Sessions(database).end_all_of(self.sender.login)
        # Set even if it is earlier than the last, since only a change matters.
        Mark(database, _REVOKED).overwrite(time.time())


def last_revocation(database: Database) -> float | None:
    """What GitHub said of any script's token before this is asked again."""
    return Mark(database, _REVOKED).read()
