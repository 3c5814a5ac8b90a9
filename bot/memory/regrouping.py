"""Put a stored issue in its group without reading it again."""

from bot.store.corrections import Rulings
from bot.store.database import Database, Row
from bot.store.groups import Groups, lone_key
from classifier.results import NO_CRASH


def place_again(database: Database, row: Row, rulings: Rulings) -> None:
    """By its stored signature. Its stored home may be yet to come, from a job that is running."""
    alone = rulings.apart or not row.signature_key or row.family == NO_CRASH
    home = lone_key(row.number) if alone else row.signature_key
    original = rulings.original(row.number, row.marked_duplicate_of)
    Groups(database, row.repository_id).place(row.number, home, original, row)
