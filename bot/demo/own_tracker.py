"""An export of a real tracker, filed on the stand-in before the App is installed."""

from collections.abc import Iterable

from bot.demo.standin.hub import MAINTAINER, REPORTER, Hub
from bot.demo.standin.state import Comment, Issue, Repository
from bot.github.history import PastIssue


def file_export(hub: Hub, name: str, export: Iterable[PastIssue]) -> Repository:
    repository = hub.create_repository(name)
    for past in sorted(export, key=lambda past: past.issue.number):
        old = past.issue
        # Each unnamed author counts as one more reporter.
        issue = Issue(repository, old.number, old.title, old.body, old.author or f"{REPORTER}-{old.number}")
        issue.created_at, issue.open = old.created_at, old.open
        # An export does not say when.
        issue.closed_at, issue.assignees = old.created_at, list(old.assignees)
        for comment in past.comments:
            author = MAINTAINER if comment.by_member else comment.author or issue.author
            issue.comments.append(Comment(author, comment.body, created_at=comment.created_at))
        repository.issues[old.number] = issue
    return repository
