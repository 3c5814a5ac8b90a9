"""Prepare, approve and cancel runs. As for `/repro`, `bot.commands.runs` decides, in the job."""

import re
import time
from collections.abc import Sequence

from bot.commands import repro, runs
from bot.commands.dispatch import STALE_SECONDS
from bot.core.errors import Declined
from bot.core.plan import RunOptions
from bot.core.words import counted
from bot.github.models import Role
from bot.store.actions import Step
from bot.store.runs import Run, Runs
from bot.triage.actions.action import Action, DeclinedForAll, Dialog, Field, Plan, Work
from bot.triage.actions.selection import ID, MOST_GROUPS, Selected, Selection, listed, named

# How many of a group's newest reports are searched for one with a command.
_SEARCHED = 20


def _plan_preparing(selection: Selection) -> Plan:
    if not re.fullmatch(r"[0-9]{0,3}", gpus := selection.text("gpus")):
        raise Declined("Give the GPUs as a whole number from 0.")
    task = {
        "text": selection.typed("command"),
        "ref": selection.typed("ref"),
        "gpus": int(gpus) if gpus else None,
    }
    chosen = selection.named_issue()
    numbers = [
        chosen.number if chosen in group.issues and chosen else runnable(group) for group in selection.groups
    ]
    steps = [Step(number, pending=True, task=task) for number in numbers]
    preview = f"Shows the plan for {listed(numbers)}. Nothing runs until you approve it."
    return Plan(f"Prepared a run for {named(selection.groups)}", "prepared a run", steps, preview)


def runnable(group: Selected) -> int:
    """The issue that stands for the group, unless only another one says what was run."""
    candidates = [group.standing.first, *reversed(group.current[-_SEARCHED:])]
    return next((issue.number for issue in candidates if issue.has_command), group.number)


def _prepare(work: Work) -> None:
    task = work.task
    options = RunOptions(command=task.get("text") or None, ref=task.get("ref") or None, gpus=task.get("gpus"))
    run = runs.preview_run(work.call, options)
    if run.requested_by == work.call.login and run.requested_at == work.call.asked_at:
        work.note(runs=[run.id])


def _discard(work: Work) -> None:
    [run_id] = work.progress["runs"]
    run = Runs(work.record.database, work.record.repository_id).get(run_id)
    if run and run.approval:
        raise Declined("That run has been approved since. Cancel it instead.")
    if run and run.status == "held":
        runs.cancel_runs(work.call, [run_id])


def _plan_approving(selection: Selection) -> Plan:
    if not selection.words("run"):
        raise Declined("Name the run to approve.")
    found = _unfinished(selection)
    if any(run.status != "held" for run in found):
        raise Declined("That run has been approved already.")
    if len({run.number for run in found}) < len(found):
        raise Declined("Approve one run of an issue at a time.")
    return Plan(f"Approved {_named(found)}", "approved a run", _steps(found))


def _approve(work: Work) -> None:
    if not work.progress and time.time() - work.call.asked_at > STALE_SECONDS:
        raise DeclinedForAll(
            "The approval waited for over an hour, so nothing was started. Approve it again."
        )
    work.note(approving=True)
    runs.approve_run(work.call, *work.task["runs"])


def _plan_cancelling(selection: Selection) -> Plan:
    if not (found := _unfinished(selection)):
        raise Declined("Nothing is running or waiting there.")
    return Plan(f"Cancelled {_named(found)}", "cancelled a run", _steps(found))


def _cancel(work: Work) -> None:
    runs.cancel_runs(work.call, work.task["runs"])


def _unfinished(selection: Selection) -> list[Run]:
    """The runs that `run` names, or else all of the selected groups'."""
    ids, groups = selection.words("run"), [group.id for group in selection.groups]
    if not (ids or groups):
        raise Declined("Select a group first.")
    stored = Runs(selection.database, selection.repository_id)
    well_formed = len(ids) <= MOST_GROUPS and all(map(ID.fullmatch, ids))
    if len(found := stored.unfinished(groups, ids) if well_formed else []) < len(ids):
        raise Declined("That run has ended, or has been cancelled or replaced.")
    return found


def _steps(found: Sequence[Run]) -> list[Step]:
    return [
        Step(number, pending=True, task={"runs": [run.id for run in found if run.number == number]})
        for number in {run.number for run in found}
    ]


def _named(found: Sequence[Run]) -> str:
    return f"the run of #{found[0].number}" if len(found) == 1 else counted(len(found), "run")


PREPARE = Action(
    name="repro-plan",
    plan=_plan_preparing,
    work=_prepare,
    undo=_discard,
    role=Role.WRITE,
    on_github=True,
    about_runs=True,
    label="Repro",
    key="r",
    page="repro",
    dialog=Dialog(
        "Prepare a run",
        "Show the plan",
        [
            Field("command", "Command", "Leave it empty for the report's. No shell reads it."),
            Field("ref", "Release, branch or commit", "Leave it empty for the reporter's version."),
            Field("gpus", "GPUs", "Leave it empty for as many as the report needs.", "number"),
        ],
    ),
    commands=repro.COMMANDS,
)
APPROVE = Action(
    name="repro-approve",
    plan=_plan_approving,
    work=_approve,
    undo=_cancel,
    role=Role.WRITE,
    on_github=True,
    about_runs=True,
    needs_group=False,
)
CANCEL = Action(
    name="repro-cancel",
    plan=_plan_cancelling,
    work=_cancel,
    undoable=False,
    role=Role.WRITE,
    about_runs=True,
    needs_group=False,
)
