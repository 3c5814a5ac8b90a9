"""The `crashbot` command. Each subcommand's module is imported only when it runs."""

import errno
import io
import sys
from importlib import import_module

import click

from bot.core.errors import SetupError
from bot.core.quick_start import quick_imports

# name: summary. The module `bot.cli.<name>` defines `command`.
COMMANDS = {
    "action": "Comment on and label one issue from a GitHub Actions workflow.",
    "analyze": "Diagnose a crash report.",
    "backfill": "Remember a repository's existing issues, or try the bot on an export.",
    "backup": "Write the database and the App's keys to one file.",
    "capture": "Run a command that crashes, and print a report to paste.",
    "check-config": "Check a repository's settings file.",
    "demo": "Run the bot against a stand-in for GitHub.",
    "doctor": "Check the installation, and say how to mend what is wrong.",
    "duplicates": "List the earlier reports that each one resembles.",
    "evaluate": "Score the classifier on labelled issues.",
    "families": "Show the crash families and their remedies.",
    "init": "Write a repository's settings, issue form and capture script.",
    "jobs": "List the jobs that keep failing, and retry them.",
    "queue": "Show the triage queue.",
    "repro": "Reproduce a crash on this machine and test its remedies.",
    "restore": "Fill an empty installation from a backup.",
    "serve": "Take GitHub's webhooks and run the jobs.",
    "train": "Rebuild the classifier from the corpus.",
    "worker": "Run jobs beside a `crashbot serve` on PostgreSQL.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        with quick_imports():
            command: click.Command = import_module(f"bot.cli.{cmd_name.replace('-', '_')}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SetupError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise click.ClickException(f"cannot write: {error.strerror}") from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="crashbot")
def main() -> None:
    """Diagnose crash reports from GPU programs."""
    # A terminal that lacks a report's characters shows question marks for them.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
