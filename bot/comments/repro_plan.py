"""What /repro would run, shown in full: as an offer, or as a plan that waits for approval."""

import re
from collections.abc import Iterable

from bot.comments.markdown import code_span, fenced, folded
from bot.comments.repro_releases import listed
from bot.core.plan import Plan
from bot.core.words import gpus_in_words
from bot.store.runs import Run
from repro_runner import Job
from repro_runner.job import Revision
from repro_runner.steps import show_steps

# A plan with more characters of commands and script is declined, never cut.
MOST_SHOWN = 16_000
_IN_A_SENTENCE = 120
MOST_SENTENCES = 60
# Words in which GitHub finds nothing to mention, link or format.
_PLAIN = re.compile(r"(?:(?!www\.|GH-|://)[A-Za-z0-9 ,.:;?'()/-])*+", re.IGNORECASE)
_SCRIPT_RUNS = " That runs the reporter's script, so read it first."
_HELD_BECAUSE = {
    "permission": "Runs need a maintainer's approval.",
    "not-shown": "This comes from the issue, and has not been shown here before.",
    "changed": "What would run has changed since it was first shown.",
    "pull-request": "This runs a pull request's code, at the commit named here.",
}


def commands_of(job: Job) -> list[str]:
    """Every command line that may run, the main one first."""
    lines = [steps for target in job.targets for steps in (target.steps, *target.fallbacks)]
    return list(dict.fromkeys(map(show_steps, lines)))


def versions_of(job: Job) -> str:
    """The versions that the report chooses."""
    return " ".join(f"{name}=={version}" for name, version in sorted(job.pins.items()))


def sentences(texts: Iterable[str], between: str = " ") -> str:
    """Planning's sentences, which quote the report in backticks. An odd one is shown as code throughout."""
    shown = []
    for text in list(texts)[:MOST_SENTENCES]:
        parts = text.split("`")
        if len(parts) % 2 and all(map(_PLAIN.fullmatch, parts[::2])) and all(parts[1:-1]):
            shown.append("".join(code_span(part) if odd % 2 else part for odd, part in enumerate(parts)))
        else:
            shown.append(code_span(text, 400))
    return between.join(shown)


def render_offer(plan: Plan, *, changed: bool) -> str:
    if changed:
        return (
            "Maintainers: what `/repro` would run has changed, so it will first show the plan for approval."
        )
    job, (main, *others) = plan.job, commands_of(plan.job)
    fits = len(main) <= _IN_A_SENTENCE and "\n" not in main
    what = code_span(main) if fits else "the report's command"
    more = f" and {len(others)} more" if others else ""
    where = (
        "the default branch"
        if job.revision == Revision()
        else code_span(job.image or job.release or job.revision.ref)
    )
    sentence = (
        f"Maintainers: `/repro` runs {what}{more} at {where} on {_runner(plan)}, and tests the remedies."
    )
    sentence += _SCRIPT_RUNS * bool(job.files)
    if fits and not (
        others or job.files or job.good or job.needs or job.rewrites or job.pins or job.works_with
    ):
        return sentence
    searches = "searches releases" if job.good and job.good.release and job.release else "bisects"
    bisects = f"It also {searches} from {code_span(job.good.ref)}.\n\n" if job.good else ""
    return f"{sentence}\n\n{folded('What /repro runs', bisects + everything_run(job))}"


def asking(question: str | None) -> str:
    """A paragraph to append."""
    return f"\n\n**To the reporter:** {sentences([question])}" if question else ""


def render_draft(plan: Plan) -> str:
    """A plan that is not offered: why not, the one question, and how far it has got."""
    unversioned = plan.job.reported_version is None
    instead = " After approval, it would run on the default branch." if unversioned else ""
    draft = folded("The plan so far", everything_run(plan.job))
    return f"{sentences(plan.missing)}{instead}{asking(plan.question)}\n\n{draft}"


def render_request(run: Run) -> str:
    plan = run.plan
    asks = f"{code_span(run.requested_by)} asks to {purpose(plan)}.{_SCRIPT_RUNS * bool(plan.job.files)}"
    parts = [
        f"**Waiting for approval.** {_HELD_BECAUSE[run.held_because or 'permission']} "
        f"To run exactly this, someone with write permission writes `/repro approve {run.short_id}`.",
        f"{asks} {sentences(plan.missing)}{asking(plan.question)}",
        everything_run(plan.job),
    ]
    return "\n\n".join(parts)


def purpose(plan: Plan) -> str:
    job = plan.job
    commit = _commit(job.revision)
    if released := job.image or job.release:
        commit = code_span(released)
    if job.kind == "find-fix":
        aim = f"find the {'release and ' if job.release else ''}commit after {commit} that fixed it"
    elif job.fix:
        aim = f"check that it crashes at {commit} and passes at {_commit(job.fix)}"
    elif job.good and job.kind == "bisect":
        aim = f"bisect from {_commit(job.good)} to {commit}"
    else:
        aim = f"reproduce it at {commit}" + (f" and bisect from {_commit(job.good)}" if job.good else "")
    runs = f" with {job.runs} runs" if job.runs else ""
    return f"{aim}{runs}, on {_runner(plan)}, for up to {job.budget_seconds / 60:g} minutes after set-up"


def everything_run(job: Job) -> str:
    blocks = [fenced("\n".join(commands_of(job)), "sh", MOST_SHOWN)]
    blocks += [
        f"{code_span(name)}:\n\n{fenced(text, 'python', MOST_SHOWN)}" for name, text in job.files.items()
    ]
    if job.pins:
        versions = fenced(versions_of(job), "text", MOST_SHOWN)
        blocks.append(f"Whichever of these packages it needs have the report's versions:\n\n{versions}")
    if job.works_with:
        blocks.append(f"It may also try {listed(job.works_with)}, said to work.")
    if job.needs:
        blocks.append(f"It reads {', '.join(map(code_span, job.needs[:MOST_SENTENCES]))}.")
    if job.rewrites:
        blocks.append("Changed from the report:\n\n- " + sentences(job.rewrites, "\n- "))
    return "\n\n".join(blocks)


def _commit(revision: Revision) -> str:
    """It is a release, or by now a SHA, which GitHub shortens and links."""
    if revision.release:
        return code_span(revision.release)
    return revision.ref + (f" (the head of `#{revision.pull_request}`)" if revision.pull_request else "")


def _runner(plan: Plan) -> str:
    return f"`{plan.runner}`" + (f" with {gpus_in_words(plan.job.gpus)}" if plan.job.gpus else "")
