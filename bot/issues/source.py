"""An issue's brief: used as it is stored, and read by a job of its own so that no comment waits for git."""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from bot.backends.mirror import CannotFetch
from bot.github.errors import Unavailable
from bot.jobs.context import Context
from bot.jobs.settings import stored_settings
from bot.memory.owners import Layout
from bot.source.apart import read_apart
from bot.source.brief import Brief, Links, stored_brief
from bot.source.clues import Clues
from bot.source.findings import informed, what_it_tells
from bot.source.git import Unreadable
from bot.source.names import misses_a_name
from bot.source.reading import read_brief, state_of
from bot.source.report import clues_of
from bot.store.briefs import Briefs
from bot.store.database import Row
from classifier import Diagnosis

log = logging.getLogger(__name__)

READING_SECONDS = 60
# After this long a job gives up its slot. Briefs that are only out of date then wait for the next push.
TURN_SECONDS = 20

_CLUES = TypeAdapter(Clues)


class Source:
    """What a job that diagnoses knows of the repository's code."""

    def __init__(self, context: Context, layout: Callable[[], Layout]) -> None:
        self._context = context
        self._layout = layout
        self._briefs = Briefs(context.database, context.job.repository_id)

    def clues(self, diagnosis: Diagnosis) -> Clues | None:
        """None when nothing in the report can be the project's, so that nothing is fetched for it."""
        clues = clues_of(diagnosis)
        if not clues or not ((lacks := misses_a_name(clues)) or clues.frames):
            return None
        layout = self._layout()
        ours = any(layout.has_namesake(frame.file) for frame in clues.frames)
        return clues if ours or (lacks and layout.has_sources) else None

    def inform(self, number: int, diagnosis: Diagnosis, clues: Clues) -> Diagnosis:
        row = self._briefs.load(number)
        if self._context.waits_for_source:
            brief = self._read_now(clues)
        elif row and clues.same_crash_as(_CLUES.validate_python(row.clues)):
            brief = stored_brief(row.brief)
        else:
            brief = None
        return informed(diagnosis, brief, Links(self._context.repository.page)) if brief else diagnosis

    def keep(self, number: int, clues: Clues | None, seen_at: float | None = None) -> None:
        """Call once the issue is stored. `seen_at` is for a crash that was reported before now."""
        row = self._briefs.load(number)
        before = _CLUES.validate_python(row.clues) if row else None
        if clues and clues != before:
            new_crash = not (before and clues.same_crash_as(before))
            self._briefs.save_clues(number, asdict(clues), seen_at, new_crash=new_crash)
        elif before and not clues:
            self._briefs.delete(number)
        if before and clues != before:
            # What was edited out may be a secret.
            self._context.database.scrub()
        if clues and not (row and row.read_from and clues == before):
            self._context.enqueue("read_source", "source")

    def _read_now(self, clues: Clues) -> Brief | None:
        context = self._context
        try:
            if context.mirrors:
                with context.mirrors.fresh(context.repository) as mirror:
                    return read_brief(mirror, clues, READING_SECONDS)
        except Exception as error:
            unexpected = not isinstance(error, CannotFetch | Unavailable | Unreadable)
            log.warning("The project's code is left out: %s", error, exc_info=unexpected)
        return None


def read_source(context: Context) -> None:
    """Fetch the repository, read the new crashes in it, and then the open ones whose brief is out of date."""
    briefs = Briefs(context.database, context.job.repository_id)
    if not (context.mirrors and stored_settings(context).read_source and briefs.next_to_read("")):
        return
    try:
        with context.mirrors.fresh(context.repository) as mirror:
            state, deadline = state_of(mirror, READING_SECONDS), time.monotonic() + TURN_SECONDS
            while (row := briefs.next_to_read(state)) and time.monotonic() < deadline:
                _read(context, briefs, row, mirror)
                briefs.update(row, read_from=state, read_at=time.time())
    except (CannotFetch, Unreadable) as error:
        log.warning("%s: its code is not read: %s", context.repository.full_name, error)
        return
    if row and not row.read_from:
        context.enqueue("read_source", "source")


def _read(context: Context, briefs: Briefs, row: Row, mirror: Path) -> None:
    """One that fails keeps its last brief, and holds up no other."""
    try:
        brief = read_apart(mirror, _CLUES.validate_python(row.clues), READING_SECONDS, row.seen_at)
    except Exception as error:
        name, unexpected = context.repository.full_name, not isinstance(error, Unreadable)
        log.warning("%s#%d: its code is not read: %s", name, row.number, error, exc_info=unexpected)
        return
    tells, told = (
        what_it_tells(each, has_comment=bool(row.wanted_comment)) for each in (brief, stored_brief(row.brief))
    )
    # With no `read_from`, a job that is cut short here asks for the comment again.
    inferred = brief.span if brief.inferred else None
    saved = briefs.update(row, brief=asdict(brief), inferred=inferred, read_from=None)
    if saved and row.open and not row.backfilled and (tells != told or (tells and not row.read_from)):
        context.read_again(row.number)
