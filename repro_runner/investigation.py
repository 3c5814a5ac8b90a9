"""Run a job from start to finish, the most informative experiments first."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from classifier.results import UNKNOWN
from repro_runner import assets, gpu
from repro_runner.errors import CannotRun, OutOfTime
from repro_runner.excerpts import excerpt, one_line
from repro_runner.experiments.bisect import bisect
from repro_runner.experiments.commits import bisect_commits, wants_bisection
from repro_runner.experiments.deeper import look_deeper
from repro_runner.experiments.order import find_polluters
from repro_runner.experiments.remedies import Trials
from repro_runner.experiments.repeat import repeat, unmatched_failure
from repro_runner.experiments.verify import try_default_branch, verify
from repro_runner.gpu.building import build_variables
from repro_runner.gpu.probe import probe
from repro_runner.installed import compare_versions
from repro_runner.job import Job, Revision
from repro_runner.lab import Baseline, Lab
from repro_runner.machine import describe_machine, hardware_doubts
from repro_runner.releases import search_releases
from repro_runner.result import Result, Stage
from repro_runner.sandbox import Sandbox
from repro_runner.scratch import scratch_folder
from repro_runner.shrinking import shrink
from repro_runner.steps import show_steps
from repro_runner.symptoms import is_vague
from repro_runner.versions import set_up_first, try_older_releases, try_the_releases_date
from repro_runner.workspace import Build, Workspace


def run_job(job: Job, on_progress: Callable[[Result], None] = lambda result: None) -> Result:
    """`on_progress` gets the result after every run. KeyboardInterrupt cancels, and keeps what was found."""
    return _Investigation(job, on_progress).run()


class _Investigation:
    def __init__(self, job: Job, on_progress: Callable[[Result], None]) -> None:
        self._job = job
        self._on_progress = on_progress
        self._began = time.monotonic()
        main = job.targets[0]
        family = main.crash.family if main.crash else UNKNOWN
        self._result = Result(
            command=show_steps(main.steps),
            doubts=list(job.doubts),
            family=family,
            reported_family=family,
            machine=describe_machine(job.host.sandbox, [], {}),
        )

    def run(self) -> Result:
        result = self._result
        try:
            with ExitStack() as cleanup:
                self._investigate(cleanup)
            result.status = "finished"
        except KeyboardInterrupt:
            result.status = "cancelled"
            if result.verdict is None:
                self._fail("The job was cancelled before its first run ended.")
        except (CannotRun, OSError) as error:
            result.status = "finished"
            if result.crashed:
                result.notes.append(f"The experiments ended early. {one_line(str(error))}")
            else:
                self._fail(str(error), getattr(error, "output", ""))
        for crash in result.crashes:
            crash.verdict = crash.verdict or "error"
        self._enter(None)
        return result

    def _fail(self, reason: str, output: str = "") -> None:
        result = self._result
        result.verdict, result.error, result.error_output = "error", one_line(reason), excerpt(output)
        for crash in result.crashes[:1]:
            crash.verdict = "error"

    def _publish(self) -> None:
        self._result.seconds = round(time.monotonic() - self._began, 3)
        self._on_progress(self._result)

    def _enter(self, stage: Stage | None) -> None:
        self._result.stage = stage
        self._publish()

    def _investigate(self, cleanup: ExitStack) -> None:
        job, result = self._job, self._result
        self._enter("checkout")
        found = gpu.find_gpus()
        gpus = self._available_gpus(found)
        result.notes += [f"`{model}` was fetched." for model in assets.provide(job)]
        scratch = cleanup.enter_context(scratch_folder())
        sandbox = Sandbox(job.host, scratch, in_image=job.image is not None, unseen=assets.unseen(job))
        cleanup.callback(sandbox.close)
        # As part of the set-up, they also keep builds for different GPUs apart in the cache.
        setup = job.setup.model_copy(update={"env": build_variables(found, sandbox) | job.setup.env})
        job = job.model_copy(update={"setup": setup})
        workspace = Workspace(job, sandbox, scratch, cleanup)
        good = self._find(workspace, job.good) if job.good else None
        fix = self._find(workspace, job.fix) if job.fix else None

        self._enter("set-up")
        began = time.monotonic()
        start = set_up_first(job, workspace, result)
        result.setup_seconds = round(time.monotonic() - began, 3)

        lease = gpu.Lease(Path(job.host.lock_dir))
        cleanup.callback(lease.release)
        if gpus:
            lease.acquire(
                gpus, min(job.gpus, len(gpus)), job.budget_seconds, lambda: self._enter("waiting-for-gpu")
            )
        held = [device.description for device in lease.devices]
        result.machine = describe_machine(job.host.sandbox, held, job.environment)
        result.doubts += hardware_doubts(held, job.environment)

        lab = Lab(job, sandbox, workspace, start.build, lease, result, self._publish)
        self._enter("repeat")
        with lab.off_the_clock(), suppress(OutOfTime):
            if held:
                probe(lease, sandbox.inner_support, lab.ask)
            try_the_releases_date(lab)
            try_older_releases(lab)
            compare_versions(lab)
        baseline = repeat(lab)
        if baseline is None and len(held) < job.gpus:
            raise CannotRun(
                "The crash seems to need a GPU, and did not happen without one.", result.crashes[0].output
            )
        if job.fix:
            self._enter("verify")
            verify(lab, baseline, job.fix, fix)
            return
        fixed = None
        if baseline and lab.build.selection:
            self._enter("releases")
            fixed = search_releases(lab, baseline, lab.build.selection)
        if job.kind == "investigate" and start.head and not fixed:
            self._enter("default-branch")
            fixed = try_default_branch(lab, baseline, start.head)
        if baseline:
            self._explain(lab, baseline, good, fixed)
        elif good and job.kind != "find-fix" and result.commit and is_vague(job.targets[0]):
            self._enter("bisect")
            if failure := unmatched_failure(lab):
                bisect(lab, failure, good, result.commit)

    def _explain(self, lab: Lab, baseline: Baseline, good: str | None, fixed: Build | None) -> None:
        if self._job.kind == "investigate":
            self._enter("look-deeper")
            trials = Trials(lab, baseline, look_deeper(lab, baseline))
            self._enter("remedies")
            trials.screen()
            if baseline.example.log.states:
                self._enter("test-order")
                find_polluters(lab, baseline)
            self._enter("remedies")
            trials.confirm()
            if lab.build.files:
                self._enter("shrink")
                shrink(lab, baseline, fixed)
        if wants_bisection(lab, good):
            self._enter("bisect")
            bisect_commits(lab, baseline, good)

    def _find(self, workspace: Workspace, revision: Revision) -> str | None:
        """A release need not have a tag."""
        if revision.release:
            return workspace.clone.find(revision) if self._job.repo else None
        if not revision.or_default:
            return workspace.clone.resolve(revision)
        if (commit := workspace.clone.find(revision)) is None:
            ref = one_line(revision.ref)
            self._result.notes.append(
                f"The report's `{ref}` is not in the repository, so there was no bisection."
            )
        return commit

    def _available_gpus(self, found: list[gpu.Device]) -> list[gpu.Device]:
        job = self._job
        if absent := [node for node in job.host.devices if not Path(node).exists()]:
            raise CannotRun(f"The device {absent[0]} does not exist.")
        gpus = gpu.made_ready(found, job.gpus)
        if len(gpus) < job.gpus:
            shortage = f"{job.gpus} GPU{'s' * (job.gpus > 1)}, and this machine has {len(gpus) or 'none'}"
            if not job.gpus_guessed:
                advice = gpu.driver_trouble() or f"`--gpus {len(gpus)}` runs it all the same."
                raise CannotRun(f"The job needs {shortage}. {advice}")
            self._result.notes.append(f"The crash seems to need {shortage}.")
        return gpus
