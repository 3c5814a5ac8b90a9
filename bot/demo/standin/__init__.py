"""A stateful stand-in for GitHub, served over HTTP on loopback.

`hub` does what people do, `api` answers the bot, and `pages` shows the result.
"""

import threading
from typing import Self

from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from flask import Flask
from werkzeug.serving import WSGIRequestHandler, make_server

from bot.demo.standin import api, deliveries, git, graphql, pages, sign_in
from bot.demo.standin.hub import Hub
from bot.demo.standin.payloads import API_PATH


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        pass


class StandIn:
    def __init__(self, hub: type[Hub] = Hub) -> None:
        key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
        self.private_key = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
        self.app = Flask(__name__)
        self._server = make_server("127.0.0.1", 0, self.app, threaded=True, request_handler=_QuietHandler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.api_url = self.url + API_PATH
        self.hub = self.app.extensions["hub"] = hub(self.url, key.public_key())
        self.app.register_blueprint(api.blueprint, url_prefix=API_PATH)
        for part in (deliveries, git, graphql, pages, sign_in):
            self.app.register_blueprint(part.blueprint)

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.hub.webhooks.close()
        self._server.shutdown()
        self._server.server_close()
