"""The read-only JSON API. `openapi.py` describes it."""

import logging
from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

from bot.store.database import Database, DatabaseError
from bot.triage.detail import group_detail, group_runs
from bot.triage.listing import list_groups, load_groups
from bot.triage.overview import overview
from bot.triage.query import MAX_ISSUE_NUMBER, MAX_PAGE, BadQuery, parse_query, whole_number
from bot.web.access import current_viewer, require_repository

log = logging.getLogger(__name__)

PREFIX = "/api/v1"
REPOSITORY = "/repositories/<owner>/<name>"
_NO_GROUP = "This repository has no such group. It may have been merged: search for one of its issues."


def api_blueprint(database: Database) -> Blueprint:
    api = Blueprint("api", __name__, url_prefix=PREFIX)

    @api.get("/openapi.json")
    def openapi() -> dict[str, Any]:
        from bot.web.api.openapi import description

        return description(PREFIX)

    @api.get("/repositories")
    def repositories() -> dict[str, Any]:
        allowed = current_viewer().repositories
        return {"repositories": [{"id": each.id, "full_name": each.full_name} for each in allowed]}

    @api.get(f"{REPOSITORY}/overview")
    def repository_overview(owner: str, name: str) -> dict[str, Any]:
        return asdict(overview(database, require_repository(owner, name).id))

    @api.get(f"{REPOSITORY}/groups")
    def groups(owner: str, name: str) -> dict[str, Any]:
        return asdict(list_groups(database, require_repository(owner, name).id, parse_query(request.args)))

    @api.get(f"{REPOSITORY}/groups/<group_id>")
    def group(owner: str, name: str, group_id: str) -> dict[str, Any]:
        repository = require_repository(owner, name)
        shown = whole_number(request.args, "issue", MAX_ISSUE_NUMBER)
        page = whole_number(request.args, "page", MAX_PAGE) or 1
        return asdict(group_detail(database, repository.id, group_id, shown, page) or abort(404, _NO_GROUP))

    @api.get(f"{REPOSITORY}/groups/<group_id>/runs")
    def runs(owner: str, name: str, group_id: str) -> dict[str, Any]:
        repository = require_repository(owner, name)
        from bot.web.api.runs import summary_of

        if not load_groups(database, repository.id, [group_id]):
            abort(404, _NO_GROUP)
        found = group_runs(database, repository.id, group_id)
        return {"runs": [summary_of(run).model_dump(mode="json") for run in found]}

    @api.get(f"{REPOSITORY}/runs/<run_id>")
    def run(owner: str, name: str, run_id: str) -> dict[str, Any]:
        repository = require_repository(owner, name)
        from bot.web.api.runs import run_in_full

        return run_in_full(database, repository.id, run_id) or abort(404, "This repository has no such run.")

    api.before_app_request(_refuse_unrouted)
    api.register_error_handler(HTTPException, _refuse)
    api.register_error_handler(BadQuery, lambda error: _error(400, str(error)))
    api.register_error_handler(DatabaseError, _database_failed)
    return api


def _error(status: int, message: str) -> Response:
    response = jsonify(status=status, message=message)
    response.status_code = status
    return response


def _refuse(error: HTTPException) -> Response:
    response = _error(error.code or 500, error.description or error.name)
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    return response


def _refuse_unrouted() -> Response | None:
    """A blueprint's error handlers never see a request that fits none of its routes."""
    error = request.routing_exception
    if not request.path.startswith("/api/") or not isinstance(error, NotFound | MethodNotAllowed):
        return None
    missing = f"There is no such path. {PREFIX}/openapi.json lists them."
    error.description = missing if isinstance(error, NotFound) else "The API only reads."
    return _refuse(error)


def _database_failed(error: DatabaseError) -> Response:
    log.error("The database is unavailable: %s", str(error).splitlines()[0])
    return _error(503, "The database is unavailable. Try again shortly.")
