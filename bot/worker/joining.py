"""Deliveries about one issue that wait together, as after an outage, need only one reading of it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.core.job import Job
from bot.store.inbox import Arrival
from bot.worker.kinds import KINDS


@dataclass
class Deliveries:
    guids: list[str]
    received_at: float
    jobs: list[Job]

    @property
    def name(self) -> str:
        """It differs with each set of deliveries, so that a job of fewer never stands in for one of more."""
        first, *later = self.guids
        return f"{first}+{hashlib.sha256(' '.join(later).encode()).hexdigest()[:12]}" if later else first


def joined(arrivals: Sequence[Arrival]) -> list[Deliveries]:
    """No job moves past another with its subject."""
    found: list[Deliveries] = []
    last: dict[tuple[int, str], Deliveries] = {}
    for guid, received_at, jobs in arrivals:
        earlier = last.get((jobs[0].repository_id, jobs[0].subject)) if len(jobs) == 1 else None
        if earlier and len(earlier.jobs) == 1 and (both := _as_one(earlier.jobs[0], jobs[0])):
            earlier.guids.append(guid)
            earlier.jobs = [both]
        else:
            found.append(Deliveries([guid], received_at, jobs))
            last |= {(job.repository_id, job.subject): found[-1] for job in jobs}
    return found


def _as_one(first: Job, second: Job) -> Job | None:
    kind = KINDS.get(first.handler)
    alike = (first.handler, first.installation_id) == (second.handler, second.installation_id)
    added = {name: value for name, value in second.arguments.items() if value}
    if kind and kind.joins and alike and all((first.arguments.get(n) or v) == v for n, v in added.items()):
        return replace(first, arguments=first.arguments | added)
    return None
