"""From a diagnosis and what was asked to a plan, within the settings and the ceilings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from pydantic import ValidationError

from bot.backends import NamedRunner
from bot.comments.markdown import code_span
from bot.comments.repro_plan import asking, commands_of, sentences
from bot.core.errors import Declined
from bot.core.plan import UNNAMED_HEAD, Plan, RunOptions
from bot.core.words import gpus_in_words
from bot.repro.allowed import check_allowed
from bot.repro.commits import Commits
from bot.settings import SETTINGS_PATH
from bot.settings.repro import ReproSettings
from classifier import Diagnosis
from repro_runner import Job, Options, make_plan
from repro_runner.job import Revision, Setup
from repro_runner.plans.draft import Obstacle

_PULL_REQUEST = re.compile(r"#([1-9][0-9]{0,9})(?:@([0-9a-fA-F]{7,64}))?")
_ADVICE: dict[Obstacle | None, str] = {
    Obstacle.NO_GOOD_REVISION: "Write `/repro bisect GOOD..BAD`.",
    Obstacle.NOT_ALLOWED: (
        f"`{SETTINGS_PATH}` says what is allowed, and `/repro -- COMMAND` runs another command."
    ),
    Obstacle.COMMAND: "`/repro -- COMMAND` says what to run.",
    Obstacle.HARDWARE: "`--gpus N` and `--runner NAME` override the report's needs.",
}


@dataclass(frozen=True)
class Planner:
    settings: ReproSettings
    # Those that the operator lets this repository use.
    runners: Sequence[NamedRunner]
    clone_url: str
    repository_id: int
    commits: Commits

    def check_on(self) -> None:
        if not self.runners:
            raise Declined(
                "`/repro` is off: whoever operates this bot has given this repository no runner. "
                "They can list it in the file that `CRASHBOT_RUNNERS_FILE` names."
            )
        if not self.settings.enabled:
            raise Declined(
                f"`/repro` is off in this repository. To turn it on, add this to `{SETTINGS_PATH}` on the "
                'default branch:\n\n```toml\n[repro]\nenabled = true\nsetup = ["YOUR BUILD COMMAND"]\n```'
            )

    def plan(
        self, diagnosis: Diagnosis, report: str, asked: RunOptions, reported_on: date | None = None
    ) -> Plan:
        """Its revisions are still names. Raises Declined."""
        self.check_on()
        runners = {
            runner.name: runner.settings for runner in self.runners if asked.runner in (None, runner.name)
        }
        if not runners:
            names = ", ".join(f"`{runner.name}`" for runner in self.runners)
            raise Declined(
                f"There is no runner {code_span(asked.runner or '', 60)}. This repository has {names}."
            )
        settings = self.settings
        options = Options(
            repo=self.clone_url,
            cache_key=str(self.repository_id),
            setup=Setup(commands=settings.setup, prebuilt=settings.prebuilt, env=settings.env),
            command=asked.command,
            revision=_revision(asked.ref),
            good=_revision(asked.good),
            fix=_revision(asked.fix),
            only_bisect=asked.only_bisect,
            find_fix=asked.find_fix,
            reported_on=reported_on,
            runs=asked.runs,
            gpus=asked.gpus,
            deep=asked.deep,
            recipe=settings,
            runners=runners,
            files_at=self.commits.files_at,
        )
        # Once to choose the runner, and again within its ceilings.
        name = _plan(diagnosis, options, report).runner
        ceilings = runners[name]
        if asked.runs and asked.runs > ceilings.max_runs:
            raise Declined(f"`--runs` can be at most {ceilings.max_runs} on the runner `{name}`.")
        setup_seconds = 60 * min(settings.setup_minutes, ceilings.max_setup_minutes)
        bounded = replace(
            options,
            setup=options.setup.model_copy(
                update={"seconds": setup_seconds, "network": ceilings.setup_network}
            ),
            budget_minutes=min(
                settings.deep_minutes if asked.deep else settings.minutes, ceilings.max_minutes
            ),
            limits=ceilings.limits,
            runners={name: ceilings},
        )
        plan = _plan(diagnosis, bounded, report)
        check_allowed(plan.job, settings)
        job = _with_gpus_at_most(plan.job, ceilings.gpus)
        if asked.command and not _runs_the_reports_command(job, diagnosis, bounded, report):
            job = job.model_copy(update={"doubts": [*job.doubts, "The command was not the report's."]})
        return plan.model_copy(update={"job": job, "deep": asked.deep})


def _runs_the_reports_command(job: Job, diagnosis: Diagnosis, options: Options, report: str) -> bool:
    theirs = make_plan(diagnosis, replace(options, command=None), report).job
    return theirs is not None and commands_of(job)[0] in commands_of(theirs)


def _plan(diagnosis: Diagnosis, options: Options, report: str) -> Plan:
    decision = make_plan(diagnosis, options, report)
    if decision.job is None or decision.runner is None:
        advice = _ADVICE.get(decision.obstacle, "See `/repro help`.")
        raise Declined(f"{sentences(decision.missing)} {advice}{asking(decision.question)}")
    return Plan(
        job=decision.job, runner=decision.runner, missing=list(decision.missing), question=decision.question
    )


def _with_gpus_at_most(job: Job, most: int) -> Job:
    """A need that is only guessed must not take GPUs that the operator has not given."""
    if job.gpus <= most:
        return job
    doubt = f"The crash may need {gpus_in_words(job.gpus)}, and the runner has {gpus_in_words(most)}."
    return job.model_copy(update={"gpus": most, "doubts": [*job.doubts, doubt]})


def _revision(name: str | None) -> Revision | None:
    if name is None:
        return None
    if pull := _PULL_REQUEST.fullmatch(name):
        return Revision(ref=(pull[2] or UNNAMED_HEAD).lower(), pull_request=int(pull[1]))
    try:
        return Revision(ref=name)
    except ValidationError:
        raise Declined(f"{code_span(name, 80) or 'That'} is not the name of a commit.") from None
