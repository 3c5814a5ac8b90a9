"""`--checkout` at the command line."""

import json

import pytest
from click.testing import CliRunner

from bot.cli import main
from tests.bot.source.project import FIX, FIXED, LOADER, TITLE, Project


def run(*arguments, **options):
    return CliRunner().invoke(main, ["analyze", *map(str, arguments)], catch_exceptions=False, **options)


def test_people_get_the_brief(project):
    report = project.crash()
    project.commit(FIX, {"trainer/loop.py": FIXED}, "v1.0.0")
    shown = run("-", "--title", TITLE, "--checkout", project.folder / "trainer", input=report).stdout
    assert "Inferred from the trace: v0.9.0." in shown
    assert ">     4     return total / len(losses)" in shown
    assert "(likely fix, released in v1.0.0)" in shown
    assert "Ada" not in shown


def test_each_line_may_name_its_checkout_and_a_bad_one_costs_only_itself(project, tmp_path):
    project.git("clone", "-q", "--bare", ".", tmp_path / "bare.git")
    wheres = [{}, {"checkout": str(tmp_path / "bare.git")}, {"checkout": 5}]
    wheres += [{"checkout": str(project.folder), "at": at} for at in ("--all", "v0.8.0")]
    lines = [json.dumps({"id": n, "body": project.crash(), **where}) for n, where in enumerate(wheres)]
    result = run("--jsonl", "-", input="\n".join(lines))
    answers = {answer["id"]: answer["source"] for answer in map(json.loads, result.stdout.splitlines())}
    assert {n: source and source["releases"] for n, source in answers.items()} == {
        0: None,
        1: ["v0.9.0"],
        4: [],
    }
    assert "line 4: cannot read the checkout" in result.stderr
    assert result.exit_code == 1


def test_a_checkout_that_is_not_there_is_an_error(project, tmp_path):
    result = run("-", "--checkout", tmp_path / "absent", input=project.crash())
    assert result.exit_code == 1
    assert "No such file" in result.stderr


@pytest.mark.parametrize(
    ("option", "said"),
    [(None, "no commits"), ("--depth=1", "--unshallow"), ("--filter=blob:none", "--filter")],
)
def test_without_the_whole_history_the_diagnosis_says_why_it_has_no_brief(project, tmp_path, option, said):
    project.git("config", "uploadpack.allowFilter", "true")
    copy = tmp_path / "copy"
    project.git("clone", "-q", option, project.folder.as_uri(), copy) if option else Project(copy)
    answer = json.loads(run("-", "--json", "--checkout", copy, input=project.crash()).stdout)
    assert answer["source"] is None
    assert said in answer["notes"][0]


def test_a_checkouts_own_settings_start_no_program(project, ask, tmp_path):
    report = project.crash()
    project.git("checkout", "-q", "-b", "topic")
    project.commit("Try", {"trainer/loop.py": FIXED})
    project.git("checkout", "-q", "main")
    project.commit("Sign off", {"trainer/loop.py": LOADER + "# End.\n"})
    project.git("merge", "-m", FIX, "topic")
    (project.folder / ".git/info/attributes").write_text("*.py diff=ours merge=ours filter=ours")
    programs = (
        "diff.ours.textconv merge.ours.driver filter.ours.clean diff.external core.fsmonitor core.pager"
    )
    for setting in programs.split():
        project.git("config", setting, f"touch {tmp_path}/ran #")
    project.git("config", "log.diffMerges", "remerge")
    project.git("config", "blame.ignoreRevsFile", "absent")
    assert ask(report)["source"]["likely_fix"]
    assert not (tmp_path / "ran").exists()
