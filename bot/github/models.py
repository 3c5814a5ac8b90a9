"""What the gateway reads, reduced to what the bot uses."""

from dataclasses import dataclass
from enum import IntEnum

MEMBERS = ("OWNER", "MEMBER", "COLLABORATOR")


class Role(IntEnum):
    """What a person may do in a repository. Each role includes those before it."""

    ANYONE = 0
    TRIAGE = 1
    WRITE = 2


@dataclass(frozen=True)
class Issue:
    number: int
    title: str
    body: str
    author: str | None
    created_at: float
    labels: tuple[str, ...] = ()
    open: bool = True
    locked: bool = False
    is_pull_request: bool = False
    assignees: tuple[str, ...] = ()
    # GitHub's own, which is not its number.
    id: int = 0
    closed_at: float | None = None
    closed_as: str | None = None


@dataclass(frozen=True)
class ChangedIssue:
    number: int
    created_at: float
    updated_at: float


@dataclass(frozen=True)
class Comment:
    id: int
    body: str
    by_bot: bool = False
    by_us: bool = False
    author: str | None = None
    created_at: float = 0
    # As GitHub shows it. That is no permission, and it misses the private members of an organisation.
    by_member: bool = False


@dataclass(frozen=True)
class LabelEvent:
    name: str
    added: bool
    by_us: bool
    # The actor's login, unless that is a bot.
    person: str | None = None
    id: int = 0
    at: float = 0


@dataclass(frozen=True)
class Commit:
    sha: str
    # The login of its author, if that is a person with an account.
    author: str | None
