from contextlib import closing

from bot.demo.standin.state import APP_ID
from bot.github.app import App, Installation
from bot.github.repository import Repository


def use_comment_deletion(github):
    app = App(github.api_url, APP_ID, github.private_key.decode())
    repo = github.hub.create_repository("workflow/project")
    issue = github.hub.open_issue(repo, "Title", "Body")
    with closing(Installation(app, repo.installation.id, lambda: None)) as installation:
        repository = Repository(installation, repo.id)
        comment_id = repository.post_comment(issue.number, "Twice")
        installation.write("DELETE", f"{repository.path}/issues/comments/{comment_id}")
    assert not issue.comments
