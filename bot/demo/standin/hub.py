"""What people and the bot can do on the stand-in. Each action sends the webhook that GitHub would."""

import threading
import time
from typing import Any

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPublicKey
from flask import current_app

from bot.demo.standin.payloads import Payloads, ids
from bot.demo.standin.state import (
    Comment,
    Commit,
    Installation,
    Issue,
    LabelEvent,
    Release,
    Repository,
)
from bot.demo.standin.webhooks import Webhooks

REPORTER = "reporter"
MAINTAINER = "maintainer"


def current_hub() -> "Hub":
    hub: Hub = current_app.extensions["hub"]
    return hub


class Hub:
    def __init__(self, web_url: str, app_key: RSAPublicKey) -> None:
        self.app_key = app_key
        self.json = Payloads(web_url)
        self.webhooks = Webhooks()
        self.installations: dict[int, Installation] = {}
        self.repositories: dict[int, Repository] = {}
        # Former names too, until another repository takes them.
        self.names: dict[str, Repository] = {}
        self.attachments: dict[int, bytes] = {}
        self._numbering = threading.Lock()

    def create_repository(self, full_name: str) -> Repository:
        """A repository with the App installed. Each owner has one installation."""
        owner, name = full_name.split("/")
        repository = Repository(self._installation_of(owner), name)
        self.repositories[repository.id] = self.names[full_name] = repository
        return repository

    def install(self, repository: Repository) -> None:
        """Announce the App's installation on a repository, which `create_repository` does not."""
        installation, listed = repository.installation, [self.json.listed(repository)]
        if self._repositories_of(installation)[0] is repository:
            self._emit_installation("installation", installation, action="created", repositories=listed)
        else:
            self._emit_selection("added", installation, added=listed, removed=[])

    def push(self, repository: Repository, path: str, content: bytes | None, by: str = MAINTAINER) -> Commit:
        """Commit one file to the default branch. None removes it."""
        change = "removed" if content is None else "modified" if path in repository.files else "added"
        if content is None:
            del repository.files[path]
        else:
            repository.files[path] = content
        repository.commits.append(commit := Commit(by, path))
        self._emit("push", repository, by, **self.json.push(repository, commit, change))
        return commit

    def release(
        self, repository: Repository, tag: str, commit: Commit | None = None, *, prerelease: bool = False
    ) -> Release:
        repository.releases.append(release := Release(tag, commit or repository.commits[-1], prerelease))
        pushed = self.json.push(repository, release.commit, "modified")
        self._emit("push", repository, MAINTAINER, **pushed | {"ref": f"refs/tags/{tag}", "commits": []})
        return release

    def open_issue(self, repository: Repository, title: str, body: str | None, by: str = REPORTER) -> Issue:
        issue = self._add(Issue(repository, 0, title, body, by))
        self._emit_issue("opened", issue, by)
        return issue

    def open_pull_request(self, repository: Repository, title: str, body: str) -> Issue:
        return self._add(Issue(repository, 0, title, body, REPORTER, is_pull_request=True))

    def edit_issue(self, issue: Issue, **fields: str) -> None:
        """Set `title`, `body` or both."""
        changes = {name: {"from": getattr(issue, name) or ""} for name in fields}
        vars(issue).update(fields)
        self._emit_issue("edited", issue, issue.author, changes=changes)

    def set_open(self, issue: Issue, is_open: bool, by: str = MAINTAINER) -> None:
        issue.open = is_open
        self._emit_issue("reopened" if is_open else "closed", issue, by)

    def reopen_issue(self, issue: Issue, by: str = MAINTAINER) -> None:
        if issue.closed_as == "duplicate":
            issue.duplicate_of = None
        self.set_open(issue, True, by)

    def close_issue(
        self,
        issue: Issue,
        reason: str = "completed",
        closer: Issue | Commit | None = None,
        duplicate_of: Issue | None = None,
        by: str = MAINTAINER,
    ) -> None:
        issue.closed_at, issue.closed_as = time.time(), reason
        issue.closer, issue.duplicate_of = closer, duplicate_of
        self.set_open(issue, False, by)

    def merge_fix(self, issue: Issue) -> Issue:
        """Merge a pull request that closes the issue, and return it."""
        pull = self.open_pull_request(issue.repository, f"Fix {issue.title}", f"Fixes #{issue.number}")
        pull.open, pull.closer = False, self.push(issue.repository, "CHANGES", pull.title.encode())
        self.close_issue(issue, closer=pull)
        return pull

    def set_label(self, issue: Issue, name: str, present: bool, by: str = MAINTAINER) -> None:
        if present == (name in issue.labels):
            return
        issue.events.append(LabelEvent(by, name, present))
        issue.labels = [*issue.labels, name] if present else [have for have in issue.labels if have != name]
        label = self.json.label(issue.repository, name)
        self._emit_issue("labeled" if present else "unlabeled", issue, by, label=label)

    def assign(self, issue: Issue, login: str, by: str = MAINTAINER) -> None:
        if login not in issue.assignees:
            issue.assignees = [*issue.assignees, login]
            self._emit_issue("assigned", issue, by, assignee=self.json.user(login))

    def unassign(self, issue: Issue, login: str, by: str = MAINTAINER) -> None:
        if login in issue.assignees:
            issue.assignees = [other for other in issue.assignees if other != login]
            self._emit_issue("unassigned", issue, by, assignee=self.json.user(login))

    def comment(self, issue: Issue, body: str, by: str = REPORTER) -> Comment:
        issue.comments.append(comment := Comment(by, body))
        self._emit_comment("created", issue, comment, by)
        return comment

    def edit_comment(self, issue: Issue, comment: Comment, body: str, by: str = MAINTAINER) -> None:
        changes = {"body": {"from": comment.body}}
        comment.body = body
        self._emit_comment("edited", issue, comment, by, changes=changes)

    def delete_comment(self, issue: Issue, comment: Comment, by: str = MAINTAINER) -> None:
        issue.comments.remove(comment)
        issue.deletions.append((comment.author, by))
        self._emit_comment("deleted", issue, comment, by)

    def _add(self, issue: Issue) -> Issue:
        with self._numbering:
            # An export's numbers have gaps.
            issue.number = next(reversed(issue.repository.issues), 0) + 1
            issue.repository.issues[issue.number] = issue
        return issue

    def _installation_of(self, owner: str) -> Installation:
        found = next((i for i in self.installations.values() if i.account == owner), Installation(owner))
        return self.installations.setdefault(found.id, found)

    def _repositories_of(self, installation: Installation) -> list[Repository]:
        return [other for other in self.repositories.values() if other.installation is installation]

    def _emit_selection(self, action: str, installation: Installation, **lists: object) -> None:
        fields = {f"repositories_{name}": listed for name, listed in lists.items()}
        fields |= {"action": action, "repository_selection": "selected", "requester": None}
        self._emit_installation("installation_repositories", installation, **fields)

    def _emit_installation(self, event: str, installation: Installation, /, **fields: Any) -> None:
        common = {"installation": self.json.installation(installation), "sender": self.json.user(MAINTAINER)}
        self.webhooks.emit(event, common | fields)

    def _emit_comment(self, action: str, issue: Issue, comment: Comment, sender: str, **fields: Any) -> None:
        issue.updated_at = time.time()
        fields |= {"issue": self.json.issue(issue), "comment": self.json.comment(issue, comment)}
        self._emit("issue_comment", issue.repository, sender, action=action, **fields)

    def _emit_issue(self, action: str, issue: Issue, sender: str, **fields: Any) -> None:
        issue.updated_at = time.time()
        self._emit("issues", issue.repository, sender, action=action, issue=self.json.issue(issue), **fields)

    def _emit(self, event: str, repository: Repository, sender: str, **fields: Any) -> None:
        if repository.installation.suspended_at:
            return
        common = {
            "repository": self.json.repository(repository),
            "installation": ids(repository.installation.id),
            "sender": self.json.user(sender),
        }
        self.webhooks.emit(event, fields | common)
