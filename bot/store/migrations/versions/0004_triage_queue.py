"""The triage queue: who has each issue, who spoke last, and a summary of each group.

On SQLite, a later migration that copies `issues`, `runs` or `corrections` to a new table loses the triggers.
"""

from collections.abc import Iterator

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_TIMES = "answered_at reporter_replied_at asked_at done_at snoozed_at snoozed_until reopened_at"
# Each event, and the versions of a row that it has.
_EVENTS = {"INSERT": ["new"], "UPDATE": ["old", "new"], "DELETE": ["old"]}
_TEXT = "repository_id, group_id, number, title, signature"
_COUNTED = "repository_id, created_at, family, signature"
# While a repository is being deleted, nothing may be added for it.
_KEPT = "repository_id IN (SELECT id FROM repositories)"


def upgrade() -> None:
    op.add_column("issues", sa.Column("assignees", sa.JSON))
    for name in _TIMES.split():
        op.add_column("issues", sa.Column(name, sa.Double))
    op.add_column("corrections", sa.Column("was", sa.Text))
    op.drop_index("issues_by_group_id", "issues")
    op.create_index("issues_by_group_id", "issues", ["repository_id", "group_id", "number"])
    sqlite = op.get_bind().dialect.name == "sqlite"
    _create_tables(sqlite)
    op.execute(_mark("SELECT repository_id, group_id FROM issues"))
    op.execute(_count(f"SELECT {_COUNTED}, 1 AS step FROM issues", sqlite))
    for table in ("issues", "runs", "corrections"):
        for event in _EVENTS:
            for statement in (_sqlite_trigger if sqlite else _postgresql_trigger)(table, event):
                op.execute(statement)
    for statement in _counting_trigger(sqlite):
        op.execute(statement)


def _create_tables(sqlite: bool) -> None:
    op.create_table(
        "queue_groups",
        _repository_key(),
        sa.Column("group_id", sa.Text, primary_key=True),
        sa.Column("due_at", sa.Double),
        sa.Column("changes", sa.BigInteger, nullable=False, server_default="1"),
        sa.Column("built", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("era", sa.Double, nullable=False),
        sa.Column("views", sa.Integer, nullable=False, server_default="0"),
        sa.Column("number", sa.BigInteger),
        *(sa.Column(name, sa.Integer) for name in ("priority", "reports", "reporters")),
        *(sa.Column(name, sa.Double) for name in ("first_seen", "last_seen")),
        *(sa.Column(name, sa.Text) for name in ("repro", "family", "assignees", "words")),
        sa.Column("shown", sa.JSON),
    )
    op.create_index("queue_groups_due", "queue_groups", ["repository_id", "due_at"])
    filtered = ["views", "family", "assignees", "repro", "last_seen"]
    op.create_index("queue_groups_counted", "queue_groups", ["repository_id", *filtered])
    for key in ("priority", "last_seen", "first_seen", "reports", "reporters"):
        keys = [key, "number"] if key.endswith("_seen") else [key, "last_seen", "number"]
        columns = list(dict.fromkeys(["repository_id", *keys, *filtered]))
        op.create_index(f"queue_groups_by_{key}", "queue_groups", columns)
    if sqlite:
        op.create_index(
            "queue_groups_searched", "queue_groups", ["repository_id", *filtered, "number", "words"]
        )
    op.create_index("queue_groups_by_number", "queue_groups", ["number", "repository_id"])
    op.create_table(
        "queue_counts",
        _repository_key(),
        sa.Column("views", sa.Integer, primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("family", "assignees", "repro")),
        sa.Column("size", sa.Integer, nullable=False),
    )
    op.create_table(
        "queue_weeks",
        _repository_key(),
        sa.Column("week", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("family", sa.Text, primary_key=True),
        sa.Column("reports", sa.Integer, nullable=False),
    )


def _repository_key() -> sa.Column[int]:
    owner = sa.ForeignKey("repositories.id", ondelete="CASCADE")
    return sa.Column("repository_id", sa.BigInteger, owner, primary_key=True)


def _sqlite_trigger(table: str, event: str) -> list[str]:
    body = "".join(f"{statement};\n" for statement in _effects(table, event, sqlite=True))
    return [f"CREATE TRIGGER queue_{table}_{event.lower()} AFTER {event} ON {table} BEGIN\n{body}END"]


def _postgresql_trigger(table: str, event: str) -> list[str]:
    """Once a statement, so that every writer locks the groups in the same order."""
    name = f"queue_{table}_{event.lower()}"
    body = "".join(f"{statement};\n" for statement in _effects(table, event, sqlite=False))
    tables = " ".join(f"{version} TABLE AS {version}_rows" for version in _EVENTS[event])
    return [
        _function(name, body),
        f"CREATE TRIGGER {name} AFTER {event} ON {table} REFERENCING {tables} EXECUTE FUNCTION {name}()",
    ]


def _counting_trigger(sqlite: bool) -> list[str]:
    """Only updates count: a row is in no view when it is inserted, and when a reader deletes it."""
    key = "repository_id, views, family, assignees, repro"
    old, new = (", ".join(f"{version}.{name}" for name in key.split(", ")) for version in ("old", "new"))
    body = f"""
        UPDATE queue_counts SET size = size - 1 WHERE ({key}) = ({old});
        DELETE FROM queue_counts WHERE ({key}) = ({old}) AND size = 0;
        INSERT INTO queue_counts ({key}, size) SELECT {new}, 1 WHERE new.views > 0
        ON CONFLICT ({key}) DO UPDATE SET size = queue_counts.size + 1;"""
    head = f"""
        CREATE TRIGGER queue_count AFTER UPDATE OF views, family, assignees, repro ON queue_groups
        FOR EACH ROW WHEN (({old}) {"IS NOT" if sqlite else "IS DISTINCT FROM"} ({new}))"""
    if sqlite:
        return [f"{head} BEGIN {body} END"]
    return [
        _function("queue_count", body),
        f"{head} EXECUTE FUNCTION queue_count()",
    ]


def _function(name: str, body: str) -> str:
    return f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} RETURN NULL; END $$"


def _effects(table: str, event: str, sqlite: bool) -> Iterator[str]:
    def select(version: str, columns: str, more: str = "") -> str:
        if sqlite:
            return "SELECT " + ", ".join(f"{version}.{name} AS {name}" for name in columns.split(", ")) + more
        return f"SELECT {columns}{more} FROM {version}_rows"

    versions = _EVENTS[event]
    if table != "issues":
        written = select(versions[-1], "repository_id, number")
        yield _mark(
            f"SELECT repository_id, (SELECT group_id FROM issues WHERE issues.number = written.number"
            f" AND issues.repository_id = written.repository_id) AS group_id FROM ({written}) AS written"
        )
        return
    yield _mark(" UNION ALL ".join(select(version, "repository_id, group_id") for version in versions))
    if "old" in versions:
        gone = " EXCEPT ".join(select(version, _TEXT) for version in versions)
        yield (
            "UPDATE queue_groups SET era = random(), words = NULL"
            f" WHERE (repository_id, group_id) IN (SELECT repository_id, group_id FROM ({gone}) AS gone)"
        )
    steps = (select(version, _COUNTED, f", {1 if version == 'new' else -1} AS step") for version in versions)
    yield _count(" UNION ALL ".join(steps), sqlite)


def _mark(groups: str) -> str:
    return f"""
        INSERT INTO queue_groups (repository_id, group_id, due_at, era)
        SELECT repository_id, group_id, 0, random() FROM ({groups}) AS touched
        WHERE group_id IS NOT NULL AND {_KEPT} GROUP BY 1, 2 ORDER BY 1, 2
        ON CONFLICT (repository_id, group_id) DO UPDATE SET due_at = 0, changes = queue_groups.changes + 1"""


def _count(steps: str, sqlite: bool) -> str:
    weeks = "(created_at + 3 * 86400) / (7 * 86400)"
    week = f"CAST({weeks} AS INTEGER)" if sqlite else f"floor({weeks})"
    return f"""
        INSERT INTO queue_weeks (repository_id, week, family, reports)
        SELECT repository_id, {week}, family, sum(step) FROM ({steps}) AS steps
        WHERE signature IS NOT NULL AND {_KEPT} GROUP BY 1, 2, 3 HAVING sum(step) <> 0 ORDER BY 1, 2, 3
        ON CONFLICT (repository_id, week, family)
        DO UPDATE SET reports = queue_weeks.reports + excluded.reports"""
