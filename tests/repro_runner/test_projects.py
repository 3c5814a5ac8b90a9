"""The four projects that really crash, from their reports alone."""

import json
import subprocess
from pathlib import Path

import pytest

from classifier import analyze
from classifier.results import Change
from repro_runner import Options, make_job, run_job
from repro_runner.job import JobRemedy, Setup
from tests.support import lacking, require_programs

PROJECTS = Path(__file__).with_name("projects")
SETUP = Setup(
    commands=["./build.sh"], env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_forked"}
)


@pytest.fixture
def investigate(tmp_path):
    require_programs("git", "bwrap", "gcc", "g++", "gdb")

    def investigate(name, **options):
        subprocess.run(["bash", PROJECTS / name / "make.sh", tmp_path / name], check=True)
        diagnosis = analyze((PROJECTS / name / "report.md").read_text())
        result = run_job(make_job(diagnosis, Options(str(tmp_path / name), SETUP, **options)))
        truth = json.loads((PROJECTS / name / "truth.json").read_text())
        assert (result.verdict, result.error, result.commit) == ("reproduced", None, truth["head"])
        return result, truth

    return investigate


def outcomes(result):
    return {trial.change: trial.outcome for trial in result.trials}


def test_buffers(investigate):
    result, truth = investigate("buffers", runs=8)
    assert result.polluters == truth["polluters"]
    assert (result.order.victim, result.order.passes_alone) == (truth["victim"], True)
    assert outcomes(result) == dict.fromkeys(truth["remedies_that_work"], "cured")
    assert "+    result = model.forward(inputs, send_to_host=False)" in result.trials[1].diff
    assert result.native_frames[:3] == truth["gdb_frames"][:3]


def test_atfork(investigate):
    forked = Change(flags=("--forked",), program="pytest", needs="pytest-forked")
    remedy = JobRemedy(id="isolate", family="fork-unsafe-threads", kind="workaround", change=forked)
    result, _ = investigate("atfork", runs=8, remedies=[remedy])
    assert result.family == "fork-unsafe-threads" != result.reported_family
    assert "blas_thread_shutdown" in result.native_frames
    assert outcomes(result) == {
        "--forked": "no-effect",
        "OPENBLAS_NUM_THREADS=1": "no-effect",
        "OMP_NUM_THREADS=1": "cured",
    }
    assert (result.polluters, result.order.passes_alone) == ([], False)


def test_regression(investigate):
    result, truth = investigate("regression")
    assert 0 < result.crashed <= result.runs
    assert result.first_bad_commit == truth["culprit_commit"]
    assert result.bisection.subject == truth["culprit_subject"]
    assert "tile_advance" in result.native_frames


def test_gtests(investigate):
    if not Path("/usr/include/gtest").exists():
        lacking("needs libgtest-dev")
    result, truth = investigate("gtests", runs=3)
    assert [crash.tests for crash in result.crashes] == [group["tests"] for group in truth["groups"]]
    for crash in result.crashes:
        assert (crash.verdict, crash.crashed) == ("reproduced", 3)
        assert f"={truth['failing_seed']} " in crash.command
        assert crash.command.endswith(f"--gtest_filter={crash.tests[0]}")
