"""The connection to the database."""

import logging
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

log = logging.getLogger(__name__)

Row = sa.Row[*tuple[Any, ...]]
URL = sa.URL
_Write = TypeVar("_Write", sa.Insert, sa.Update)
DatabaseError = sa.exc.SQLAlchemyError
# The database is down, busy or full, which is no fault in our code.
UNAVAILABLE = (sa.exc.OperationalError, sa.exc.TimeoutError)

# Well inside the ten seconds that GitHub waits for an acknowledgement.
_WAIT_SECONDS = 4
# Writers wait while the log is emptied, so each attempt gives up early.
_SCRUB_WAIT_MS = 200
_SCRUB_ATTEMPTS = 5
# Without these, a connection to a server that has vanished waits for a quarter of an hour or more.
POSTGRESQL_TIMEOUTS = {
    "connect_timeout": _WAIT_SECONDS,
    "tcp_user_timeout": 10_000,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
}
# A paused worker must not keep the locks of an open transaction.
IDLE_TRANSACTION_SECONDS = 5
_POSTGRESQL_BEGIN = f"BEGIN; SET LOCAL idle_in_transaction_session_timeout = '{IDLE_TRANSACTION_SECONDS}s'"
_SQLITE_MOST_VALUES = 8000
_SQLITE_NOW = sa.literal_column("((julianday('now') - 2440587.5) * 86400)", sa.Double)
_POSTGRESQL_NOW = sa.literal_column(
    "CAST(EXTRACT(EPOCH FROM statement_timestamp()) AS double precision)", sa.Double
)


class Database:
    """Outside `transaction`, each statement is a transaction of its own.

    SQLite then holds its write lock only inside one C call, never while a thread waits for the
    interpreter, so a busy worker does not delay the webhook's insert. RETURNING holds it until the last
    row is fetched, so frequent writes use `change` instead.
    """

    def __init__(self, url: str) -> None:
        self.is_sqlite = sa.make_url(url).get_backend_name() == "sqlite"
        self.engine = sa.create_engine(
            url,
            isolation_level="AUTOCOMMIT",
            skip_autocommit_rollback=True,
            hide_parameters=True,
            pool_size=10,
            pool_pre_ping=not self.is_sqlite,
            connect_args={"timeout": _WAIT_SECONDS} if self.is_sqlite else POSTGRESQL_TIMEOUTS,
        )
        # Seconds since the epoch by the database's clock, the only one that all machines agree on.
        self.now = _SQLITE_NOW if self.is_sqlite else _POSTGRESQL_NOW
        self.on_close = ExitStack()
        self._thread = threading.local()
        if self.is_sqlite:
            sa.event.listen(self.engine, "connect", configure_sqlite)

    def run(
        self, statement: sa.Executable, values: Mapping[str, Any] | None = None, *, flush: bool = False
    ) -> Sequence[Row]:
        """Every write survives `kill -9`. With `flush` it survives a power cut too, but on SQLite
        all other writers then wait for the disk.
        """
        with self._connection(flush) as connection:
            result = connection.execute(statement, values)
            return result.all() if result.returns_rows else []

    def change(self, statement: sa.Update | sa.Delete, values: Mapping[str, Any] | None = None) -> int:
        """Returns how many rows it matched."""
        with self._connection() as connection:
            return connection.execute(statement, values).rowcount

    def first(self, statement: sa.Executable, values: Mapping[str, Any] | None = None) -> Row | None:
        return next(iter(self.run(statement, values)), None)

    def row(self, table: sa.Table, **key: Any) -> Row | None:
        return next(iter(self.rows(table, **key)), None)

    def rows(self, table: sa.Table, /, *order: str, **key: Any) -> Sequence[Row]:
        return self.run(_selection(table, order, *key), _bound(key))

    def update(self, table: sa.Table, key: Mapping[str, Any], /, **columns: Any) -> bool:
        """False if no row has the key."""
        return bool(self.change(*_with_values(_update(table, *key), columns | _bound(key))))

    def delete(self, table: sa.Table, **key: Any) -> None:
        self.change(_deletion(table, *key), _bound(key))

    def count(self, table: sa.Table, *conditions: sa.ColumnElement[bool]) -> int:
        return int(self.run(sa.select(sa.func.count()).select_from(table).where(*conditions))[0][0])

    def insert_if_new(self, table: sa.Table, *, flush: bool = False, **values: Any) -> None:
        self.run(*_with_values(_insertion(self.is_sqlite, table), values), flush=flush)

    def insert_all_new(
        self, table: sa.Table, rows: Sequence[Mapping[str, Any]], *, flush: bool = False
    ) -> int:
        """In order, and in as few statements as the database allows. Returns how many were new."""
        if not rows:
            return 0
        with self._connection(flush) as connection:
            if self.is_sqlite:
                return _insert_into_sqlite(connection, table, rows)
            # Only with RETURNING does SQLAlchemy put many rows in one statement.
            insert = _insertion(self.is_sqlite, table).returning(table.c[0])
            return len(connection.execute(insert, rows).all())

    def upsert(self, table: sa.Table, **values: Any) -> None:
        """Insert the row, or set these columns of the row that has its key."""
        self.run(*_with_values(_insertion(self.is_sqlite, table, *values), values))

    @contextmanager
    def transaction(self, *, flush: bool = False) -> Iterator[None]:
        """This thread's statements in here hold together. Keep it short, and ask GitHub nothing."""
        if getattr(self._thread, "transaction", None):
            yield
            return
        with self._connection(flush) as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.is_sqlite else _POSTGRESQL_BEGIN)
            self._thread.transaction = connection
            try:
                yield
                connection.exec_driver_sql("COMMIT")
            except BaseException:
                # Closing it rolls back, even if the database no longer answers.
                connection.invalidate()
                raise
            finally:
                self._thread.transaction = None

    def scrub(self) -> None:
        """Empty SQLite's write-ahead log, which keeps copies of deleted rows."""
        if not self.is_sqlite:
            return
        with self.engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout={_SCRUB_WAIT_MS}")
            try:
                for _ in range(_SCRUB_ATTEMPTS):
                    # The first does most of the copying, and holds up nobody.
                    for mode in ("PASSIVE", "TRUNCATE"):
                        busy = connection.exec_driver_sql(f"PRAGMA wal_checkpoint({mode})").scalar()
                    if not busy:
                        return
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={_WAIT_SECONDS * 1000}")
        log.warning("The database is busy, so deleted text stays in its write-ahead log for now")

    def close(self) -> None:
        self.on_close.close()
        self.engine.dispose()

    @contextmanager
    def _connection(self, flush: bool = False) -> Iterator[sa.Connection]:
        if open_one := getattr(self._thread, "transaction", None):
            yield open_one
            return
        with self.engine.connect() as connection:
            if self.is_sqlite and connection.info.get("flush") != flush:
                connection.exec_driver_sql(f"PRAGMA synchronous={'FULL' if flush else 'NORMAL'}")
                connection.info["flush"] = flush
            yield connection


def usable_url(text: str) -> sa.URL:
    """Raises ValueError, with words that follow the variable's name and never quote its password."""
    try:
        url: sa.URL | None = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # The rest of such a password would be taken for the host, which errors name.
    if text.count("@") > 1 and (url is None or (url.password and "@" in f"{url.host}{url.database}")):
        raise ValueError("has an @ in its password: write that as %40")
    if (
        not url
        or url.get_backend_name() not in ("sqlite", "postgresql")
        or url.database in (None, "", ":memory:")
    ):
        raise ValueError("names no SQLite file or PostgreSQL database")
    return url


def create_private(url: sa.URL | str) -> None:
    """SQLite would let everyone read a file that it creates. If this fails, opening it says why."""
    if (url := sa.make_url(url)).get_backend_name() == "sqlite":
        with suppress(OSError):
            Path(str(url.database)).touch(mode=0o600, exist_ok=False)


def reason_of(error: BaseException) -> str:
    """One line, without the statement."""
    return str(getattr(error, "orig", None) or error).strip().partition("\n")[0]


def _matching(table: sa.Table, names: Sequence[str]) -> list[sa.ColumnElement[bool]]:
    # An update keeps the columns' own names for the values that it sets.
    return [table.c[name] == sa.bindparam(f"key_{name}") for name in names]


def _bound(key: Mapping[str, Any]) -> dict[str, Any]:
    return {f"key_{name}": value for name, value in key.items()}


# Statements are kept, since to build one takes several times longer than SQLite does to run it.
@cache
def _selection(table: sa.Table, order: tuple[str, ...], *key: str) -> sa.Executable:
    return table.select().where(*_matching(table, key)).order_by(*order)


@cache
def _update(table: sa.Table, *key: str) -> sa.Update:
    return table.update().where(*_matching(table, key))


@cache
def _deletion(table: sa.Table, *key: str) -> sa.Delete:
    return table.delete().where(*_matching(table, key))


@cache
def _insertion(is_sqlite: bool, table: sa.Table, *overwritten: str) -> sa.Insert:
    insert = sqlite.insert(table) if is_sqlite else postgresql.insert(table)
    changes = {name: insert.excluded[name] for name in overwritten if not table.c[name].primary_key}
    if changes:
        return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)
    return insert.on_conflict_do_nothing()


def _with_values(statement: _Write, values: Mapping[str, Any]) -> tuple[_Write, dict[str, Any]]:
    """A value that is SQL itself, such as the database's clock, cannot be a parameter."""
    computed = {name: value for name, value in values.items() if isinstance(value, sa.ClauseElement)}
    plain = {name: value for name, value in values.items() if name not in computed}
    return statement.values(computed) if computed else statement, plain


def _insert_into_sqlite(connection: sa.Connection, table: sa.Table, rows: Sequence[Mapping[str, Any]]) -> int:
    """By hand, since SQLAlchemy would either use RETURNING or compile every value anew."""
    dialect, inserted = connection.dialect, 0
    to_stored = {name: table.c[name].type.dialect_impl(dialect).bind_processor(dialect) for name in rows[0]}
    quote = dialect.identifier_preparer.quote
    into = f"{quote(table.name)} ({', '.join(map(quote, to_stored))})"
    places, step = f"({', '.join('?' * len(to_stored))})", _SQLITE_MOST_VALUES // len(to_stored)
    for some in (rows[start : start + step] for start in range(0, len(rows), step)):
        values = tuple(to(row[name]) if to else row[name] for row in some for name, to in to_stored.items())
        sql = f"INSERT INTO {into} VALUES {', '.join([places] * len(some))} ON CONFLICT DO NOTHING"
        inserted += connection.exec_driver_sql(sql, values).rowcount
    return inserted


def configure_sqlite(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA foreign_keys=ON")
    connection.execute("PRAGMA synchronous=NORMAL")
    connection.execute("PRAGMA secure_delete=ON")
