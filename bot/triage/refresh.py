"""Rebuild the groups' summaries that a write or the passing of time has made due.

Readers do it before they read, so they need no worker. Any number may do it at once, and be killed.
"""

import time
from collections.abc import Collection, Sequence

from bot.source.brief import Brief, stored_brief
from bot.store.briefs import Briefs
from bot.store.database import Database, Row
from bot.store.members import Members, read_members
from bot.store.queue_groups import Summaries
from bot.store.repository_status import installations_of
from bot.triage.summary import summarize

# Groups stored in one statement. SQLite's other writers wait for it.
BATCH = 200
# Rebuilding a group of so many reports takes half as long as the rest of a page.
LARGE = 1000
_SEARCHED_FOR_BRIEF = 3


def refresh(
    database: Database,
    repository_id: int,
    now: float,
    group_ids: Collection[str] | None = None,
    *,
    hurried: bool = False,
) -> None:
    """One query when nothing is due. If `hurried`, a very large group is left to a worker's next round."""
    summaries, smaller_than = Summaries(database, repository_id), LARGE if hurried else None
    if rows := summaries.due(now, group_ids, smaller_than):
        _rebuild(database, repository_id, rows, now)
        # A group that lost some text meanwhile was not stored.
        read = {row.group_id: row.text_version for row in rows}
        still_due = summaries.due(now, group_ids, smaller_than)
        again = [row for row in still_due if read.get(row.group_id, row.text_version) != row.text_version]
        _rebuild(database, repository_id, again, now)


def refresh_all(database: Database) -> None:
    """For a worker, so that no page has much to do after a backfill, an upgrade or a quiet month."""
    for repository_id in installations_of(database):
        refresh(database, repository_id, time.time())


def _rebuild(database: Database, repository_id: int, due: Sequence[Row], now: float) -> None:
    # In the order in which the triggers lock them.
    due = sorted(due, key=lambda row: row.group_id)
    for start in range(0, len(due), BATCH):
        batch = due[start : start + BATCH]
        groups = read_members(database, repository_id, [row.group_id for row in batch])
        briefs = _newest_briefs(database, repository_id, groups)
        summaries = {id: summarize(members, briefs.get(id), now) for id, members in groups.items()}
        Summaries(database, repository_id).store(batch, summaries)


def _newest_briefs(database: Database, repository_id: int, groups: dict[str, Members]) -> dict[str, Brief]:
    """By group, from the newest active report that has one."""
    group_of = {
        issue.number: id
        for id, members in groups.items()
        for issue in [issue for issue in members.issues if issue.active][-_SEARCHED_FOR_BRIEF:]
    }
    stored = Briefs(database, repository_id).of_issues(group_of)
    newest = {id: stored[number] for number, id in group_of.items() if number in stored}
    return {id: brief for id, each in newest.items() if (brief := stored_brief(each))}
