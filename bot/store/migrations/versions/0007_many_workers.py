"""The backlog, failed jobs, the writes of the last hour, and the terms of leases."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "backlog",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("run", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("lane", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("job", sa.JSON, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("queued_at", sa.Double, nullable=False),
        sa.Column("due_at", sa.Double, nullable=False),
    )
    op.create_index("backlog_due", "backlog", ["lane", "due_at"])
    op.create_index("backlog_order", "backlog", ["lane", "queued_at", "due_at"])
    op.create_index("backlog_subjects", "backlog", ["subject", "lane"])
    op.create_table(
        "failed_jobs",
        sa.Column("id", sa.String(12), primary_key=True),
        sa.Column("installation_id", sa.BigInteger, nullable=False),
        sa.Column("repository_id", sa.BigInteger, nullable=False),
        sa.Column("job", sa.JSON, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("error", sa.Text, nullable=False),
        sa.Column("failed_at", sa.Double, nullable=False),
    )
    op.create_table(
        "writes",
        sa.Column("installation_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("repository_id", sa.BigInteger, nullable=False),
        sa.Column("urgent", sa.Boolean, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_table(
        "leases",
        sa.Column("id", sa.String(64), sa.ForeignKey("workers.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("place", sa.Text, nullable=False),
        sa.Column("runs_locally", sa.Boolean, nullable=False),
    )
