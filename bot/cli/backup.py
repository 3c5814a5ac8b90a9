"""`crashbot backup`."""

import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from bot.cli.storage import opened
from bot.settings.operator import StorageSettings, load_settings
from bot.store.backups.archive import BackupError
from bot.store.backups.backup import back_up
from bot.store.schema import NewerSchema


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the database, the unfinished jobs and the stored App keys to FILE.

    The server may keep running. Only you can read FILE, and it replaces an earlier backup only once it is
    whole. Uses CRASHBOT_DATA_DIR and CRASHBOT_DATABASE_URL.
    """
    with failing_plainly(f"cannot back up to {file}"):
        settings = load_settings(StorageSettings)
        with opened(settings) as database:
            # Connecting would create it.
            if database.is_sqlite and not Path(path := str(database.engine.url.database)).exists():
                raise BackupError(f"there is no database at {path}; check CRASHBOT_DATA_DIR")
            counts = back_up(database, settings.data_dir, file)
    click.echo(f"Wrote {file}: {summary(counts)}")


def summary(counts: Counter[str]) -> str:
    held = ", ".join(f"{name} {counts[name]:,}" for name in ("repositories", "issues", "corrections", "runs"))
    keys = (
        "with the App's keys"
        if counts["keys"]
        else "without the App's keys, which are not in the data folder"
    )
    return f"{held}; {keys}."


@contextmanager
def failing_plainly(doing: str) -> Iterator[None]:
    # So that a half-written file, which may hold keys, is removed.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    except (BackupError, NewerSchema) as error:
        raise click.ClickException(str(error)) from None
    except OSError as error:
        raise click.ClickException(f"{doing}: {error.strerror or error}") from None
    finally:
        signal.signal(signal.SIGTERM, earlier)
