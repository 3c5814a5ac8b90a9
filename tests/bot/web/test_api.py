"""Every reply here is checked against the description that the server gives."""

import time
import uuid

import pytest
import sqlalchemy as sa
from jsonschema import Draft202012Validator

from bot.demo.standin.accounts import accounts_of
from bot.demo.standin.sign_in import CLIENT_ID, CLIENT_SECRET
from bot.demo.standin.state import APP_ID
from bot.settings.operator import OperatorSettings
from bot.store.tables import repositories
from bot.web.app import create_app
from classifier import analyze
from repro_runner import Result
from repro_runner.result import CrashResult, Evidence
from tests.bot.memory.support import one_database
from tests.bot.triage.reading.stored import ROPE, Stored

IN = "/repositories/{owner}/{name}"
LOG = "<script>alert(1)</script>\0\x1b[2J"


class Api:
    def __init__(self, github, database):
        settings = OperatorSettings(
            app_id=APP_ID,
            private_key_file="unused.pem",
            webhook_secret="secret",
            github_api_url=github.api_url,
            client_id=CLIENT_ID,
            client_secret=CLIENT_SECRET,
        )
        self.app, self._accounts, self._database = (
            create_app(database, "secret", settings),
            accounts_of(github.app),
            database,
        )
        self.client = self.app.test_client()
        self.description = self.client.get("/api/v1/openapi.json").json
        # The description leaves room for new fields. Today's replies must have none that it lacks.
        for schema in self.description["components"]["schemas"].values():
            schema["additionalProperties"] = False

    def serve(self, repo):
        """Its stored issues, and the headers of someone who may triage only there."""
        stored = Stored(self._database, repo.id, repo.full_name, time.time())
        self._database.run(
            repositories.update().filter_by(id=repo.id).values(installation_id=repo.installation.id)
        )
        repo.roles[login := f"user-{uuid.uuid4().hex[:8]}"] = "triage"
        return stored, {"Authorization": f"Bearer {self._accounts.personal_token(login)}"}

    def get(self, path, repo, headers, query=None, **ids):
        owner, name = repo.full_name.split("/")
        address = self.description["servers"][0]["url"] + path.format(owner=owner, name=name, **ids)
        response = self.client.get(address, headers=headers, query_string=query)
        replies = self.description["paths"][path]["get"]["responses"]
        schema = replies.get(str(response.status_code), replies["default"])["content"][response.mimetype][
            "schema"
        ]
        Draft202012Validator(self.description | schema).validate(response.json)
        return response


@pytest.fixture
def api(github, database):
    return Api(github, database)


def crash_with_run(stored, body):
    stored.file(diagnosis=analyze(body).to_dict(), matches=[{"number": 2, "certainty": "similar"}])
    stored.file(ROPE)
    stored.choose(1, "device-buffer-lifetime")
    result = Result(
        status="finished",
        verdict="reproduced",
        crashes=[CrashResult(command="python app.py", output=LOG)],
        evidence=[Evidence(tool="gdb", output="#0 abort")],
    )
    run = stored.run(1, result=result, backend_state={"folder": "/srv/secret"})
    return {"group_id": stored.group().id, "run_id": run.id}


def test_every_route_answers_as_described(api, repo, crashes):
    stored, headers = api.serve(repo)
    ids = crash_with_run(stored, crashes.segfault)
    paths = api.description["paths"]
    routes = {rule.rule for rule in api.app.url_map.iter_rules() if rule.rule.startswith("/api/")}
    assert {route.replace("<", "{").replace(">", "}") for route in routes} == {
        f"/api/v1{path}" for path in (*paths, "/openapi.json")
    }
    for schema in api.description["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)
    replies = [api.get(path, repo, headers, {"view": "all"}, **ids) for path in paths]
    assert [reply.status_code for reply in replies] == [200] * 6
    listed, listing, group, runs, overview, run = (reply.json for reply in replies)
    assert listed == {"repositories": [{"id": repo.id, "full_name": repo.full_name}]}
    assert (overview["corrected"], listing["total"], listing["groups"][0]) == (1, 2, group["group"])
    assert all(group[name] for name in ("frames", "reports", "remedies", "similar", "events"))
    assert [(each["id"], each["commands"]) for each in runs["runs"]] == [(ids["run_id"], ["python app.py"])]
    assert run["logs"] == [
        {"title": "Output of python app.py", "text": LOG},
        {"title": "With gdb", "text": "#0 abort"},
    ]
    assert "/srv/" not in replies[-1].text


@one_database
def test_a_run_is_found_by_its_short_id_and_a_cancelled_one_is_no_error(api, repo):
    stored, headers = api.serve(repo)
    run = stored.run(stored.file(), verdict="error", cancelled_by="ann")
    found = api.get(f"{IN}/runs/{{run_id}}", repo, headers, run_id=run.short_id).json
    assert (found["id"], found["verdict"], found["cancelled_by"]) == (run.id, None, "ann")


@one_database
def test_every_described_parameter_is_read(api, repo, crashes):
    stored, headers = api.serve(repo)
    ids = crash_with_run(stored, crashes.segfault)
    for path, item in api.description["paths"].items():
        for parameter in (each for each in item["get"]["parameters"] if each["in"] == "query"):
            name, schema = parameter["name"], parameter["schema"]
            for value in schema.get("enum") or [schema.get("maximum", "x")]:
                assert api.get(path, repo, headers, {name: value}, **ids).status_code == 200
            refused = api.get(
                path, repo, headers, {name: "\0" if schema == {"type": "string"} else "9" * 400}, **ids
            )
            assert (refused.status_code, refused.json["message"].split()[0]) == (400, name)


def test_nobody_reaches_another_repository_by_any_id(api, hub, repo, crashes):
    ids = crash_with_run(api.serve(repo)[0], crashes.segfault)
    own = hub.create_repository(f"{repo.installation.account}/other")
    _, stranger = api.serve(own)
    for path in api.description["paths"]:
        unsigned = api.get(path, repo, {}, **ids)
        assert (unsigned.status_code, "WWW-Authenticate" in unsigned.headers) == (401, True)
        if path.startswith(IN):
            assert api.get(path, repo, stranger, **ids).status_code == 404
        if path.count("{") == 3:
            for tried in (ids, dict.fromkeys(ids, "%00")):
                assert api.get(path, own, stranger, **tried).status_code == 404


@one_database
def test_errors_are_json(api, repo):
    stored, headers = api.serve(repo)
    missing, written = (
        api.client.get("/api/v1/nothing"),
        api.client.post("/api/v1/repositories", headers=headers),
    )
    assert (missing.status_code, "openapi.json" in missing.json["message"]) == (404, True)
    assert (written.json, "GET" in written.allow) == ({"status": 405, "message": "The API only reads."}, True)
    stored.database.run(sa.text("DROP TABLE queue_groups"))
    assert api.get(IN + "/groups", repo, headers).status_code == 503
