"""Keep the queue in step with what people do on GitHub."""

from collections.abc import Sequence

from bot.github.models import Comment, Issue, Role
from bot.issues.forget import read_or_forget
from bot.jobs.context import Context
from bot.memory.activity import activity_changes
from bot.store.database import Row
from bot.store.repositories import list_repositories


def note_activity(
    context: Context, issue: Issue, comments: Sequence[Comment], before: Row | None, new_comment: int | None
) -> None:
    """GitHub shows an organisation's private members as strangers, so a new comment's author is looked up."""
    unsure = (c.author for c in comments if c.id == new_comment and not (c.by_member or c.by_bot))
    maintainers = [
        login
        for login in unsure
        if login and login != issue.author and context.repository.role(login) >= Role.TRIAGE
    ]
    if changes := activity_changes(issue, comments, before, maintainers):
        context.issue_record(issue.number).update(**changes)


def assignees_changed(context: Context, number: int) -> None:
    """Most issues are no crashes, and cost no request."""
    record = context.issue_record(number)
    if record.load() and (issue := read_or_forget(context, number)):
        record.update(assignees=list(issue.assignees))


def account_renamed(context: Context) -> None:
    """Reading a repository's settings also stores its present name."""
    for repository in list_repositories(context.database, context.job.installation_id):
        context.in_repository(repository.id).enqueue("check_settings", "settings")
