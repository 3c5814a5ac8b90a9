"""Ask now and then whether GitHub lets the bot in again, and resume the jobs that wait for that."""

import logging
import time
from contextlib import closing

from bot.github.app import App, Installation
from bot.github.errors import RateLimited, Refused, Unavailable
from bot.store.database import Database
from bot.store.refusals import RefusedJobs, resume, without_access

log = logging.getLogger(__name__)

# The time between two questions, as a share of how long the refusal has lasted.
PATIENCE = 0.1
LONGEST_SECONDS = 60


class AccessWatch:
    """A refused installation costs one request at a time, however many jobs and repositories it has."""

    def __init__(self, database: Database, app: App) -> None:
        self._database, self._app = database, app
        # For each installation, when it was first seen to wait and when it is next asked.
        self._times: dict[int, tuple[float, float]] = {}

    def look(self) -> None:
        now, waiting = time.monotonic(), without_access(self._database)
        self._times = {each: self._times.get(each, (now, now)) for each, _ in waiting}
        for installation_id, (since, due) in self._times.items():
            if due <= now:
                wait = min(PATIENCE * (now - since), LONGEST_SECONDS)
                try:
                    self._resume_allowed(installation_id, waiting)
                except RateLimited as limit:
                    wait = limit.seconds
                self._times[installation_id] = since, time.monotonic() + wait

    def _resume_allowed(self, installation_id: int, waiting: RefusedJobs) -> None:
        with closing(Installation(self._app, installation_id)) as github:
            if not _answers(github, "/installation/repositories?per_page=1"):
                return
            for (theirs, repository_id), jobs in waiting.items():
                if theirs != installation_id:
                    continue
                if not repository_id or _answers(github, f"/repositories/{repository_id}"):
                    log.info("GitHub answers again, so the jobs of repository %d go on", repository_id)
                    resume(self._database, jobs)


def _answers(github: Installation, path: str) -> bool:
    try:
        github.get(path)
    except Refused:  # it is gone, which the jobs will find out and act on
        return True
    except Unavailable:
        return False
    return True
