"""What GitHub knows of the App's webhook and of its installations."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Self


@dataclass(frozen=True, slots=True)
class Delivery:
    """One attempt. A redelivery has an `id` of its own and the same `guid`."""

    id: int
    guid: str
    delivered_at: float
    event: str
    action: str | None
    # GitHub's words, such as "OK" or "timed out". The code is 0 if there was no answer.
    status: str
    status_code: int
    installation_id: int | None
    repository_id: int | None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        plain = ("id", "guid", "event", "action", "status", "status_code", "installation_id", "repository_id")
        delivered_at = datetime.fromisoformat(data["delivered_at"]).timestamp()
        return cls(delivered_at=delivered_at, **{name: data[name] for name in plain})

    @property
    def succeeded(self) -> bool:
        return self.status == "OK"


class DeliveryPage(NamedTuple):
    # Newest first.
    deliveries: list[Delivery]
    # For the next, older page.
    cursor: str | None
