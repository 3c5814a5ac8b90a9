"""Run jobs on a Slurm cluster, through a folder that the bot and the nodes share."""

import re
import shlex
import sys
import time
from pathlib import Path

from pydantic import Field

from bot.backends import slurm_commands as slurm
from bot.backends.base import CannotSubmit, Progress, Request, State, lost
from bot.backends.folders import FolderBackend
from bot.backends.scheduler import SchedulerSettings, cancelled, time_limit_minutes
from repro_runner import Job, Result
from repro_runner.excerpts import excerpt

_LOG_BYTES = 2**16
_RUNNERS_OWN_MB = 1024
# NVIDIA's hook covers part of /proc, and the kernel gives the sandbox its own only beside a whole one.
_WHOLE_PROC = "/proc:/run/host-proc"
_WAITING = ("PENDING", "CONFIGURING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD")
_INTERRUPTED = {
    "PREEMPTED": "was pre-empted by a job of higher priority",
    "NODE_FAIL": "was lost with its node",
    "BOOT_FAIL": "could not start, as its node did not boot",
    "TIMEOUT": "reached its time limit",
    "DEADLINE": "could not end before its deadline",
    "OUT_OF_MEMORY": "ran out of memory",
}
_ENDED = ("COMPLETED", "FAILED", "CANCELLED", *_INTERRUPTED)
# Slurm keeps such a job pending for ever.
_HOPELESS = (
    "AccountNotAllowed", "AssocMaxGRESPerJob", "AssocMaxWallDurationPerJobLimit", "BadConstraints",
    "DependencyNeverSatisfied", "InvalidAccount", "InvalidQOS", "PartitionConfig", "PartitionTimeLimit",
    "QOSMaxGRESPerJob", "QOSMaxWallDurationPerJobLimit", "QOSNotAllowed", "launch_failed_requeued_held",
)  # fmt: skip
# Without oci.conf, Slurm ignores --container. Only a script on the host has this name.
_REQUIRE_CONTAINER = """case "$0" in */slurm_script)
  echo "Slurm ignored --container: the node needs an oci.conf." >&2; exit 1
esac
"""
# Slurm sets these only for a job with GPUs. Without ConstrainDevices, any other could open its neighbours'.
_ONLY_ALLOTTED_GPUS = """[ -n "$SLURM_JOB_GPUS$CUDA_VISIBLE_DEVICES$ROCR_VISIBLE_DEVICES" ] ||
  export CUDA_VISIBLE_DEVICES= ROCR_VISIBLE_DEVICES=
"""


class SlurmSettings(SchedulerSettings):
    # The nodes must see both at these paths.
    work_dir: str | None = Field(default=None, pattern=r"^/[^,:%\\\n]*$")
    python: str = sys.executable
    # The count is added: `gpu:a100` asks for `gpu:a100:2`.
    gres: str = Field(default="gpu", pattern=r"^[\w.-]+(?::[\w.-]+)?$")
    sbatch_options: tuple[str, ...] = ()
    # With this, an image is the OCI bundle of its name in this folder. Without, Pyxis pulls it.
    bundles: str | None = None
    # For Pyxis, as SOURCE:TARGET[:FLAGS].
    container_mounts: tuple[str, ...] = ()


class SlurmBackend(FolderBackend[SlurmSettings]):
    settings_model = SlurmSettings
    poll_seconds = 5

    def submit(self, request: Request) -> State:
        settings, folder = self.settings, self.folder(request)
        image = settings.image_for(request.job)
        try:
            job = self.write_job(request)
        except (PermissionError, FileExistsError, NotADirectoryError) as error:
            raise CannotSubmit(f"The runner's `work_dir` cannot be written: {error.strerror}.") from None
        files = (str(folder / "job.json"), str(folder / "result.json"))
        script = "#!/bin/sh\n" + (_REQUIRE_CONTAINER if image and settings.bundles else "")
        script += "" if self._gpus(job) else _ONLY_ALLOTTED_GPUS
        script += f"exec {shlex.join([settings.python, '-I', '-m', 'repro_runner', *files])}\n"
        request.starting_now()
        return _state(slurm.submit(_name(request), self._options(job, folder, image), script))

    def find(self, request: Request) -> State | None:
        # The log's name outlasts Slurm's memory of the job.
        numbers = slurm.find(_name(request)) or [int(log.stem) for log in _logs(self.folder(request))]
        return _state(min(numbers)) if numbers else None

    def poll(self, request: Request, state: State) -> Progress:
        # Asked first: the runner writes its last result, and only then ends.
        status = slurm.status(state["job"], _name(request))
        folder = self.folder(request)
        # Listing the folder also makes NFS drop what it has cached of it.
        logs = _logs(folder)
        result = self.read_result(request)
        if status and status.state in _WAITING:
            return self._waiting(request, state, status)
        if status and status.state not in _ENDED:
            # Every interruption looks like a cancellation to the runner. Only Slurm will know which it was.
            if result and not (result.status == "finished" and result.verdict != "error"):
                result = result.model_copy(update={"status": "running"})
            return Progress(state, result)
        return Progress(state, _ending(state["job"], status, result, logs), started=bool(logs))

    def cancel(self, request: Request, state: State) -> None:
        slurm.cancel(_name(request))

    @property
    def root(self) -> Path:
        return Path(self.settings.work_dir or self.data_dir / "repro" / "slurm")

    def _gpus(self, job: Job) -> int:
        return min(job.gpus, self.settings.gpus) if job.gpus_guessed else job.gpus

    def _options(self, job: Job, folder: Path, image: str | None) -> list[str]:
        settings = self.settings
        # The last of a repeated option counts, so the operator can change the first line but not the rest.
        options = [f"--time={time_limit_minutes(job)}", "--propagate=NONE", *settings.sbatch_options]
        # Slurm's cgroup would otherwise end the runner below the cap on its runs.
        if job.limits.memory_mb and not any(re.match("--mem(?!-bind)", option) for option in options):
            options.append(f"--mem={job.limits.memory_mb + _RUNNERS_OWN_MB}M")
        options += ["--nodes=1", "--ntasks=1", "--no-requeue", f"--chdir={folder}", "--output=%j.log"]
        if gpus := self._gpus(job):
            options.append(f"--gres={settings.gres}:{gpus}")
        if image and settings.bundles:
            options.append(f"--container={Path(settings.bundles, image)}")
        elif image:
            mounts = [
                f"{folder}:{folder}",
                f"{job.repo}:{job.repo}:ro",
                _WHOLE_PROC,
                *settings.container_mounts,
            ]
            options += [f"--container-image={_for_pyxis(image)}", f"--container-mounts={','.join(mounts)}"]
            options += ["--no-container-mount-home", "--no-container-remap-root"]
        return options

    def _waiting(self, request: Request, state: State, status: slurm.Status) -> Progress:
        if status.reason in _HOPELESS:
            problem = "can never start"
        elif self.settings.overdue(state):
            problem = f"did not start within {self.settings.max_queue_minutes:g} minutes"
        else:
            return Progress(state, started=False)
        self.cancel(request, state)
        return Progress(state, lost(f"Slurm job {state['job']} {problem} ({status.reason})."), started=False)


def _ending(number: int, status: slurm.Status | None, result: Result | None, logs: list[Path]) -> Result:
    interruption = _INTERRUPTED.get(status.state) if status else None
    # A set-up that Slurm killed may have been reported as one that failed.
    if result and result.status == "finished" and not (interruption and result.verdict == "error"):
        return result
    if status is None:
        problem = "ended without a result, and Slurm no longer knows why"
    elif status.state == "CANCELLED":
        return cancelled(f"Slurm job {number} was cancelled.", result)
    elif interruption:
        problem = interruption
    elif not logs:
        problem = f"could not start ({status.reason}): check that the nodes share the runner's `work_dir`"
    else:
        how = f"signal {status.signal}" if status.signal else f"exit status {status.exit_code}"
        problem = f"ended with {how} and no result"
    ended = lost(f"Slurm job {number} {problem}.", result)
    return ended.model_copy(update={"error_output": excerpt("".join(map(_end_of, logs)))})


def _for_pyxis(image: str) -> str:
    """It has `#` after a registry's host, where Docker has `/`."""
    return re.sub(r"^([^/#]*[.:][^/#]*)/", r"\1#", image)


def _name(request: Request) -> str:
    return f"crashbot-{request.id}"


def _state(number: int) -> State:
    return {"job": number, "submitted": time.time()}


def _logs(folder: Path) -> list[Path]:
    return [log for log in folder.glob("*.log") if log.stem.isdecimal()]


def _end_of(log: Path) -> str:
    with log.open("rb") as stream:
        stream.seek(max(0, log.stat().st_size - _LOG_BYTES))
        return stream.read(_LOG_BYTES).decode(errors="replace")
