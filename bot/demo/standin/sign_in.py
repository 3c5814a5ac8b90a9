"""Signing in, as in GitHub's web flow for Apps. Anyone may be anyone here: there are no passwords."""

import base64
import hashlib
import html
import re
import secrets
import time
from urllib.parse import urlencode

import requests
from flask import Blueprint, abort, jsonify, redirect, render_template, request
from werkzeug import Response

from bot.demo.standin import pages, user_api
from bot.demo.standin.accounts import (
    CLIENT_ID,
    CLIENT_SECRET,
    USER_TOKEN_SECONDS,
    Accounts,
    Code,
    accounts_of,
)
from bot.demo.standin.hub import MAINTAINER

__all__ = ["CLIENT_ID", "CLIENT_SECRET", "blueprint", "csrf_token", "sign_in"]

CODE_SECONDS = 600
TIMEOUT = 60

blueprint = Blueprint("sign_in", __name__)
blueprint.register_blueprint(user_api.blueprint)
blueprint.record_once(lambda state: state.app.extensions.update(accounts=Accounts()))


def sign_in(
    server_url: str, login: str = MAINTAINER, session: requests.Session | None = None
) -> requests.Session:
    """Do what a person does in a browser, and return the session that is then signed in to the server."""
    if session is None:
        session = requests.Session()
        session.trust_env = False
    choice = session.get(f"{server_url}/login/github", timeout=TIMEOUT)
    choice.raise_for_status()
    chosen = session.post(choice.url, {"login": login}, allow_redirects=False, timeout=TIMEOUT)
    chosen.raise_for_status()
    session.get(chosen.headers["Location"], allow_redirects=False, timeout=TIMEOUT).raise_for_status()
    return session


def csrf_token(page: str) -> str:
    """From the first form of one of the server's pages."""
    field = re.search(r'name="csrf_token"[^>]*? value="([^"]+)"', page)
    if field is None:
        raise ValueError("The page has no form")
    return html.unescape(field[1])


@blueprint.route("/login/oauth/authorize", methods=["GET", "POST"])
def authorize() -> Response:
    pages.refuse_other_sites()
    client_id, redirect_uri = request.args.get("client_id", ""), request.args.get("redirect_uri", "")
    client = accounts_of().clients.get(client_id) or abort(404)
    if not client.redirects_to(redirect_uri):
        abort(400, "The redirect_uri is not associated with this application.")
    challenge, method = request.args.get("code_challenge"), request.args.get("code_challenge_method")
    if (challenge or method) and (method != "S256" or len(challenge or "") != 43):
        abort(400, "PKCE needs a code_challenge of 43 characters, and code_challenge_method=S256.")
    if request.method == "GET":
        return pages.load_nothing(
            Response(render_template("authorize.html", people=pages.people()), mimetype="text/html")
        )
    answer = {"error": "access_denied", "error_description": "The user has denied your application access."}
    if login := request.form.get("login"):
        answer = {"code": secrets.token_hex(10)}
        code = Code(login, client_id, redirect_uri, challenge, time.time() + CODE_SECONDS)
        accounts_of().codes[answer["code"]] = code
    if "state" in request.args:
        answer["state"] = request.args["state"]
    back = redirect(f"{redirect_uri}?{urlencode(answer)}")
    return pages.signed_in_as(login, back) if login else back


@blueprint.post("/login/oauth/access_token")
def access_token() -> Response:
    """Failures have status 200 too, and the reply is a form unless JSON is asked for."""
    answer = _exchange()
    if "application/json" in request.headers.get("Accept", ""):
        return jsonify(answer)
    return Response(urlencode(answer), mimetype="application/x-www-form-urlencoded")


def _exchange() -> dict[str, object]:
    accounts, given = accounts_of(), request.values
    client = accounts.clients.get(given.get("client_id", ""))
    if client is None or client.secret != given.get("client_secret"):
        return {"error": "incorrect_client_credentials"}
    code = accounts.codes.pop(given.get("code", ""), None)
    if code is None or code.client_id != given["client_id"] or code.expires_at < time.time():
        return {"error": "bad_verification_code"}
    if given.get("redirect_uri", code.redirect_uri) != code.redirect_uri:
        return {"error": "redirect_uri_mismatch"}
    digest = hashlib.sha256(given.get("code_verifier", "").encode()).digest()
    if code.challenge and code.challenge != base64.urlsafe_b64encode(digest).decode().rstrip("="):
        return {"error": "bad_verification_code"}
    return {
        "access_token": accounts.app_token(code.login),
        "expires_in": USER_TOKEN_SECONDS,
        "refresh_token": f"ghr_{secrets.token_hex(38)}",
        "refresh_token_expires_in": 184 * 24 * 3600,
        "scope": "",
        "token_type": "bearer",
    }
