"""Exports as `gh` and GitHub's APIs print them. The issues are model-written."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from bot.cli import main

ERROR = "```\nModuleNotFoundError: No module named 'flash_attn'\n```"
ONE, TWO = ({"number": number, "title": f"Import {number} fails", "body": ERROR} for number in (1, 7))


def run(tmp_path, text, *command):
    (path := tmp_path / "export.json").write_text(text)
    settings = {"CRASHBOT_DATA_DIR": str(tmp_path / "data"), "CRASHBOT_DATABASE_URL": None}
    result = CliRunner().invoke(main, [*command, str(path)], env=settings)
    return result, [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([ONE, TWO]),
        json.dumps([ONE, TWO], indent=2),
        json.dumps([ONE]) + json.dumps([TWO]),
        json.dumps(ONE, indent=2) + "\n" + json.dumps(TWO, indent=2),
        json.dumps({"total_count": 2, "items": [ONE, TWO]}),
        json.dumps({"data": {"repository": {"issues": {"edges": [{"node": ONE}, {"node": TWO}]}}}}),
    ],
    ids=["array", "indented", "pages", "objects", "search", "GraphQL"],
)
def test_every_shape_gives_the_same_answers(tmp_path, text):
    result, answers = run(tmp_path, text, "analyze", "--jsonl")
    assert result.exit_code == 0
    assert [(a["id"], a["family"]) for a in answers] == [(1, "missing-module"), (7, "missing-module")]


def test_a_page_that_is_cut_short_is_named_and_the_next_is_read(tmp_path):
    result, answers = run(tmp_path, json.dumps([ONE])[:-2] + "\n" + json.dumps([TWO]), "analyze", "--jsonl")
    assert (result.exit_code, [answer["id"] for answer in answers]) == (1, [7])
    assert "item 1: not JSON" in result.stderr


def test_an_export_that_is_too_large_is_refused_and_lines_are_not(tmp_path, monkeypatch):
    monkeypatch.setattr("bot.cli.reports.MAX_EXPORT", 150)
    assert "one issue a line" in run(tmp_path, json.dumps([ONE, TWO]), "analyze", "--jsonl")[0].stderr
    assert len(run(tmp_path, f"{json.dumps(ONE)}\n{json.dumps(TWO)}", "analyze", "--jsonl")[1]) == 2


def test_two_issues_with_one_number_need_their_repositories(tmp_path):
    other = {"number": 1, "title": "Another", "body": f"Also:\n{ERROR}"}
    result, answers = run(tmp_path, json.dumps([ONE, ONE, other]), "backfill", "--json", "--from")
    assert (result.exit_code, len(answers)) == (1, 1)
    assert "item 3: another issue already has the number 1" in result.stderr
    other["url"] = "https://github.com/o/b/issues/1"
    _, answers = run(tmp_path, json.dumps([ONE, other]), "backfill", "--json", "--from")
    assert [answer["repo"] for answer in answers] == ["export/issues", "o/b"]


def test_repositories_stay_apart_and_graphql_comments_are_read(tmp_path):
    issues = [
        ONE | {"repository_url": "https://api.github.com/repos/o/a"},
        ONE | {"repository": {"nameWithOwner": "o/b"}, "body": "", "comments": {"nodes": [{"body": ERROR}]}},
    ]
    _, answers = run(tmp_path, json.dumps(issues), "backfill", "--json", "--from")
    assert {a["repo"]: a["family"] for a in answers} == {"o/a": "missing-module", "o/b": "missing-module"}


def test_the_demo_shows_the_queue_of_an_export(tmp_path, monkeypatch):
    answer = {"author": {"login": "ann"}, "authorAssociation": "MEMBER", "body": "Looking."}
    issue = TWO | {"repo": "acme/engine", "title": "Import 7 fails 💥", "comments": [answer]}
    (tmp_path / "export.json").write_text(json.dumps([issue]))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    command = [sys.executable, "-m", "bot", "demo", "--from", "export.json"]
    output = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=180)
    assert "Import 7 fails ?" in output.partition("$ crashbot queue acme/engine")[2]
    assert "answered" not in output
