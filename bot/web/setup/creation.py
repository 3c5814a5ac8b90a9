"""One set-up: from the token in the log to the keys on the disk."""

import hmac
import logging
import secrets
import threading
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from github import Auth
from pydantic import BaseModel, Field, ValidationError

from bot.github.errors import GitHubError, Unavailable
from bot.github.transport import Transport
from bot.settings.credentials import Credentials, Reservation, credentials_folder, has_credentials
from bot.web.setup.choices import Choices

log = logging.getLogger("bot.web.setup")

# Longer than the ten seconds after which GitHub itself gives up, as an answer that we miss is lost.
TIMEOUT = 20
_ATTEMPTS_KEPT = 50


class _Conversion(BaseModel):
    id: int = Field(gt=0)
    html_url: str
    pem: str
    client_id: str
    client_secret: str
    webhook_secret: str | None = None


@dataclass(frozen=True)
class NewApp:
    state: str
    credentials: Credentials
    install_url: str


class Creation:
    """Hold `lock` to change anything, and before ending the process."""

    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        self.token = secrets.token_urlsafe(24)
        self.lock = threading.Lock()
        self.app: NewApp | None = None
        # Why the keys are not on the disk yet, if GitHub has given them.
        self.problem: str | None = None
        self._reservation: Reservation | None = None
        self._attempts: dict[str, Choices] = {}

    @property
    def spent(self) -> bool:
        """Another `serve` on this folder, or a restore, may have brought the keys."""
        return self.app is not None or has_credentials(self.data_dir)

    def admits(self, token: str) -> bool:
        return hmac.compare_digest(token.encode(errors="replace"), self.token.encode())

    def begin(self, choices: Choices) -> str:
        """The `state` for a visit to GitHub. Raises OSError if the keys could not be stored."""
        Reservation(self.data_dir).release()
        self._attempts[state := secrets.token_urlsafe(32)] = choices
        if len(self._attempts) > _ATTEMPTS_KEPT:
            del self._attempts[next(iter(self._attempts))]
        return state

    def choices_of(self, state: str) -> Choices | None:
        return self._attempts.get(state)

    def finish(self, state: str, code: str) -> None:
        """Trade the code for the keys. After an OSError or a GitHubError there is still no `app`."""
        choices, reservation = self._attempts[state], Reservation(self.data_dir)
        try:
            given = _convert(choices.github_api_url, code)
        except BaseException:
            reservation.release()
            raise
        credentials = Credentials(
            app_id=given.id,
            github_api_url=choices.github_api_url,
            public_url=choices.public_url,
            client_id=given.client_id,
            client_secret=given.client_secret,
            webhook_secret=given.webhook_secret or secrets.token_hex(32),
            private_key=given.pem,
        )
        self.app = NewApp(state, credentials, f"{given.html_url}/installations/new")
        self._reservation = reservation
        self.store()
        if not given.webhook_secret:
            _give_secret(credentials)

    def store(self) -> None:
        """Put the keys on the disk, if they wait for that."""
        if self.app is None or self._reservation is None:
            return
        folder = credentials_folder(self.data_dir)
        try:
            self._reservation.commit(self.app.credentials)
        except OSError as error:
            if not self.problem:
                log.error(
                    "Cannot store the App's keys in %s: %s. Trying until it works", folder, error.strerror
                )
            self.problem = str(error.strerror)
        else:
            self.problem = self._reservation = None
            log.info("The App's keys are in %s. Install it at %s", folder, self.app.install_url)


def _convert(api_url: str, code: str) -> _Conversion:
    with closing(Transport(api_url, None, TIMEOUT)) as transport:
        reply = transport.request("POST", f"/app-manifests/{code}/conversions")
    try:
        return _Conversion.model_validate(reply.data)
    except ValidationError:
        # Its own message would quote the keys.
        raise Unavailable("the answer is not an App with its keys") from None


def _give_secret(credentials: Credentials) -> None:
    """GitHub may make an App without a webhook secret, and its deliveries would then be refused."""
    auth = Auth.AppAuth(str(credentials.app_id), credentials.private_key)
    try:
        with closing(Transport(credentials.github_api_url, auth, TIMEOUT)) as transport:
            transport.request("PATCH", "/app/hook/config", {"secret": credentials.webhook_secret})
    except GitHubError as error:
        log.error("The App has no webhook secret (%s). `crashbot doctor` says how to set it", error)
