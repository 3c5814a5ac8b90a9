"""Read a repository's existing issues into memory, a page at a time. It never writes to GitHub."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

import sqlalchemy as sa

from bot.commands.finding import without_commands
from bot.github.history import History, PastIssue
from bot.handlers.decision import Snapshot, Wanted
from bot.memory.activity import activity_changes
from bot.memory.recall import Memory, Reading
from bot.memory.regrouping import place_again
from bot.store.database import Database, Row
from bot.store.inbox import add_job, jobs_since
from bot.store.index import StoredIndex
from bot.store.issues import IssueRecord, Overtaken
from bot.store.memory_tables import backfills
from classifier.families import built_in_families
from classifier.results import UNKNOWN
from classifier.similarity import profile

# What is read under another version is read again. Add one whenever more is kept of each issue.
VERSION = profile.VERSION + 1
PAGE_SIZE = 50
# This share of the hour's quota is left for live work.
RESERVE = 0.5


@dataclass(frozen=True)
class Progress:
    read: int
    total: int
    finished: bool
    # Seconds to wait before the next page.
    pause: float


class Backfill:
    def __init__(self, database: Database, repository_id: int) -> None:
        self._database = database
        self._repository_id = repository_id
        self._row = backfills.c.repository_id == repository_id

    def state(self) -> Row | None:
        return self._database.first(sa.select(backfills).where(self._row))

    def restart(self) -> None:
        self._save(None, 0, 0, finished=False)

    def read_page(self, history: History, memory: Memory) -> Progress:
        """Go on from where any earlier run stopped. A page that was cut short is read again."""
        state = self.state()
        cursor, read = (state.cursor, state.issues_read) if state and state.version == VERSION else (None, 0)
        asked_at = time.time()
        page = history.issues(cursor, PAGE_SIZE)
        try:
            for past in page.issues:
                self.load(memory, past, asked_at)
        finally:
            self._repeat_overwritten_jobs(page.issues, asked_at)
        read += len(page.issues)
        self._save(page.cursor, read, page.total, finished=page.last)
        pause = page.quota_reset_at - time.time() if page.quota_left <= RESERVE and not page.last else 0
        return Progress(read, max(read, page.total), page.last, max(pause, 0))

    def load(self, memory: Memory, past: PastIssue, read_at: float) -> Wanted | None:
        """What the bot would say of the issue, or None if there was nothing to store."""
        # The issue's own job may run at any moment, and sees more.
        with suppress(Overtaken):
            return self._load(memory, past, read_at)
        return None

    def _load(self, memory: Memory, past: PastIssue, read_at: float) -> Wanted | None:
        number = past.issue.number
        comments = [replace(comment, body=without_commands(comment.body)) for comment in past.comments]
        reading = memory.read(Snapshot(past.issue, comments))
        record = IssueRecord(self._database, self._repository_id, number)
        before = record.load()
        if not (before or reading.signature) or (before and before.diagnosed_at > read_at):
            return None
        activity = activity_changes(past.issue, past.latest, before)
        if before and not before.backfilled and self._live_reading_stands(reading, before):
            diagnosis = before.diagnosis | memory.stated_version(reading)
            record.save_over(
                before, open=past.issue.open, diagnosis=diagnosis, **asdict(past.ending), **activity
            )
            if row := record.load():
                place_again(self._database, row, reading.rulings)
            return None
        wanted = memory.remember(reading, past.ending, before, backfilled=True)
        if activity:
            record.update(**activity)
        return wanted

    def _repeat_overwritten_jobs(self, loaded: Sequence[PastIssue], read_at: float) -> None:
        """The page knows nothing of a deletion, an edit or an assignment that came while it loaded."""
        subjects = {f"issue {past.issue.number}" for past in loaded}
        for job in jobs_since(self._database, self._repository_id, read_at):
            if job.subject in subjects:
                add_job(self._database, job)

    def _live_reading_stands(self, reading: Reading, before: Row) -> bool:
        """A live job also sees attachments, all comments and /repro's evidence. New families beat it."""
        if not StoredIndex(self._database, self._repository_id, before.number).own_profile():
            return False
        family, project = reading.corrected.family, reading.corrected.project
        by_project = family in project.tables or before.family not in (*built_in_families(), UNKNOWN)
        return before.signature != reading.signature or family == before.family or not by_project

    def _save(self, cursor: str | None, read: int, total: int, *, finished: bool) -> None:
        self._database.upsert(
            backfills,
            repository_id=self._repository_id,
            version=VERSION,
            cursor=cursor,
            issues_read=read,
            issues_total=total,
            finished=finished,
        )
