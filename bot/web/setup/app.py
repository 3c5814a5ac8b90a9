"""The set-up pages. They run no script and set no cookie."""

import json
import re
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

from flask import Blueprint, Flask, abort, g, make_response, redirect, render_template, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from bot.github.errors import GitHubError, NotFound
from bot.settings.addresses import is_loopback, origin
from bot.settings.credentials import credentials_folder
from bot.settings.operator import ServerSettings
from bot.web.setup import reach
from bot.web.setup.choices import BadChoices, fixed_fields, read_choices
from bot.web.setup.creation import Creation, NewApp
from bot.web.setup.manifest import EVENTS, manifest, permissions

_POLICY = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'"
_HEADERS = {
    "Cache-Control": "no-store",
    # The address holds the token. `no-referrer` would blank the Origin header too.
    "Referrer-Policy": "strict-origin",
    "X-Content-Type-Options": "nosniff",
}
_CODE = re.compile(r"[A-Za-z0-9_-]{1,200}")
_NO_TOKEN = "To set it up, open the link that `crashbot serve` wrote to its log. Each start writes a new one."
_SPENT = "This server has its App already, and the set-up link works only once."


def create_setup_app(
    settings: ServerSettings, creation: Creation, actions: bool, on_done: Callable[[], None]
) -> Flask:
    """`actions` ticks that back end. `on_done` is called once the last answer has been sent."""
    app = Flask("bot.web", root_path=str(Path(__file__).parents[1]))
    app.config["MAX_CONTENT_LENGTH"] = 2**14
    pages = Blueprint(
        "setup",
        __name__,
        template_folder="templates",
        static_folder="static",
        static_url_path="/setup/static",
    )
    instance = secrets.token_hex(8)

    def form_page(answers: Mapping[str, object], problems: Mapping[str, str]) -> str:
        fixed = fixed_fields(settings)
        answers = {**answers, **fixed}
        return render_template(
            "setup/form.html", token=creation.token, answers=answers, fixed=fixed, problems=problems
        )

    def require_token() -> None:
        if not creation.admits(request.values.get("token", "")):
            abort(403, _NO_TOKEN)
        if creation.spent:
            abort(410, _SPENT)

    @pages.get("/")
    def home() -> str:
        return render_template("setup/problem.html", heading="crashbot is not set up yet", text=_NO_TOKEN)

    @pages.get("/setup")
    def ask() -> str:
        require_token()
        # The way back from the second page brings the answers along.
        if "public_url" in request.args:
            return form_page(request.args, {})
        guess = "" if is_loopback(request.host_url) else f"https://{request.host}"
        return form_page({"public_url": guess, "github_url": settings.github_web_url, "actions": actions}, {})

    @pages.post("/setup")
    def review() -> tuple[str, int]:
        require_token()
        try:
            choices = read_choices(request.form, settings)
            with creation.lock:
                state = creation.begin(choices)
        except BadChoices as bad:
            return form_page(request.form, bad.problems), 400
        except OSError as error:
            abort(503, _unwritable(settings, error))
        back = f"{_browser_origin() or choices.public_url}/setup/callback"
        g.form_action = choices.github_url
        return render_template(
            "setup/review.html",
            choices=choices,
            state=state,
            manifest=json.dumps(manifest(choices.suggest_name(), choices.public_url, back, choices.actions)),
            permissions=permissions(choices.actions),
            events=EVENTS,
            warning=reach.reach_warning(choices.public_url, choices.github_api_url, instance),
            form_url=f"/setup?{urlencode({**request.form, 'token': creation.token})}",
        ), 200

    @pages.get("/setup/callback")
    def callback() -> Response:
        with creation.lock:
            new_app = _finish(creation, settings, request.args.get("state", ""), request.args.get("code", ""))
            if creation.problem:
                folder = credentials_folder(settings.data_dir)
                page = render_template("setup/unsaved.html", app=new_app, folder=folder, why=creation.problem)
                return make_response(page, 503)
        response = redirect(new_app.install_url, 303)
        response.call_on_close(on_done)
        return response

    @app.get("/healthz")
    def healthz() -> Response:
        return Response("ok\n", 200, {reach.HEADER: instance}, mimetype="text/plain")

    @app.get("/readyz")
    @app.post("/webhook")
    def not_ready() -> Response:
        return Response("crashbot is waiting to be set up. Nothing was stored.\n", 503, mimetype="text/plain")

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[str, int]:
        text = _NO_TOKEN if error.code == 404 else error.description
        heading = "The set-up cannot go on" if request.endpoint == "setup.callback" else None
        heading = heading or ("crashbot is set up" if error.code == 410 else "crashbot is not set up yet")
        return render_template("setup/problem.html", heading=heading, text=text), error.code or 500

    @app.after_request
    def protect(response: Response) -> Response:
        form_action = g.get("form_action", "'self'")
        response.headers.update(
            {**_HEADERS, "Content-Security-Policy": f"{_POLICY}; form-action {form_action}"}
        )
        return response

    app.register_blueprint(pages)
    return app


def _finish(creation: Creation, settings: ServerSettings, state: str, code: str) -> NewApp:
    if creation.choices_of(state) is None:
        abort(
            403,
            "This answer from GitHub belongs to no set-up that began since this server started. "
            "Delete the App if GitHub made one, and begin again with the link in the log.",
        )
    if not creation.spent:
        if not _CODE.fullmatch(code):
            abort(400, "GitHub sent no usable code. Begin again with the link in the log.")
        try:
            creation.finish(state, code)
        except OSError as error:
            abort(503, f"{_unwritable(settings, error)} GitHub keeps the keys for an hour.")
        except NotFound:
            abort(
                400,
                "GitHub does not know this code: it works once, for an hour. "
                "Delete the App on GitHub, and begin again with the link in the log.",
            )
        except GitHubError as error:
            abort(502, f"GitHub did not hand over the App's keys ({error}). Reload this page to ask again.")
    if creation.app is None or creation.app.state != state:
        abort(410, f"{_SPENT} Delete the App that GitHub just made.")
    return creation.app


def _browser_origin() -> str | None:
    """Where this browser reaches us, which may be a tunnel. Behind a proxy, only `Origin` says https."""
    for url in (request.origin, request.host_url):
        with suppress(ValueError):
            return origin(url or "")
    return None


def _unwritable(settings: ServerSettings, error: OSError) -> str:
    return f"The keys cannot be stored in {settings.data_dir}: {error.strerror}. Mend that, and reload."
