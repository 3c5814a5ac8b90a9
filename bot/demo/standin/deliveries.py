"""The App's record of its webhook deliveries, and where it is installed."""

from urllib.parse import urlencode

from flask import Blueprint, Response, jsonify, request

from bot.demo.standin.auth import require_app, require_installation
from bot.demo.standin.hub import current_hub
from bot.demo.standin.payloads import API_PATH, Json, timestamp
from bot.demo.standin.replies import fail, paged
from bot.demo.standin.state import Installation
from bot.demo.standin.webhooks import Attempt

blueprint = Blueprint("deliveries", __name__, url_prefix=API_PATH)


@blueprint.get("/app/installations")
def list_installations() -> Response:
    require_app()
    return paged(list(current_hub().installations.values()), _installation)


@blueprint.get("/installation/repositories")
def list_repositories() -> Response:
    hub, installation = current_hub(), require_installation()
    ours = [each for each in list(hub.repositories.values()) if each.installation is installation]
    response = paged(ours, hub.json.repository)
    response.set_data(jsonify(total_count=len(ours), repositories=response.get_json()).get_data())
    return response


@blueprint.get("/app/hook/config")
def get_hook_config() -> Json:
    require_app()
    webhooks = current_hub().webhooks
    secret = {"secret": "********"} if webhooks.secret else {}
    return {"url": webhooks.url or "", "content_type": "json", "insecure_ssl": "0", **secret}


@blueprint.get("/app/hook/deliveries")
def list_deliveries() -> Response:
    require_app()
    size = min(request.args.get("per_page", 30, type=int), 100)
    attempts = current_hub().webhooks.kept()
    if cursor := request.args.get("cursor"):
        last = cursor.removeprefix("v1_")
        before = int(last) if last.isdecimal() else fail(400, "Invalid cursor")
        attempts = [attempt for attempt in attempts if attempt.id < before]
    response = jsonify([_summary(attempt) for attempt in attempts[:size]])
    if len(attempts) > size:
        query = urlencode({**request.args, "cursor": f"v1_{attempts[size - 1].id}"})
        response.headers["Link"] = f'<{request.base_url}?{query}>; rel="next"'
    return response


@blueprint.get("/app/hook/deliveries/<int:delivery_id>")
def get_delivery(delivery_id: int) -> Json:
    attempt = _attempt(delivery_id)
    headers = {"X-GitHub-Event": attempt.delivery.event, "X-GitHub-Delivery": attempt.delivery.guid}
    return {
        **_summary(attempt),
        "request": {"headers": headers, "payload": attempt.delivery.payload},
        "response": {"headers": None, "payload": None},
    }


def _attempt(delivery_id: int) -> Attempt:
    require_app()
    return next((each for each in current_hub().webhooks.kept() if each.id == delivery_id), None) or fail(404)


def _installation(installation: Installation) -> Json:
    suspended_at = timestamp(installation.created_at) if installation.suspended else None
    return {**current_hub().json.installation(installation), "suspended_at": suspended_at}


def _summary(attempt: Attempt) -> Json:
    payload = attempt.delivery.payload
    return {
        "id": attempt.id,
        "guid": attempt.delivery.guid,
        "delivered_at": timestamp(attempt.created_at),
        "redelivery": attempt.redelivery,
        "duration": round(attempt.seconds, 2),
        "status": attempt.status,
        "status_code": attempt.status_code,
        "event": attempt.delivery.event,
        "action": payload.get("action"),
        **{f"{name}_id": (payload.get(name) or {}).get("id") for name in ("installation", "repository")},
    }
