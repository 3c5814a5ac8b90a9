"""How the templates write times, numbers and states."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from bot.queue.models import VIEWS, Group
from bot.web.pages.frames import brief_name, stretches
from bot.web.pages.markdown import markdown
from bot.web.pages.rendering import here, page_of
from bot.web.pages.run_text import REPRO_STATES, RUN_STATES, logs, run_state, run_text

_DAY = 24 * 3600
_UNITS = (("y", 365 * _DAY), ("mo", 30 * _DAY), ("d", _DAY), ("h", 3600), ("min", 60))


def _utc(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def ago(seconds: float) -> str:
    age = time.time() - seconds
    return next((f"{age // length:.0f} {unit} ago" for unit, length in _UNITS if age >= length), "just now")


def day(seconds: float) -> str:
    return f"{_utc(seconds).day} {_utc(seconds):%b}"


def count(amount: int, one: str, many: str = "") -> str:
    return f"{amount:,} {one if amount == 1 else many or one + 's'}"


def state(group: Group) -> str:
    if group.state == "snoozed" and group.snoozed_until:
        return f"Snoozed until {day(group.snoozed_until)}"
    return "Triaged" if group.state == "triaged" else VIEWS[group.state]


def urgency(group: Group) -> str:
    names = {reason.name for reason in group.reasons}
    if names & {"regression", "spike"}:
        return "bad"
    return "warn" if names & {"confirmed", "reporters"} else ""


FILTERS: dict[str, Callable[..., Any]] = {
    "ago": ago,
    "brief_name": brief_name,
    "count": count,
    "day": day,
    "iso": lambda seconds: _utc(seconds).isoformat(timespec="seconds"),
    "logs": logs,
    "markdown": markdown,
    "moment": lambda seconds: f"{_utc(seconds):%Y-%m-%d %H:%M} UTC",
    "number": lambda amount: f"{amount:,.0f}",
    # The model is never certain.
    "percent": lambda share: f"{min(share, 0.99):.0%}",
    "run_state": run_state,
    "run_text": run_text,
    "state": state,
    "stretches": stretches,
    "urgency": urgency,
}
GLOBALS: dict[str, Any] = {
    "here": here,
    "page_of": page_of,
    "repro_states": REPRO_STATES,
    "run_states": RUN_STATES,
    "zip": zip,
}
