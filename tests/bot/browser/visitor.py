"""A person at a browser."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

from bot.demo.report import PROJECT
from bot.demo.reproducing import SETTINGS, commit_all
from bot.settings import SETTINGS_PATH
from tests.bot.support import PATIENCE
from tests.support import lacking

AXE = Path(__file__).with_name("node_modules") / "axe-core/axe.min.js"


class Visitor:
    def __init__(self, browser, server_url, login):
        self.login, self.url = login, server_url
        self.page = browser.new_context(base_url=server_url).new_page()
        self.page.set_default_timeout(PATIENCE * 1000)
        # Script errors, refusals by the content security policy, and anything asked of another host.
        self.problems = []
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on(
            "console", lambda line: "Security Policy" in line.text and self.problems.append(line.text)
        )
        self.page.on("request", self._check_host)

    def _check_host(self, request):
        if urlsplit(request.url).hostname != "127.0.0.1":
            self.problems.append(request.url)

    def sign_in(self, path):
        self.page.goto(path)
        self.page.get_by_role("link", name="Sign in with GitHub").click()
        self.page.get_by_role("button", name=f"Sign in as {self.login}").click()
        self.page.wait_for_url(self.url + path)

    def slow_down(self, milliseconds):
        session = self.page.context.new_cdp_session(self.page)
        session.send("Network.enable")
        unlimited = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
        session.send("Network.emulateNetworkConditions", unlimited | {"latency": milliseconds})

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def go(self, key):
        """Press a key that leads to another page."""
        with self.page.expect_navigation():
            self.press(key)

    def answer(self, key, text):
        """Open a dialog, and fill in its one field."""
        self.press(key)
        expect(self.page.locator("dialog[open]")).to_be_visible()
        self.page.keyboard.type(text)
        self.press("Control+Enter" if key == "i" else "Enter")

    def told(self, text):
        """Wait until an action has ended with these words."""
        expect(self.page.get_by_role("status")).to_contain_text(text)
        expect(self.page.get_by_role("status")).not_to_contain_text("…")
        expect(self.page.locator("body[aria-busy]")).to_have_count(0)

    def sees(self, *titles):
        expect(self.page.locator("tr[data-group] .what > a")).to_have_text(list(titles))

    def violations(self):
        if not AXE.exists():
            lacking("needs axe-core: npm ci --prefix tests/bot/browser")
        self.page.evaluate(AXE.read_text())
        found = self.page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        return [(each["id"], each["impact"], each["nodes"][0]["html"][:200]) for each in found]


def make_reproducible(hub, repository, folder, script=""):
    """Give the repository the demo's crashing program, and `script.py`. Returns its commit."""
    repository.git_folder = shutil.copytree(PROJECT, folder / "project")
    (repository.git_folder / "script.py").write_text(script)
    hub.push(repository, SETTINGS_PATH, SETTINGS)
    return commit_all(repository.git_folder)
