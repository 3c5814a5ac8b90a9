"""The queue for people at a terminal."""

import time
from collections.abc import Mapping

from rich.console import Console
from rich.table import Table
from rich.text import Text

from bot.core.words import counted
from bot.triage.clock import DAY
from bot.triage.models import PAGE_SIZE, VIEWS, Group, Listing, Query

_BARS = "·▁▂▃▄▅▆▇█"
_AGES = ((365 * DAY, "year"), (30 * DAY, "month"), (DAY, "day"), (3600, "hour"), (60, "minute"))


def show_repositories(listings: Mapping[str, Listing]) -> None:
    table = Table(box=None, pad_edge=False)
    table.add_column("repository", overflow="fold")
    views = [view for view in VIEWS if any(listing.counts[view] for listing in listings.values())]
    for view in views:
        table.add_column(view, justify="right")
    for name, listing in listings.items():
        table.add_row(_plain(name), *(f"{listing.counts[view]:,}" for view in views))
    console = Console(highlight=False)
    console.print(table)
    console.print(Text("\ncrashbot queue OWNER/REPO shows one of them.", "dim"))


def show_listing(name: str, listing: Listing, query: Query) -> None:
    console = Console(highlight=False, soft_wrap=True)
    console.print(_plain(f"{name}: {VIEWS[query.view]}, {counted(listing.total, 'group')}", "bold"))
    console.print(Text("  ".join(f"{view} {count:,}" for view, count in listing.counts.items()), "dim"))
    for group in listing.groups:
        console.print()
        for line in _lines(group):
            # A pipe gets whole lines, for grep.
            if console.is_terminal:
                line.truncate(console.width, overflow="ellipsis")
            console.print(line)
    pages = -(-listing.total // PAGE_SIZE)
    if query.page < pages:
        console.print(Text(f"\nPage {query.page} of {pages}. --page {query.page + 1} shows more.", "dim"))
    elif query.page > max(pages, 1):
        console.print(Text(f"\nThe last page is {max(pages, 1)}.", "dim"))


def _lines(group: Group) -> list[Text]:
    sure = "confirmed" if group.confirmed else f"{min(group.confidence, 0.99):.0%}"
    facts = [
        group.family if group.family == "unknown" else f"{group.family} ({sure})",
        counted(group.reports, "report"),
        f"last seen {_age(group.last_seen)}",
        group.state if group.state != "triage" else "",
        f"repro: {group.repro}" if group.repro != "none" else "",
        " ".join(f"@{login}" for login in group.assignees),
        _sparkline(group.trend),
    ]
    lines = [
        Text(f"{group.priority:3}  ", "bold yellow") + _plain(f"#{group.number} {group.title}", "bold"),
        _plain(f"     {group.signature}", "cyan"),
        _plain("     " + ", ".join(filter(None, facts))),
    ]
    why = ", ".join(f"{reason.text} {reason.points:+}" for reason in group.reasons)
    return [*lines, _plain(f"     {why}", "dim")] if why else lines


def _plain(text: str, style: str = "") -> Text:
    """A report is a stranger's text, and must not steer the terminal."""
    return Text("".join(character if character.isprintable() else " " for character in text), style)


def _age(moment: float) -> str:
    seconds = time.time() - moment
    ages = (f"{counted(int(seconds // unit), name)} ago" for unit, name in _AGES if seconds >= unit)
    return next(ages, "just now")


def _sparkline(trend: list[int]) -> str:
    if sum(trend) < 2:
        return ""
    return "".join(_BARS[-(-count * (len(_BARS) - 1) // max(trend))] for count in trend)
