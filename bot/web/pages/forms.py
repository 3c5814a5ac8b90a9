"""The forms that change things. Each leads back to its page, which shows how the action stands."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import parse_qsl, urlencode, urlsplit

from flask import abort, redirect, request
from flask.typing import ResponseReturnValue

from bot.comments.markdown import as_plain_text
from bot.core.errors import Declined
from bot.triage.actions.known import ACTIONS
from bot.triage.models import PAGE_SIZE
from bot.triage.submitting import Maintainer, Request
from bot.web.access import current_login
from bot.web.pages.rendering import showable
from bot.web.pages.site import here, repository, scope

_NO_ARGUMENTS = ("csrf_token", "key", "back", "action", "group", "seen")


def submit() -> ResponseReturnValue:
    requests = _one_for_each_run(_request())
    if len(requests) > PAGE_SIZE:
        abort(400, f"Choose at most {PAGE_SIZE} at a time.")
    for done, each in enumerate(requests):
        # One page may send several different actions, and each of them twice.
        key = hashlib.sha256(ascii([request.values["key"], each]).encode()).hexdigest()
        with _refusing(f" The {done} before it went through." if done else ""):
            _maintainer().submit(each, key)
    return _back()


def preview() -> ResponseReturnValue:
    try:
        text = _maintainer().preview(_request()).preview
    except Declined as reason:
        text = as_plain_text(str(reason))
    return {"preview": showable(text)}


def undo() -> ResponseReturnValue:
    with _refusing():
        _maintainer().undo(request.args.get("id", ""))
    return _back()


def dismiss() -> ResponseReturnValue:
    with _refusing():
        _maintainer().dismiss(request.args.get("id", ""))
    return _back()


def _request() -> Request:
    values = request.values
    arguments = {name: ",".join(given) for name, given in values.lists() if name not in _NO_ARGUMENTS}
    return Request(values.get("action", ""), values.getlist("group"), arguments, values.getlist("seen"))


def _one_for_each_run(whole: Request) -> list[Request]:
    if not (whole.action in ACTIONS and ACTIONS[whole.action].about_runs):
        return [whole]
    if runs := request.values.getlist("run"):
        return [Request(whole.action, [], {"run": run}) for run in runs]
    return [replace(whole, group_ids=[group]) for group in whole.group_ids] or [whole]


def _maintainer() -> Maintainer:
    return Maintainer(*scope(), current_login(), repository().role)


@contextmanager
def _refusing(afterword: str = "") -> Iterator[None]:
    try:
        yield
    except Declined as reason:
        abort(422, as_plain_text(str(reason)) + afterword)


def _back() -> ResponseReturnValue:
    queue, back = here("queue"), request.form.get("back", "")
    if not (back.isprintable() and (back + "?").startswith((f"{queue}?", f"{queue}/"))):
        back = queue
    parts = urlsplit(back)
    return redirect(f"{parts.path}?{urlencode([*parse_qsl(parts.query), ('acted', '1')])}", 303)
