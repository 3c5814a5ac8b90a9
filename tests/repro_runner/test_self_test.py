"""The self-test, on this machine and with a stand-in for NVIDIA's driver."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from repro_runner import selftest
from repro_runner.selftest.faults import FAULTS, Way
from tests.support import require_programs

PROJECT = Path(selftest.__file__).with_name("project")
ON_CPU, ON_GPU = ([fault for fault in FAULTS if fault.on_gpu is on_gpu] for on_gpu in (False, True))
SANITIZER = '#!/bin/sh\necho "========= Invalid __global__ write of size 4 bytes"; exec "$@"'


def doctor(env):
    require_programs("git", "bwrap", "gdb")
    command = [sys.executable, "-m", "bot", "doctor", "--gpu", "--json"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return {row["check"]: row for row in json.loads(done.stdout)["checks"]}


def test_without_a_gpu_or_any_setting_the_cpus_faults_are_investigated():
    rows = doctor({"PATH": os.environ["PATH"], "CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""})
    assert rows["segfault"]["summary"] == "reproduced 2 of 2; backtrace from gdb"
    assert rows["buffer freed late"]["summary"].endswith("earlier test found; cure proved")
    assert {rows[fault.name]["summary"] for fault in ON_GPU} == {"It needs a GPU."}


@pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")
def test_real_cuda_faults():
    assert {row["status"] for row in doctor(os.environ).values()} == {"ok"}


def hide(machine, *programs):
    for program in programs:
        for path in {shutil.which(program), shutil.which(program, path="/usr/local/cuda/bin")} - {None}:
            machine.steps.append(f"mount --bind /dev/null {path}")


@pytest.mark.thorough
def test_with_only_the_driver_and_its_vendors_tools(machine):
    require_programs("git", "bwrap", "gdb")
    (toolkit := machine.folder / "cuda/bin").mkdir(parents=True)
    machine.env["CUDA_HOME"] = str(toolkit.parent)
    shutil.copy(shutil.which("gdb"), toolkit / "cuda-gdb")
    (toolkit / "compute-sanitizer").touch(0o755)
    (toolkit / "compute-sanitizer").write_text(SANITIZER)
    hide(machine.with_gpus(), "gdb", "nvcc", "cuda-gdb", "compute-sanitizer")
    # Each fault gets a share of the time, and the usual share is too little on a busy machine.
    script = "from repro_runner import selftest; selftest.show_self_test(seconds=1800)"
    done = machine.run(sys.executable, "-c", script)
    assert done.stdout.endswith("9 worked, 0 failed, 0 left out\n"), done.stdout + done.stderr
    assert "illegal-memory-access; bad write from compute-sanitizer" in done.stdout
    assert "device-buffer-lifetime; backtrace from cuda-gdb; earlier test found" in done.stdout


def test_a_driver_that_does_not_start_is_a_failure(machine):
    script = "from repro_runner import selftest; selftest.FAULTS = (); exit(selftest.show_self_test())"
    done = machine.with_gpus("-DINIT=803").run(sys.executable, "-c", script)
    assert (done.returncode, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH" in done.stdout) == (1, True)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"ways": {"python": Way("true")}}, "The planted fault did not crash."),
        ({"family": "disk-full"}, "not disk-full"),
        ({"polluter": "test_other"}, "earlier test not found"),
        ({"needs_backtrace": True}, "no backtrace from gdb"),
    ],
)
def test_what_an_investigation_misses_is_a_failure(monkeypatch, change, said):
    require_programs("git", "bwrap", "gdb")
    plain = replace(ON_CPU[0], ways={"python": Way(script="1 / 0")}, needs_backtrace=False)
    monkeypatch.setattr(selftest, "FAULTS", [replace(plain, **change)])
    *_, row = selftest.self_test()
    assert (row.status, said in row.summary) == ("failure", True), row


def test_every_script_is_python():
    scripts = [way.script for fault in FAULTS for way in fault.ways.values() if way.script]
    assert all(compile(script, "fault.py", "exec") for script in scripts)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_kernels_compile(tmp_path):
    project = shutil.copytree(PROJECT, tmp_path / "project")
    (build,) = {way.setup for fault in ON_GPU for way in fault.ways.values()} - {()}
    script = "\n".join([*build, "nvcc -arch=sm_80 -cubin kernels.ptx"])
    subprocess.run(["sh", "-ec", script], cwd=project, env=os.environ | {"CUDAARCHS": "80"}, check=True)
    for built in ("kernels", "kernels.cubin"):
        assert all(name in (project / built).read_bytes() for name in (b"writes_astray", b"fails_assertion"))
