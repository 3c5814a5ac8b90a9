"""/repro through the webhook of a real server, on the four projects that really crash."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from bot.demo.server import wait_for
from bot.demo.standin.hub import MAINTAINER
from bot.repro.announcing import CONFIRMED
from bot.settings import SETTINGS_PATH
from tests.bot.support import eventually, running_bot
from tests.standin import StandIn
from tests.support import lacking, require_programs

PROJECTS = Path(__file__).parents[2] / "repro_runner/projects"
SETTINGS = b"""
[repro]
enabled = true
setup = ["./build.sh"]
programs = ["pytest", "build/*"]
# Loading every installed plugin would double the time of each run.
env = { PYTEST_DISABLE_PLUGIN_AUTOLOAD = "1", PYTEST_PLUGINS = "pytest_forked" }
"""
RUN_SECONDS = 300


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    require_programs("git", "bwrap", "gcc", "g++", "gdb")
    folder = tmp_path_factory.mktemp("repro")
    (folder / "runners.toml").write_text('[here]\nbackend = "local"\nrepositories = ["projects/*"]\n')
    with StandIn() as github, running_bot(github, folder, runners_file=folder / "runners.toml") as bot:
        yield bot


def report(bot, name, tmp_path):
    hub = bot.github.hub
    repository = hub.create_repository(f"projects/{name}")
    repository.git_folder, repository.private = tmp_path / name, True
    subprocess.run(["bash", PROJECTS / name / "make.sh", repository.git_folder], check=True)
    hub.push(repository, SETTINGS_PATH, SETTINGS)
    title, _, body = (PROJECTS / name / "report.md").read_text().partition("\n")
    truth = json.loads((PROJECTS / name / "truth.json").read_text())
    return bot.file(repository, body, title.lstrip("# ")), truth


def say(bot, issue, text):
    bot.github.hub.comment(issue, text, MAINTAINER)


def approve(bot, issue):
    bot.settle()
    say(bot, issue, re.search(r"`(/repro approve \w+)`", issue.bot_comments[-1].body)[1])
    eventually(lambda: "Waiting for approval" not in issue.bot_comments[-1].body)


def finding(bot, issue):
    def ended():
        return any(
            re.search("Run it yourself|Could not run|Waiting for", c.body) for c in issue.bot_comments[-1:]
        )

    assert wait_for(ended, RUN_SECONDS), bot.server.log
    bot.settle()
    [comment] = [comment.body for comment in issue.bot_comments if "crashbot:run" in comment.body]
    assert comment.startswith("**Reproduced**") and CONFIRMED in issue.labels, comment
    return comment


def outcomes(comment):
    return dict(re.findall(r"^\| `(.+?)` \| \d+ of \d+ \| ([a-z ]+?)(?::.*)? \|$", comment, re.MULTILINE))


@pytest.mark.thorough
def test_buffers_across_a_killed_worker(bot, tmp_path):
    issue, truth = report(bot, "buffers", tmp_path)
    say(bot, issue, "/repro --runs 6")
    jobs = Path(bot.server.environment["CRASHBOT_DATA_DIR"]) / "repro/jobs"
    eventually(lambda: list(jobs.glob("*/result.json")))
    [pid_file] = jobs.glob("*/pid")
    pid, fetches = pid_file.read_text(), bot.github.faults.matching("^GET /projects/buffers.git")
    bot.process("bot.worker").kill()
    eventually(lambda: CONFIRMED in issue.labels)
    assert pid_file.read_text() == pid

    comment = finding(bot, issue)
    assert fetches and bot.github.faults.matching("^GET /projects/buffers.git") == fetches
    assert f"in 6 of 6 runs at {truth['head']}" in comment
    assert f"`{truth['victim']}` passes alone and crashes after `{truth['polluters'][0]}`." in comment
    assert outcomes(comment) == dict.fromkeys(truth["remedies_that_work"], "cured")
    assert "+    result = model.forward(inputs, send_to_host=False)" in comment
    assert "Cured by `--forked`, `send_to_host=False`." in issue.bot_comments[0].body


@pytest.mark.thorough
def test_atfork(bot, tmp_path):
    issue, _ = report(bot, "atfork", tmp_path)
    say(bot, issue, "/repro --runs 6")
    comment = finding(bot, issue)
    assert "changes the diagnosis" in comment and "blas_thread_shutdown" in comment
    assert [change for change, outcome in outcomes(comment).items() if outcome == "cured"] == [
        "OMP_NUM_THREADS=1"
    ]
    assert outcomes(comment)["OPENBLAS_NUM_THREADS=1"] == "no effect"
    assert "crash: fork-unsafe-threads" in issue.labels
    assert "family `fork-unsafe-threads`" in issue.bot_comments[0].body


def test_regression_once_approved(bot, tmp_path):
    issue, truth = report(bot, "regression", tmp_path)
    bot.github.hub.comment(issue, "/repro bisect")
    approve(bot, issue)
    assert f"first bad commit is {truth['culprit_commit']}" in finding(bot, issue)


@pytest.mark.thorough
def test_gtests(bot, tmp_path):
    if not Path("/usr/include/gtest").exists():
        lacking("needs libgtest-dev")
    issue, truth = report(bot, "gtests", tmp_path)
    say(bot, issue, "/repro --runs 3")
    # The bot had nothing to say of this report, so nobody has seen the plan yet.
    approve(bot, issue)
    comment = finding(bot, issue)
    for group in truth["groups"]:
        assert f"| {', '.join(f'`{test}`' for test in group['tests'])} | 3 of 3 | reproduced |" in comment
        assert f"={truth['failing_seed']} build/mesh_tests --gtest_filter={group['tests'][0]}\n" in comment
