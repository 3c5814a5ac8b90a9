import pytest

from bot.commands.repro import parse_options
from bot.core.command_lines import command_lines, without_commands
from bot.core.plan import RunOptions


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("/repro", ["/repro"]),
        ("Thanks!\r\n/repro --deep\r\nLet us see.", ["/repro --deep"]),
        ("/repro cancel\n\n/repro", ["/repro cancel", "/repro"]),
        ("/repro -- pytest -k '*a*' tests/_b_.py", ["/repro -- pytest -k '*a*' tests/_b_.py"]),
        ("/repro -- pytest \\\n  -x", ["/repro -- pytest \\\n  -x"]),
        ("```\nlog\n```\n/repro", ["/repro"]),
        ("> quoted\n\n/repro", ["/repro"]),
        ("<code>a</code>\n/repro", ["/repro"]),
    ],
)
def test_commands(body, lines):
    assert command_lines(body) == lines


@pytest.mark.parametrize(
    "body",
    [
        "Try /repro",
        "`/repro`",
        "`code\n/repro\nmore`",
        "> /repro",
        "> quoted\n/repro",
        "```\n/repro\n```",
        "~~~\n/repro",
        "    /repro",
        "- item\n\n  /repro",
        "<!--\n/repro\n-->",
        "text <!--\n/repro\n-->",
        "<pre>\n\n/repro\n\n</pre>",
        "<blockquote>\n\n/repro\n\n</blockquote>",
        "text <code>\n/repro\n</code>",
        "[a link\n/repro\n](https://example.com)",
        "![a picture\n/repro\n](https://example.com)",
        "| a |\n| - |\n/repro",
        "/repro/file.py",
        "\\/repro",
    ],
)
def test_not_commands(body):
    assert command_lines(body) == []


def test_commands_are_no_part_of_the_report():
    assert without_commands("Before\n/repro -- python a.py\nAfter") == "Before\nAfter"


def test_options():
    options, _ = parse_options("--ref=v1 --runs 3 --gpus 0 --runner a100 --deep -- `pytest --runs 9 -- x`")
    assert options == RunOptions("v1", 3, 0, "a100", deep=True, command="pytest --runs 9 -- x")
