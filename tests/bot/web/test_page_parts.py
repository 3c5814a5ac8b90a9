import pytest

from bot.triage.models import Frame, Overview
from bot.web.pages.chart import chart_of, sparkline
from bot.web.pages.frames import brief_name, brief_path, stretches
from bot.web.pages.markdown import markdown

REPOSITORY_URL = "https://github.example/owner/project"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<details><summary>A &amp; B</summary>", "<details><summary>A &amp; B</summary>"),
        ("<details open ontoggle=x>", "&lt;details open ontoggle=x&gt;"),
        ("&lt;sub&gt;", "&lt;sub&gt;"),
        ("<div>&lt;img src=x&gt;", "&lt;div&gt;&lt;img src=x&gt;"),
        ("[a](javascript:b)", "[a](javascript:b)"),
        ("![a](https://example.org/b.png)", '!<a href="https://example.org/b.png">a</a>'),
        (
            "It's #12, not `#13`.",
            f'It&#x27;s <a href="{REPOSITORY_URL}/issues/12">#12</a>, not <code>#13</code>.',
        ),
        ("[#12](https://example.org)", '<a href="https://example.org">#12</a>'),
        ("ab" * 20, f'href="{REPOSITORY_URL}/commit/{"ab" * 20}"'),
    ],
)
def test_markdown_lets_only_the_bots_own_markup_through(text, shown):
    assert shown in markdown(text, REPOSITORY_URL)


def frames(kinds):
    names = {"o": "own", "x": "other", ".": "noise"}
    return [Frame(f"f{number}", None, None, None, names[kind]) for number, kind in enumerate(kinds)]


@pytest.mark.parametrize(
    ("trace", "folded"),
    [
        (frames("..ox.o"), ["2 runtime frames", "1 runtime frame"]),
        (frames("..."), []),
        (frames("x" * 20), ["12 more frames"]),
        (frames("o" * 20), []),
        (frames("oo") * 50, ["92 more frames"]),
        ([], []),
    ],
)
def test_folding_keeps_every_frame_and_shows_the_projects_own(trace, folded):
    found = stretches(trace)
    assert [frame for stretch in found for frame in stretch.frames] == trace
    assert [stretch.folded for stretch in found if stretch.folded] == folded


def test_long_names_and_paths_are_shortened():
    assert brief_name("a::b<c<d>, e>::run") == "a::b::run …"
    assert brief_path(r"C:\env\Lib\site-packages\torch\nn\module.py") == "torch/nn/module.py"
    assert brief_path("/a/b/c/d/e/f/g.cu") == "…/c/d/e/f/g.cu"


def test_the_charts_bars_are_stacked_to_the_fullest_week():
    chart = chart_of(Overview([0, 1], {"a": [1, 3], "b": [0, 0], "other": [0, 1]}, 5, 0, 0))
    assert [(series.name, series.total) for series in chart.series] == [("a", 4), ("other", 1)]
    assert [series.path for series in chart.series] == ["M1 75h8v25h-8zM11 25h8v75h-8z", "M11 0h8v25h-8z"]
    assert chart_of(Overview([0], {"other": [0]}, 0, 0, 0)).series == []


def test_a_sparkline_marks_empty_weeks_and_says_its_counts():
    drawn = sparkline([0, 6, 3])
    assert '<path d="M7 0h5v24h-5zM14 12h5v12h-5z"/><path class="none" d="M0 22h5v2h-5z"/>' in drawn
    assert "oldest first: 0, 6, 3" in drawn
