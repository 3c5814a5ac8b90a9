import json
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

from github import Auth

from bot.github.transport import Transport
from bot.web.setup.manifest import manifest


def use_manifest(github):
    hub, browser = github.hub, github.app.test_client()
    before = hub.app_key, hub.webhooks.url, hub.webhooks.secret
    proposal = json.dumps(manifest("crashbot-test", github.url, github.url, actions=True))
    browser.post("/organizations/acme/settings/apps/new", data={"manifest": proposal})
    [code] = parse_qs(urlsplit(browser.post("/settings/apps/manifest/0").location).query)["code"]
    with closing(Transport(github.api_url, None, 30)) as anonymous:
        app = anonymous.request("POST", f"/app-manifests/{code}/conversions").data
    with closing(Transport(github.api_url, Auth.AppAuth(app["id"], app["pem"]), 30)) as signed:
        signed.request("PATCH", "/app/hook/config", {"secret": "another"})
    # The other traffic is the stand-in's first App's.
    hub.app_key, hub.webhooks.url, hub.webhooks.secret = before
    hub.json.registration.clear()
