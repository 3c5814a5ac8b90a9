"""What the bot knows of one issue and has done to it."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import sqlalchemy as sa

from bot.github.models import Issue
from bot.store.action_tables import reply_claims
from bot.store.database import Database, Row
from bot.store.tables import commands, issues, offers
from classifier import Diagnosis, Facts
from classifier.masking import mask_data, mask_secrets

BATCH = 500
MAX_STORED_FRAMES = 200
MAX_STORED_DETAILS = 20
# The columns that quote the reporter.
_QUOTING = ("title", "diagnosis", "wanted_comment", "posted_comment")
_WORD = re.compile(r"[\w!#$%&*+/?@^~-]{4,}")
_OWN_CLAIM = sa.select(reply_claims.c.id).filter_by(
    repository_id=sa.bindparam("repository_id"), number=sa.bindparam("number")
)
_EARLIER_CLAIMS = sa.select(sa.func.count()).where(
    reply_claims.c.repository_id == sa.bindparam("repository_id"),
    reply_claims.c.author == sa.bindparam("author"),
    reply_claims.c.opened_at.between(sa.bindparam("start"), sa.bindparam("end")),
    reply_claims.c.id < _OWN_CLAIM.correlate(None).scalar_subquery(),
)


def issue_columns(issue: Issue, diagnosis: Diagnosis) -> dict[str, Any]:
    stored = diagnosis.to_dict()
    for crash, kept in zip(diagnosis.crashes, stored["crashes"], strict=True):
        kept["frames"] = [asdict(frame) for frame in crash.frames[:MAX_STORED_FRAMES]]
        kept["details"] = [mask_secrets(detail[:1000]) for detail in crash.details[:MAX_STORED_DETAILS]]
    return {
        # With the body, which may name a secret that the title only repeats.
        "title": mask_data([issue.title, issue.body])[0],
        "author": issue.author,
        "open": issue.open,
        "created_at": issue.created_at,
        "diagnosed_at": time.time(),
        "family": diagnosis.family,
        "confidence": diagnosis.confidence,
        "diagnosis": stored,
        "has_command": bool(diagnosis.facts.commands),
        "has_range": diagnosis.facts.good is not None,
    }


def _words(value: object) -> set[str]:
    return set(_WORD.findall(str(value)))


def issues_numbered(
    database: Database, repository_id: int, numbers: Sequence[int], columns: Sequence[str]
) -> Sequence[Row]:
    return database.run(_select(repository_id, columns).where(issues.c.number.in_(numbers)))


def all_issues(database: Database, repository_id: int, columns: Sequence[str]) -> Iterator[Row]:
    """By number, which must be among the columns."""
    query, after = _select(repository_id, columns).order_by(issues.c.number).limit(BATCH), 0
    while rows := database.run(query.where(issues.c.number > after)):
        yield from rows
        after = rows[-1].number


def opened_between(
    database: Database, repository_id: int, start: tuple[float, int], end: tuple[float, int] | None
) -> Sequence[Row]:
    """Their `number` and `diagnosed_at`. A bound is a time and a number, and `start` is left out."""
    place = sa.tuple_(issues.c.created_at, issues.c.number)
    query = _select(repository_id, ["number", "diagnosed_at"]).where(place > start)
    return database.run(query.where(place <= end) if end else query)


def commented_matches(database: Database, repository_id: int, *, only_open: bool) -> Sequence[Row]:
    """The `number`, `open` and `matches` of the issues for which the bot has a comment."""
    query = _select(repository_id, ["number", "open", "matches"])
    wanted = issues.c.wanted_comment.is_not(None), ~issues.c.backfilled
    return database.run(query.where(issues.c.open if only_open else sa.true(), *wanted))


def _select(repository_id: int, columns: Sequence[str]) -> sa.Select[*tuple[Any, ...]]:
    return sa.select(*(issues.c[name] for name in columns)).filter_by(repository_id=repository_id)


class Overtaken(Exception):
    """Another job has diagnosed the issue meanwhile."""


class IssueRecord:
    def __init__(self, database: Database, repository_id: int, number: int) -> None:
        self._database = database
        self._key: dict[str, Any] = {"repository_id": repository_id, "number": number}

    def load(self) -> Row | None:
        return self._database.row(issues, **self._key)

    def save(self, **columns: Any) -> None:
        """Create the row or overwrite these columns."""
        if (before := self.load()) and not before.open:
            self._note_reopening(columns, self._key)
        self._database.upsert(issues, **self._key, **columns)
        self._scrub_lost_text(before, columns)

    def save_over(self, before: Row | None, **columns: Any) -> None:
        """As `save`, for a job that is not the issue's own. Raises Overtaken if `before` is out of date."""
        if before:
            unchanged = self._key | {"diagnosed_at": before.diagnosed_at}
            self._note_reopening(columns, unchanged)
            saved = self._database.update(issues, unchanged, **columns)
        else:
            saved = bool(self._database.insert_all_new(issues, [self._key | columns]))
        if not saved:
            raise Overtaken
        self._scrub_lost_text(before, columns)

    def ensure(self, issue: Issue) -> None:
        """Create a row with no crash unless there is one, so that a correction has something to hang on."""
        columns = issue_columns(issue, Diagnosis([], Facts()))
        self._database.insert_if_new(issues, **self._key, **columns, wanted_labels=[])

    def update(self, **columns: Any) -> None:
        self._note_reopening(columns, self._key)
        self._database.update(issues, self._key, **columns)

    def note_comment(self, comment_id: int | None, text: str) -> None:
        """The diagnosis comment as GitHub has it now. An empty text is one that was deleted."""
        before, columns = self.load(), {"comment_id": comment_id, "posted_comment": mask_secrets(text)}
        if before and (before.comment_id, before.posted_comment) != tuple(columns.values()):
            self.update(**columns)
            self._scrub_lost_text(before, columns)

    def delete(self) -> None:
        self._database.delete(issues, **self._key)

    def forget_traces(self) -> None:
        """What other rows hold of it: its commands, its offer of a run, and regressions of it."""
        for table in (commands, offers):
            self._database.delete(table, **self._key)
        regressions = {"repository_id": self._key["repository_id"], "regression_of": self._key["number"]}
        self._database.update(issues, regressions, regression_of=None)

    def offer(self) -> Row | None:
        """The plan that the bot first showed for `/repro`."""
        return self._database.row(offers, **self._key)

    def save_offer(self, digest: str | None, shown_at: float) -> None:
        self._database.upsert(offers, **self._key, digest=digest, shown_at=shown_at)

    def claim_reply(self, author: str, at: float, seconds: float) -> int:
        """Returns how many of the author's issues from within `seconds` of this one claimed theirs first."""
        self._database.insert_if_new(reply_claims, **self._key, author=author, opened_at=at)
        around = {"author": author, "start": at - seconds, "end": at + seconds}
        return int(self._database.run(_EARLIER_CLAIMS, self._key | around)[0][0])

    def _scrub_lost_text(self, before: Row | None, columns: dict[str, Any]) -> None:
        """What someone edits out may be a secret that masking missed."""
        for name in _QUOTING:
            if before and name in columns and _words(getattr(before, name)) - _words(columns[name]):
                self._database.scrub()
                return

    def _note_reopening(self, columns: dict[str, Any], key: dict[str, Any]) -> None:
        """A reopened issue needs triage afresh. This comes first, so a job that is cut short repeats it."""
        if columns.get("open"):
            afresh = dict.fromkeys(("done_at", "asked_at", "snoozed_at", "snoozed_until"))
            self._database.update(issues, key | {"open": False}, reopened_at=time.time(), **afresh)
