"""The stand-in's people, their tokens, and the clients that they may sign in to."""

import math
import secrets
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from flask import Flask, current_app

from bot.demo.standin.state import Repository

CLIENT_ID = "Iv23liStandInClient0"
CLIENT_SECRET = "stand-in-client-secret"
USER_TOKEN_SECONDS = 8 * 3600
# Each role includes those before it. `permissions` has older names for two of them.
_ROLES = {"read": "pull", "triage": "triage", "write": "push", "maintain": "maintain", "admin": "admin"}


@dataclass(frozen=True)
class Client:
    secret: str
    # None stands for /login/callback on any port of this machine, which is not known beforehand.
    callback_urls: list[str] | None = None

    def redirects_to(self, url: str) -> bool:
        if self.callback_urls is not None:
            return url in self.callback_urls
        parts = urlsplit(url)
        return parts.hostname in ("127.0.0.1", "localhost", "::1") and parts.path == "/login/callback"


@dataclass(frozen=True)
class Code:
    login: str
    client_id: str
    redirect_uri: str
    challenge: str | None
    expires_at: float


@dataclass(frozen=True)
class UserToken:
    login: str
    # Or else it is a personal access token.
    from_app: bool
    expires_at: float


@dataclass
class Accounts:
    clients: dict[str, Client] = field(default_factory=lambda: {CLIENT_ID: Client(CLIENT_SECRET)})
    codes: dict[str, Code] = field(default_factory=dict)
    tokens: dict[str, UserToken] = field(default_factory=dict)
    # The role that each custom role builds on.
    custom_roles: dict[str, str] = field(default_factory=dict)

    def app_token(self, login: str) -> str:
        token = f"ghu_{secrets.token_hex(18)}"
        self.tokens[token] = UserToken(login, True, time.time() + USER_TOKEN_SECONDS)
        return token

    def personal_token(self, login: str) -> str:
        token = f"ghp_{secrets.token_hex(18)}"
        self.tokens[token] = UserToken(login, False, math.inf)
        return token

    def revoke(self, login: str) -> None:
        """The person withdraws their authorization of the App."""
        for token, holder in list(self.tokens.items()):
            if holder.login == login and holder.from_app:
                del self.tokens[token]

    def permissions(self, repository: Repository, login: str) -> dict[str, bool]:
        role = repository.roles.get(login, "read")
        level = list(_ROLES).index(self.custom_roles.get(role, role))
        return {name: index <= level for index, name in enumerate(_ROLES.values())}


def accounts_of(app: Flask = current_app) -> Accounts:
    accounts: Accounts = app.extensions["accounts"]
    return accounts
