"""How far missed deliveries have been caught up."""

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    pass
