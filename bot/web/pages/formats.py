"""How the templates write times, numbers and states."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from markupsafe import Markup

from bot.core.words import counted
from bot.source.brief import Links
from bot.triage.models import STATE_NAMES, Group
from bot.web.pages.chart import sparkline
from bot.web.pages.late import late
from bot.web.pages.site import here, page_of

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


def when(seconds: float) -> Markup:
    moment = _utc(seconds).isoformat(" ", "minutes")
    return Markup(f'<time datetime="{moment}" title="{moment[:16]} UTC">{ago(seconds)}</time>')


def percent(share: float) -> str:
    """The model is never certain."""
    return f"{min(share, 0.99):.0%}"


def sureness(group: Group) -> str:
    if group.confirmed:
        return "✓ confirmed"
    return "" if group.family == "unknown" else f"{percent(group.confidence)} sure"


def day(seconds: float) -> str:
    return f"{_utc(seconds).day} {_utc(seconds):%b}"


def state(group: Group) -> str:
    if group.state == "snoozed" and group.snoozed_until:
        return f"Snoozed until {day(group.snoozed_until)}"
    return STATE_NAMES[group.state]


def urgency(group: Group) -> str:
    return next((tone for least, tone in _URGENCY if group.priority >= least), "")


FILTERS: dict[str, Callable[..., Any]] = {
    "ago": ago,
    "brief_name": late("frames", "brief_name"),
    "brief_path": late("frames", "brief_path"),
    "count": counted,
    "day": day,
    "markdown": late("markdown", "markdown"),
    "number": lambda amount: f"{amount:,.0f}",
    "percent": percent,
    "run_state": late("run_text", "run_state"),
    "run_text": late("run_text", "run_text"),
    "sparkline": sparkline,
    "state": state,
    "stretches": late("frames", "stretches"),
    "sureness": sureness,
    "urgency": urgency,
    "when": when,
}
GLOBALS: dict[str, Any] = {
    "here": here,
    "page_of": page_of,
    "repro_states": REPRO_STATES,
    "run_states": RUN_STATES,
    "source_links": Links,
    "zip": zip,
}
