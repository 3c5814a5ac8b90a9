"""`crashbot doctor`: check an installation, and say how to mend what is wrong."""

import json
from collections import Counter
from dataclasses import asdict

import click

from bot.core.words import counted
from bot.doctor import CHECKS, examine
from bot.doctor.finding import Finding
from repro_runner.cancelling import cancel_on_signals
from repro_runner.selftest import show_self_test

_MARKS = {
    "ok": ("ok", "green"),
    "warning": ("warn", "yellow"),
    "failure": ("FAIL", "red"),
    "skipped": ("skip", None),
}
_WIDTH = max(map(len, CHECKS))


@click.command("doctor")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--gpu", is_flag=True, help="Only prove this machine, by investigating planted faults.")
def command(as_json: bool, gpu: bool) -> None:
    """Check the credentials, the App, its deliveries, the database, the sandbox and the GPU.

    Run it as the same user and with the same variables as `crashbot serve`. It changes nothing and prints no
    secret. The exit status is 1 if there is a failure, and 0 if there are only warnings.

    With --gpu it needs no App or database, and takes up to three minutes.
    """
    if gpu:
        cancel_on_signals()
        raise SystemExit(show_self_test(as_json=as_json))
    findings = []
    for finding in examine():
        findings.append(finding)
        if not as_json:
            _show(finding)
    counts = Counter(finding.status for finding in findings)
    if as_json:
        click.echo(json.dumps({"ok": not counts["failure"], "checks": list(map(asdict, findings))}, indent=2))
    else:
        click.echo(f"\n{counted(counts['failure'], 'failure')}, {counted(counts['warning'], 'warning')}")
    if counts["failure"]:
        raise SystemExit(1)


def _show(finding: Finding) -> None:
    mark, colour = _MARKS[finding.status]
    summary = click.style(finding.summary, dim=finding.status == "skipped")
    click.echo(f"{click.style(f'{mark:4}', colour)}  {finding.check:{_WIDTH}}  {summary}")
    if finding.mend:
        click.echo(f"{'':{_WIDTH + 8}}{click.style(finding.mend, bold=True)}")
