"""`--checkout` and `--at`: a diagnosis with what the project's own history says."""

import re
from pathlib import Path

from bot.cli.reports import BadCheckout
from bot.source.brief import Brief, Links
from bot.source.findings import informed
from bot.source.git import Git, Incomplete, Unreadable
from bot.source.reading import read_brief
from bot.source.report import clues_of
from classifier import Diagnosis

SECONDS = 120

_GITHUB = re.compile(r"(?:https://(?:[^/@]+@)?|(?:ssh://)?git@)github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?")


def with_checkout(
    diagnosis: Diagnosis, checkout: object, at: object
) -> tuple[Diagnosis, Brief | None, Links]:
    """`checkout` and `at` may come from a JSON line, so they may be anything."""
    if not isinstance(checkout, str) or not isinstance(at, str | None) or "\0" in checkout:
        raise BadCheckout('"checkout" and "at" must be strings')
    directory = Path(checkout).expanduser()
    try:
        brief, links = read_brief(directory, clues_of(diagnosis), SECONDS, at), _links(directory)
    except Incomplete as error:
        diagnosis.notes.append(f"The project's code is left out: {error}.")
        return diagnosis, None, Links()
    except Unreadable as error:
        raise BadCheckout(f"cannot read the checkout {checkout}: {error}") from None
    return informed(diagnosis, brief, links), brief, links


def _links(directory: Path) -> Links:
    """A fork's pull requests are its upstream's."""
    with Git(directory, SECONDS) as git:
        for remote in ("upstream", "origin"):
            address = git.run("config", "--default=", "--get", f"remote.{remote}.url").strip()
            if match := _GITHUB.fullmatch(address):
                return Links(f"https://github.com/{match[1]}")
    return Links()
