"""`crashbot analyze`."""

import json
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import click

from bot.cli.reports import BadCheckout, Record, answer_lines, read_report
from bot.comments.diagnosis import render_diagnosis
from classifier import Post, ReportTooLarge, analyze
from classifier.explanation import explain_ranking


class _Report(NamedTuple):
    body: str
    title: str
    comments: Sequence[Post] = ()


class _Source(NamedTuple):
    checkout: object = None
    at: object = None


@click.command("analyze")
@click.argument("source", metavar="FILE|-|ISSUE_URL", required=False)
@click.option("--title", default="", help="The issue's title, which helps to choose among several errors.")
@click.option("--json", "as_json", is_flag=True, help="Print the diagnosis as JSON.")
@click.option(
    "--jsonl", is_flag=True, help='Read {"id", "title", "body"} lines, and answer each with a JSON line.'
)
@click.option("--explain", is_flag=True, help="Show why each error won or lost as the root cause.")
@click.option("--checkout", metavar="DIR", help="The project's git directory: read its code and history too.")
@click.option("--at", metavar="REV", help="Read nothing later than this commit of the checkout.")
def command(
    source: str | None,
    title: str,
    as_json: bool,
    jsonl: bool,
    explain: bool,
    checkout: str | None,
    at: str | None,
) -> None:
    """Diagnose a crash report: a file (which may be gzipped), standard input, or a GitHub issue.

    Reading an issue uses GITHUB_TOKEN if it is set. Exits 0 when there is no crash.
    """
    if source == "" or (source is None and sys.stdin and sys.stdin.isatty()):
        raise click.UsageError("Give a file or an issue's address, or pipe a log in.")
    if at and not checkout and not jsonl:
        raise click.UsageError("--at needs --checkout.")
    where = _Source(checkout, at)
    if jsonl:
        answer_lines(source or "-", lambda record: _answer_line(record, where, explain))
    try:
        report = _read(source or "-", title)
        if as_json:
            click.echo(json.dumps(_answer(report, where, explain), indent=2))
        else:
            _show(report, where, explain)
    except (ReportTooLarge, BadCheckout) as error:
        raise click.ClickException(str(error)) from None


def _read(source: str, title: str) -> _Report:
    if not source.startswith(("https://", "http://")):
        return _Report(read_report(source), title)
    from bot.cli.issue_url import read_issue

    issue = read_issue(source)
    return _Report(issue.body, title or issue.title, issue.comments)


def _answer_line(record: Record, default: _Source, explain: bool) -> dict[str, Any]:
    checkout = record.fields.get("checkout")
    # The command's `--at` is a commit of the command's checkout.
    where = _Source(
        checkout or default.checkout, record.fields.get("at") or (None if checkout else default.at)
    )
    return _answer(_Report(record.body, record.title), where, explain)


def _answer(report: _Report, where: _Source, explain: bool) -> dict[str, Any]:
    diagnosis, brief = analyze(*report), None
    if where.checkout:
        from bot.cli.checkout import with_checkout

        diagnosis, brief, _ = with_checkout(diagnosis, *where)
    source = brief.to_dict() if brief else None
    answer = {**diagnosis.to_dict(), "source": source, "comment": render_diagnosis(diagnosis)}
    if explain:
        answer["explanation"] = [error.to_dict() for error in explain_ranking(*report)]
    return answer


def _show(report: _Report, where: _Source, explain: bool) -> None:
    from bot.cli.show_diagnosis import show_diagnosis
    from bot.cli.show_explanation import show_explanation

    if where.checkout:
        from bot.cli.checkout import with_checkout
        from bot.cli.show_brief import show_brief

        diagnosis, brief, links = with_checkout(analyze(*report), *where)
        show_diagnosis(diagnosis)
        if brief and diagnosis.crashes:
            show_brief(brief, links)
    else:
        show_diagnosis(analyze(*report))
    if explain:
        show_explanation(explain_ranking(*report))
