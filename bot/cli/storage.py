"""Make the data folder and the database ready, for the commands that use them."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

import sqlalchemy as sa
from alembic.util import CommandError

from bot.settings.operator import SetupError, StorageSettings
from bot.store.database import Database
from bot.store.migrate import migrate
from bot.store.schema import NewerSchema


def prepare_storage(settings: StorageSettings) -> None:
    prepare_data_dir(settings)
    with opened(settings) as database:
        migrate(database)


def prepare_data_dir(settings: StorageSettings) -> None:
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"CRASHBOT_DATA_DIR: cannot create {settings.data_dir}: {error.strerror}") from None
    if not os.access(settings.data_dir, os.W_OK):
        raise SetupError(f"CRASHBOT_DATA_DIR: cannot write to {settings.data_dir}")


@contextmanager
def opened(settings: StorageSettings) -> Iterator[Database]:
    """The database as it is, not migrated. Its failures become a SetupError."""
    try:
        url = sa.make_url(settings.database)
        if url.get_backend_name() not in ("sqlite", "postgresql") or url.database in (None, "", ":memory:"):
            raise SetupError("CRASHBOT_DATABASE_URL must name a SQLite file or a PostgreSQL database")
        with closing(Database(settings.database)) as database:
            yield database
    except NewerSchema as error:
        raise SetupError(str(error)) from None
    except (sa.exc.SQLAlchemyError, CommandError, ImportError, ValueError) as error:
        reason = str(getattr(error, "orig", error)).splitlines()[0]
        raise SetupError(f"cannot open the database: {reason}") from None
