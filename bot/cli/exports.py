"""Issues as `gh` and GitHub's APIs give them: in arrays, indented, back to back, or inside a reply."""

import json
import re
from collections.abc import Iterator
from typing import Any

_WRAPPERS = ("data", "repository", "search", "issues", "items", "nodes", "edges", "node")
# Files that were joined may each have begun with a byte order mark.
_NEXT_VALUE = re.compile(r"[^\s\ufeff]")
_NEXT_DOCUMENT = re.compile(r"^[\[{]", re.MULTILINE)
_IN_ADDRESS = re.compile(r"/([\w.-]+/[\w.-]+)/issues/\d+$")


def issues_in(text: str) -> Iterator[Any]:
    """What is not an issue comes out as it is, and what is not JSON as an error, for the caller to refuse."""
    decoder, found = json.JSONDecoder(strict=False), _NEXT_VALUE.search(text)
    while found:
        try:
            value, end = decoder.raw_decode(text, found.start())
            yield from _unwrapped(value)
        except (ValueError, RecursionError) as error:
            yield error
            found = _NEXT_DOCUMENT.search(text, found.end())
        else:
            found = _NEXT_VALUE.search(text, end)


def _unwrapped(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _unwrapped(item)
    elif not isinstance(value, dict):
        yield value
    elif value.keys() & {"title", "body"}:
        yield _plain(value)
    elif wrapper := next((key for key in _WRAPPERS if key in value), None):
        yield from _unwrapped(value[wrapper])
    else:
        yield value


def _plain(issue: dict[str, Any]) -> dict[str, Any]:
    """With `repo` as a name, and `comments` as a list."""
    repository = issue.get("repository")
    if isinstance(repository, dict):
        repository = repository.get("nameWithOwner") or repository.get("full_name")
    repository = repository or str(issue.get("repository_url") or "").rpartition("/repos/")[2]
    if not repository and (address := _IN_ADDRESS.search(str(issue.get("url")))):
        repository = address[1]
    plain = {**issue, "repo": issue.get("repo") or repository or None}
    if isinstance(comments := issue.get("comments"), dict):
        edges = (edge.get("node") for edge in comments.get("edges") or () if isinstance(edge, dict))
        plain["comments"] = comments.get("nodes") or list(edges)
    return plain
