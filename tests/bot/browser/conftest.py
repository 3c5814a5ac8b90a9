"""Debian's Chromium, on a real `crashbot serve`. Each test has a repository and a maintainer of its own."""

import uuid

import pytest
from playwright.sync_api import expect, sync_playwright

from bot.demo.reproducing import has_sandbox
from tests.bot.browser.visitor import Visitor
from tests.bot.support import PATIENCE, running_bot
from tests.support import chromium_path, lacking


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield (chromium := playwright.chromium.launch(executable_path=chromium_path()))
        chromium.close()


@pytest.fixture(scope="module")
def bot(github, tmp_path_factory):
    if not has_sandbox():
        lacking("needs bubblewrap")
    folder = tmp_path_factory.mktemp("bot")
    (folder / "runners.toml").write_text('[here]\nbackend = "local"\nrepositories = ["team/*"]\n')
    with running_bot(github, folder, runners_file=folder / "runners.toml", replies_per_author=0) as bot:
        yield bot


@pytest.fixture
def visit(bot, browser):
    """Sign in as a new person with this role in this repository alone."""
    visitors = []

    def visit(repository, role="write"):
        repository.roles[login := f"person-{uuid.uuid4().hex[:6]}"] = role
        visitors.append(visitor := Visitor(browser, bot.server.url, login))
        visitor.sign_in(f"/queue/{repository.full_name}")
        return visitor

    yield visit
    for visitor in visitors:
        visitor.page.context.close()
        assert visitor.problems == []


@pytest.fixture
def repo(hub):
    """All in one installation, which must not let one repository's people into another."""
    return hub.create_repository(f"team/project-{uuid.uuid4().hex[:8]}")
