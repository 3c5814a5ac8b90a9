"""GitHub's web flow for Apps, with state and PKCE."""

import logging
from contextlib import closing
from typing import NoReturn

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.requests_client import OAuth2Session
from flask import abort, url_for

from bot.github.errors import Unavailable
from bot.settings.operator import OperatorSettings
from bot.web.access.models import Rights, TokenRefused
from bot.web.access.user_api import TIMEOUT, UserApi

log = logging.getLogger(__name__)

_OPERATORS_FAULTS = {
    "incorrect_client_credentials": "Check CRASHBOT_CLIENT_ID and CRASHBOT_CLIENT_SECRET.",
    "redirect_uri_mismatch": "Add CRASHBOT_PUBLIC_URL, followed by /login/callback, to its callback URLs.",
    "application_suspended": "It is suspended.",
}
_PEOPLES_FAULTS = {
    "access_denied": "You did not authorize the App on GitHub, so you are not signed in.",
    "unverified_user_email": "Verify your primary email address on GitHub, and sign in again.",
}


def authorization_url(settings: OperatorSettings, state: str, verifier: str) -> str:
    with _client(settings) as client:
        url = f"{settings.github_web_url}/login/oauth/authorize"
        return str(client.create_authorization_url(url, state, verifier)[0])


def finish(settings: OperatorSettings, code: str, verifier: str) -> tuple[str, Rights]:
    """The person's token, and what they may see."""
    token = _exchange(settings, code, verifier)
    try:
        with closing(UserApi(settings.github_api_url, token)) as github:
            return token, github.installed_rights()
    except TokenRefused:
        refuse("bad_credentials")


def _exchange(settings: OperatorSettings, code: str, verifier: str) -> str:
    """The refresh token that comes with the token is dropped."""
    url = f"{settings.github_web_url}/login/oauth/access_token"
    try:
        with _client(settings) as client:
            reply = client.fetch_token(
                url, code=code, code_verifier=verifier, timeout=TIMEOUT, allow_redirects=False
            )
    except AuthlibBaseError as error:
        # GitHub sends these with status 200.
        refuse(str(error.error))
    except (requests.RequestException, ValueError) as error:
        raise Unavailable(f"POST {url}: {type(error).__name__}") from None
    token = reply.get("access_token")
    if not token or not isinstance(token, str):
        raise Unavailable(f"POST {url}: the reply holds no token")
    return token


def refuse(error: str) -> NoReturn:
    """In our own words, since anyone can put an error in the callback's address."""
    if advice := _OPERATORS_FAULTS.get(error):
        log.error("GitHub refuses to sign people in to this App. %s", advice)
        abort(503, f"GitHub refuses to sign people in to this App. {advice}")
    if advice := _PEOPLES_FAULTS.get(error):
        abort(403, advice)
    abort(400, "GitHub did not accept this sign-in. It may have expired. Sign in again.")


def _client(settings: OperatorSettings) -> OAuth2Session:
    assert settings.client_secret
    return OAuth2Session(
        settings.client_id,
        settings.client_secret.get_secret_value(),
        token_endpoint_auth_method="client_secret_post",
        redirect_uri=url_for("access.callback", _external=True),
        code_challenge_method="S256",
    )
