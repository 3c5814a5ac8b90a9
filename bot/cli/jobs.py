"""`crashbot jobs`: the jobs that GitHub refuses, and those that the workers have given up on."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import click

from bot.cli.storage import require_current
from bot.core.logs import one_line
from bot.core.words import counted
from bot.settings.operator import StorageSettings, load_settings
from bot.store.database import Database, DatabaseError, reason_of
from bot.store.failed_jobs import FailedJob, drop_failed, list_failed, retry_failed
from bot.store.job_counts import count_jobs
from bot.store.refusals import list_refusals

_json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
_ids_argument = click.argument("ids", nargs=-1, metavar="[ID]...")
_all_option = click.option("--all", "everything", is_flag=True, help="Every failed job.")


@click.group("jobs", invoke_without_command=True)
@_json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List the jobs that GitHub refuses or that keep failing, and retry or drop the failed ones.

    A job is tried 30 times over about five hours, and then kept here. Needs CRASHBOT_DATA_DIR or
    CRASHBOT_DATABASE_URL as `crashbot serve` has them.
    """
    context.obj = as_json
    if context.invoked_subcommand is None:
        context.invoke(list_jobs, as_json=as_json)


@command.command("list")
@_json_option
def list_jobs(as_json: bool) -> None:
    """Count the jobs, and list the refused and the failed ones. This is the default."""
    with _database() as database:
        counts, failed, refusals = count_jobs(database), list_failed(database), list_refusals(database)
    if _wants_json(as_json):
        lists = {"jobs": list(map(_as_json, failed)), "refusals": list(map(asdict, refusals))}
        click.echo(json.dumps(asdict(counts) | lists))
        return
    oldest = f" (the oldest is {counts.oldest_seconds:.0f} s overdue)" if counts.oldest_seconds >= 1 else ""
    click.echo(
        f"{counts.waiting} waiting{oldest}, {counts.running} running, {counts.failed} failed; "
        f"{counted(counts.workers, 'live worker')}"
    )
    for refusal in refusals:
        click.echo(one_line(f"GitHub refuses {counted(refusal.jobs, 'job')} of {refusal.where}"))
        click.echo(one_line(f"    {refusal.error}"))
    if refusals:
        click.echo("Refused jobs wait, and go on by themselves when access returns.")
    for each in failed:
        job, where = each.job, each.repository or f"repository {each.job.repository_id}"
        click.echo(
            one_line(f"{each.id}  {_moment(each):%Y-%m-%d %H:%M} UTC  {job.handler}  {where}, {job.subject}")
        )
        click.echo(one_line(f"    {each.error}" + (f" (delivery {job.delivery})" if job.delivery else "")))
    if failed:
        click.echo("Try them again with `crashbot jobs retry ID...` or `crashbot jobs retry --all`.")


@command.command("retry")
@_ids_argument
@_all_option
@_json_option
def retry(ids: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Queue failed jobs again. The start of an id is enough."""
    _apply(retry_failed, "retried", ids, everything, as_json)


@command.command("drop")
@_ids_argument
@_all_option
@_json_option
def drop(ids: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Delete failed jobs without running them. The start of an id is enough."""
    _apply(drop_failed, "dropped", ids, everything, as_json)


def _apply(
    action: Callable[[Database, FailedJob], None],
    done: str,
    ids: tuple[str, ...],
    everything: bool,
    as_json: bool,
) -> None:
    if bool(ids) == everything:
        raise click.UsageError("give either the ids that `crashbot jobs` lists, or --all")
    with _database() as database:
        failed = list_failed(database)
        chosen = {
            each.id: each for each in (failed if everything else [_named(failed, start) for start in ids])
        }
        for each in chosen.values():
            action(database, each)
    text = f"{done.capitalize()} {counted(len(chosen), 'job')}."
    click.echo(json.dumps({done: list(chosen)}) if _wants_json(as_json) else text)


def _named(failed: list[FailedJob], start: str) -> FailedJob:
    found = [each for each in failed if start and each.id.startswith(start)]
    if len(found) != 1:
        problem = "several failed jobs have" if found else "no failed job has"
        raise click.ClickException(f"{problem} an id that starts with {start!r}; nothing was changed")
    return found[0]


@contextmanager
def _database() -> Iterator[Database]:
    try:
        settings = load_settings(StorageSettings)
        require_current(settings, "set CRASHBOT_DATA_DIR or CRASHBOT_DATABASE_URL")
        with closing(Database(settings.database)) as database:
            yield database
    except DatabaseError as error:
        raise click.ClickException(f"the database is unavailable: {reason_of(error)}") from None


def _wants_json(as_json: bool) -> bool:
    """The flag may also come before the subcommand."""
    return as_json or bool(click.get_current_context().obj)


def _moment(failed: FailedJob) -> datetime:
    return datetime.fromtimestamp(failed.failed_at, UTC)


def _as_json(failed: FailedJob) -> dict[str, Any]:
    return {
        "id": failed.id,
        **asdict(failed.job),
        "repository": failed.repository,
        "failures": failed.failures,
        "error": failed.error,
        "failed_at": _moment(failed).isoformat(timespec="seconds"),
    }
