"""The pages of repro runs: plans to approve, and one run with its logs."""

import time
from collections.abc import Sequence
from typing import Any

from flask import abort, request
from flask.typing import ResponseReturnValue

from bot.github.models import Role
from bot.store.issue_sets import Issues
from bot.store.members import read_members
from bot.store.runs import Run, Runs
from bot.triage.actions.repro import runnable
from bot.triage.actions.selection import Selected
from bot.triage.detail import group_runs, logs_of
from bot.triage.listing import load_groups
from bot.triage.models import PAGE_SIZE, Group
from bot.web.pages.rendering import render
from bot.web.pages.run_text import run_state
from bot.web.pages.site import here, issue_number, repository, scope


def about_runs(runs: Sequence[Run]) -> dict[str, Any]:
    return {
        "may_run": repository().role >= Role.WRITE,
        "live": any(run_state(run) in ("queued", "running", "cancelling") for run in runs),
    }


def repro() -> ResponseReturnValue:
    ids = list(dict.fromkeys(request.args.getlist("group")))[:PAGE_SIZE]
    chosen = []
    for group in load_groups(*scope(), ids) or abort(404, "This repository has no such group."):
        runs = group_runs(*scope(), group.id)
        chosen.append((group, [run for run in runs if _unfinished(run)] or runs[:1]))
    shown = [run for _, runs in chosen for run in runs]
    number = request.args.get("number", type=issue_number) if len(ids) == 1 else None
    return render(
        "repro.html",
        commands=_reported_commands([group for group, _ in chosen], number),
        number=number,
        chosen=chosen,
        idle=[group.id for group, runs in chosen if not any(map(_unfinished, runs))],
        held=[run.id for run in shown if run_state(run) == "held"],
        unfinished=[run.id for run in shown if _unfinished(run)],
        back=here("repro", group=ids, number=number),
        **about_runs(shown),
    )


def run(run_id: str) -> ResponseReturnValue:
    found = Runs(*scope()).find(run_id) or abort(404, "This repository has no such run.")
    return render(
        "run.html", run=found, logs=logs_of(found), back=here("run", run_id=run_id), **about_runs([found])
    )


def _reported_commands(groups: Sequence[Group], number: int | None) -> dict[str, str]:
    """By group, for a maintainer to correct."""
    commands = {}
    for id, members in read_members(*scope(), [group.id for group in groups]).items():
        group = Selected.of(id, members, time.time())
        named = number if any(issue.number == number for issue in group.issues) else None
        for issue in Issues(*scope()).read([named or runnable(group)], "diagnosis"):
            commands[id] = next(iter(issue.diagnosis["commands"]), "")
    return commands


def _unfinished(run: Run) -> bool:
    return run.status != "finished" and not run.cancelled_by
