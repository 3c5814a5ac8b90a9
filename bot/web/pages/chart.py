"""The geometry of the strip's stacked bars, in a box 100 high."""

from dataclasses import dataclass

from bot.queue.models import Overview

COLOURS = 6


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    total: int


@dataclass(frozen=True)
class Bar:
    series: Series
    week: int
    count: int
    top: float
    height: float


@dataclass(frozen=True)
class Chart:
    series: list[Series]
    bars: list[Bar]
    # The reports in the fullest week.
    most: int


def chart_of(overview: Overview) -> Chart:
    most = max(map(sum, zip(*overview.reports.values(), strict=True)), default=0)
    stacked = [0] * len(overview.weeks)
    chart = Chart([], [], most)
    for index, (name, counts) in enumerate(overview.reports.items()):
        if not any(counts):
            continue
        colour = "rest" if name == "other" else index % COLOURS
        chart.series.append(series := Series(name, f"series-{colour}", sum(counts)))
        for week, count in enumerate(counts):
            stacked[week] += count
            if count:
                top, height = 100 - 100 * stacked[week] / most, 100 * count / most
                chart.bars.append(Bar(series, week, count, round(top, 2), round(height, 2)))
    return chart
