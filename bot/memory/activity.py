"""What people have done on an issue, as far as the queue shows it."""

from collections.abc import Container, Sequence
from typing import Any

from bot.github.models import Comment, Issue
from bot.store.database import Row

# Begins the key, and so the hidden marker, of a maintainer's question.
QUESTION_KEY = "question-"


def activity_changes(
    issue: Issue, comments: Sequence[Comment], before: Row | None, maintainers: Container[str | None] = ()
) -> dict[str, Any]:
    """The columns to change. `maintainers` are those whom GitHub does not show as members."""
    stored = before._asdict() if before else {}
    people = [comment for comment in comments if comment.author and not comment.by_bot]
    answers = [
        comment.created_at
        for comment in people
        if comment.author != issue.author
        # The last of these keeps an answer whose author was looked up when it was new.
        and (
            comment.by_member
            or comment.author in maintainers
            or comment.created_at == stored.get("answered_at")
        )
    ]
    now: dict[str, Any] = {
        "assignees": list(issue.assignees),
        "answered_at": max(answers, default=None),
        "reporter_replied_at": _last_reply(issue, comments),
    }
    return {name: value for name, value in now.items() if (value or None) != (stored.get(name) or None)}


def _last_reply(issue: Issue, comments: Sequence[Comment]) -> float | None:
    replied_at, asked = None, False
    for comment in comments:
        asked = asked or (comment.by_us and f"<!-- crashbot:{QUESTION_KEY}" in comment.body)
        if comment.author and comment.author == issue.author:
            # GitHub rounds its times down to the second, and a reply must not seem older than its question.
            replied_at, asked = comment.created_at + asked, False
    return replied_at
