"""The maintainer's brief: plain values, which can be stored and shown without git."""

from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Kind = Literal["name", "module", "keyword", "flag", "architecture"]


@dataclass(frozen=True, slots=True)
class Lacked:
    """What the history says of a name that the reporter's version does not have."""

    kind: Kind
    # As the error spells it: untrusted.
    name: str
    # `unreleased`: only the default branch has it.
    state: Literal["added", "removed", "unreleased"]
    # A file that has it, and at which commit.
    path: str
    commit: str
    # The release that added or removed it. None when only the default branch has that change.
    release: str | None = None
    last_with_it: str | None = None


@dataclass(frozen=True, slots=True)
class Mention:
    """A commit. Its author is left out, so that the brief mentions nobody."""

    commit: str
    subject: str
    time: int
    pull: int | None = None
    # The first release that has it, or a cherry-pick of it.
    release: str | None = None
    # It changed the trace's files, but not its functions.
    beside: bool = False
    # Versions both before and after it have the trace's lines.
    may_have: bool = False

    @property
    def day(self) -> str:
        return datetime.fromtimestamp(self.time, UTC).date().isoformat()

    @property
    def name(self) -> str:
        return f"#{self.pull}" if self.pull else self.commit[:10]


@dataclass(frozen=True, slots=True)
class OwnFrame:
    path: str
    line: int
    function: str
    # The lines round it, of which the first is line `start`.
    start: int
    source: list[str]


@dataclass(frozen=True)
class Brief:
    # A commit that has the trace's lines, and the releases that have them, oldest first.
    revision: str | None = None
    releases: list[str] = field(default_factory=list)
    # The version that the report gives, when the project has one of that name.
    stated: str | None = None
    # How the trace bears on it. `older`: every release with the trace's lines came before it.
    agreement: Literal["agrees", "older", "differs"] | None = None
    # Innermost first.
    frames: list[OwnFrame] = field(default_factory=list)
    # How the project's innermost frame came to fail; see `ERRORS`.
    error: Literal["check", "accident", "below"] | None = None
    last_change: Mention | None = None
    # Likeliest fix first.
    changes: list[Mention] = field(default_factory=list)
    likely_fix: str | None = None
    # The version that is said to work, and the commits after it that touch the trace, likeliest cause first.
    good: str | None = None
    suspects: list[Mention] = field(default_factory=list)
    lacked: Lacked | None = None

    @property
    def fix(self) -> Mention | None:
        return next((change for change in self.changes if change.commit == self.likely_fix), None)

    @property
    def inferred(self) -> bool:
        """The trace, and not the reporter's word, gives the version."""
        return bool(self.revision) and self.agreement != "agrees"

    @property
    def span(self) -> str:
        """The versions with the trace's lines, in words."""
        if not self.releases:
            return (self.revision or "")[:10]
        first, last = self.releases[0], self.releases[-1]
        return first if first == last else f"{first} {'or' if len(self.releases) == 2 else 'to'} {last}"

    @property
    def about_version(self) -> str:
        if not self.inferred:
            return f"The trace fits the stated version, {self.stated}."
        unlike = f" The report says {self.stated}, which does not fit it." if self.stated else ""
        return f"Inferred from the trace: {'' if self.releases else 'a commit near '}{self.span}.{unlike}"

    @property
    def about_error(self) -> str:
        return ERRORS[self.error] if self.error else ""

    def remarks(self, mention: Mention) -> list[str]:
        later = mention in self.changes and not mention.may_have
        said = {
            "likely fix": mention.commit == self.likely_fix,
            f"#{mention.pull}": mention.pull and f"#{mention.pull}" not in mention.subject,
            f"released in {mention.release}" if mention.release else "not released": later,
            "elsewhere in the file": mention.beside,
            "the reporter may have it": mention.may_have,
        }
        return [remark for remark, holds in said.items() if holds]

    def to_dict(self) -> dict[str, Any]:
        return {"changed_by": [change.commit for change in self.changes], **asdict(self)}


def stored_brief(stored: dict[str, Any] | None) -> Brief | None:
    return _reader().validate_python(stored) if stored else None


@cache
def _reader() -> "TypeAdapter[Brief]":
    # Late, since `crashbot analyze` needs none.
    from pydantic import TypeAdapter

    return TypeAdapter(Brief)


ERRORS = {
    "check": "The error is a deliberate check.",
    "accident": "The error is an accident: no check on that line raises it.",
    "below": "The error comes from code that this line calls.",
}


@dataclass(frozen=True, slots=True)
class Links:
    """Addresses under a repository's web page. Without one they are empty."""

    page: str | None = None

    def line(self, commit: str | None, path: str, line: int | None = None) -> str:
        return self._under(f"blob/{commit}/{quote(path)}{f'#L{line}' if line else ''}")

    def change(self, mention: Mention) -> str:
        return self._under(f"pull/{mention.pull}" if mention.pull else f"commit/{mention.commit}")

    def _under(self, path: str) -> str:
        return f"{self.page}/{path}" if self.page else ""
