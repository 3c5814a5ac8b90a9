"""Pages for exploring the demo in a browser, and attachments."""

import re
import time

from flask import Blueprint, abort, redirect, render_template, request, url_for
from markdown_it import MarkdownIt
from markupsafe import Markup, escape
from werkzeug import Response

from bot.demo.standin.hub import MAINTAINER, REPORTER, current_hub
from bot.demo.standin.state import Issue, Repository
from bot.settings import SETTINGS_PATH

blueprint = Blueprint("pages", __name__)

_LOGIN_COOKIE = "standin_login"
_markdown = MarkdownIt("commonmark").enable("table")
_SAFE_TAG = re.compile(r"&lt;(/?(?:details|summary|sub|code|b|br))&gt;")
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|$)", re.DOTALL)


def _sanitize(html: str) -> str:
    """As on GitHub, comments are hidden and a few tags work. The rest is text."""
    return _SAFE_TAG.sub(r"<\1>", str(escape(_HTML_COMMENT.sub("", html))))


@blueprint.app_template_filter("markdown")
def markdown(text: str | None) -> Markup:
    tokens = _markdown.parse(text or "")
    for token in [*tokens, *(child for block in tokens for child in block.children or [])]:
        if token.type in ("html_block", "html_inline"):
            token.content = _sanitize(token.content)
    return Markup(_markdown.renderer.render(tokens, _markdown.options, {}))


@blueprint.app_template_filter("when")
def when(seconds: float) -> str:
    return time.strftime("%d %b %Y, %H:%M UTC", time.gmtime(seconds)).lstrip("0")


@blueprint.before_request
def refuse_other_sites() -> None:
    """A page elsewhere in the same browser must not file issues here."""
    own = current_hub().json.web_url
    if request.headers.get("Origin", own) not in (own, own.replace("127.0.0.1", "localhost")):
        abort(403)


@blueprint.after_request
def load_nothing(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'"
    return response


def people() -> dict[str, list[str]]:
    """Each login, with its roles."""
    found: dict[str, list[str]] = {MAINTAINER: []}
    for repository in list(current_hub().repositories.values()):
        for login, role in repository.roles.items():
            found.setdefault(login, []).append(f"{role} in {repository.full_name}")
    return found | {REPORTER: found.get(REPORTER, [])}


def signed_in_as(login: str, response: Response) -> Response:
    response.set_cookie(_LOGIN_COOKIE, login, httponly=True, samesite="Lax")
    return response


def _login() -> str:
    return request.cookies.get(_LOGIN_COOKIE, REPORTER)


@blueprint.context_processor
def visitor() -> dict[str, object]:
    return {"login": _login(), "people": people()}


@blueprint.post("/session")
def switch_person() -> Response:
    back = request.form["back"]
    return signed_in_as(request.form["login"], redirect(back if re.match(r"/\w", back) else "/", 303))


@blueprint.get("/")
def start() -> Response:
    repository = next(iter(current_hub().repositories.values()), None) or abort(404)
    return redirect(f"/{repository.full_name}/issues")


@blueprint.route("/<owner>/<repo>/issues", methods=["GET", "POST"])
def issues(owner: str, repo: str) -> str | Response:
    repository = _repository(owner, repo)
    if request.method == "POST":
        form = request.form
        return _await_bot(current_hub().open_issue(repository, form["title"], form["body"], _login()))
    listed = [issue for issue in list(repository.issues.values()) if not (issue.deleted or issue.moved_to)]
    return render_template("issues.html", repository=repository, issues=listed[::-1])


@blueprint.get("/<owner>/<repo>/pull/<int:number>")
def pull_request(owner: str, repo: str, number: int) -> Response:
    return redirect(url_for(".issue", owner=owner, repo=repo, number=number))


@blueprint.route("/<owner>/<repo>/issues/<int:number>", methods=["GET", "POST"])
def issue(owner: str, repo: str, number: int) -> str | Response:
    found = _repository(owner, repo).issues.get(number) or abort(404)
    if found.deleted:
        abort(410, "This issue was deleted.")
    if found.moved_to:
        return redirect(current_hub().json.issue_page(found.moved_to))
    if request.method == "GET":
        return render_template("issue.html", repository=found.repository, issue=found)
    hub, form, login = current_hub(), request.form, _login()
    if form.keys() & {"state", "body"} and login not in (found.author, *found.repository.roles):
        abort(403, "Only its author and the maintainers may change an issue.")
    if "body" in form:
        hub.edit_issue(found, body=form["body"])
    if form.get("comment", "").strip():
        hub.comment(found, form["comment"], login)
    if form.get("state") == "closed" and found.open:
        hub.close_issue(found, by=login)
    elif form.get("state") == "open" and not found.open:
        hub.reopen_issue(found, login)
    return _await_bot(found)


@blueprint.route(f"/<owner>/<repo>/edit/main/{SETTINGS_PATH}", methods=["GET", "POST"])
def settings(owner: str, repo: str) -> str | Response:
    repository = _repository(owner, repo)
    may_commit = repository.roles.get(_login(), "read") not in ("read", "triage")
    if request.method == "GET":
        text = repository.files.get(SETTINGS_PATH, b"").decode(errors="replace")
        return render_template("settings.html", repository=repository, text=text, may_commit=may_commit)
    if not may_commit:
        abort(403, "Committing needs write permission.")
    current_hub().push(repository, SETTINGS_PATH, request.form["text"].encode(), _login())
    return redirect(f"{request.path}?committed", 303)


@blueprint.get("/user-attachments/files/<int:file_id>/<name>")
def attachment(file_id: int, name: str) -> Response:
    return redirect(url_for(".stored_file", file_id=file_id, name=name))


@blueprint.get("/storage/<int:file_id>")
def stored_file(file_id: int) -> Response:
    return Response(current_hub().attachments.get(file_id) or abort(404), mimetype="application/octet-stream")


def _repository(owner: str, name: str) -> Repository:
    return current_hub().names.get(f"{owner}/{name}") or abort(404)


def _await_bot(issue: Issue) -> Response:
    return redirect(f"/{issue.repository.full_name}/issues/{issue.number}?waiting", 303)
