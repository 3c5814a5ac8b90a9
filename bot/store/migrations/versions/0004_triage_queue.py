"""The triage queue: who has each issue, who spoke last, and a summary of each group."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("issues", sa.Column("assignees", sa.JSON))
    for name in ("answered_at", "reporter_replied_at", "asked_at", "done_at", "snoozed_at", "snoozed_until"):
        op.add_column("issues", sa.Column(name, sa.Double))
