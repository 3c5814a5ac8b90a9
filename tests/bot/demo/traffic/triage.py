from contextlib import closing

from bot.demo.standin.state import APP_ID
from bot.github.app import App, Installation
from bot.github.repository import Repository


def use_triage(github):
    hub = github.hub
    repo = hub.create_repository("triage/project")
    original, _ = hub.open_issue(repo, "Title", "Body"), hub.open_issue(repo, "Title", "Body")
    hub.open_pull_request(repo, "Title", "Body")
    app = App(github.api_url, APP_ID, github.private_key.decode())
    with closing(Installation(app, repo.installation.id, lambda: None)) as installation:
        api = Repository(installation, repo.id)
        assert api.assign(1, ["MAINTAINER", "stranger"]) == ("maintainer",)
        assert api.unassign(1, ["maintainer"]) == ()
        api.close_as_duplicate(2, original.id)
        assert [change.number for change in api.changed_issues(0)] == [1, 2]
        api.reopen(2)
        api.delete_comment(api.post_comment(1, "Text"))
    hub.transfer_repository(repo, "heir")
    hub.rename_account(repo.installation, "successor")
