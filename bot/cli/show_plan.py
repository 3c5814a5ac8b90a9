"""What `crashbot repro --plan` prints."""

import json

from rich.console import Console

from bot.cli.show_repro import block
from bot.core.words import gpus_in_words
from repro_runner import Job, Plan
from repro_runner.steps import show_steps


def plan_as_json(plan: Plan) -> str:
    job = plan.job
    decision = {
        "offered": job is not None and not plan.missing,
        "missing": list(plan.missing),
        "question": plan.question,
        "runner": plan.runner,
        "command": job and show_steps(job.targets[0].steps),
        "job": job and job.model_dump(mode="json"),
    }
    return json.dumps(decision, indent=2)


def show_plan(plan: Plan) -> None:
    console, job = Console(highlight=False), plan.job
    heading = (
        "It cannot run." if job is None else "It would not be offered." if plan.missing else "It can run."
    )
    console.print(heading, style="bold red" if plan.missing else "bold green")
    block(console, "Missing", list(plan.missing))
    block(console, "Ask the reporter", [plan.question] if plan.question else [])
    if job is None:
        return
    routes = (steps for target in job.targets for steps in (target.steps, *target.fallbacks))
    first, *others = dict.fromkeys(f"$ {show_steps(steps)}" for steps in routes)
    block(console, "Command", [first], "cyan")
    block(console, "The report's other commands", others, "cyan")
    block(console, "Where", _where(job, plan.runner))
    block(console, "The report's versions", [f"{name}=={pin}" for name, pin in job.pins.items()])
    block(console, "Models and data", job.needs)
    block(console, "Rewrites", job.rewrites)
    block(
        console, "A clean run would not refute the report", [d for d in job.doubts if d not in plan.missing]
    )
    for name, text in job.files.items():
        block(console, "Script", [f"# {name}", *text.splitlines()], "dim")


def _where(job: Job, runner: str | None) -> list[str]:
    source = "the default branch" if job.revision.ref == "HEAD" else job.revision.ref
    released = f"the image {job.image}" if job.image else job.release and f"the wheel {job.release}"
    source = source if job.repo else f"the newest release of {job.project}"
    later = ["other releases"] if job.release or not job.repo else []
    later += ["the default branch"] if job.repo and job.revision.or_default else []
    then = f", then {' and '.join(later)}" if later and job.kind == "investigate" else ""
    gpus = gpus_in_words(job.gpus)
    if job.gpus_guessed:
        gpus += " if there are any"
    return [f"at {released or source}{then}", f"on {runner or 'this machine'}, with {gpus}"]
