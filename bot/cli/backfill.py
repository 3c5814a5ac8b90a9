"""`crashbot backfill`: read a repository's existing issues, from GitHub or from an export."""

import re
import time
from contextlib import closing

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from bot.cli.storage import prepare_storage
from bot.core.errors import SetupError
from bot.core.job import Job
from bot.github.app import App, Installation
from bot.github.attachments import AttachmentReader
from bot.github.errors import GitHubError, NotFound, RateLimited
from bot.github.keys import read_private_key
from bot.issues.accounts import is_invited
from bot.issues.backfill import take_turn
from bot.issues.past import Backfill
from bot.jobs.context import Context
from bot.settings.operator import PREFIX, load_operator_settings
from bot.store.database import Database
from bot.store.repositories import has_repositories

# Progress is shown this often.
_TURN_SECONDS = 10


@click.command("backfill")
@click.argument("name", metavar="[OWNER/REPO]", required=False)
@click.option(
    "--again", is_flag=True, help="Start from the first issue, not from where the last run stopped."
)
@click.option("--from", "export", metavar="FILE[.gz]", help="Load this export. Needs no credentials.")
@click.option("--config", metavar="FILE", help="With --from: the crashbot.toml to try.")
@click.option(
    "--json", "as_json", is_flag=True, help="With --from: print each crash's answer as a JSON line."
)
def command(name: str | None, again: bool, export: str | None, config: str | None, as_json: bool) -> None:
    """Remember the existing issues of OWNER/REPO. Nothing is written to GitHub.

    With --from, load an export instead, and show what the bot would have said.
    """
    if name and not re.fullmatch(r"[\w.-]+/[\w.-]+", name):
        raise click.BadParameter("give it as OWNER/REPO", param_hint="OWNER/REPO")
    try:
        if export:
            from bot.cli.load_export import load_export

            load_export(export, name, config, as_json)
        elif config or as_json or not name:
            raise click.UsageError("give OWNER/REPO, or --from FILE, which --config and --json go with")
        else:
            _from_github(name, again)
    except GitHubError as error:
        raise click.ClickException(f"{error}. Run it again to go on from here.") from None


def _from_github(name: str, again: bool) -> None:
    settings = load_operator_settings()
    app = App(settings.github_api_url, settings.app_id, read_private_key(settings.private_key_file))
    prepare_storage(settings)
    owner = name.partition("/")[0]
    try:
        installation_id = app.installation_of(name)
    except NotFound:
        raise SetupError(f"the App is not installed on {name}") from None
    with (
        closing(Database(settings.database)) as database,
        closing(Installation(app, installation_id)) as github,
    ):
        if not (
            has_repositories(database, installation_id)
            or is_invited(owner, settings.accounts, app.describe())
        ):
            raise SetupError(f"{owner} does not own the App: add it to {PREFIX}ACCOUNTS to serve it")
        job = Job("backfill", installation_id, github.get(f"/repos/{name}")["id"], "backfill")
        backfill = Backfill(database, job.repository_id)
        if again and backfill.state():
            backfill.restart()
        _read_all(Context(job, database, github, AttachmentReader(settings.github_web_url)), name)


def _read_all(context: Context, name: str) -> None:
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(name, total=None)
        while True:
            try:
                progress = take_turn(context, _TURN_SECONDS)
                if progress.finished:
                    break
                bar.update(task, completed=progress.read, total=progress.total)
                if not console.is_terminal:
                    console.print(f"{name}: {progress.read} of {progress.total} issues")
                pause = progress.pause
            except RateLimited as limit:
                pause = limit.seconds
            if pause:
                console.print(
                    f"Waiting {pause / 60:.0f} minutes, to leave GitHub's rate limit for live work."
                )
                time.sleep(pause)
    click.echo(f"{name}: read {progress.read} issues")
