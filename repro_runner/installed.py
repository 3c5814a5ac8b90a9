"""Compare the versions that the report states with those that the runs have."""

import re
from collections.abc import Mapping
from contextlib import suppress

from packaging.utils import canonicalize_name
from pydantic import TypeAdapter, ValidationError

from repro_runner.excerpts import one_line
from repro_runner.lab import Lab
from repro_runner.steps import changed

_NOT_VERSIONS = ("os", "gpu", "cpu_arch", "ram_gb", "vram_gb")
# The only programs that are asked, since a report must not choose what runs.
_PROGRAMS = {
    "cuda": "nvcc",
    "openmpi": "mpirun",
    **{name: name for name in ("gcc", "clang", "cmake", "bazel", "ffmpeg")},
}
# NVIDIA's wheels, such as `nvidia-cudnn-cu12`, by the start of their names.
_WHEELS = {
    "cuda": "nvidia-cuda-runtime",
    "torch_cuda": "nvidia-cuda-runtime",
    "cudnn": "nvidia-cudnn-cu",
    "nccl": "nvidia-nccl",
}
_ANSWER = TypeAdapter(tuple[dict[str, str], dict[str, str]])
# The Python beside the program, which a virtual environment's `pytest` has.
_ITS_PYTHON = """
program=$(command -v "$1") || program=/nowhere/none
case ${program##*/} in python*) exec "$program" "$0";; esac
if [ -e "${program%/*}/../pyvenv.cfg" ]; then exec "${program%/*}/python3" "$0"; fi
exec python3 "$0"
"""
_MOST_PACKAGES = 2000
_MOST_NAMED = 5


def compare_versions(lab: Lab) -> None:
    """Fills in `installed`, and adds a doubt for each stated version that the runs lack."""
    job, result = lab.job, lab.result
    stated = {name: value for name, value in job.environment.items() if name not in _NOT_VERSIONS}
    stated |= job.packages
    if not stated and "python" not in job.stack:
        return
    had, result.installed = _ask_python(lab)
    had |= result.installed
    # The other pins may be no packages at all.
    stated = {name: pin for name, pin in job.pins.items() if name in had} | stated
    for name in stated.keys() - had.keys():
        if version := _elsewhere(lab, name):
            had[name] = version
    other = [name for name in stated if name in had and not _agree(stated[name], had[name])]
    result.doubts += [
        f"It ran with `{one_line(f'{name} {had[name]}')}`, and the reporter with `{one_line(stated[name])}`."
        for name in other[:_MOST_NAMED]
    ]
    if lacking := [*other[_MOST_NAMED:], *sorted(stated.keys() - had.keys())]:
        named = ", ".join(f"`{one_line(f'{name} {stated[name]}')}`" for name in lacking[:_MOST_NAMED])
        more = f" and {len(lacking) - _MOST_NAMED} more" if len(lacking) > _MOST_NAMED else ""
        result.doubts.append(f"It ran without the reporter's {named}{more}.")


def _ask_python(lab: Lab) -> tuple[dict[str, str], dict[str, str]]:
    step, script = lab.job.targets[0].steps[-1], lab.sandbox.inner_support / "crashbot_versions.py"
    answer = lab.ask(changed(step, ["sh", "-c", _ITS_PYTHON, str(script), step.argv[0]]))
    for line in reversed(answer.output.splitlines()):
        with suppress(ValidationError):
            machine, packages = _ANSWER.validate_json(line)
            return machine, _tidy(packages)
    return {}, {}


def _tidy(packages: Mapping[str, str]) -> dict[str, str]:
    listed = sorted(packages.items())[:_MOST_PACKAGES]
    return {canonicalize_name(name[:100]): version[:100] for name, version in listed}


def _elsewhere(lab: Lab, name: str) -> str | None:
    """The version of something that is not a Python package of that name."""
    for package, version in lab.result.installed.items():
        if name in _WHEELS and package.startswith(_WHEELS[name]):
            return version
    if name in _PROGRAMS:
        answer = lab.ask(changed(lab.job.targets[0].steps[-1], [_PROGRAMS[name], "--version"]))
        found = re.search(r"\d+\.\d+\.\d+|(?<=version )\d+\.\d+", answer.output)
        return found[0] if found else None
    for gpu in lab.result.machine.gpus[:1]:
        runtime = "driver_cuda" if gpu.vendor == "nvidia" else "rocm"
        return {"driver": gpu.driver, runtime: gpu.runtime}.get(name)
    return None


def _agree(stated: str, had: str) -> bool:
    """The report may say less: 2.2 for 2.2.6, or 2.1.0 for 2.1.0+cu118."""
    (number, _, build), (our_number, _, our_build) = (
        version.lower().removeprefix("v").partition("+") for version in (stated, had)
    )
    parts, ours = number.split("."), [*our_number.split("."), "0"]
    return parts == ours[: len(parts)] and build in ("", our_build)
