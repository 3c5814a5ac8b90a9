"""What happens on GitHub in tests, and never in the demo."""

import time
from dataclasses import replace

from bot.demo.standin import hub
from bot.demo.standin.hub import MAINTAINER
from bot.demo.standin.state import Installation, Issue, Record, Repository


class Hub(hub.Hub):
    def remove_repository(self, repository: Repository) -> None:
        """Take it out of its installation."""
        self._hide(repository)
        self._emit_selection(
            "removed", repository.installation, added=[], removed=[self.json.listed(repository)]
        )

    def uninstall(self, installation: Installation) -> None:
        del self.installations[installation.id]
        repositories = self._repositories_of(installation)
        for repository in repositories:
            self._hide(repository)
        listed = [self.json.listed(repository) for repository in repositories]
        self._emit_installation("installation", installation, action="deleted", repositories=listed)

    def suspend(self, installation: Installation) -> None:
        installation.suspended, installation.suspended_at = True, time.time()
        self._emit_installation("installation", installation, action="suspend")

    def unsuspend(self, installation: Installation) -> None:
        installation.suspended, installation.suspended_at = False, None
        self._emit_installation("installation", installation, action="unsuspend")

    def accept_permissions(self, installation: Installation) -> None:
        self._emit_installation("installation", installation, action="new_permissions_accepted")

    def rename_repository(self, repository: Repository, name: str) -> None:
        changes = {"repository": {"name": {"from": repository.name}}}
        repository.name = name
        self.names[repository.full_name] = repository
        self._emit("repository", repository, MAINTAINER, action="renamed", changes=changes)

    def transfer_repository(self, repository: Repository, owner: str) -> None:
        """To an owner who has the App too."""
        changes = {"owner": {"from": {"user": self.json.user(repository.installation.account)}}}
        repository.installation = self._installation_of(owner)
        self.names[repository.full_name] = repository
        self._emit("repository", repository, MAINTAINER, action="transferred", changes=changes)

    def rename_account(self, installation: Installation, login: str) -> None:
        changes = {"login": {"from": installation.account}}
        installation.account = login
        self.names |= {repository.full_name: repository for repository in self._repositories_of(installation)}
        fields = {"account": self.json.user(login), "target_type": "User", "changes": changes}
        self._emit_installation("installation_target", installation, action="renamed", **fields)

    def delete_repository(self, repository: Repository) -> None:
        self._hide(repository)
        self._emit("repository", repository, MAINTAINER, action="deleted")

    def attach(self, name: str, content: bytes) -> str:
        """Upload a file, and return its link."""
        file_id = Record().id
        self.attachments[file_id] = content
        return f"{self.json.web_url}/user-attachments/files/{file_id}/{name}"

    def set_locked(self, issue: Issue, locked: bool) -> None:
        issue.locked = locked
        self._emit_issue("locked" if locked else "unlocked", issue, MAINTAINER)

    def delete_issue(self, issue: Issue) -> None:
        issue.deleted = True
        self._emit_issue("deleted", issue, MAINTAINER)

    def transfer_issue(self, issue: Issue, target: Repository) -> Issue:
        moved = replace(issue, repository=target, id=Record().id, labels=[], events=[])
        issue.moved_to, issue.comments = self._add(moved), []
        new = {"new_issue": self.json.issue(moved), "new_repository": self.json.repository(target)}
        old = {"old_issue": self.json.issue(issue), "old_repository": self.json.repository(issue.repository)}
        self._emit_issue("transferred", issue, MAINTAINER, changes=new)
        self._emit_issue("opened", moved, MAINTAINER, changes=old)
        return moved

    def _hide(self, repository: Repository) -> None:
        del self.repositories[repository.id]
        self.names = {name: other for name, other in self.names.items() if other is not repository}
