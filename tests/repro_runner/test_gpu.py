"""Detection and allotment with made-up drivers' files; real faults only where there is a GPU."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pynvml
import pytest

from repro_runner import gpu
from repro_runner.errors import CannotRun
from repro_runner.gpu.amd import find_amd
from repro_runner.gpu.lease import VISIBILITY
from repro_runner.gpu.nvidia import find_nvidia
from repro_runner.job import Host

CUDA_ERROR = "```\n$ ./run\nRuntimeError: CUDA error: device-side assert triggered\n```\n"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.fixture
def all_visible(monkeypatch):
    for name in VISIBILITY:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def two_nvidia(folder, monkeypatch, all_visible):
    write(folder, dict.fromkeys(("dev/nvidiactl", "dev/nvidia4", "dev/nvidia5", "dev/other"), ""))
    nvml = SimpleNamespace(
        NVMLError=pynvml.NVMLError,
        nvmlInit=lambda: None,
        nvmlDeviceGetCount=lambda: 2,
        nvmlDeviceGetHandleByIndex=lambda index: index,
        nvmlDeviceGetName=lambda handle: "NVIDIA A100-SXM4-80GB",
        nvmlDeviceGetUUID=lambda handle: f"GPU-{handle}abc",
        nvmlDeviceGetMinorNumber=lambda handle: handle + 4,
        nvmlDeviceGetMemoryInfo=lambda handle: SimpleNamespace(total=80 * 2**30, used=3 * 2**30),
        nvmlSystemGetDriverVersion=lambda: "550.54.15",
        nvmlSystemGetCudaDriverVersion=lambda: 12040,
    )
    monkeypatch.setitem(sys.modules, "pynvml", nvml)
    monkeypatch.setattr(gpu, "find_gpus", lambda: find_nvidia(folder))


@pytest.mark.parametrize(
    ("visible", "found"), [("1", [1]), ("GPU-0a", [0]), ("0,1", [0, 1]), ("", []), ("-1", [])]
)
def test_only_the_callers_gpus_are_used(two_nvidia, monkeypatch, visible, found):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert [device.index for device in gpu.find_gpus()] == found


def test_amd(folder, all_visible):
    nodes, card = "sys/class/kfd/kfd/topology/nodes", "sys/class/drm/renderD129/device"
    files = {
        "dev/kfd": "",
        "dev/dri/renderD129": "",
        f"{nodes}/0/properties": "simd_count 0\ndrm_render_minor 0",
        f"{nodes}/1/properties": "simd_count 440\ndrm_render_minor 128",
        f"{nodes}/2/properties": "simd_count 440\ndrm_render_minor 129\ngfx_target_version 90010",
        f"{card}/mem_info_vram_total": str(2**36),
        f"{card}/mem_info_vram_used": "123",
        "opt/rocm/.info/version": "6.2.0-66",
    }
    write(folder, files)
    (device,) = find_amd(folder)
    about = device.description
    assert (about.model, about.memory_mb, about.runtime, device.used_bytes()) == (
        "gfx90a",
        65536,
        "6.2.0",
        123,
    )
    assert device.nodes == (folder / "dev/dri/renderD129", folder / "dev/kfd")


def test_a_job_gets_only_its_own_gpu_and_the_operators_devices(two_nvidia, repository, folder):
    repository.commit({"run": f"#!/bin/sh\necho $CUDA_VISIBLE_DEVICES $(ls {folder}/dev); sleep 4"})
    other_job = gpu.Lease(folder / "locks")
    other_job.acquire(gpu.find_gpus(), 1, 0, lambda: None)
    host = Host(lock_dir=str(folder / "locks"), devices=[str(folder / "dev/other")])
    report = CUDA_ERROR + "GPU: NVIDIA A100\nDriver Version: 535.104.05"
    result = repository.repro(report, command="CUDA_VISIBLE_DEVICES=0,1 ./run", host=host, runs=1)
    other_job.release()
    assert result.crashes[0].output == "GPU-1abc nvidia5 nvidiactl other"
    (used,) = result.machine.gpus
    assert (used.driver, used.runtime, used.memory_mb, used.peak_memory_mb) == (
        "550.54.15",
        "12.4",
        81920,
        3072,
    )
    assert result.machine.differences == ["Driver: 550.54.15 here, 535.104.05 in the report."]


def test_gpus_are_taken_all_or_none(two_nvidia, folder):
    first, second, third = (gpu.Lease(folder / "locks") for _ in range(3))
    first.acquire(gpu.find_gpus(), 1, 0, lambda: None)
    with pytest.raises(CannotRun, match="busy"):
        second.acquire(gpu.find_gpus(), 2, 0, lambda: None)
    third.acquire(gpu.find_gpus(), 2, 5, first.release)
    assert [device.index for device in third.devices] == [0, 1]
    third.release()


@pytest.mark.parametrize(("machine", "runs"), [("GPU: NVIDIA A100", 0), ("", 1)])
def test_a_gpu_crash_is_never_called_not_reproduced_without_a_gpu(repository, monkeypatch, machine, runs):
    monkeypatch.setattr(gpu, "find_gpus", list)
    repository.commit({"run": "#!/bin/sh"})
    result = repository.repro(CUDA_ERROR + machine, runs=1)
    assert (result.verdict, result.runs) == ("error", runs)
    assert "GPU" in result.error


REAL_FAULTS = {
    "device-side-assert": "torch.ones(4, device='cuda')[torch.tensor([9], device='cuda')].sum().item()",
    "gpu-out-of-memory": "torch.empty(2**42, device='cuda')",
    "cuda-init-after-fork": (
        "torch.ones(1, device='cuda')\n"
        "if os.fork():\n    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))\n"
        "torch.ones(1, device='cuda')"
    ),
}


@pytest.mark.skipif(not Path("/dev/nvidiactl").exists(), reason="needs an NVIDIA GPU")
@pytest.mark.parametrize("family", REAL_FAULTS)
def test_real_cuda_faults(repository, family):
    if not pytest.importorskip("torch").version.cuda:
        pytest.skip("needs a CUDA build of torch")
    repository.commit({"fault.py": f"import os, sys, torch\n{REAL_FAULTS[family]}"})
    report = subprocess.run([sys.executable, "fault.py"], cwd=repository.path, capture_output=True, text=True)
    result = repository.repro(f"```\n$ python fault.py\n{report.stderr}```", gpus=1, runs=2)
    assert (result.verdict, result.crashed, result.family) == ("reproduced", 2, family)
    assert result.machine.gpus[0].driver
