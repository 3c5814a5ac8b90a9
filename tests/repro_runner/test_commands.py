"""`crashbot repro` and `python -m repro_runner`, as processes."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from bot.cli.repro import command
from bot.settings.repository import parse_settings
from repro_runner import Result
from repro_runner.cancelling import cancel_on_signals
from repro_runner.sandbox.starter import Starter
from tests.support import require_programs

REPORT = "```\n$ ./run\nValueError: the buffer is too small\n```"
FAIL = "echo 'ValueError: the buffer is too small'; exit 1"
CONTRACT = {
    "verdict", "commit", "command", "runs", "crashed", "machine", "family", "native_frames", "trials",
    "polluters", "first_bad_commit", "crashes",
}  # fmt: skip


def crashbot_repro(folder, *arguments, as_user=lambda *command: command):
    (folder / "report.md").write_text(REPORT)
    argv = as_user(sys.executable, "-m", "bot", "repro", "--report", folder / "report.md", *arguments)
    env = {**os.environ, "HOME": str(folder), "XDG_CACHE_HOME": str(folder / "cache")}
    return subprocess.run(argv, env=env, capture_output=True, text=True)


def test_json_follows_the_contract(repository, folder, as_user):
    repository.commit({"source": "#!/bin/sh"})
    bad = repository.commit({"source": f"#!/bin/sh\n{FAIL}"})
    arguments = ["--repo", repository.path, "--setup", "cp source run", "--good", "HEAD~", "--json"]
    done = crashbot_repro(folder, *arguments, as_user=as_user)
    assert done.returncode == 0, done.stdout + done.stderr
    result = json.loads(done.stdout)
    assert result.keys() >= CONTRACT
    assert [result[key] for key in ("verdict", "runs", "crashed", "first_bad_commit")] == [
        "reproduced",
        10,
        10,
        bad,
    ]
    assert not (repository.path / "run").exists()


def test_the_terminal_gets_a_summary(repository, folder):
    broken = repository.commit({"run": f"#!/bin/sh\n{FAIL}"})
    fixed = repository.commit({"run": "#!/bin/sh"})
    done = crashbot_repro(folder, "--repo", repository.path, "--ref", broken, "--verify", "main")
    assert f"Reproduced: the reported crash in 10 of 10 runs at {broken[:10]}" in done.stdout
    assert f"{fixed[:10]}: cured, 0 of 5 crashed." in done.stdout


def test_an_error_exits_1_and_cannot_steer_the_terminal(repository, folder):
    repository.commit({})
    done = crashbot_repro(
        folder, "--repo", repository.path, "--setup", r"printf '\033]0;title\007[red]x'; false"
    )
    assert done.returncode == 1
    assert "Could not run it." in done.stdout
    assert "  ]0;title[red]x" in done.stdout


@pytest.mark.parametrize("text", ["not JSON", '{"version": 2}'])
def test_a_bad_job_gets_a_result_that_says_so(folder, text):
    (folder / "job.json").write_text(text)
    done = subprocess.run(
        [sys.executable, "-m", "repro_runner", "job.json", "out.json"], cwd=folder, capture_output=True
    )
    result = Result.read(folder / "out.json")
    assert (done.returncode, result.verdict) == (1, "error")
    assert result.error.startswith("The job is not valid")


def test_the_first_crash_is_reported_at_once_and_sigterm_leaves_nothing(repository, folder):
    mark = uuid.uuid4().hex
    repository.commit({"run": f"#!/bin/sh\nsleep 0.2; {FAIL}"})
    (folder / "job.json").write_text(
        repository.job(REPORT, command=f"./run {mark}", runs=500).model_dump_json()
    )
    (folder / "scratch").mkdir()
    path, env = folder / "result.json", {**os.environ, "TMPDIR": str(folder / "scratch")}
    with subprocess.Popen(
        [sys.executable, "-m", "repro_runner", folder / "job.json", path], env=env
    ) as runner:
        while runner.poll() is None and not (path.exists() and Result.read(path).verdict):
            time.sleep(0.02)
        early = Result.read(path)
        runner.send_signal(signal.SIGTERM)
    assert (early.status, early.verdict) == ("running", "reproduced")
    assert (Result.read(path).status, Result.read(path).verdict) == ("cancelled", "reproduced")
    assert not list((folder / "scratch").iterdir())
    assert not [p for p in psutil.process_iter(["cmdline"]) if mark in " ".join(p.info["cmdline"] or ())]


EXAMPLES = Path(__file__).parents[2] / "docs/examples"


@pytest.mark.parametrize(
    "example", sorted({*EXAMPLES.glob("*.toml")} - {EXAMPLES / "runners.toml"}), ids=lambda path: path.stem
)
def test_the_example_settings_are_valid(example):
    assert parse_settings(example.read_bytes()).repro.enabled


def plan_with_examples(repository, folder, typed, *more):
    repository.commit({})
    (folder / "report.md").write_text(
        f"vllm==0.6.1\n```\n$ {typed}\nValueError: the buffer is too small\n```"
    )
    files = ["--settings", EXAMPLES / "vllm.toml", "--runners", EXAMPLES / "runners.toml"]
    arguments = [
        "--plan",
        "--no-cache",
        "--repo",
        repository.path,
        "--report",
        folder / "report.md",
        *files,
        *more,
    ]
    done = CliRunner().invoke(command, list(map(str, arguments)))
    assert done.exit_code == 0, done.output
    return done.output


def test_a_plan_is_printed_and_nothing_runs(repository, folder):
    shown = plan_with_examples(repository, folder, "CUDA_VISIBLE_DEVICES=4,5 vllm serve /data/Qwen2-7B -tp 2")
    assert "$ vllm serve Qwen/Qwen2-7B -tp 2" in shown
    assert (
        "at the wheel vllm==0.6.1, then other releases and the default branch\n  on a100, with 2 GPUs"
        in shown
    )
    assert "`/data/Qwen2-7B` becomes `Qwen/Qwen2-7B`." in shown


def test_a_plan_says_what_is_missing(repository, folder):
    decision = json.loads(plan_with_examples(repository, folder, "vllm serve Qwen/Qwen2-7B -tp 16", "--json"))
    assert (decision["offered"], decision["job"]) == (False, None)
    assert decision["missing"][0] == "It needs 16 GPUs, and the nearest runner has 8."


def test_a_cancel_while_a_sandbox_starts_leaves_nothing(repository, monkeypatch):
    require_programs("bwrap")
    repository.commit({"run": "#!/bin/sh\nexec sleep 600"})
    start, started = Starter.start, []

    def start_and_cancel(*arguments):
        processes = start(*arguments)
        if "./run" in arguments[-1]:
            started.append(processes.process)
            signal.raise_signal(signal.SIGTERM)
        return processes

    monkeypatch.setattr(Starter, "start", start_and_cancel)
    usual = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)}
    try:
        cancel_on_signals()
        assert repository.repro(REPORT, command="./run").status == "cancelled"
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
    assert [process.returncode is not None for process in started] == [True]
