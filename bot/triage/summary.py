"""From a group's issues to its row in `queue_groups`, and from that row to a `Group`."""

from collections import Counter
from typing import Any

from bot.source.brief import Brief
from bot.store.database import Row
from bot.store.members import Members
from bot.triage.clock import DAY, Clock
from bot.triage.models import TREND_WEEKS, VIEWS, Group, Reason, View
from bot.triage.priority import count_reporters, reasons_for, unanswered_since, unanswered_text
from bot.triage.states import standing_of

# They are stored, so a new view goes last.
VIEW_BITS: dict[View, int] = {view: 1 << position for position, view in enumerate(VIEWS)}
# An index entry has a limited size.
MAX_ASSIGNEES = 30
_RESEMBLING = 5


def summarize(members: Members, brief: Brief | None, now: float) -> dict[str, Any]:
    clock, reports = Clock(now), members.issues
    standing = standing_of(members, clock)
    reasons = reasons_for(reports, standing, brief, clock)
    texts = {text for issue in reports for text in (issue.title, issue.signature)}
    texts.add(standing.family)
    recent = (issue.created_at for issue in reports if issue.created_at > now - TREND_WEEKS * 7 * DAY)
    shown = {
        "state": standing.state,
        "confidence": 1.0 if standing.choice else standing.first.confidence,
        "confirmed": standing.choice is not None,
        "open_reports": sum(issue.open for issue in reports),
        "snoozed_until": standing.snoozed_until,
        "reasons": [(reason.name, reason.points, reason.text) for reason in reasons],
        "unanswered_since": unanswered_since(standing, clock),
        "resembles": _resembled(members),
        "days": list(Counter(int(at // DAY) for at in recent).items()),
    }
    return {
        "views": sum(VIEW_BITS[view] for view in standing.views),
        "number": standing.first.number,
        "priority": sum(reason.points for reason in reasons),
        "reports": len(reports),
        "reporters": count_reporters(reports),
        "first_seen": reports[0].created_at,
        "last_seen": reports[-1].created_at,
        "repro": standing.repro,
        "family": standing.family,
        "assignees": ",".join(["", *standing.assignees[:MAX_ASSIGNEES], ""]) if standing.assignees else "",
        "words": " ".join(set(" ".join(texts).casefold().split())),
        "shown": shown,
        "until": clock.next_change,
    }


def _resembled(members: Members) -> int | None:
    """The earlier issue in another group that its newest reports are most like."""
    ours = {issue.number for issue in members.issues}
    named = (match["number"] for issue in members.issues[: -_RESEMBLING - 1 : -1] for match in issue.earlier)
    return next((number for number in named if number not in ours), None)


def logins_in(assignees: str) -> list[str]:
    return assignees.split(",")[1:-1]


def as_group(row: Row, now: float) -> Group:
    shown, trend = row.shown, [0] * TREND_WEEKS
    for day, count in shown["days"]:
        if (weeks_ago := max(int(now // DAY) - day, 0) // 7) < TREND_WEEKS:
            trend[-1 - weeks_ago] += count
    since = shown["unanswered_since"]
    return Group(
        id=row.group_id,
        number=row.number,
        title=row.title,
        signature=row.signature or "",
        family=row.family,
        confidence=shown["confidence"],
        confirmed=shown["confirmed"],
        state=shown["state"],
        reports=row.reports,
        open_reports=shown["open_reports"],
        reporters=row.reporters,
        trend=trend,
        first_seen=row.first_seen,
        last_seen=row.last_seen,
        repro=row.repro,
        assignees=logins_in(row.assignees),
        snoozed_until=shown["snoozed_until"],
        priority=row.priority,
        reasons=[
            Reason(name, points, unanswered_text(since, now) if name == "unanswered" else text)
            for name, points, text in shown["reasons"]
        ],
        resembles=shown.get("resembles"),
    )
