"""How the templates write times, numbers and states."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from bot.queue.models import VIEWS, Group
from bot.web.pages.late import late
from bot.web.pages.rendering import here, page_of

_DAY = 24 * 3600
_URGENCY = ((70, "bad"), (45, "warn"))
_UNITS = (("y", 365 * _DAY), ("mo", 30 * _DAY), ("d", _DAY), ("h", 3600), ("min", 60))
# Each repro state's words and tone.
REPRO_STATES = {
    "none": ("Not run", ""),
    "held": ("Needs approval", "warn"),
    "queued": ("Queued", "accent"),
    "running": ("Running", "accent"),
    "reproduced": ("Reproduced", "bad"),
    "different-crash": ("Another crash", "warn"),
    "not-reproduced": ("Not reproduced", ""),
    "error": ("Could not run", ""),
}
RUN_STATES = REPRO_STATES | {"cancelling": ("Cancelling", ""), "cancelled": ("Cancelled", "")}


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
    return next((tone for least, tone in _URGENCY if group.priority >= least), "")


FILTERS: dict[str, Callable[..., Any]] = {
    "ago": ago,
    "brief_name": late("frames", "brief_name"),
    "brief_path": late("frames", "brief_path"),
    "count": count,
    "day": day,
    "iso": lambda seconds: _utc(seconds).isoformat(timespec="seconds"),
    "markdown": late("markdown", "markdown"),
    "moment": lambda seconds: f"{_utc(seconds):%Y-%m-%d %H:%M} UTC",
    "number": lambda amount: f"{amount:,.0f}",
    # The model is never certain.
    "percent": lambda share: f"{min(share, 0.99):.0%}",
    "run_state": late("run_text", "run_state"),
    "run_text": late("run_text", "run_text"),
    "state": state,
    "stretches": late("frames", "stretches"),
    "urgency": urgency,
}
GLOBALS: dict[str, Any] = {
    "here": here,
    "page_of": page_of,
    "repro_states": REPRO_STATES,
    "run_states": RUN_STATES,
    "zip": zip,
}
