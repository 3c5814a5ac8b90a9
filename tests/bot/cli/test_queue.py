import json

import pytest
from click.testing import CliRunner

from bot.cli import main
from tests.bot.memory.support import ROPE, lease

HOSTILE = "[bold red]x[/] \x1b]0;owned\x07\x1b[2J\x9b2J\u202e\r"


def run(folder, *arguments, **environment):
    settings = {"CRASHBOT_DATA_DIR": str(folder), "CRASHBOT_DATABASE_URL": None, **environment}
    return CliRunner().invoke(main, arguments, env=settings, color=True)


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("queue")
    lines = [
        {"repo": "a/one", "number": 1, "title": HOSTILE, "body": ROPE},
        {"repo": "a/one", "number": 2, "title": "Lease", "body": lease(), "author": "ann"},
        {"repo": "a/one", "number": 3, "title": "Lease again", "body": lease(), "author": "bob"},
        {"repo": "a/two", "number": 1, "title": "Old", "body": ROPE, "state": "closed"},
    ]
    (export := folder / "export.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert run(folder, "backfill", "--from", str(export)).exit_code == 0
    return folder


def test_an_export_is_shown_by_priority_and_strangers_text_stays_text(loaded):
    shown = run(loaded, "queue", "A/One").output
    assert "a/one: Needs triage, 2 groups" in shown
    assert shown.index("#2 Lease") < shown.index("2 reporters +8") < shown.index("#1 [bold red]x[/]")
    assert "the lease on block N expired before the transfer ended in leases.renew\n" in shown
    assert shown.replace("\n", "").isprintable()


def test_without_a_name_the_repositories_are_counted(loaded):
    rows = [line.split() for line in run(loaded, "queue").output.splitlines()[:3]]
    assert rows == [
        ["repository", "triage", "new", "done", "all"],
        ["a/one", "2", "2", "0", "2"],
        ["a/two", "0", "0", "1", "1"],
    ]


def test_json_is_a_line_for_each_repository_under_the_filters(loaded):
    lines = run(loaded, "queue", "--json", "--view", "all", "-q", "rope_scaling").output.splitlines()
    found = {
        each["repository"]: [group["title"] for group in each["groups"]] for each in map(json.loads, lines)
    }
    assert found == {"a/one": [HOSTILE], "a/two": ["Old"]}


@pytest.mark.parametrize(
    ("arguments", "status", "advice"),
    [(["a/three"], 1, "no issues of a/three"), (["--days", "0"], 2, "days must be a whole number")],
)
def test_bad_input_is_explained(loaded, arguments, status, advice):
    result = run(loaded, "queue", *arguments)
    assert (result.exit_code, advice in result.stderr) == (status, True)


def test_with_no_database_none_is_made(tmp_path):
    result = run(tmp_path / "data", "queue")
    assert (result.exit_code, "there is no database" in result.stderr) == (1, True)
    assert not list(tmp_path.iterdir())
