"""Rebuild from GitHub what the server would have stored of an issue."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bot.action.workflow import ACCOUNT
from bot.github.errors import NotFound, Refused
from bot.github.repository import Repository
from bot.issues.label_choices import family_labels
from bot.issues.reconcile import HALF_DONE, own_comment
from bot.jobs.context import Context
from bot.settings.repository import RepositorySettings

log = logging.getLogger(__name__)

# No comment has this id. With an id and no comment, the bot does not post again.
DELETED_COMMENT = 0


def recall_issue(context: Context, number: int, settings: RepositorySettings) -> None:
    repository = context.repository
    issue = repository.issue(number)
    columns: dict[str, object] = {}
    if own_comment(repository.comments(number)):
        # Surer than any reading that lacks an attachment, so that none of those replaces it.
        columns["confidence"] = 1.0
    # Other workflows label under the same account, so only a family's label shows that the bot was here.
    if families := family_labels(settings).keys() & map(str.casefold, issue.labels):
        last = {event.name.casefold(): event for event in repository.label_history(number)}
        if any(last[name].by_us for name in families & last.keys()):
            columns["reconciled_labels"] = HALF_DONE
    try:
        for event in timeline(repository, number):
            if event["__typename"] == "TransferredEvent":
                columns["transferred"] = True
            elif _is_workflow(event["deletedCommentAuthor"]) and not _is_workflow(event["actor"]):
                columns["comment_id"] = DELETED_COMMENT
    except NotFound:
        raise
    except Refused as error:
        log.warning("Cannot see deleted comments, so only a new issue gets one: %s", error)
        if not context.job.arguments.get("opened"):
            columns["comment_id"] = DELETED_COMMENT
    if columns:
        record = context.issue_record(number)
        record.ensure(issue)
        record.update(**columns)


def timeline(repository: Repository, number: int) -> Iterator[dict[str, Any]]:
    """Deletions and transfers. Only GraphQL says whose comment was deleted."""
    document = Path(__file__).with_suffix(".graphql").read_text()
    owner, _, name = repository.full_name.partition("/")
    page = {"hasNextPage": True, "endCursor": None}
    while page["hasNextPage"]:
        variables = {"owner": owner, "name": name, "number": number, "after": page["endCursor"]}
        found = repository.github.query(document, "Traces", dict(variables))["repository"]
        if not (found and found["issue"]):
            raise NotFound(f"{repository.full_name} has no issue {number}")
        items = found["issue"]["timelineItems"]
        page = items["pageInfo"]
        yield from filter(None, items["nodes"])


def _is_workflow(actor: dict[str, str] | None) -> bool:
    return (
        actor is not None and actor["__typename"] == "Bot" and actor["login"].removesuffix("[bot]") == ACCOUNT
    )
