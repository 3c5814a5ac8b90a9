"""These tests share one stand-in and one real `crashbot serve`."""

import pytest

from tests.bot.support import running_bot
from tests.standin import StandIn


@pytest.fixture(scope="package")
def github():
    with StandIn() as stand_in:
        yield stand_in


@pytest.fixture(scope="package")
def bot(github, tmp_path_factory):
    with running_bot(github, tmp_path_factory.mktemp("bot")) as bot:
        yield bot
