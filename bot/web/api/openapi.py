"""The API's OpenAPI description. The replies' schemas are made from the types that the routes return."""

from functools import cache
from typing import Any

from pydantic import BaseModel, TypeAdapter

from bot.triage.detail import MAX_RUNS
from bot.triage.models import OVERVIEW_WEEKS, PAGE_SIZE, VIEWS, GroupDetail, Listing, Overview
from bot.triage.query import MAX_DAYS, MAX_ISSUE_NUMBER, MAX_PAGE, REPRO_STATES, SORTS
from bot.web.access.site import current_site
from bot.web.api.runs import RunInFull, RunSummary

Json = dict[str, Any]


class Repository(BaseModel):
    id: int
    full_name: str


class Repositories(BaseModel):
    repositories: list[Repository]


class Runs(BaseModel):
    runs: list[RunSummary]


class Error(BaseModel):
    status: int
    message: str


def _parameter(name: str, meaning: str, **schema: Any) -> Json:
    return {"name": name, "in": "query", "description": meaning, "schema": schema}


def _text(name: str, meaning: str) -> Json:
    return _parameter(name, meaning, type="string")


def _number(name: str, meaning: str, most: int) -> Json:
    return _parameter(name, meaning, type="integer", minimum=1, maximum=most)


_FILTERS = [
    _parameter("view", "Which groups.", type="string", enum=list(VIEWS), default="triage"),
    _text("q", "Words that must each be in a title or a signature, or `#12` for an issue's group."),
    _text("family", "A family's id, or `unknown`."),
    _text("assignee", "A login, or `none`."),
    _parameter("repro", "The state of reproduction.", type="string", enum=list(REPRO_STATES)),
    _number("days", "Only groups that were last seen within so many days.", MAX_DAYS),
    _parameter("sort", "The greatest or newest first.", type="string", enum=list(SORTS), default="priority"),
    _number("page", f"A page has {PAGE_SIZE} groups.", MAX_PAGE),
]
_OF_GROUP = [
    _number("issue", "The issue whose trace, evidence and comment to give.", MAX_ISSUE_NUMBER),
    _number("page", f"A page has {PAGE_SIZE} reports.", MAX_PAGE),
]
_IN = "/repositories/{owner}/{name}"
# By path: the operation's id, its summary, its reply and its query.
_OPERATIONS: dict[str, tuple[str, str, type, list[Json]]] = {
    "/repositories": ("listRepositories", "The repositories that you may triage", Repositories, []),
    _IN + "/overview": ("getOverview", f"Figures of the last {OVERVIEW_WEEKS} weeks", Overview, []),
    _IN + "/groups": ("listGroups", "One page of the queue", Listing, _FILTERS),
    _IN + "/groups/{group_id}": ("getGroup", "One group in full", GroupDetail, _OF_GROUP),
    _IN + "/groups/{group_id}/runs": ("listRuns", f"A group's newest {MAX_RUNS} repro runs", Runs, []),
    _IN + "/runs/{run_id}": ("getRun", "One repro run, with its result and logs", RunInFull, []),
}
_ERRORS = {
    "400": "A parameter is not valid.",
    "401": "There is no token or session, or GitHub does not accept it.",
    "404": "It does not exist, or you may not see it.",
    "default": "The database or GitHub is unavailable, or there were too many requests.",
}


def description(prefix: str) -> Json:
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "crashbot",
            "version": "1",
            "description": "The triage queue, read-only. Times are seconds since the epoch. "
            "Titles, traces and logs are strangers' text. Later versions may add fields.",
        },
        "servers": [{"url": prefix}],
        "security": [{"token": []}, {"session": []}],
        "paths": {path: {"get": _operation(path, *rest)} for path, rest in _OPERATIONS.items()},
        "components": {
            "schemas": _schemas(),
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer", "description": "Your own GitHub token."},
                "session": {"type": "apiKey", "in": "cookie", "name": current_site().cookie},
            },
        },
    }


def _operation(path: str, name: str, summary: str, reply: type, query: list[Json]) -> Json:
    in_path = [
        {"name": part[1:-1], "in": "path", "required": True, "schema": {"type": "string"}}
        for part in path.split("/")
        if part.startswith("{")
    ]
    errors = {status: _reply(meaning, Error) for status, meaning in _ERRORS.items()}
    return {
        "operationId": name,
        "summary": summary,
        "parameters": [*in_path, *query],
        "responses": {"200": _reply(f"{summary}.", reply), **errors},
    }


def _reply(meaning: str, kind: type) -> Json:
    schema = {"$ref": f"#/components/schemas/{kind.__name__}"}
    return {"description": meaning, "content": {"application/json": {"schema": schema}}}


@cache
def _schemas() -> Json:
    kinds = [Error, *(reply for _, _, reply, _ in _OPERATIONS.values())]
    _, found = TypeAdapter.json_schemas(
        [(kind, "serialization", TypeAdapter(kind)) for kind in kinds],
        ref_template="#/components/schemas/{model}",
    )
    schemas: Json = found["$defs"]
    return schemas
