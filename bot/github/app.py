"""Authentication as the App and as its installations."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import cached_property, partial
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from github import Auth

from bot.github.deliveries import Delivery, DeliveryPage
from bot.github.errors import Forbidden, NoAccess, NotFound, graphql_error
from bot.github.keys import sign_claims
from bot.github.transport import Reply, Transport, Unauthorized

TIMEOUT = 15
# A token must outlast the job that takes it.
TOKEN_MARGIN = 300


@contextmanager
def _access_may_return() -> Iterator[None]:
    """Any 403 but a missing permission is taken to pass. No caller may read it as an answer of no."""
    try:
        yield
    except Forbidden as error:
        if error.lacks_permission:
            raise
        raise NoAccess(*error.args) from None


class App:
    """Shared by all of a worker's threads."""

    def __init__(self, api_url: str, app_id: int, private_key: str, timeout: int = TIMEOUT) -> None:
        self.id = app_id
        self._api_url = api_url
        self._auth = Auth.AppAuth(str(app_id), sign_func=partial(sign_claims, private_key))
        self._timeout = timeout
        self._tokens: dict[int, tuple[str, float]] = {}
        self._locks: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)

    @cached_property
    def login(self) -> str:
        """The account that the App's comments and labels come from."""
        return f"{self.describe()['slug']}[bot]"

    @property
    def graphql_url(self) -> str:
        return f"{self._api_url.removesuffix('/v3')}/graphql"

    def describe(self) -> dict[str, Any]:
        """The App as it is registered: `slug`, `html_url`, `permissions`, `events` and so on."""
        return dict(self._request("GET", "/app"))

    def installations(self) -> list[dict[str, Any]]:
        """Each has `id`, `account`, `permissions`, `events`, `suspended_at` and so on."""
        found: list[dict[str, Any]] = []
        page: str | None = "/app/installations?per_page=100"
        while page:
            data, page = self._reply("GET", page)
            found += data
        return found

    def hook_config(self) -> dict[str, Any]:
        """`url`, `content_type`, `insecure_ssl`, and a masked `secret` if one is set."""
        return dict(self._request("GET", "/app/hook/config"))

    def deliveries(self, cursor: str | None = None) -> DeliveryPage:
        query = urlencode({"per_page": 100} | ({"cursor": cursor} if cursor else {}))
        data, older = self._reply("GET", f"/app/hook/deliveries?{query}")
        cursors = parse_qs(urlsplit(older or "").query).get("cursor")
        return DeliveryPage([Delivery.from_json(item) for item in data], cursors[0] if cursors else None)

    def delivery_payload(self, delivery_id: int) -> dict[str, Any] | None:
        """None if GitHub has not kept it."""
        payload = self._request("GET", f"/app/hook/deliveries/{delivery_id}")["request"].get("payload")
        return payload if isinstance(payload, dict) else None

    def installation_of(self, full_name: str) -> int:
        return int(self._request("GET", f"/repos/{full_name}/installation")["id"])

    def is_installed(self, installation_id: int, full_name: str) -> bool:
        try:
            return self.installation_of(full_name) == installation_id
        except NotFound:
            return False

    def transport(self, installation_id: int) -> Transport:
        return Transport(self._api_url, Auth.Token(self.token(installation_id)), self._timeout)

    def token(self, installation_id: int) -> str:
        with self._locks[installation_id]:
            token, expires_at = self._tokens.get(installation_id, ("", 0.0))
            if expires_at - TOKEN_MARGIN < time.time():
                grant = self._request("POST", f"/app/installations/{installation_id}/access_tokens")
                token = grant["token"]
                self._tokens[installation_id] = token, datetime.fromisoformat(grant["expires_at"]).timestamp()
        return token

    def discard_token(self, installation_id: int) -> None:
        self._tokens.pop(installation_id, None)

    def _request(self, method: str, path: str) -> Any:
        return self._reply(method, path).data

    @_access_may_return()
    def _reply(self, method: str, path: str) -> Reply:
        with closing(Transport(self._api_url, self._auth, self._timeout)) as transport:
            return transport.request(method, path)


def _never_write() -> None:
    raise RuntimeError("this connection only reads")


class Installation:
    """One job's connection, as one installation. Without `before_write` it only reads."""

    def __init__(
        self, app: App, installation_id: int, before_write: Callable[[], None] = _never_write
    ) -> None:
        self.app = app
        self._id = installation_id
        self._before_write = before_write
        self._transport: Transport | None = None

    def token(self) -> str:
        """For git. It must reach no job, file or log."""
        return self.app.token(self._id)

    def get(self, path: str) -> Any:
        return self._request("GET", path).data

    def get_all(self, path: str) -> list[Any]:
        items: list[Any] = []
        page: str | None = f"{path}?per_page=100"
        while page:
            data, page = self._request("GET", page)
            items += data
        return items

    def repository_ids(self) -> set[int]:
        """The repositories that it is installed on. Being readable says nothing: all public ones are."""
        found: set[int] = set()
        page: str | None = "/installation/repositories?per_page=100"
        while page:
            data, page = self._request("GET", page)
            found |= {repository["id"] for repository in data["repositories"]}
        return found

    @_access_may_return()
    def query(self, document: str, operation: str, variables: dict[str, object]) -> Any:
        """A GraphQL query. It only reads, so it is not paced as a write."""
        body = {"query": document, "operationName": operation, "variables": variables}
        reply = self._request("POST", self.app.graphql_url, body).data
        if failure := graphql_error(operation, reply):
            raise failure
        return reply["data"]

    def write(self, method: str, path: str, body: object = None) -> Any:
        self._before_write()
        return self._request(method, path, body).data

    def close(self) -> None:
        if self._transport:
            self._transport.close()
        self._transport = None

    @_access_may_return()
    def _request(self, method: str, path: str, body: object = None) -> Reply:
        try:
            return self._connected().request(method, path, body)
        except Unauthorized:
            self.close()
            self.app.discard_token(self._id)
            return self._connected().request(method, path, body)

    def _connected(self) -> Transport:
        self._transport = self._transport or self.app.transport(self._id)
        return self._transport
