"""What a person's token may read."""

from collections.abc import Callable, Sequence
from functools import partial

from flask import Blueprint, Response, current_app, request

from bot.demo.standin.accounts import UserToken, accounts_of
from bot.demo.standin.auth import find_user, require_active, require_user
from bot.demo.standin.hub import current_hub
from bot.demo.standin.payloads import API_PATH, Json, timestamp
from bot.demo.standin.replies import Item, fail, paged
from bot.demo.standin.state import Repository

blueprint = Blueprint("user_api", __name__, url_prefix=API_PATH)


@blueprint.get("/user")
def get_user() -> Json:
    return {
        **current_hub().json.user(require_user().login),
        **dict.fromkeys(["name", "company", "blog", "location", "email", "hireable", "bio"]),
        **dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0),
        **dict.fromkeys(["created_at", "updated_at"], timestamp(0)),
        "user_view_type": "public",
    }


@blueprint.get("/user/repos")
def list_repositories() -> Response:
    login = require_user().login
    return paged(_repositories_of(login), partial(_repository, login))


@blueprint.get("/user/installations")
def list_installations() -> Response:
    installations = dict.fromkeys(found.installation for found in _repositories_of(_app_user().login))
    return _counted("installations", list(installations), current_hub().json.installation)


@blueprint.get("/user/installations/<int:installation_id>/repositories")
def list_installed_repositories(installation_id: int) -> Response:
    login = _app_user().login
    found = [found for found in _repositories_of(login) if found.installation.id == installation_id]
    require_active((found or fail(404))[0].installation)
    return _counted("repositories", found, partial(_repository, login))


@blueprint.before_app_request
def get_repository() -> Json | None:
    """The one route that serves both kinds of token. `api` answers an installation's."""
    if not (request.endpoint or "").endswith(".get_repository") or not (user := find_user()):
        return None
    hub, arguments = current_hub(), request.view_args or {}
    name = f"{arguments['owner']}/{arguments['repo']}".lower() if "owner" in arguments else None
    names = {known.lower(): repository for known, repository in list(hub.names.items())}
    repository = names.get(name) if name else hub.repositories.get(arguments["repository_id"])
    if repository is None or (repository.private and user.login not in repository.roles):
        fail(404)
    if name and name != repository.full_name.lower():
        fail(
            301,
            "Moved Permanently",
            {"Location": f"{hub.json.web_url}{API_PATH}/repositories/{repository.id}"},
        )
    return _repository(user.login, repository)


def _app_user() -> UserToken:
    if not (user := require_user()).from_app:
        fail(403, "You must authenticate with an access token authorized to a GitHub App")
    return user


def _repositories_of(login: str) -> list[Repository]:
    return [
        repository for repository in list(current_hub().repositories.values()) if login in repository.roles
    ]


def _repository(login: str, repository: Repository) -> Json:
    permissions = accounts_of().permissions(repository, login)
    return current_hub().json.repository(repository) | {"permissions": permissions}


def _counted(name: str, items: Sequence[Item], render: Callable[[Item], Json]) -> Response:
    response = paged(items, render)
    response.set_data(current_app.json.dumps({"total_count": len(items), name: response.json}))
    return response
