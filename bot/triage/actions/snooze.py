"""Hide groups for some days. Only the queue knows of it."""

import re

from bot.core.errors import Declined
from bot.core.words import counted
from bot.triage.actions.action import Action, Dialog, Field, Plan
from bot.triage.actions.selection import ALL_CLOSED, Selection, changing, named
from bot.triage.clock import DAY

DEFAULT_DAYS = 7
MOST_DAYS = 365


def _plan(selection: Selection) -> Plan:
    text, now = selection.text("days") or str(DEFAULT_DAYS), selection.now
    if not (re.fullmatch(r"[0-9]{1,3}", text) and 1 <= (days := int(text)) <= MOST_DAYS):
        raise Declined(f"Snooze for 1 to {MOST_DAYS} days.")
    if not (groups := [group for group in selection.groups if group.open]):
        raise Declined(ALL_CLOSED)
    steps = [
        changing(issue, done_at=None, snoozed_at=now, snoozed_until=now + days * DAY)
        for group in groups
        for issue in group.current
    ]
    length = counted(days, "day")
    return Plan(f"Snoozed {named(groups)} for {length}", f"snoozed it for {length}", steps)


SNOOZE = Action(
    name="snooze",
    plan=_plan,
    label="Snooze",
    key="s",
    dialog=Dialog(
        "Snooze",
        "Snooze",
        [Field("days", "Days", "It wakes sooner at the third new report.", "number", str(DEFAULT_DAYS))],
    ),
)
