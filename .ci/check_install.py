"""Use an installed crashbot as a newcomer would. Run by that installation's Python, outside the checkout.

The argument is a file that lists what the packages should hold.
"""

import json
import subprocess
import sys
import tempfile
from importlib.metadata import distribution, distributions
from pathlib import Path

from bot.demo.report import PROJECT, TITLE, issue_body, run_program
from bot.demo.server import BotServer, wait_for
from bot.demo.standin import StandIn
from bot.demo.standin.sign_in import sign_in

CRASHBOT = Path(sys.executable).with_name("crashbot")
REPORT = issue_body(run_program(PROJECT).stdout)
FAMILY = "device-buffer-lifetime"
PATIENCE = 120


def check_files(listing: Path) -> None:
    site = Path(str(distribution("crashbot").locate_file("")))
    assert site.is_relative_to(sys.prefix) and PROJECT.is_relative_to(site), PROJECT
    expected = listing.read_text().splitlines()
    for part in (".safetensors", "/families/", "/templates/", "/static/", "/migrations/versions/"):
        assert any(part in name for name in expected), f"the listing has no {part}"
    missing = [name for name in expected if not (site / name).is_file()]
    assert not missing, f"not installed: {missing}"
    assert "torch" not in {package.name for package in distributions()}
    print(f"ok: all {len(expected)} files are installed, and torch is not")


def check_analyze() -> None:
    printed = subprocess.check_output([CRASHBOT, "analyze", "-", "--json"], input=REPORT, text=True)
    assert json.loads(printed)["family"] == FAMILY, printed
    print("ok: analyze")


def check_server(github: StandIn, url: str) -> None:
    hub = github.hub
    issue = hub.open_issue(hub.create_repository("owner/project"), TITLE, REPORT)
    assert wait_for(lambda: f"crash: {FAMILY}" in issue.labels, PATIENCE), "no label"
    assert "Likely cause" in issue.bot_comments[0].body
    with sign_in(url) as session:
        page = session.get(f"{url}/queue/owner/project")
        assert TITLE in page.text and "/static/crashbot.css" in page.text, (page.status_code, page.text)
        style = session.get(f"{url}/static/crashbot.css")
        assert (style.status_code, style.headers["Content-Type"].split(";")[0]) == (200, "text/css")
    print("ok: serve comments, labels and shows the queue")


def check_demo() -> None:
    printed = subprocess.check_output([CRASHBOT, "demo"], stdin=subprocess.DEVNULL, text=True)
    assert "Likely cause" in printed and "Reproduced" in printed, printed
    print("ok: demo")


if __name__ == "__main__":
    check_files(Path(sys.argv[1]))
    check_analyze()
    with tempfile.TemporaryDirectory() as name, StandIn() as github, BotServer(github, Path(name)) as server:
        try:
            check_server(github, server.url)
        except BaseException:
            print(server.log)
            raise
    check_demo()
