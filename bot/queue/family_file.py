"""Make a group a family: the table to add to `.github/crashbot.toml`."""

import sqlalchemy as sa

from bot.queue.detail import SAMPLE, newest_numbers
from bot.queue.listing import load_groups
from bot.store.database import Database
from bot.store.tables import issues, repositories


def family_toml(database: Database, repository_id: int, group_id: str) -> str | None:
    # On first use, since it loads the classifier's modules.
    from bot.queue.family_rule import family_table
    from bot.queue.trace import stored_crash

    groups = load_groups(database, repository_id, [group_id])
    repository = database.first(repositories.select().where(repositories.c.id == repository_id))
    if not (groups and repository):
        return None
    first = groups[0].number
    numbers = [first, *newest_numbers(database, repository_id, group_id)[:SAMPLE]]
    query = sa.select(issues.c.diagnosis).filter_by(repository_id=repository_id)
    rows = database.run(
        query.where(issues.c.number.in_(numbers)).order_by(issues.c.number != first, issues.c.number)
    )
    crashes = [stored_crash(crash) for row in rows for crash in row.diagnosis["crashes"][:1]]
    return family_table(crashes, first, repository.settings.get("families", {})) if crashes else None
