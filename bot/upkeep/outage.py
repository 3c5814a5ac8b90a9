"""After an outage longer than GitHub's record of deliveries, ask the repositories what happened."""

import logging
from collections.abc import Iterable
from contextlib import closing
from datetime import datetime

from bot.core.job import Job
from bot.github.app import App, Installation
from bot.github.errors import NoAccess, NotFound, Refused
from bot.store.database import Database
from bot.store.inbox import add_delivery
from bot.store.repositories import list_repositories
from bot.upkeep.turn import Turn

log = logging.getLogger(__name__)


def reading_of_issues(installation_id: int, repository_id: int, since: float) -> Job:
    return Job("catch_up_issues", installation_id, repository_id, "catch-up", {"since": since})


def reading_of_installation(installation_id: int, since: float) -> Job:
    return Job("catch_up_installation", installation_id, 0, "catch-up", {"since": since})


def reading_again(installation_id: int, repository_id: int, since: float) -> list[Job]:
    """With a backfill, since nothing else shows which issues were deleted."""
    backfill = Job("start_backfill", installation_id, repository_id, "backfill")
    return [reading_of_issues(installation_id, repository_id, since), backfill]


def ask_once(database: Database, outage: float, jobs: Iterable[Job]) -> None:
    """`outage` is a time that tells it from other outages."""
    for job in jobs:
        guid = f"outage-{outage:.0f}-{job.handler}-{job.installation_id}-{job.repository_id}"
        add_delivery(database, guid, job.handler, [job])


def installed_on(app: App, turn: Turn, installation_id: int) -> set[int]:
    """The ids of its repositories: none if it is gone. One that is suspended raises NoAccess."""
    with closing(Installation(app, installation_id)) as installation:
        try:
            return turn.ask(installation.repository_ids)
        except NotFound:
            return set()


def search_repositories(database: Database, app: App, turn: Turn, since: float) -> None:
    """Ask for the jobs that the lost deliveries would have brought. Repeating it adds none."""
    log.warning("GitHub's record of deliveries may not cover the outage, so each repository is read")
    # Installation 0 holds the exports that `crashbot backfill` loads.
    known = {row.id: row.installation_id for row in list_repositories(database) if row.installation_id > 0}
    jobs, found = list[Job](), set[int]()
    for installation in turn.ask(app.installations):
        try:
            installed = installed_on(app, turn, installation["id"])
        except (NoAccess, Refused) as error:
            log.warning("Installation %d cannot be caught up yet: %s", installation["id"], error)
            jobs.append(reading_of_installation(installation["id"], since))
            continue
        found |= installed
        # GitHub does not say when a repository was added. It was no later than this.
        added_by = datetime.fromisoformat(installation["updated_at"]).timestamp()
        for repository_id in sorted(installed):
            start = since if repository_id in known else max(since, added_by)
            jobs += reading_again(installation["id"], repository_id, start)
    jobs += _removals(app, turn, {key: owner for key, owner in known.items() if key not in found})
    ask_once(database, since, jobs)


def _removals(app: App, turn: Turn, unlisted: dict[int, int]) -> list[Job]:
    """Forgetting cannot be undone, and a list can skip an entry between two pages, so each is asked again."""
    jobs = []
    for installation_id in sorted(set(unlisted.values())):
        try:
            installed = installed_on(app, turn, installation_id)
        except (NoAccess, Refused):
            continue
        jobs += [
            Job("forget_repository", installation_id, repository_id, "backfill")
            for repository_id, owner in unlisted.items()
            if owner == installation_id and repository_id not in installed
        ]
    return jobs
