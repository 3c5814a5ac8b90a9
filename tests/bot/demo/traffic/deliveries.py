from contextlib import closing

from bot.demo.standin.state import APP_ID
from bot.github.app import App, Installation


def use_deliveries(github):
    hub, app = github.hub, App(github.api_url, APP_ID, github.private_key.decode())
    repo = hub.create_repository("recorded/project")
    with hub.webhooks.held() as held:
        hub.open_issue(repo, "Title", "Body"), hub.install(repo)
    hub.webhooks.record(held[0], 0), hub.webhooks.record(held[1], 202)
    app.describe(), app.installations(), app.hook_config()
    for delivery in app.deliveries().deliveries:
        app.delivery_payload(delivery.id)
    with closing(Installation(app, repo.installation.id, lambda: None)) as installation:
        assert installation.repository_ids() == {repo.id}
