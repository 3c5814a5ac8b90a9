"""Prove this machine: plant real faults, and take each through a whole investigation."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Collection, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from classifier import analyze
from repro_runner import Options, Result, gpu, make_job, run_job
from repro_runner.job import Host, JobRemedy, Setup
from repro_runner.scratch import scratch_folder
from repro_runner.selftest.faults import FAULTS, Fault, Way
from repro_runner.selftest.rows import Row, failed, judged

_SECONDS = 170
# A cure is proved in fewer runs once the crash is known to be steady.
_RUNS, _RUNS_BEFORE_A_CURE = 2, 10
_GIT = "git init -q && git add . && git -c user.name=crashbot -c user.email=none commit -qm 'Plant faults'"


def show_self_test(*, as_json: bool = False, seconds: float = _SECONDS) -> int:
    """Prints each row when it is known, and returns the exit status."""
    rows = []
    try:
        for row in self_test(seconds):
            rows.append(row)
            if not as_json:
                print(row, flush=True)
    except KeyboardInterrupt:
        return 130
    worked, failures, skipped = (sum(row.status == s for row in rows) for s in ("ok", "failure", "skipped"))
    if as_json:
        print(json.dumps({"ok": not failures, "checks": list(map(asdict, rows))}, indent=2))
    else:
        print(f"\n{worked} worked, {failures} failed, {skipped} left out")
    return int(bool(failures))


def self_test(seconds: float = _SECONDS, host: Host | None = None) -> Iterator[Row]:
    deadline = time.monotonic() + seconds
    with scratch_folder() as scratch:
        if problem := _make_project(scratch / "project"):
            yield Row("git", "failure", "The faults could not be committed. Install git.", output=problem)
            return
        host = (host or Host()).model_copy(update={"cache_dir": str(scratch / "cache")})
        bench = _Bench(scratch / "project", host, deadline)
        survey = Way("python3 survey.py")
        if (seen := bench.run(survey, gpus=0)).verdict != "not-reproduced":
            yield replace(failed("sandbox", seen, "Python does not run in it."), seconds=seen.seconds)
            return
        present = seen.crashes[0].output.split()
        tools = ", ".join(present) or "no debugger, compiler or GPU library"
        yield Row("sandbox", "ok", f"runs have {tools}", seconds=seen.seconds)
        driver, vendor = _driver(bench, survey)
        yield driver
        present += ["python", *["driver"] * (vendor == "nvidia")]
        planted = [fault for fault in FAULTS if vendor or not fault.on_gpu]
        for fault in FAULTS:
            if fault not in planted:
                yield Row(fault.name, "skipped", "It needs a GPU.")
            else:
                usable = [name for name in present if name != "nvcc" or vendor == "nvidia"]
                yield bench.plant(fault, usable, len(planted) - planted.index(fault))


def _make_project(folder: Path) -> str:
    """Returns what went wrong."""
    shutil.copytree(Path(__file__).with_name("project"), folder, ignore=shutil.ignore_patterns("__pycache__"))
    env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run(["/bin/sh", "-c", _GIT], cwd=folder, env=env, capture_output=True, errors="replace")
    return done.stderr if done.returncode else ""


def _driver(bench: "_Bench", survey: Way) -> tuple[Row, str | None]:
    """With the vendor, if runs can use its GPU."""
    if not gpu.find_gpus() and not gpu.driver_trouble():
        return Row("GPU", "skipped", "This user sees none, so only the CPU's faults are planted."), None
    result = bench.run(survey, gpus=1)
    if result.verdict != "not-reproduced":
        return replace(failed("GPU", result, "Python does not run beside it."), seconds=result.seconds), None
    used = result.machine.gpus[0]
    summary = f"{used.model} starts in the sandbox, with driver {used.driver or 'unknown'}"
    return Row("GPU", "ok", summary, seconds=result.seconds), used.vendor


class _Bench:
    def __init__(self, project: Path, host: Host, deadline: float) -> None:
        self._project = project
        self._host = host
        self._deadline = deadline

    def plant(self, fault: Fault, present: Collection[str], to_come: int) -> Row:
        if not (tool := next((name for name in fault.ways if name in present), None)):
            names = ["NVIDIA's driver" if name == "driver" else name for name in fault.ways]
            return Row(fault.name, "skipped", f"It needs {' or '.join(names)}.")
        began = time.monotonic()
        # Twice an even share, as most take far less.
        until = began + (self._deadline - began) * 2 / (to_come + 1)
        way, gpus = fault.ways[tool], int(fault.on_gpu)
        # What the first run prints stands for the report.
        first = self.run(way, gpus=gpus, until=until)
        if first.verdict == "different-crash":
            report = f"```\n$ {way.command}\n{first.crashes[0].output}\n```"
            row = judged(fault, self.run(way, gpus=gpus, until=until, report=report, fault=fault), present)
        else:
            row = failed(fault.name, first, "The planted fault did not crash.")
        return replace(row, planted_with=tool, seconds=round(time.monotonic() - began, 3))

    def run(
        self, way: Way, *, gpus: int, until: float | None = None, report: str = "", fault: Fault | None = None
    ) -> Result:
        if (seconds := (until or self._deadline) - time.monotonic()) <= 0:
            return Result(verdict="error", error="Time ran out.")
        remedies, runs = [], _RUNS if fault else 1
        if fault and fault.cure and fault.family:
            remedies = [JobRemedy(id="planted", family=fault.family, kind="fix", change=fault.cure)]
            runs = _RUNS_BEFORE_A_CURE
        options = Options(
            str(self._project),
            Setup(commands=list(way.setup), seconds=seconds),
            command=way.command,
            runs=runs,
            gpus=gpus,
            budget_minutes=seconds / 60,
            remedies=remedies,
            host=self._host,
        )
        job = make_job(analyze(report), options, report)
        result = run_job(job.model_copy(update={"files": {"fault.py": way.script}}))
        if result.status == "cancelled":
            raise KeyboardInterrupt
        return result
