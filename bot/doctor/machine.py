"""What `/repro` needs of this machine."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator

from bot.backends import NamedRunner, load_runners
from bot.core.words import counted
from bot.doctor.finding import Skipped, Verdict, failure, ok, warning
from bot.doctor.subject import Subject, need
from repro_runner.gpu import find_gpus
from repro_runner.job import Host
from repro_runner.sandbox import NoSandbox, Sandbox
from repro_runner.scratch import scratch_folder

# What each back end runs where the bot does.
_PROGRAMS = {"local": ("git",), "slurm": ("git", "sbatch", "squeue", "scontrol", "scancel")}
_UNNEEDED = "Only a `local` runner and `crashbot repro` use"


def check_runners(subject: Subject) -> Iterator[Verdict]:
    runners = load_runners(need(subject.server, "valid settings"))
    if not runners:
        raise Skipped("/repro is off. To turn it on, declare a runner in CRASHBOT_RUNNERS_FILE.")
    for runner in runners:
        yield from list(_problems_of(runner)) or [ok(f"{runner.name} ({runner.settings.backend})")]


def _problems_of(runner: NamedRunner) -> Iterator[Verdict]:
    settings = runner.settings
    if missing := [name for name in _PROGRAMS.get(settings.backend, ()) if not shutil.which(name)]:
        yield failure(
            f"{runner.name} needs {', '.join(missing)}.", "Install that, or add its folder to PATH."
        )
    if settings.backend != "local":
        return
    paths = [*settings.assets.values(), *settings.host.read_only, *settings.host.devices]
    if absent := [path for path in paths if not os.access(path, os.F_OK)]:
        yield failure(
            f"{runner.name} names what is not there: {', '.join(absent)}.",
            "Correct that in CRASHBOT_RUNNERS_FILE.",
        )
    if not any(map(shutil.which, ("gdb", "cuda-gdb", "rocgdb"))):
        yield warning(f"{runner.name} can take no native backtraces.", "Install gdb.")


def check_sandbox(subject: Subject) -> Iterator[Verdict]:
    local = _local_runners(subject)
    unconfined = [runner.name for runner in local if runner.settings.host.sandbox == "none"]
    if unconfined:
        yield warning(
            f"{', '.join(unconfined)} runs strangers' code with no sandbox, beside the App's keys.",
            "Install bubblewrap, and remove `host.sandbox` from CRASHBOT_RUNNERS_FILE.",
        )
    if local and len(unconfined) == len(local):
        return
    if not (problem := _sandbox_problem()):
        yield ok("bubblewrap starts")
    elif local:
        yield problem
    else:
        raise Skipped(f"{problem.summary} {_UNNEEDED} it.")


def _sandbox_problem() -> Verdict | None:
    with scratch_folder() as scratch:
        try:
            # Making one runs `true` in it.
            Sandbox(Host(), scratch).close()
        except NoSandbox as error:
            return failure(error.cause, error.mend)
    return None


def check_gpu(subject: Subject) -> Iterator[Verdict]:
    gpus = [device.description for device in find_gpus()]
    problems = []
    for runner in _local_runners(subject):
        wanted, vendor = runner.settings.gpus, runner.settings.vendor
        if (found := sum(vendor in (None, gpu.vendor) for gpu in gpus)) < wanted:
            kind = f"{vendor} GPU" if vendor else "GPU"
            problems.append(
                failure(
                    f"{runner.name} declares {counted(wanted, kind)}, and this user sees {found}.",
                    "Check that `nvidia-smi` or `rocm-smi` works for this user, that CUDA_VISIBLE_DEVICES "
                    "hides none, and that a container was given them. Or lower the runner's `gpus`.",
                )
            )
    if not problems and not gpus:
        raise Skipped("None found, and no `local` runner declares one.")
    models = Counter(gpu.model for gpu in gpus)
    yield from problems or [ok(", ".join(f"{count} × {model}" for model, count in models.items()))]


def _local_runners(subject: Subject) -> list[NamedRunner]:
    return [runner for runner in subject.runners if runner.settings.backend == "local"]
