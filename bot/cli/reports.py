"""Reading reports from files, standard input and JSON lines, with one clear line when that fails."""

import gzip
import io
import json
import math
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NoReturn, cast

import click

from bot.cli.exports import issues_in
from classifier import ReportTooLarge
from classifier.analysis import MAX_REPORT_BYTES
from classifier.parsing.decoding import decode_lines, decode_report

_GZIP_MAGIC = b"\x1f\x8b"
_NOT_TEXT = {
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "a zip file",
    b"\x7fELF": "a binary or a core dump",
}
# JSON spells a character in up to six.
_MAX_LINE = 6 * MAX_REPORT_BYTES
MAX_EXPORT = 500_000_000
_STARTS_EXPORT = re.compile(r"\s*(?:\[\s*(?:\{|\]|$)|\{\s*$)")


class BadCheckout(ValueError):
    """The project's git directory, or the revision asked for, cannot be read."""


@dataclass(frozen=True)
class Record:
    """One line of a JSON lines file, or one item of an export. `problem` says why it holds no report."""

    line: int
    fields: dict[str, Any]
    problem: str | None = None
    unit: str = "line"

    @property
    def place(self) -> str:
        return f"{self.unit} {self.line}"

    @property
    def title(self) -> str:
        return self.fields.get("title") or ""

    @property
    def body(self) -> str:
        return self.fields.get("body") or ""


@contextmanager
def _opened(name: str) -> Iterator["io.BufferedReader[io.RawIOBase]"]:
    if name == "-" and sys.stdin is None:
        raise click.ClickException("standard input is closed")
    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as raw:
            stream = io.BufferedReader(cast(io.RawIOBase, raw))
            if stream.peek(2).startswith(_GZIP_MAGIC):
                stream = io.BufferedReader(cast(io.RawIOBase, gzip.GzipFile(fileobj=stream)))
            yield stream
    except (OSError, EOFError, zlib.error) as error:
        raise click.ClickException(
            f"cannot read {name}: {getattr(error, 'strerror', None) or error}"
        ) from None


def read_report(name: str) -> str:
    """The text of a file, which may be gzipped or in UTF-16; `-` is standard input."""
    with _opened(name) as stream:
        data = stream.read(MAX_REPORT_BYTES + 1)
    if len(data) > MAX_REPORT_BYTES:
        raise click.ClickException(f"{name}: {ReportTooLarge()}")
    if kind := next((kind for magic, kind in _NOT_TEXT.items() if data.startswith(magic)), None):
        raise click.ClickException(f"{name} is {kind}; give the error as text")
    return decode_report(data)


def read_records(name: str) -> Iterator[Record]:
    """Every line that is not blank, good or bad. An array or an indented object is read whole."""
    with _opened(name) as stream:
        every = enumerate(decode_lines(cast(BinaryIO, stream), stream.peek(4), _MAX_LINE), start=1)
        number, first = next((each for each in every if each[1].strip()), (0, ""))
        lines = chain([first], (line for _, line in every))
        if _STARTS_EXPORT.match(first):
            yield from _items(name, "\n" * (number - 1), lines)
        else:
            yield from _lines(number, lines)


def _items(name: str, blank_start: str, lines: Iterator[str]) -> Iterator[Record]:
    parts, size = [blank_start], 0
    for line in lines:
        if (size := size + len(line)) > MAX_EXPORT:
            raise click.ClickException(
                f"{name} has over {MAX_EXPORT:,} characters, too many to read whole;"
                " give one issue a line, as `--jq '.[]'` does"
            )
        parts.append(line)
    for number, issue in enumerate(issues_in("".join(parts)), start=1):
        yield _record(number, issue, "item")


def _lines(first: int, lines: Iterator[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, start=first):
        if len(line) < _MAX_LINE:
            yield from (_record(number, issue, "line") for issue in issues_in(line))
        else:
            while len(next(lines, "")) == _MAX_LINE:
                pass
            yield Record(number, {}, str(ReportTooLarge()))


def answer_lines(name: str, answer: Callable[[Record], dict[str, Any]]) -> NoReturn:
    """Print each line's answer as JSON, with its id. Bad lines are named, and make the exit status 1."""
    status = 0
    for record in read_records(name):
        problem = record.problem
        if not problem:
            try:
                key = record.fields.get("id", record.fields.get("number"))
                click.echo(json.dumps({"id": key, **answer(record)}))
                continue
            except (ReportTooLarge, BadCheckout) as error:
                problem = str(error)
        click.echo(f"{name}, {record.place}: {problem}", err=True)
        status = 1
    sys.exit(status)


def _record(number: int, fields: Any, unit: str) -> Record:
    if isinstance(fields, Exception):
        where = f" (line {fields.lineno})" if isinstance(fields, json.JSONDecodeError) else ""
        hint = "; each line must be one whole object" if unit == "line" else where
        return Record(number, {}, f"not JSON: {getattr(fields, 'msg', fields)}{hint}", unit)
    if not isinstance(fields, dict) or not fields.keys() & {"title", "body"}:
        return Record(number, {}, 'expected an object with "id", "title" and "body"', unit)
    if isinstance(fields.get("id"), float) and not math.isfinite(fields["id"]):
        return Record(number, {}, '"id" is not a finite number', unit)
    wrong = next((key for key in ("title", "body") if not isinstance(fields.get(key), str | None)), None)
    return Record(number, fields, f'"{wrong}" must be a string or null' if wrong else None, unit)
