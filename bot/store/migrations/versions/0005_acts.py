"""What people do from the queue's pages."""

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    pass
