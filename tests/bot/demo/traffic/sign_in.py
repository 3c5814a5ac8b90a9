from contextlib import closing

from bot.demo.standin.accounts import accounts_of
from bot.web.access.user_api import UserApi


def use_a_persons_token(github):
    repo = github.hub.create_repository("people/project")
    repo.roles["helper"] = "triage"
    github.hub.rename_repository(repo, "renamed")
    with closing(UserApi(github.api_url, accounts_of(github.app).app_token("helper"))) as api:
        [grant] = api.installed_rights().grants
        assert api.reachable_grants() == [grant]
        assert api.grant(f"/repositories/{repo.id}") == api.grant("/repos/people/project") == grant
