import uuid
from contextlib import closing

import pytest

from bot.demo.standin.accounts import accounts_of
from bot.store.database import Database
from bot.store.migrate import migrate
from tests.bot.web.access.served import running_site


@pytest.fixture(scope="module")
def site(github, tmp_path_factory):
    with closing(Database(f"sqlite:///{tmp_path_factory.mktemp('access')}/crashbot.sqlite")) as database:
        migrate(database)
        with running_site(github, database) as running:
            yield running


@pytest.fixture
def accounts(github):
    return accounts_of(github.app)


@pytest.fixture
def login(site, repo):
    """Someone new, who may write to `repo` and to nothing else."""
    login = f"user-{uuid.uuid4().hex[:8]}"
    repo.roles[login] = "write"
    site.serve(repo)
    return login


@pytest.fixture
def browser(site, login):
    with site.signed_in(login) as browser:
        yield browser
