"""Make a job from a diagnosis, or say what is missing. Nothing here runs anything."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import PurePosixPath

from packaging.utils import canonicalize_name
from pydantic import ValidationError

from classifier import Crash, Diagnosis, Facts
from classifier.parsing.cleanup.lines import MAX_LINE_LENGTH, has_clipped_line
from classifier.project import Project
from classifier.remedies import testable_remedies
from repro_runner.assets import matches
from repro_runner.job import IMAGE, Host, Job, JobRemedy, Limits, Revision, Setup, Step
from repro_runner.plans import hardware, questions
from repro_runner.plans.answers import answered_version, read_answers
from repro_runner.plans.captured import CapturedRun
from repro_runner.plans.draft import CannotPlan, Draft, Obstacle, quote
from repro_runner.plans.knowledge import last_part
from repro_runner.plans.places import Checkout
from repro_runner.plans.recipe import Capabilities, Recipe
from repro_runner.plans.routes import Router
from repro_runner.plans.stated import Stated, packages_of, read_stated
from repro_runner.plans.targets import choose_targets
from repro_runner.plans.versions import installable, named_version, release_of, reported_version, with_release
from repro_runner.steps import show_steps

BUDGET_MINUTES = 20
DEEP_BUDGET_MINUTES = 240
# A run that is expected to hang is not given long to prove otherwise.
_HANG_LIMITS = {"idle_seconds": 10, "run_seconds": 120}
_SHM_MB_PER_GPU = 4096
_LONGEST_TITLE = 256
_NO_VERSION = "The report does not say which version or commit crashed."


@dataclass(frozen=True)
class Options:
    """What the report does not say, and what overrides it. None leaves the choice to the report."""

    # Without it, `recipe.package` is needed.
    repo: str | None = None
    setup: Setup = field(default_factory=Setup)
    command: str | None = None
    revision: Revision | None = None
    good: Revision | None = None
    # Verify this revision, or only bisect for the cause or for the fix, in place of the whole investigation.
    fix: Revision | None = None
    only_bisect: bool = False
    find_fix: bool = False
    reported_on: date | None = None
    runs: int | None = None
    gpus: int | None = None
    deep: bool = False
    budget_minutes: float | None = None
    # A repository's own remedies, tried before the built-in ones.
    remedies: Sequence[JobRemedy] = ()
    limits: Limits = field(default_factory=Limits)
    host: Host = field(default_factory=Host)
    cache_key: str | None = None
    recipe: Recipe = field(default_factory=Recipe)
    # To choose from, by name. With none, the job is for this machine, which checks for itself.
    runners: Mapping[str, Capabilities] = field(default_factory=dict)
    # The repository's tracked files at a revision, if they can be had.
    files_at: Callable[[Revision], Collection[str] | None] = lambda revision: None


@dataclass(frozen=True)
class Plan:
    """With no job, `missing` says why. With both, it can be run, but is not worth offering."""

    job: Job | None
    runner: str | None = None
    # Sentences, which quote the report in backticks.
    missing: Sequence[str] = ()
    # Only when there is no job.
    obstacle: Obstacle | None = None
    # The one thing to ask the reporter first, if they can close a gap.
    question: str | None = None


def make_job(diagnosis: Diagnosis, options: Options, report: str = "") -> Job:
    """`report` is the issue's title and text. Raises CannotPlan."""
    plan = make_plan(diagnosis, options, report)
    if plan.job is None:
        raise CannotPlan(" ".join(plan.missing))
    return plan.job


def make_plan(diagnosis: Diagnosis, options: Options, report: str = "") -> Plan:
    try:
        return _plan(diagnosis, options, report)
    except CannotPlan as problem:
        asks = problem.obstacle is Obstacle.COMMAND and not options.command
        return Plan(None, None, [str(problem)], problem.obstacle, questions.COMMAND if asks else None)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        return Plan(None, missing=[": ".join([*map(str, first["loc"]), reason])], obstacle=Obstacle.OTHER)


def _plan(diagnosis: Diagnosis, options: Options, report: str) -> Plan:
    facts, recipe = diagnosis.facts, options.recipe
    project = last_part(options.repo or recipe.package or "").removesuffix(".git")
    captured = CapturedRun(facts.captured, project) if facts.captured else None
    # What was captured is complete.
    named = Stated() if captured else read_stated(report)
    stated = _stated_version(diagnosis, captured, report, named, recipe, project)
    if options.repo is None and not release_of(stated, recipe):
        # Some packages print the commit that their release was built from.
        stated = named_version(facts, named, project) or stated
    version = stated or next(reversed(diagnosis.inferred_versions), None)
    revision = options.revision or _reported(version) or Revision()
    worked = None if options.find_fix else _good_version(facts, named, recipe.package or project)
    good = with_release(options.good or _reported(worked), recipe)
    if options.repo is None:
        _refuse_commits(options)
        good = good if good and good.release else None
    if options.only_bisect and good is None:
        raise CannotPlan("The report names no good revision: give one.", Obstacle.NO_GOOD_REVISION)
    checkout = Checkout(project, options.files_at(revision))
    routes = Router(diagnosis, report, checkout, recipe, options.setup.commands, captured).routes(
        options.command
    )
    targets, taken = choose_targets(diagnosis.crashes, routes, report)
    steps, draft = taken[0].steps, taken[0].draft
    if version and not stated and not options.revision:
        draft.rewrites.append(f"The report gives no version, so {quote(version)} is inferred from its trace.")
    if any(map(has_clipped_line, [show_steps(steps), *draft.files.values()])):
        draft.missing.append(f"A line has over {MAX_LINE_LENGTH:,} characters: its middle is left out.")
    if options.command:
        # The remedies must fit the command that will run.
        facts = replace(facts, commands=[options.command], stack=facts.stack | _programs(steps))

    # Whoever gives the command has read the title.
    title = "" if options.command else report.partition("\n")[0][:_LONGEST_TITLE]
    needs = _needs(diagnosis, options, steps, draft, title, "" if options.command else report)
    if not options.command:
        draft.missing += hardware.back_end_lacking(diagnosis, title, report, options.setup.commands)
    name, lacks = hardware.choose_runner(needs, options.runners) if options.runners else (None, [])
    runner = options.runners[name] if name else Capabilities(assets=options.host.assets)
    lacking = hardware.assets_lacking(needs, runner)
    missing = [*(f"It needs {lack}." for lack in lacks), *draft.missing]
    missing += [f"No runner that fits has {quote(asset)}, or may fetch it." for asset in lacking]
    doubts = [*draft.doubts, *missing]
    if version is None:
        doubts.append(_NO_VERSION)
        if options.revision is None:
            missing.append(_NO_VERSION)
            draft.questions.append(questions.VERSION)
    missing = _once(missing)
    if lacks:
        return Plan(None, missing=missing, obstacle=Obstacle.HARDWARE)

    as_released = options.revision is None and not (options.only_bisect or options.find_fix)
    image = draft.image if as_released and _may_run_in(draft.image, runner) else None
    release = None if image else release_of(options.revision.ref if options.revision else version, recipe)
    if options.only_bisect and not (good and good.release):
        release = None
    minutes = options.budget_minutes or (DEEP_BUDGET_MINUTES if options.deep else BUDGET_MINUTES)
    own = canonicalize_name(recipe.package or checkout.name)
    more = {name: v for name, v in packages_of(named.crashes).items() if name not in named.spellings(own)}
    pins = installable(more | facts.packages)
    pins = pins if recipe.package or options.setup.network else {}
    job = Job(
        kind="verify"
        if options.fix
        else "find-fix"
        if options.find_fix
        else "bisect"
        if options.only_bisect
        else "investigate",
        repo=options.repo,
        cache_key=options.cache_key,
        # A release need not have a tag.
        revision=revision.model_copy(update={"or_default": True}) if release else revision,
        reported_version=version,
        release=release,
        package=recipe.package,
        pins={name: pin for name, pin in pins.items() if name != own},
        with_packages=recipe.with_packages,
        allowed_packages=recipe.allowed_packages,
        reported_on=options.reported_on,
        works_with=installable(packages_of(named.works) | facts.works_with) if recipe.package else {},
        image=image,
        good=None if options.fix or (revision.pull_request and not options.good) else good,
        fix=with_release(options.fix, recipe),
        setup=options.setup,
        targets=targets,
        files={name: text for route in reversed(taken) for name, text in route.draft.files.items()},
        needs=[asset for asset in needs.assets if asset not in lacking],
        rewrites=_once(sentence for route in taken for sentence in route.draft.rewrites),
        doubts=_once(doubts),
        remedies=[
            *options.remedies,
            *_cures(diagnosis),
            *_remedies(facts, diagnosis.crashes, diagnosis.project),
        ],
        stack=sorted(facts.stack),
        environment=_besides(facts.environment, own, version),
        packages=_besides(facts.packages, own, version),
        runs=options.runs,
        gpus=needs.gpus,
        gpus_guessed=needs.guessed,
        shm_mb=_shm_mb(diagnosis, draft, needs.gpus),
        budget_seconds=minutes * 60,
        limits=_limits(options.limits, targets[0].hang and not options.deep and not needs.assets),
        host=options.host,
    )
    return Plan(job, name, missing, question=None if options.command else questions.first(draft.questions))


def _refuse_commits(options: Options) -> None:
    for revision in filter(None, (options.revision, options.good, options.fix)):
        if not release_of(revision.ref, options.recipe):
            raise CannotPlan(f"{quote(revision.ref)} is not a release's number, and there is no repository.")


def _needs(
    diagnosis: Diagnosis, options: Options, steps: Sequence[Step], draft: Draft, title: str, report: str
) -> hardware.Needs:
    what_runs = "\n".join([show_steps(steps), *draft.files.values()])
    gpus, guessed = hardware.gpus_needed(diagnosis, what_runs, draft.visible_gpus, options.recipe.min_gpus)
    if options.gpus is None:
        return hardware.needs_of(diagnosis, gpus, guessed, _once(draft.needs), title, what_runs, report)
    if options.gpus < gpus and not guessed:
        draft.doubts.append(f"It was given {options.gpus} of the {gpus} GPUs that the reporter used.")
    # Whoever says how many GPUs has also decided that those at hand will do.
    return hardware.Needs(options.gpus, gpu=diagnosis.facts.environment.get("gpu"), assets=_once(draft.needs))


def _stated_version(
    diagnosis: Diagnosis,
    captured: CapturedRun | None,
    report: str,
    named: Stated,
    recipe: Recipe,
    project: str,
) -> str | None:
    """As it was measured, or given in a reply, or written in the report."""
    # A captured commit may be of the reporter's own repository.
    facts = replace(diagnosis.facts, version=None) if captured else diagnosis.facts
    return (
        (captured.version(facts.packages, recipe) if captured else None)
        or answered_version(read_answers(diagnosis), recipe.package or project)
        or reported_version(facts, report, named, recipe, project)
    )


def _good_version(facts: Facts, named: Stated, package: str) -> str | None:
    """Of a pair that worked and crashed, either may show that it is another package's."""
    anothers = any(named.is_anothers(version, package) for version in (facts.good, facts.bad) if version)
    return None if anothers else facts.good


def _may_run_in(image: str | None, runner: Capabilities) -> bool:
    """A tag without a number, such as `latest`, has moved on since the report."""
    pinned = image is not None and re.fullmatch(IMAGE, image) and re.search(r"[:@].*\d", last_part(image))
    return bool(pinned) and matches(image or "", runner.images)


def _shm_mb(diagnosis: Diagnosis, draft: Draft, gpus: int) -> int | None:
    """As little as the reporter's container had, where that is what crashed it."""
    if draft.shm_mb and diagnosis.family == "shared-memory-exhausted":
        return draft.shm_mb
    return gpus * _SHM_MB_PER_GPU if gpus > 1 else None


def _besides(stated: Mapping[str, str], project: str, version: str | None) -> dict[str, str]:
    """The project's own version is the commit's to match, and a checkout may have no package of that name."""
    own = (project, (version or "").removeprefix("v"))
    return {name: value for name, value in stated.items() if (name, value) != own}


def _once(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def _programs(steps: Sequence[Step]) -> set[str]:
    names = {PurePosixPath(word).name.rstrip("0123456789.") for word in steps[-1].argv[:3]}
    return {"python", "pytest"} if "pytest" in names else names & {"python"}


def _reported(ref: str | None) -> Revision | None:
    try:
        return Revision(ref=ref, or_default=True) if ref else None
    except ValidationError:
        return None


def _cures(diagnosis: Diagnosis) -> list[JobRemedy]:
    """What the findings advise is tried before the family's general remedies."""
    return [
        JobRemedy(id=remedy.id, family=diagnosis.family, kind=remedy.kind, change=remedy.change)
        for finding in diagnosis.findings
        for remedy in finding.remedies
        if finding.names_cause and remedy.change
    ]


def _remedies(facts: Facts, crashes: Sequence[Crash], project: Project) -> list[JobRemedy]:
    """Those of every family, since new evidence may lead to any."""
    known = {crash.family: crash for crash in crashes[:1]}
    return [
        JobRemedy(id=remedy.id, family=family, kind=remedy.kind, change=remedy.change)
        for family in project.families
        for remedy in {
            remedy.id: remedy
            for crash in (None, *([known[family]] if family in known else []))
            for remedy in testable_remedies(family, facts, crash, project)
        }.values()
        if remedy.change
    ]


def _limits(limits: Limits, hang: bool) -> Limits:
    shorter = {name: value for name, value in _HANG_LIMITS.items() if name not in limits.model_fields_set}
    return limits.model_copy(update=shorter) if hang else limits
