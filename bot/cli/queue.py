"""`crashbot queue`: the triage queue at a terminal."""

import json
from contextlib import closing
from dataclasses import asdict

import click

from bot.cli.storage import require_current
from bot.settings.operator import StorageSettings
from bot.store.database import Database, DatabaseError, Row, reason_of
from bot.store.repositories import list_repositories
from bot.triage.listing import list_groups
from bot.triage.models import VIEWS, Query
from bot.triage.query import REPRO_STATES, SORTS, BadQuery, parse_query


@click.command("queue")
@click.argument("name", metavar="[OWNER/REPO]", required=False)
@click.option("--view", type=click.Choice(list(VIEWS)), help="Default: triage.")
@click.option("--search", "-q", "q", metavar="WORDS", help="Words in a signature or a title, or #12.")
@click.option("--family", metavar="ID")
@click.option("--assignee", metavar="LOGIN", help="Or `none`.")
@click.option("--repro", type=click.Choice(REPRO_STATES))
@click.option("--days", metavar="N", help="Only groups that were last seen within so many days.")
@click.option("--sort", type=click.Choice(SORTS), help="Default: priority.")
@click.option("--page", metavar="N", help="A page has 50 groups.")
@click.option("--json", "as_json", is_flag=True, help="Print what the JSON API gives.")
def command(name: str | None, as_json: bool, **options: str | None) -> None:
    """Show the crash groups of OWNER/REPO, the most urgent first.

    Without a name, show the only stored repository, or how many groups each one has.
    """
    try:
        query = parse_query({key: value for key, value in options.items() if value})
        storage = StorageSettings()
        require_current(
            storage,
            "set CRASHBOT_DATA_DIR or CRASHBOT_DATABASE_URL, or load an export with crashbot backfill --from",
        )
        with closing(Database(storage.database)) as database:
            _show(database, _chosen(database, name), query, as_json)
    except BadQuery as error:
        raise click.UsageError(str(error)) from None
    except DatabaseError as error:
        raise click.ClickException(f"cannot read the database: {reason_of(error)}") from None


def _chosen(database: Database, name: str | None) -> list[Row]:
    """An installed repository comes before an export of the same name, whose id is negative."""
    stored = {row.full_name.lower(): row for row in list_repositories(database)}
    if not stored:
        raise click.ClickException("no issues are stored; see crashbot backfill")
    if name and name.lower() not in stored:
        raise click.ClickException(f"no issues of {name} are stored; crashbot queue lists the repositories")
    return [stored[key] for key in ([name.lower()] if name else sorted(stored))]


def _show(database: Database, chosen: list[Row], query: Query, as_json: bool) -> None:
    listings = {row.full_name: list_groups(database, row.id, query) for row in chosen}
    if as_json:
        for name, listing in listings.items():
            click.echo(json.dumps({"repository": name, **asdict(listing)}))
        return
    from bot.cli.show_queue import show_listing, show_repositories

    if len(listings) > 1:
        show_repositories(listings)
    else:
        show_listing(*listings.popitem(), query)
