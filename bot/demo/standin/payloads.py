"""The stand-in's state as GitHub's JSON. The tests hold it to GitHub's OpenAPI description."""

import base64
import hashlib
import time
import zlib
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from bot.demo.standin.state import (
    APP_ID,
    APP_SLUG,
    BOT,
    Comment,
    Commit,
    Installation,
    Issue,
    LabelEvent,
    Record,
    Repository,
)

Json = dict[str, Any]

API_PATH = "/api/v3"
BRANCH = "main"
_USER_LINKS = (
    "avatar events followers following gists organizations received_events repos starred subscriptions"
)
_REPOSITORY_LINKS = """archive assignees blobs branches collaborators comments commits compare contents
    contributors deployments downloads events forks git_commits git_refs git_tags hooks issue_comment
    issue_events issues keys labels languages merges milestones notifications pulls releases stargazers
    statuses subscribers subscription tags teams trees git ssh svn"""
_REPOSITORY_COUNTS = """forks forks_count open_issues open_issues_count size stargazers_count watchers
    watchers_count network_count subscribers_count"""
_REPOSITORY_FLAGS = "fork disabled has_downloads has_projects has_wiki has_pages has_discussions"
_REACTIONS = "total_count +1 -1 laugh confused heart hooray eyes rocket"


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def ids(number: int) -> Json:
    return {"id": number, "node_id": f"N_{number}"}


def association(repository: Repository, login: str) -> str:
    return "COLLABORATOR" if login in repository.roles else "NONE"


def _each(names: str, value: object) -> Json:
    return dict.fromkeys(names.split(), value)


def _resource(record: Record, url: str, html_url: str, links: str = "") -> Json:
    return {
        **ids(record.id),
        **_each("created_at updated_at", timestamp(record.created_at)),
        **{f"{name}_url": f"{url}/{name}" for name in links.split()},
        "url": url,
        "html_url": html_url,
    }


@dataclass(frozen=True)
class Payloads:
    web_url: str
    # What the App's owner has changed: any of `permissions`, `events`, `name` and `owner`.
    registration: Json = field(default_factory=dict, compare=False)

    def repository_url(self, repository: Repository) -> str:
        return f"{self.web_url}{API_PATH}/repos/{repository.full_name}"

    def issue_page(self, issue: Issue) -> str:
        return f"{self.web_url}/{issue.repository.full_name}/issues/{issue.number}"

    def user(self, login: str) -> Json:
        url = f"{self.web_url}{API_PATH}/users/{quote(login)}"
        return {
            **ids(zlib.crc32(login.encode())),
            **{f"{name}_url": f"{url}/{name}" for name in _USER_LINKS.split()},
            "login": login,
            "type": "Bot" if login.endswith("[bot]") else "User",
            "url": url,
            "html_url": f"{self.web_url}/{quote(login)}",
            "gravatar_id": "",
            "site_admin": False,
        }

    def app(self) -> Json:
        return {
            **ids(APP_ID),
            **_each("slug name", APP_SLUG),
            **_each("external_url html_url", f"{self.web_url}/apps/{APP_SLUG}"),
            **_each("created_at updated_at", timestamp(0)),
            "owner": self.user("operator"),
            "description": None,
            "permissions": {
                "contents": "read",
                "issues": "write",
                "metadata": "read",
                "pull_requests": "read",
            },
            "events": ["installation_target", "issue_comment", "issues", "push", "repository"],
            **self.registration,
        }

    def installation(self, installation: Installation) -> Json:
        url, app = f"{self.web_url}{API_PATH}/app/installations/{installation.id}", self.app()
        account = self.user(installation.account)
        return {
            **_resource(installation, url, url, "access_tokens repositories"),
            **{name: app[name] for name in ("permissions", "events")},
            "single_file_name": None,
            "suspended_at": timestamp(installation.suspended_at) if installation.suspended_at else None,
            "suspended_by": self.user(account["login"]) if installation.suspended_at else None,
            "account": account,
            "app_id": APP_ID,
            "app_slug": APP_SLUG,
            "target_id": account["id"],
            "target_type": account["type"],
            "repository_selection": "selected",
        }

    def listed(self, repository: Repository) -> Json:
        """A repository as installation events list it."""
        whole = self.repository(repository)
        return {name: whole[name] for name in ("id", "node_id", "name", "full_name", "private")}

    def repository(self, repository: Repository) -> Json:
        page = f"{self.web_url}/{repository.full_name}"
        return {
            **_resource(repository, self.repository_url(repository), page, _REPOSITORY_LINKS),
            **_each(_REPOSITORY_COUNTS, 0),
            **_each(_REPOSITORY_FLAGS, False),
            **_each("description homepage language mirror_url license", None),
            "name": repository.name,
            "full_name": repository.full_name,
            "owner": self.user(repository.installation.account),
            "default_branch": BRANCH,
            "archived": repository.archived,
            "private": repository.private,
            "clone_url": f"{page}.git",
            "has_issues": True,
            "pushed_at": timestamp(repository.created_at),
            "topics": [],
            "visibility": "private" if repository.private else "public",
        }

    def label(self, repository: Repository, name: str) -> Json:
        return {
            **ids(zlib.crc32(name.encode())),
            **_each("description archived_at archived_by", None),
            "url": f"{self.repository_url(repository)}/labels/{quote(name, safe='')}",
            "name": name,
            "color": "ededed",
            "default": False,
        }

    def labels(self, issue: Issue) -> list[Json]:
        return [self.label(issue.repository, name) for name in issue.labels]

    def issue(self, issue: Issue) -> Json:
        repository_url = self.repository_url(issue.repository)
        url = f"{repository_url}/issues/{issue.number}"
        data = {
            **_resource(issue, url, self.issue_page(issue), "labels comments events"),
            **self._post(url, issue.repository, issue.author, issue.body),
            **_each("assignee milestone active_lock_reason", None),
            "repository_url": repository_url,
            "number": issue.number,
            "title": issue.title,
            "state": "open" if issue.open else "closed",
            "state_reason": None if issue.open else issue.closed_as,
            "updated_at": timestamp(issue.updated_at),
            "closed_at": None if issue.open else timestamp(issue.closed_at),
            "locked": issue.locked,
            "labels": self.labels(issue),
            "assignees": [*map(self.user, issue.assignees)],
            "comments": len(issue.comments),
        }
        if issue.is_pull_request:
            data["pull_request"] = _each("url html_url diff_url patch_url", url)
        return data

    def comment(self, issue: Issue, comment: Comment) -> Json:
        issues_url = f"{self.repository_url(issue.repository)}/issues"
        url = f"{issues_url}/comments/{comment.id}"
        return {
            **_resource(comment, url, f"{self.issue_page(issue)}#issuecomment-{comment.id}"),
            **self._post(url, issue.repository, comment.author, comment.body),
            "issue_url": f"{issues_url}/{issue.number}",
            "performed_via_github_app": self.app() if comment.author == BOT else None,
        }

    def reaction(self, login: str, content: str) -> Json:
        return {**ids(Record().id), "user": self.user(login), "content": content, "created_at": timestamp(0)}

    def permission(self, repository: Repository, login: str, rights: dict[str, bool]) -> Json:
        role = repository.roles.get(login, "none" if repository.private else "read")
        if role == "none":
            rights = dict.fromkeys(rights, False)
        levels = {"admin": "admin", "push": "write", "pull": "read"}
        permission = next((level for right, level in levels.items() if rights[right]), "none")
        user = {**self.user(login), "role_name": role, "permissions": rights}
        return {"permission": permission, "role_name": role, "user": user}

    def pull_request(self, issue: Issue, head: str, base: str) -> Json:
        url = f"{self.repository_url(issue.repository)}/pulls/{issue.number}"
        side = {"label": BRANCH, "ref": BRANCH, "repo": self.repository(issue.repository)}
        links = "comments commits statuses issue review_comments review_comment"
        return {
            **self.issue(issue),
            **_resource(issue, url, url, f"{links} diff patch"),
            **_each("merged_at merge_commit_sha auto_merge mergeable merged_by", None),
            **_each("additions deletions changed_files commits review_comments", 0),
            **_each("merged maintainer_can_modify", False),
            "_links": _each(f"{links} html self", {"href": url}),
            "mergeable_state": "unknown",
            "head": {**side, "sha": head, "user": self.user(issue.author)},
            "base": {**side, "sha": base, "user": self.user(issue.repository.installation.account)},
        }

    def label_event(self, issue: Issue, event: LabelEvent) -> Json:
        return {
            **ids(event.id),
            **_each("commit_id commit_url performed_via_github_app", None),
            "url": f"{self.repository_url(issue.repository)}/issues/events/{event.id}",
            "actor": self.user(event.actor),
            "event": "labeled" if event.added else "unlabeled",
            "label": {"name": event.name, "color": "ededed"},
            "created_at": timestamp(event.created_at),
        }

    def file(self, repository: Repository, path: str) -> Json:
        content = repository.files[path]
        url = f"{self.repository_url(repository)}/contents/{quote(path)}"
        return {
            **_each("url git_url html_url download_url", url),
            "_links": _each("self git html", url),
            "type": "file",
            "name": path.rpartition("/")[2],
            "path": path,
            "sha": hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest(),
            "size": len(content),
            "encoding": "base64",
            "content": base64.encodebytes(content).decode(),
        }

    def commit(self, repository: Repository, commit: Commit) -> Json:
        url = f"{self.repository_url(repository)}/commits/{commit.sha}"
        details = {**self._git_commit(commit, url), "comment_count": 0}
        return {
            **_each("url html_url comments_url", url),
            **_each("author committer", self.user(commit.author)),
            "sha": commit.sha,
            "node_id": f"N_{commit.id}",
            "commit": {**details, "tree": {"sha": commit.sha, "url": url}},
            "parents": [],
        }

    def push(self, repository: Repository, commit: Commit, change: str) -> Json:
        url = f"{self.repository_url(repository)}/commits/{commit.sha}"
        pushed = {
            **self._git_commit(commit, url),
            **_each("id tree_id", commit.sha),
            **_each("added modified removed", []),
            change: [commit.path],
            "distinct": True,
            "timestamp": timestamp(commit.created_at),
        }
        return {
            **_each("created deleted forced", False),
            "ref": f"refs/heads/{BRANCH}",
            "before": repository.commits[-2].sha if len(repository.commits) > 1 else "0" * 40,
            "after": commit.sha,
            "base_ref": None,
            "compare": url,
            "commits": [pushed],
            "head_commit": pushed,
            "pusher": {"name": commit.author},
        }

    def _git_commit(self, commit: Commit, url: str) -> Json:
        author = {"name": commit.author, "email": f"{commit.author}@example.com"}
        return {**_each("author committer", author), "message": f"Change {commit.path}", "url": url}

    def _post(self, url: str, repository: Repository, author: str, body: str | None) -> Json:
        return {
            "user": self.user(author),
            "author_association": association(repository, author),
            "body": body,
            "reactions": {**_each(_REACTIONS, 0), "url": f"{url}/reactions"},
        }
