"""The database, the work in it, and the disk."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from bot.core.words import counted
from bot.doctor.finding import Verdict, failure, ok, warning
from bot.doctor.subject import Subject, need
from bot.store.database import Database, DatabaseError, reason_of, usable_url
from bot.store.job_counts import count_jobs
from bot.store.refusals import list_refusals
from bot.store.schema import newest_revision, stored_revision

LEAST_BYTES, LOW_BYTES = 50 * 2**20, 2**30
LONG_WAIT_SECONDS = 900
_START = "Start `crashbot serve`"


def check_database(subject: Subject) -> Iterator[Verdict]:
    try:
        url = usable_url(need(subject.storage, "valid settings").database)
    except ValueError as error:
        yield failure(
            f"CRASHBOT_DATABASE_URL {error}.",
            "Unset it for SQLite, or write it as postgresql+psycopg://USER:PASSWORD@HOST/NAME.",
        )
        return
    is_sqlite = url.get_backend_name() == "sqlite"
    name = str(url.database) if is_sqlite else f"PostgreSQL database {url.database}"
    # Connecting would create it.
    if is_sqlite and not (os.access(name, os.F_OK) and Path(name).stat().st_size):
        yield warning(
            f"{name} does not exist yet.", f"{_START}, which creates it, or correct CRASHBOT_DATA_DIR."
        )
        return
    with ExitStack() as cleanup:
        try:
            database = cleanup.enter_context(closing(Database(url.render_as_string(hide_password=False))))
            with database.engine.connect() as connection:
                stored, newest = stored_revision(connection), newest_revision()
        except (DatabaseError, ImportError) as error:
            yield failure(
                f"{name} cannot be opened: {reason_of(error)}",
                "Check the file's owner and mode. If it is damaged, use `crashbot restore`."
                if is_sqlite
                else "Start PostgreSQL, and check the host, user and password in CRASHBOT_DATABASE_URL.",
            )
            return
        if stored == newest:
            subject.open_database = database
            cleanup.pop_all()
            yield ok(f"{name}, schema {stored}")
        elif stored is None:
            yield warning(f"{name} has no tables yet.", f"{_START}, which creates them.")
        elif stored < newest:
            yield warning(
                f"{name} has schema {stored}, and this version {newest}.", f"{_START}, which migrates it."
            )
        else:
            yield failure(
                f"{name} has schema {stored}, from a newer crashbot than this one ({newest}).",
                "Upgrade crashbot, or restore a backup that this version made.",
            )


def check_workers(subject: Subject) -> Iterator[Verdict]:
    counts = count_jobs(subject.database)
    if counts.workers:
        yield ok(f"{counts.workers} alive")
    elif counts.waiting:
        yield failure(
            f"None is alive, with {counted(counts.waiting, 'job')} waiting.", _start_worker(subject)
        )
    else:
        yield warning("None is alive.", _start_worker(subject))


def _start_worker(subject: Subject) -> str:
    other = "" if subject.database.is_sqlite else " or `crashbot worker`"
    return f"{_START}{other}. If it is running, its log says why the worker ends."


def check_jobs(subject: Subject) -> Iterator[Verdict]:
    counts, problems = count_jobs(subject.database), []
    if refusals := list_refusals(subject.database):
        first = refusals[0]
        problems.append(
            failure(
                f"GitHub refuses {counted(counts.refused, 'job')}. For {first.where}: {first.error}",
                "Give the App its access back, and they go on by themselves. `crashbot jobs` lists all.",
            )
        )
    if counts.failed:
        problems.append(
            warning(
                f"{counted(counts.failed, 'job')} kept failing.",
                "`crashbot jobs` says why, and `crashbot jobs retry` runs them again.",
            )
        )
    if counts.workers and counts.oldest_seconds > LONG_WAIT_SECONDS:
        problems.append(
            warning(
                f"{counts.waiting:,} waiting, the oldest for {counts.oldest_seconds / 60:,.0f} minutes.",
                "If that does not shrink, see the log, or add workers as docs/scaling.md describes.",
            )
        )
    yield from problems or [ok(f"{counts.waiting:,} waiting, {counts.running:,} running, none failed")]


def check_disk(subject: Subject) -> Iterator[Verdict]:
    data_dir = need(subject.storage, "valid settings").data_dir
    yield _room(data_dir)
    if (database := subject.open_database) and database.is_sqlite:
        folder = Path(str(database.engine.url.database)).absolute().parent
        if folder != data_dir:
            yield _room(folder)


def _room(folder: Path) -> Verdict:
    nearest = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        return failure(
            f"This user cannot write to {folder}.",
            "Run `crashbot doctor` as the user that runs the server, and make the folder that user's.",
        )
    free = shutil.disk_usage(nearest).free
    summary = f"{free / 2**30:,.1f} GB" if free >= LOW_BYTES else f"{free // 2**20} MB"
    summary += f" free in {folder}"
    if free >= LOW_BYTES:
        return ok(summary)
    mend = "Free some space: with a full disk, every delivery is refused."
    return (failure if free < LEAST_BYTES else warning)(f"Only {summary}.", mend)
