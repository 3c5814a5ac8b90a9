"""Who is asking, and which repositories they may see. Every page and API route starts here."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn
from urllib.parse import quote

from flask import abort, g, redirect, request, url_for
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from bot.store.repository_status import installations_of
from bot.web.access.callers import Person, Script
from bot.web.access.models import Allowed, Grant, TokenRefused, Viewer
from bot.web.access.sessions import Session, end_session
from bot.web.access.site import current_site

_NAME = re.compile(r"(?!\.\.?$)[\w.-]{1,100}", re.ASCII)
_TOKEN = re.compile(r"[\w.-]{20,1000}", re.ASCII)


def current_viewer(*, fresh: bool = False) -> Viewer:
    """Anyone else is sent to sign in or, under /api/, gets 401. With `fresh`, GitHub is asked now."""
    if "access_viewer" not in g:
        with _caller() as caller:
            login, grants, suspended = caller.rights(fresh)
        served = _served(grants)
        arriving = {grant.full_name for grant in grants} - {each.full_name for each in served}
        g.access_viewer = Viewer(login, served, sorted(arriving, key=str.lower), suspended)
    viewer: Viewer = g.access_viewer
    return viewer


def current_login() -> str:
    """For pages that `require_repository` has allowed. It says nothing of rights."""
    with _caller() as caller:
        return caller.login()


def require_repository(owner: str, name: str, *, fresh: bool = False) -> Allowed:
    """404 whether it is absent or forbidden. With `fresh`, GitHub is asked now."""
    with _caller() as caller:
        well_formed = _NAME.fullmatch(owner) and _NAME.fullmatch(name)
        grant = caller.grant(f"{owner}/{name}", fresh) if well_formed else None
    if not (served := _served([grant] if grant else [])):
        abort(
            404,
            "No such repository here. It needs the App installed, and you need triage rights or more."
            " If the App is new or suspended there, the start page says so.",
        )
    return served[0]


def require_session() -> None:
    current_site().require_set_up()
    if _person() is None:
        _ask_to_sign_in()


@contextmanager
def _caller() -> Iterator[Person | Script]:
    site = current_site()
    site.require_set_up()
    caller = _script() or _person()
    if caller is None:
        _ask_to_sign_in()
    try:
        yield caller
    except TokenRefused:
        if isinstance(caller, Script):
            _refuse("GitHub does not accept this token as a person's. It may be revoked or expired.")
        end_session(site.database, caller.session.cookie)
        g.access_person = None
        g.pop("access_viewer", None)
        _ask_to_sign_in()


def _person() -> Person | None:
    if "access_person" not in g:
        site = current_site()
        cookie = request.cookies.get(site.cookie)
        session = Session.find(site.database, cookie) if cookie else None
        g.access_person = session and Person(site, session)
    person: Person | None = g.access_person
    return person


def _script() -> Script | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    # Any other scheme is for a proxy in front, which may ask browsers for a password of its own.
    if not _is_api() or scheme.lower() not in ("bearer", "token"):
        return None
    if not _TOKEN.fullmatch(token := token.strip()):
        _refuse("The Authorization header holds no GitHub token.")
    return Script(current_site(), token)


def _served(grants: list[Grant]) -> list[Allowed]:
    """Read on each request, so that a repository is gone as soon as the bot has forgotten it."""
    if not grants:
        return []
    by_id = {grant.id: grant for grant in grants}
    allowed = [
        Allowed(id, by_id[id].full_name, installation_id, by_id[id].role)
        for id, installation_id in installations_of(current_site().database, by_id).items()
    ]
    return sorted(allowed, key=lambda repository: repository.full_name.lower())


def _is_api() -> bool:
    return request.path.startswith("/api/")


def _ask_to_sign_in() -> NoReturn:
    if _is_api():
        _refuse("Send a GitHub token as `Authorization: Bearer TOKEN`, or sign in at /login.")
    if request.method not in ("GET", "HEAD"):
        _refuse("You are signed out, so nothing was changed. Reload the page to sign in, and try again.")
    if request.headers.get("Sec-Fetch-Dest") == "empty":
        # A page's script, which would take the sign-in page for the one that it asked for.
        _refuse("You are signed out. Reload the page to sign in.")
    query = request.query_string.decode(errors="replace")
    abort(redirect(url_for("access.login", next=quote(request.path) + (f"?{query}" if query else ""))))


def _refuse(text: str) -> NoReturn:
    raise Unauthorized(text, www_authenticate=WWWAuthenticate("Bearer", {"realm": "crashbot"}))
