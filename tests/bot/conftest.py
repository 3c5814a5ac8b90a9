import shutil
import subprocess
import sys
import uuid
from contextlib import closing
from types import SimpleNamespace

import pytest

from bot.demo.report import PROJECT, issue_body, run_program
from bot.store.database import Database
from bot.store.migrate import migrate
from tests.postgres import programs, running_cluster
from tests.standin import StandIn
from tests.support import lacking


def pasted(program):
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert result.returncode != 0
    return f"It fails:\n\n```\n{result.stderr}```\n"


@pytest.fixture(scope="session")
def crashes():
    """Issue bodies, each with the output of a program that really crashed."""
    return SimpleNamespace(
        segfault=issue_body(run_program(PROJECT).stdout),
        missing_module=pasted("import flash_attn"),
        recursion=pasted("def walk(node):\n    return walk(node)\nwalk(0)"),
        no_family=pasted("def mean(values):\n    return sum(values) / len(values)\nmean([])"),
    )


@pytest.fixture(scope="module")
def github():
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture
def hub(github):
    yield github.hub
    github.faults.clear()


@pytest.fixture
def repo(hub):
    """A repository with an installation of its own, so that tests can share a server."""
    return hub.create_repository(f"owner-{uuid.uuid4().hex[:8]}/project")


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        lacking("needs PostgreSQL's server: apt-get install postgresql")
    with running_cluster() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    path = tmp_path_factory.mktemp("migrated") / "crashbot.sqlite"
    with closing(Database(f"sqlite:///{path}")) as database:
        migrate(database)
    return path


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    url = f"sqlite:///{tmp_path}/crashbot.sqlite"
    if request.param == "postgresql":
        url = (cluster := request.getfixturevalue("postgres")).create_database()
    else:
        shutil.copy(request.getfixturevalue("migrated_sqlite"), tmp_path)
    with closing(Database(url)) as database:
        yield database
    if request.param == "postgresql":
        cluster.drop_database(url)
