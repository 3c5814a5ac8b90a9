"""What people do from the queue's pages, and the count of replies to each account."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def _of_issue() -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["repository_id", "number"], ["issues.repository_id", "issues.number"], ondelete="CASCADE"
    )


def upgrade() -> None:
    op.create_table(
        "acts",
        sa.Column(
            "repository_id",
            sa.BigInteger,
            sa.ForeignKey("repositories.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("action", sa.String(20), nullable=False),
        sa.Column("login", sa.Text, nullable=False),
        sa.Column("role", sa.Integer, nullable=False),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Column("status", sa.String(20), nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("deed", sa.Text, nullable=False),
        sa.Column("undoes", sa.String(32)),
        sa.Column("undone", sa.Boolean, nullable=False),
    )
    op.create_table(
        "act_steps",
        sa.Column("repository_id", sa.BigInteger, primary_key=True),
        sa.Column("act_id", sa.String(32), primary_key=True),
        sa.Column("number", sa.BigInteger, primary_key=True),
        sa.Column("before", sa.JSON, nullable=False),
        sa.Column("after", sa.JSON, nullable=False),
        sa.Column("rulings", sa.JSON, nullable=False),
        sa.Column("task", sa.JSON, nullable=False),
        sa.Column("trail", sa.JSON, nullable=False),
        sa.Column("pending", sa.Boolean, nullable=False),
        sa.Column("problem", sa.Text),
        _of_issue(),
        sa.ForeignKeyConstraint(
            ["repository_id", "act_id"], ["acts.repository_id", "acts.id"], ondelete="CASCADE"
        ),
        sa.Index("act_steps_of_issue", "number", "repository_id"),
    )
    op.create_table(
        "reply_claims",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("repository_id", sa.BigInteger, nullable=False),
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("author", sa.Text, nullable=False),
        sa.Column("opened_at", sa.Double, nullable=False),
        _of_issue(),
        sa.Index("reply_claims_once", "repository_id", "number", unique=True),
        sa.Index("reply_claims_by_author", "repository_id", "author", "opened_at"),
    )
