"""A query as a URL or a command line gives it."""

import re
from collections.abc import Mapping
from typing import TypeVar, get_args

from bot.triage.models import VIEWS, Query, ReproState, Sort

SORTS: tuple[Sort, ...] = get_args(Sort)
REPRO_STATES: tuple[ReproState, ...] = get_args(ReproState)
# No signature comes from more of an error line.
MAX_SEARCH = 800
MAX_DAYS = 36_500
MAX_ISSUE_NUMBER = 2**31
MAX_PAGE = 1_000_000

T = TypeVar("T", bound=str)


class BadQuery(ValueError):
    """The message is for the person who asked, and holds none of their text."""


def parse_query(args: Mapping[str, str]) -> Query:
    """An empty value is one that was left out, as a form sends it. Other keys are ignored."""
    return Query(
        view=_choice(args, "view", tuple(VIEWS)) or "triage",
        search=_text(args, "q")[:MAX_SEARCH],
        family=_text(args, "family").lower(),
        assignee=_text(args, "assignee").removeprefix("@"),
        repro=_choice(args, "repro", REPRO_STATES),
        days=whole_number(args, "days", MAX_DAYS),
        sort=_choice(args, "sort", SORTS) or "priority",
        page=whole_number(args, "page", MAX_PAGE) or 1,
    )


def query_args(query: Query) -> dict[str, str]:
    defaults = vars(Query())
    given = {name: value for name, value in vars(query).items() if value != defaults[name]}
    return {"q" if name == "search" else name: str(value) for name, value in given.items()}


def whole_number(args: Mapping[str, str], key: str, most: int) -> int | None:
    if not (text := args.get(key, "").strip()):
        return None
    if not (re.fullmatch(r"[0-9]{1,18}", text) and 1 <= int(text) <= most):
        raise BadQuery(f"{key} must be a whole number from 1 to {most:,}.")
    return int(text)


def _text(args: Mapping[str, str], key: str) -> str:
    text = " ".join(args.get(key, "").split())
    if re.search("[\0\ud800-\udfff]", text):
        raise BadQuery(f"{key} holds a character that is not text.")
    return text


def _choice(args: Mapping[str, str], key: str, choices: tuple[T, ...]) -> T | None:
    if not (text := args.get(key, "").strip()):
        return None
    for choice in choices:
        if choice == text:
            return choice
    raise BadQuery(f"{key} must be one of {', '.join(choices)}.")
