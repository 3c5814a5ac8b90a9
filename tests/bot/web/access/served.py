"""The smallest site that uses sign-in, served over HTTP."""

import json
import threading
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

import requests
from flask import Flask, request
from flask_wtf.csrf import generate_csrf
from requests.adapters import HTTPAdapter
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server

from bot.demo.standin.accounts import Client, accounts_of
from bot.demo.standin.sign_in import CLIENT_ID, CLIENT_SECRET, sign_in
from bot.demo.standin.state import APP_ID
from bot.settings.operator import OperatorSettings
from bot.store.sessions import sessions
from bot.store.tables import repositories
from bot.web.access import current_viewer, install_access, require_repository
from bot.web.app import create_app
from bot.web.webhook import signature_of, webhook_blueprint

# Never looked up: `Proxy` stands for it.
PUBLIC_URL = "https://crashbot.invalid"


def small_app(database, settings):
    app = Flask("bot.web.app")
    app.register_blueprint(webhook_blueprint(database, settings.webhook_secret.get_secret_value()))
    install_access(app, database, settings)

    @app.get("/")
    @app.get("/api/")
    def home():
        viewer = current_viewer()
        roles = {allowed.full_name: allowed.role.name for allowed in viewer.repositories}
        return {"login": viewer.login, "roles": roles, "csrf_token": generate_csrf()}

    @app.route("/queue/<owner>/<name>", methods=["GET", "POST"])
    @app.get("/api/<owner>/<name>")
    def queue(owner, name):
        return vars(require_repository(owner, name, fresh=request.method == "POST"))

    @app.errorhandler(HTTPException)
    def explain(error):
        headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
        return {"problem": error.description}, error.code, headers

    return app


def whole_app(database, settings):
    return create_app(database, settings.webhook_secret.get_secret_value(), settings)


class Browser(requests.Session):
    """It follows no redirect unless told to, and knows one server."""

    def __init__(self, url):
        super().__init__()
        self.url, self.trust_env = url, False

    def visit(self, path, **options):
        return self.get(self.url + path, **{"allow_redirects": False, "timeout": 60} | options)

    def our_cookies(self):
        """The stand-in sets one too, and shares the host."""
        return [cookie.name for cookie in self.cookies if "crashbot" in cookie.name]

    def roles(self):
        return self.visit("/").json()["roles"]

    def submit(self, path, token, **options):
        return self.post(self.url + path, {"csrf_token": token}, allow_redirects=False, timeout=60, **options)

    def token(self):
        return self.visit("/").json()["csrf_token"]


class Proxy(HTTPAdapter):
    """As one that ends TLS, and passes on neither the scheme nor the host."""

    def __init__(self, upstream):
        super().__init__()
        self.upstream = upstream

    def send(self, request, **options):
        inner = request.copy()
        inner.url = self.upstream + request.path_url
        response = super().send(inner, **options)
        response.url, response.request = request.url, request
        return response


class Site:
    def __init__(self, github, database, url, public_url):
        self.github, self.database, self.url, self.public_url = github, database, url, public_url

    def browser(self):
        browser = Browser(self.public_url or self.url)
        browser.mount("https://", Proxy(self.url))
        return browser

    def signed_in(self, login):
        browser = self.browser()
        return sign_in(browser.url, login, browser)

    def script(self, token):
        browser = self.browser()
        browser.headers["Authorization"] = f"Bearer {token}"
        return browser

    def serve(self, *served):
        """As the worker does when it first hears of a repository."""
        rows = [
            {
                "id": each.id,
                "installation_id": each.installation.id,
                "full_name": each.full_name,
                "settings": {},
            }
            for each in served
        ]
        self.database.insert_all_new(repositories, rows)

    def let_pass(self, seconds):
        earlier = {name: sessions.c[name] - seconds for name in ("checked_at", "expires_at")}
        self.database.run(sessions.update().values(earlier))

    def approved(self, browser, login, start="/login/github"):
        """The callback to which GitHub then sends the browser."""
        authorize = browser.visit(start).headers["Location"]
        assert authorize.startswith(self.github.url)
        callback = urlsplit(
            browser.post(authorize, {"login": login}, allow_redirects=False).headers["Location"]
        )
        return f"{callback.path}?{callback.query}"


@contextmanager
def running_site(github, database, make_app=small_app, **settings):
    defaults = {
        "app_id": APP_ID,
        "private_key_file": "unused.pem",
        "webhook_secret": github.hub.webhooks.secret,
        "github_api_url": github.api_url,
        "client_id": CLIENT_ID,
        "client_secret": CLIENT_SECRET,
        "public_url": None,
    }
    operator = OperatorSettings(**defaults | settings)
    server = make_server("127.0.0.1", 0, make_app(database, operator), threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield Site(github, database, f"http://127.0.0.1:{server.server_port}", operator.public_url)
    finally:
        server.shutdown()
        server.server_close()


def behind_proxy(github, database):
    accounts_of(github.app).clients["proxied"] = Client("secret", [f"{PUBLIC_URL}/login/callback"])
    return running_site(github, database, public_url=PUBLIC_URL, client_id="proxied", client_secret="secret")


def deliver(site, browser, event="ping", payload=None):
    body = json.dumps(payload or {}).encode()
    headers = {
        "X-Hub-Signature-256": signature_of(body, site.github.hub.webhooks.secret),
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": str(uuid.uuid4()),
    }
    return browser.post(f"{browser.url}/webhook", body, headers=headers)
