"""`/healthz` and `/readyz` for whatever supervises the server, and `/metrics` for whoever has its token."""

import hmac

import sqlalchemy as sa
from flask import Blueprint, Response, request

from bot.settings.upkeep import load_upkeep_settings
from bot.store.database import Database
from bot.store.schema import newest_revision
from bot.web.webhook import plain

_REVISION = sa.text("SELECT version_num FROM alembic_version")


def health_blueprint(database: Database) -> Blueprint:
    blueprint, expected = Blueprint("health", __name__), newest_revision()

    @blueprint.get("/healthz")
    def healthz() -> Response:
        """It asks nothing of the database, since a restart would not mend that."""
        return plain("ok", 200)

    @blueprint.get("/readyz")
    def readyz() -> Response:
        try:
            row = database.first(_REVISION)
        except sa.exc.SQLAlchemyError:
            return plain("The database does not answer, or has no tables.", 503)
        if row is None or row.version_num != expected:
            return plain("The database's schema is not this version's.", 503)
        return plain("ok", 200)

    if token := load_upkeep_settings().metrics_token:
        _add_metrics(blueprint, database, token.get_secret_value())
    return blueprint


def _add_metrics(blueprint: Blueprint, database: Database, token: str) -> None:
    # Late, so that a server with no metrics does not carry their library.
    from bot.web.metrics import Metrics

    metrics = Metrics(database)
    blueprint.before_app_request(metrics.before_request)
    blueprint.after_app_request(metrics.after_request)

    @blueprint.get("/metrics")
    def scrape() -> Response:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer" and hmac.compare_digest(given.encode("latin-1"), token.encode()):
            return metrics.page()
        refusal = plain("Send CRASHBOT_METRICS_TOKEN as a bearer token.", 401)
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal
