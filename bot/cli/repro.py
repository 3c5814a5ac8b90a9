"""`crashbot repro`: the whole investigation, on this machine."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from bot.cli.reports import read_report
from bot.cli.show_plan import plan_as_json, show_plan
from bot.cli.show_repro import progress, show_result
from bot.core.words import counted
from classifier import analyze
from classifier.project import BUILT_IN
from repro_runner import Options, Plan, Result, assets, make_plan, run_job
from repro_runner.cache import cache_folder
from repro_runner.cancelling import cancel_on_signals
from repro_runner.checkout import list_files
from repro_runner.gpu import find_gpus
from repro_runner.job import Host, Limits, Revision, Setup
from repro_runner.planning import BUDGET_MINUTES, DEEP_BUDGET_MINUTES
from repro_runner.plans.recipe import Recipe

_POSITIVE = click.FloatRange(0, min_open=True)
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_CANCELLED = 130


def _revision(context: click.Context, parameter: click.Parameter, ref: str | None) -> Revision | None:
    try:
        return None if ref is None else Revision(ref=ref)
    except ValidationError:
        raise click.BadParameter(f"{ref!r} is not the name of a commit") from None


def _assets(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    folders = {name: folder for name, _, folder in (pair.partition("=") for pair in pairs)}
    if not all(folder and Path(folder).is_dir() for folder in folders.values()):
        raise click.BadParameter("write NAME=FOLDER, with a folder that exists")
    try:
        return Host(assets={name: str(Path(folder).resolve()) for name, folder in folders.items()}).assets
    except ValidationError:
        raise click.BadParameter("a name has only letters, digits, `.`, `_` and `-`") from None


@click.command("repro")
@click.option("--repo", metavar="PATH_OR_URL", help="The git repository. It is not changed.")
@click.option("--package", metavar="NAME", help="Its name on the package index. It needs no --repo.")
@click.option("--report", required=True, metavar="FILE", help="The issue's text, or - for standard input.")
@click.option(
    "--with", "beside", multiple=True, metavar="NAME", help="One more package to install beside it."
)
@click.option(
    "--date",
    type=click.DateTime(["%Y-%m-%d"]),
    help="The report's, as of which unstated versions are chosen.  [default: the release's]",
)
@click.option("--setup", multiple=True, metavar="CMD", help="A shell command that builds the checkout.")
@click.option("--command", metavar="CMD", help="What to run, in place of the report's command.")
@click.option(
    "--ref", metavar="REF", callback=_revision, help="A commit or release.  [default: the report's, or HEAD]"
)
@click.option("--good", metavar="REF", callback=_revision, help="Search from this good commit or release.")
@click.option(
    "--verify", metavar="REF", callback=_revision, help="Only check that this commit or release fixes it."
)
@click.option("--find-fix", is_flag=True, help="Only search for the release and commit that fixed it.")
@click.option("--runs", type=click.IntRange(1, 10_000), help="How often to repeat it.  [default: 10 or more]")
@click.option("--gpus", type=click.IntRange(0), help="How many GPUs it needs.  [default: as in the report]")
@click.option(
    "--budget", type=_POSITIVE, metavar="MINUTES", help=f"For all runs.  [default: {BUDGET_MINUTES}]"
)
@click.option("--deep", is_flag=True, help=f"Allow {DEEP_BUDGET_MINUTES} minutes.")
@click.option("--timeout", type=_POSITIVE, metavar="SECONDS", help="A run that takes longer has hung.")
@click.option(
    "--memory", type=click.IntRange(1), metavar="MB", help="For each run.  [default: half of the machine's]"
)
@click.option("--setup-network", is_flag=True, help="Let the set-up use the network. Runs never can.")
@click.option(
    "--mount",
    multiple=True,
    type=click.Path(exists=True, resolve_path=True),
    help="One more folder to show in the sandbox, read-only.",
)
@click.option(
    "--asset",
    multiple=True,
    metavar="NAME=FOLDER",
    callback=_assets,
    help="Show at /assets/NAME, read-only. `huggingface` is a hub cache.",
)
@click.option(
    "--fetch", multiple=True, metavar="PATTERN", help="Model ids that may be downloaded into that cache."
)
@click.option("--settings", type=_FILE, help="The repository's .github/crashbot.toml.")
@click.option("--runners", type=_FILE, help="With --plan: the operator's runners, to choose from.")
@click.option(
    "--plan", "only_plan", is_flag=True, help="Print what would run, or what is missing. Run nothing."
)
@click.option(
    "--sandbox",
    type=click.Choice(["bubblewrap", "none"]),
    default="bubblewrap",
    help="`none` runs the report's code with all of your rights.",
)
@click.option("--no-cache", is_flag=True, help="Clone and set up afresh, and keep nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def command(report: str, as_json: bool, only_plan: bool, **given: Any) -> None:
    """Reproduce a reported crash in a sandbox, look deeper, and test the remedies.

    Exits 0 for every verdict but `error`.
    """
    if given["verify"] and (given["good"] or given["find_fix"]):
        raise click.UsageError("--verify does not go with --good or --find-fix.")
    if given["runners"] and not only_plan:
        raise click.UsageError("--runners needs --plan: this command runs only on this machine.")
    if not (given["repo"] or given["package"]):
        raise click.UsageError("Give --repo, --package or both.")
    if given["setup"] and not given["repo"]:
        raise click.UsageError("--setup builds a checkout, so it needs --repo. --with adds a package.")
    text = read_report(report)
    options, project = _options(given), BUILT_IN
    if given["settings"] or given["runners"]:
        # Reading these takes much of the bot, which a plain run need not import.
        from bot.cli.repro_settings import with_settings

        options, project = with_settings(options, given["settings"], given["runners"])
    plan = make_plan(analyze(text, project=project), options, text)
    if only_plan:
        plan = plan if options.runners else _on_this_machine(plan)
        click.echo(plan_as_json(plan)) if as_json else show_plan(plan)
        return
    if plan.job is None:
        result = Result(status="finished", verdict="error", error=" ".join(plan.missing))
    else:
        cancel_on_signals()
        with progress() as on_progress:
            result = run_job(plan.job, on_progress)
    if as_json:
        click.echo(result.model_dump_json(indent=2))
    else:
        show_result(result)
    sys.exit(_CANCELLED if result.status == "cancelled" else result.verdict == "error")


def _on_this_machine(plan: Plan) -> Plan:
    """With what the runner would find lacking before it starts."""
    if (job := plan.job) is None:
        return plan
    lacking = [f"This machine does not have `{name}`." for name in assets.absent(job)]
    if not job.gpus_guessed and job.gpus > (found := len(find_gpus())):
        lacking.append(f"It needs {counted(job.gpus, 'GPU')}, and this machine has {found or 'none'}.")
    return replace(plan, missing=[*plan.missing, *lacking])


def _options(given: dict[str, Any]) -> Options:
    repo, timeout = given["repo"], given["timeout"]
    repo = str(Path(repo).resolve()) if repo and os.access(repo, os.F_OK) else repo
    times = {"run_seconds": timeout, "idle_seconds": timeout} if timeout else {}
    cache = None if given["no_cache"] else _cache_dir()
    host = Host(
        sandbox=given["sandbox"],
        cache_dir=cache,
        read_only=given["mount"],
        assets=given["asset"],
        fetch=given["fetch"],
    )
    return Options(
        repo=repo,
        recipe=_recipe(given["package"], given["beside"]),
        reported_on=given["date"] and given["date"].date(),
        setup=Setup(commands=given["setup"], network=given["setup_network"]),
        command=given["command"],
        revision=given["ref"],
        good=given["good"],
        fix=given["verify"],
        find_fix=given["find_fix"],
        runs=given["runs"],
        gpus=given["gpus"],
        deep=given["deep"],
        budget_minutes=given["budget"],
        limits=Limits(memory_mb=given["memory"], **times),
        host=host,
        files_at=lambda revision: list_files(repo, revision, cache_folder(host, repo)) if repo else None,
    )


def _recipe(package: str | None, beside: tuple[str, ...]) -> Recipe:
    try:
        return Recipe(package=package, with_packages=list(beside))
    except ValidationError as error:
        name = error.errors()[0]["input"]
        raise click.UsageError(f"{name!r} is not a package's name. --ref chooses a release.") from None


def _cache_dir() -> str | None:
    """None for a user who has nowhere to keep one."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "crashbot" / "repro"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return str(folder) if os.access(folder, os.W_OK) else None
