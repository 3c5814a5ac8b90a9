"""`crashbot backfill --from`: load an export, and show what the bot would have said."""

import json
import sys
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing

import click
from pydantic import ValidationError
from rich.console import Console
from rich.progress import track

from bot.cli.check_config import read_settings
from bot.cli.reports import read_records
from bot.cli.storage import prepare_storage
from bot.core.words import counted
from bot.github.history import PastIssue
from bot.issues.decision import Wanted
from bot.issues.past import Backfill
from bot.issues.recall import Memory
from bot.memory.export import ExportedIssue
from bot.memory.owners import Layout
from bot.settings.operator import StorageSettings
from bot.settings.repository import RepositorySettings
from bot.store.database import Database
from bot.store.repositories import save_repository

UNNAMED = "export/issues"


def load_export(source: str, only: str | None, config: str | None, as_json: bool) -> None:
    settings = read_settings(config) if config else RepositorySettings()
    trackers, all_read = read_trackers(source, only)
    storage = StorageSettings()
    prepare_storage(storage)
    with closing(Database(storage.database)) as database:
        for name, issues in trackers.items():
            counts = Counter[str]()
            for number, wanted in _load(database, name, settings, issues):
                likely = any(match.sure for match in wanted.earlier)
                counts.update(crashes=1, comments=int(bool(wanted.comment)), likely=int(likely))
                if as_json:
                    click.echo(json.dumps(_answer(name, number, wanted)))
                elif wanted.comment:
                    printable = "".join(c for c in wanted.comment if c.isprintable() or c == "\n")
                    click.echo(f"── {name}#{number}\n{printable}\n")
            found = (
                counted(len(issues), "issue"),
                counted(counts["crashes"], "crash", "crashes"),
                counted(counts["comments"], "comment"),
                counted(counts["likely"], "likely duplicate"),
            )
            click.echo(f"{name}: {', '.join(found)}", err=True)
    sys.exit(0 if all_read else 1)


def read_trackers(source: str, only: str | None) -> tuple[dict[str, dict[int, PastIssue]], bool]:
    """By repository and number, and whether every line was good."""
    trackers: defaultdict[str, dict[int, PastIssue]] = defaultdict(dict)
    all_read = True
    for record in read_records(source):
        problem = record.problem
        try:
            if not problem and not (record.fields.get("pull_request") or record.fields.get("isPullRequest")):
                line = ExportedIssue.model_validate({"number": record.line} | record.fields)
                name = line.repo or only or UNNAMED
                if not only or name.lower() == only.lower():
                    problem = _add(trackers[name], line.as_past_issue())
        except ValidationError as error:
            problem = f'"{error.errors()[0]["loc"][0]}": {error.errors()[0]["msg"]}'
        if problem:
            click.echo(f"{source}, {record.place}: {problem}", err=True)
            all_read = False
    if not trackers:
        raise click.ClickException(f"{source} holds no issues{f' of {only}' if only else ''}")
    return trackers, all_read


def _add(issues: dict[int, PastIssue], past: PastIssue) -> str | None:
    """Pages may overlap, and then the later copy holds. Returns the problem, if it is another issue."""
    new, old = past.issue, issues.get(past.issue.number, past).issue
    if new.title != old.title and new.body != old.body:
        return f'another issue already has the number {new.number}; give each its "repo"'
    issues[new.number] = past
    return None


def _load(
    database: Database, name: str, settings: RepositorySettings, issues: dict[int, PastIssue]
) -> Iterator[tuple[int, Wanted]]:
    # Below zero, so that an export never mixes with a repository on GitHub.
    repository_id = -1 - zlib.crc32(name.lower().encode())
    stored = settings.model_dump(mode="json", exclude_unset=True)
    save_repository(database, id=repository_id, installation_id=0, full_name=name, settings=stored)
    memory = Memory(database, repository_id, settings, lambda: Layout(name.partition("/")[2]))
    backfill, console = Backfill(database, repository_id), Console(stderr=True)
    # On a terminal, the comments themselves show the progress.
    hidden = sys.stdout.isatty() or not console.is_terminal
    for number in track(sorted(issues), name, console=console, transient=True, disable=hidden):
        if wanted := backfill.load(memory, issues[number], time.time()):
            yield number, wanted


def _answer(name: str, number: int, wanted: Wanted) -> dict[str, object]:
    return {
        "repo": name,
        "number": number,
        "family": wanted.diagnosis.family,
        "labels": wanted.labels,
        "similar": [{"number": match.number, "likely": match.sure} for match in wanted.earlier],
        "comment": wanted.comment,
    }
