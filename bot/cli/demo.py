"""`crashbot demo`: the real bot, a stand-in for GitHub and a real crash."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import webbrowser
from contextlib import suppress
from pathlib import Path

import click
from rich.console import Console
from rich.markdown import Markdown
from rich.panel import Panel

from bot.cli.load_export import read_trackers
from bot.cli.show_brief import show_brief
from bot.demo import old_bug
from bot.demo.backlog import Backlog
from bot.demo.own_tracker import file_export
from bot.demo.report import PROJECT, SCRIPT, TITLE, issue_body, run_program
from bot.demo.reproducing import REPOSITORY, SETTINGS, commit_all, declare_runner, has_sandbox
from bot.demo.server import BotServer, ServerFailed, wait_for
from bot.demo.standin import StandIn
from bot.demo.standin.hub import MAINTAINER, Hub
from bot.demo.standin.state import Issue
from bot.github.history import PastIssue
from bot.repro.announcing import CONFIRMED
from bot.settings import SETTINGS_PATH
from bot.settings.operator import PREFIX
from bot.source.brief import Links

REPLY_SECONDS = 90
REPRO_SECONDS = 400
LABEL_SECONDS = 15
EXPORT_SECONDS = 3600
_LONG_FOLDS = r"(?s)<details><summary>(?:Output|Native backtrace)</summary>.*?</details>"


@click.command("demo")
@click.option("--stay", is_flag=True, help="Stay up even when not at a terminal.")
@click.option("--from", "export", metavar="EXPORT", help="Show the queue of these issues instead.")
def command(stay: bool, export: str | None) -> None:
    """Crash a small program, file its output with a stand-in for GitHub, and see it diagnosed and reproduced.

    Needs no settings and no network. At a terminal it stays up and opens the triage queue.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    console = Console(highlight=False, markup=False, emoji=False)
    trackers = read_trackers(export, None)[0] if export else {}
    console.print("Starting a stand-in for GitHub and `crashbot serve`...", style="bold")
    # An export has no code to run, so its runner never goes without a sandbox.
    sandboxed = bool(trackers) or has_sandbox()
    try:
        with (
            tempfile.TemporaryDirectory(prefix="crashbot-demo-") as name,
            StandIn() as github,
            BotServer(
                github, Path(name), runners_file=declare_runner(Path(name), sandboxed=sandboxed)
            ) as bot,
        ):
            hub, project = github.hub, Path(name) / "accelerator"
            at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
            if trackers:
                _load_trackers(console, hub, bot, trackers)
                if stay or at_terminal:
                    _stay(console, bot, next(iter(trackers)), None, open_browser=at_terminal)
                return
            body = _crash(console, project)
            repository = hub.create_repository(REPOSITORY)
            backlog = Backlog(hub, repository)
            with hub.webhooks.held():
                backlog.file_history()
            if shutil.which("git"):
                backlog.add_sources(project)
                body += f"\nIt fails at commit {commit_all(project)}.\n"
                old_report = old_bug.release_and_fix(project)
                repository.git_folder = project
                hub.push(repository, SETTINGS_PATH, SETTINGS)
            hub.install(repository)
            issue = hub.open_issue(repository, TITLE, body)
            console.print(f"\nFiled the output as issue #{issue.number}: {TITLE}\n", style="bold")
            # The labels come last.
            if not (wait_for(lambda: issue.labels, REPLY_SECONDS) and issue.bot_comments):
                raise ServerFailed(f"the bot did not comment:\n{bot.log}")
            _show(console, issue, "crashbot commented")
            if repository.git_folder:
                _reproduce(console, hub, bot, issue, sandboxed=sandboxed)
                _read_code(console, bot, hub.open_issue(repository, old_bug.TITLE, old_report))
            else:
                console.print("\nInstall git, and the demo goes on to reproduce the crash with /repro.")
            backlog.file_news()
            if sandboxed and repository.git_folder:
                # Left for the visitor to approve.
                hub.comment(issue, "/repro --runs 5")
            _show_queue(console, bot)
            if stay or at_terminal:
                _stay(console, bot, REPOSITORY, hub.json.issue_page(issue), open_browser=at_terminal)
    except ServerFailed as error:
        raise click.ClickException(str(error)) from None


def _crash(console: Console, project: Path) -> str:
    console.print(f"\n$ python {SCRIPT}", style="bold")
    result = run_program(shutil.copytree(PROJECT, project))
    console.print(result.stdout.rstrip(), style="dim", soft_wrap=True)
    if result.returncode >= 0:
        raise click.ClickException(f"the bundled program should crash, but exited with {result.returncode}")
    return issue_body(result.stdout)


def _reproduce(console: Console, hub: Hub, bot: BotServer, issue: Issue, *, sandboxed: bool) -> None:
    console.print("\nA maintainer comments: /repro", style="bold")
    if not sandboxed:
        console.print(
            'There is no sandbox here, so the demo opts out for its own program: host.sandbox = "none"'
        )
    hub.comment(issue, "/repro", MAINTAINER)

    def finished() -> bool:
        text = "".join(comment.body for comment in issue.bot_comments[1:])
        return "Could not run" in text or "Run it yourself" in text

    with console.status("Reproducing the crash, and testing the remedies"):
        if not wait_for(finished, REPRO_SECONDS):
            raise ServerFailed(f"/repro did not finish:\n{bot.log}")
    wait_for(lambda: CONFIRMED in issue.labels, LABEL_SECONDS)
    if not sandboxed:
        # Visitors can commit settings, and nothing of theirs may run without a sandbox.
        bot.stop()
        del bot.environment[f"{PREFIX}RUNNERS_FILE"]
        bot.start()
    console.print()
    _show(console, issue, "crashbot answered")


def _read_code(console: Console, bot: BotServer, issue: Issue) -> None:
    console.print(f"\nIssue #{issue.number} gives a trace and no version: {issue.title}\n", style="bold")
    if not (wait_for(lambda: issue.bot_comments, REPLY_SECONDS) and (brief := bot.brief_of(issue))):
        raise ServerFailed(f"the bot did not read the project's code:\n{bot.log}")
    _show(console, issue, "crashbot read the project's history")
    show_brief(brief, Links())


def _show_queue(console: Console, bot: BotServer) -> None:
    wait_for(bot.idle, REPLY_SECONDS)
    console.print("\nWith half a year of model-written issues, maintainers get a queue.", style="bold")
    console.print("$ crashbot queue", style="bold")
    subprocess.run([sys.executable, "-P", "-m", "bot", "queue"], env=bot.environment, check=False)


def _load_trackers(
    console: Console, hub: Hub, bot: BotServer, trackers: dict[str, dict[int, PastIssue]]
) -> None:
    for name, issues in trackers.items():
        hub.install(file_export(hub, name, issues.values()))
    with console.status(f"Reading {sum(map(len, trackers.values()))} issues"):
        if not wait_for(bot.idle, EXPORT_SECONDS):
            raise ServerFailed(f"the issues were not read in time:\n{bot.log}")
    for name in trackers:
        console.print(f"\n$ crashbot queue {name}", style="bold")
        subprocess.run([sys.executable, "-P", "-m", "bot", "queue", name], env=bot.environment, check=False)


def _stay(console: Console, bot: BotServer, name: str, issue_page: str | None, *, open_browser: bool) -> None:
    queue_page = f"{bot.url}/queue/{name}"
    with suppress(KeyboardInterrupt):
        console.print(f"\nThe triage queue (sign in as {MAINTAINER}): {queue_page}", soft_wrap=True)
        if issue_page:
            console.print(f"The stand-in, to file crashes and give commands: {issue_page}", soft_wrap=True)
        console.print("Press Ctrl-C to stop.")
        # With no display, a text browser would take over the terminal.
        if open_browser and (sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()):
            webbrowser.open(queue_page)
        bot.process.wait()


def _show(console: Console, issue: Issue, title: str) -> None:
    # A terminal cannot fold, so the HTML goes and what it held stays, apart from the longest parts.
    text = re.sub(_LONG_FOLDS, "", issue.bot_comments[-1].body)
    text = re.sub(r"</?(?:details|summary|sub)>|<!--.*?-->", "", text)
    console.print(Panel(Markdown(text), title=title, title_align="left"))
    console.print(f"Labels: {', '.join(issue.labels)}")
