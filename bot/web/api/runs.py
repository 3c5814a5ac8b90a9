"""Repro runs as the API gives them, without the runner's paths and the back end's state."""

import re
from typing import Any

from pydantic import BaseModel

from bot.comments.repro_plan import commands_of
from bot.store.database import Database
from bot.store.runs import HeldBecause, Run, Runs, Status
from bot.triage.detail import logs_of
from repro_runner import Result
from repro_runner.result import Stage, Verdict


class RunSummary(BaseModel):
    """One repro run. `number` is its issue, and `ref` the commit that was approved.

    A cancelled run has `cancelled_by`, and no `verdict` unless it had crashed by then.
    """

    id: str
    number: int
    status: Status
    held_because: HeldBecause | None
    stage: Stage | None
    verdict: Verdict | None
    runner: str
    ref: str
    commands: list[str]
    gpus: int
    requested_by: str
    requested_at: float
    approved_by: str | None
    approved_at: float | None
    cancelled_by: str | None
    started_at: float | None
    finished_at: float | None


class Log(BaseModel):
    """What a run printed. It is as untrusted as the issue."""

    title: str
    text: str


class RunInFull(RunSummary):
    """A run, with the reporter's script in `files`, and all that was found so far."""

    files: dict[str, str]
    result: Result | None
    logs: list[Log]


def summary_of(run: Run) -> RunSummary:
    job, result = run.plan.job, run.result
    return RunSummary(
        **{name: value for name, value in run if name in RunSummary.model_fields},
        stage=result.stage if result and run.status == "running" else None,
        verdict=run.verdict,
        runner=run.plan.runner,
        ref=job.revision.ref,
        commands=commands_of(job),
        gpus=job.gpus,
    )


def run_in_full(database: Database, repository_id: int, run_id: str) -> dict[str, Any] | None:
    if not (re.fullmatch(r"[0-9a-f]{8,32}", run_id) and (run := Runs(database, repository_id).find(run_id))):
        return None
    logs = [Log(title=title, text=text) for title, text in logs_of(run)]
    whole = RunInFull(**dict(summary_of(run)), files=run.plan.job.files, result=run.result, logs=logs)
    return whole.model_dump(mode="json")
