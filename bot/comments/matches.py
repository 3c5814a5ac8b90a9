"""What the comment says about earlier issues."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bot.comments.markdown import code_span, link

QUOTED_LENGTH = 240
_CLOSED_AS = {"not_planned": "closed as not planned", "duplicate": "closed as a duplicate"}


@dataclass(frozen=True)
class Earlier:
    """An issue that the one in hand resembles."""

    number: int
    # `confirmed`: a person said so, of this very issue.
    certainty: Literal["similar", "likely", "confirmed"]
    # None when nothing is stored of it.
    open: bool | None = None
    closed_as: str | None = None
    fix_pull: int | None = None
    fix_commit: str | None = None
    # The first release with the fix, and whether the reporter's version has the fix.
    release: str | None = None
    version: str | None = None
    has_fix: bool | None = None
    # The trace gives that version, and the report does not.
    inferred: bool = False
    # When no commit closed it: the address and the gist of the maintainer's reply that solved it.
    reply: str | None = None
    gist: str | None = None
    reply_confirmed: bool = False

    @property
    def sure(self) -> bool:
        return self.certainty != "similar"


def duplicate_claim(match: Earlier) -> str:
    claim = "Duplicate" if match.certainty == "confirmed" else "Likely duplicate"
    # GitHub takes "Duplicate of #N" for a command, so the words are set apart from the number.
    headline = f"**{claim}:** {_mention(match)}"
    theirs = code_span(match.version or "", 60) + (" (inferred from the trace)" if match.inferred else "")
    if match.reply and match.gist:
        reply = link("A maintainer's reply", match.reply)
        outcome = "solved it for that reporter" if match.reply_confirmed else "closed it"
        return f"{headline}\n\n{reply} {outcome}:\n\n> {code_span(match.gist, QUOTED_LENGTH)}"
    if match.has_fix is None:
        return headline
    if match.has_fix:
        advice = f"Maintainers: **possible regression**. The report is from {theirs}, which has that fix."
    elif match.release:
        advice = f"**Upgrade to {code_span(match.release, 60)}** or later: {theirs} does not have that fix."
    else:
        advice = f"{theirs} does not have that fix, and no release is known to have it yet."
    return f"{headline}\n\n{advice}"


def similar_list(matches: Sequence[Earlier]) -> str:
    return f"Similar: {', '.join(map(_mention, matches))}." if matches else ""


def _mention(match: Earlier) -> str:
    if match.open is None:
        return f"#{match.number}"
    state = "open" if match.open else _CLOSED_AS.get(match.closed_as or "", "closed")
    if fix := f"#{match.fix_pull}" if match.fix_pull else (match.fix_commit or "")[:10]:
        released = f", released in {code_span(match.release, 60)}" if match.release else ""
        state = f"closed by {fix}{released}"
    return f"#{match.number} ({state})"
