"""A server that cannot start says why in one line."""

import os
import socket
from contextlib import closing
from unittest.mock import patch

import pytest
import sqlalchemy as sa
from click.testing import CliRunner

from bot.cli import main, preflight
from bot.demo.server import BotServer


@pytest.fixture
def refusal(github, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("bot.cli.serve.PORT_WAIT_SECONDS", 0)
    monkeypatch.setattr("bot.cli.serve.configure_logging", lambda: None)

    def refusal(**settings):
        environment = dict.fromkeys(os.environ) | BotServer(github, tmp_path, **settings).environment
        # The port is taken, so even good settings start nothing.
        with closing(socket.create_server(("127.0.0.1", 0))) as taken:
            arguments = ["serve", "--port", str(taken.getsockname()[1])]
            result = CliRunner().invoke(main, arguments, env=environment, catch_exceptions=False)
        assert result.exit_code == 1
        [line] = result.output.splitlines()
        return line

    return refusal


@pytest.fixture
def preflight_says(github, tmp_path, monkeypatch, capsys):
    """The check that `serve` makes first, without the seconds that a process of its own takes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("bot.cli.preflight.configure_logging", lambda: None)
    (tmp_path / "junk").write_text("neither a key nor a database " * 100)

    def preflight_says(**settings):
        with patch.dict(os.environ, BotServer(github, tmp_path, **settings).environment, clear=True):
            assert preflight.main() == 1
        [line] = capsys.readouterr().out.splitlines()
        return line

    return preflight_says


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"app_id": "", "webhook_secret": ""}, "set CRASHBOT_APP_ID, CRASHBOT_WEBHOOK_SECRET"),
        ({"webhook_secret": " "}, "CRASHBOT_WEBHOOK_SECRET"),
        ({"app_id": "my-app"}, "CRASHBOT_APP_ID"),
        ({"private_key_file": "nowhere.pem"}, "No such file"),
        ({"private_key_file": "junk"}, "not an unencrypted RSA key"),
        ({"github_api_url": "github.example.com"}, "CRASHBOT_GITHUB_API_URL"),
        ({"write_interval": -1}, "CRASHBOT_WRITE_INTERVAL"),
        ({"data_dir": "junk/data"}, "CRASHBOT_DATA_DIR"),
        ({"database_url": "sqlite://"}, "CRASHBOT_DATABASE_URL"),
        ({"database_url": "sqlite:///junk"}, "not a database"),
    ],
)
def test_a_bad_setting(preflight_says, settings, words):
    assert words in preflight_says(**settings)


def test_serve_passes_on_what_is_wrong(refusal):
    assert "CRASHBOT_APP_ID" in refusal(app_id="my-app")
    assert "already in use" in refusal()


def test_a_key_given_in_place_of_its_path_is_not_printed(refusal, github):
    key = github.private_key.decode()
    assert key.splitlines()[1][:20] not in refusal(private_key_file=key)


def test_a_database_from_a_newer_version(preflight_says, database):
    database.run(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    assert "9999" in preflight_says(database_url=database.engine.url)
