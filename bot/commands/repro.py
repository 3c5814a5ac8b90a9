"""`/repro` and its subcommands: from words to the calls of `bot.commands.runs`."""

import re
from dataclasses import replace
from typing import Any

from bot.commands import runs
from bot.commands.command import BadUsage, Call, Command
from bot.comments.markdown import code_span
from bot.core.plan import RunOptions
from bot.github.models import Role

_OPTIONS = [
    ("--ref R", "Run at this branch, tag or commit, or at a pull request as `#12@SHA`."),
    ("--runs N", "Repeat exactly this often."),
    ("--gpus N", "Use this many GPUs, whatever the report needs."),
    ("--runner NAME", "Use this runner, not the one that fits best."),
    ("--deep", "Take the longer time budget."),
    ("-- COMMAND", "Run this in place of the report's command. No shell reads it."),
]
_SEPARATOR = re.compile(r"(?:^|\s)--(?:\s|$)")
# Each number's least value.
_NUMBERS = {"--runs": 1, "--gpus": 0}
_NAMES = ("--ref", "--runner")


def parse_options(text: str, most_words: int = 0) -> tuple[RunOptions, list[str]]:
    """The options, and the words that are not options."""
    head, *tail = _SEPARATOR.split(text, maxsplit=1)
    given: dict[str, Any] = {}
    if tail:
        command = tail[0].strip()
        given["command"] = command[1:-1] if re.fullmatch(r"`[^`]+`", command) else command
        if not command:
            raise BadUsage("A command must follow `--`.")
    words = (word.strip("`") for word in head.split() if word != "\\")
    others: list[str] = []
    for word in words:
        option, has_value, value = word.partition("=")
        if word == "--deep":
            given["deep"] = True
        elif option in (*_NUMBERS, *_NAMES):
            given[option[2:]] = _value(option, value if has_value else next(words, ""))
        elif word.startswith("-") or len(others) == most_words:
            hint = "" if word.startswith("-") else " A command to run goes after `--`."
            raise BadUsage(f"{code_span(word, 60) or 'That'} is not understood.{hint}")
        else:
            others.append(word)
    return RunOptions(**given), others


def _value(option: str, text: str) -> str | int:
    if option in _NUMBERS:
        if not re.fullmatch(r"[0-9]{1,6}", text) or int(text) < _NUMBERS[option]:
            raise BadUsage(f"`{option}` takes a whole number from {_NUMBERS[option]}.")
        return int(text)
    if not text or text.startswith("-"):
        raise BadUsage(f"`{option}` takes a name.")
    return text


def _investigate(call: Call, text: str) -> None:
    runs.request_run(call, parse_options(text)[0])


def _bisect(call: Call, text: str) -> None:
    asked, words = parse_options(text, most_words=1)
    if words:
        if not (ends := re.fullmatch(r"(.+?)\.{2,3}(.*)", words[0])):
            raise BadUsage("Put two dots between the good revision and the bad one.")
        asked = replace(asked, good=ends[1], ref=ends[2] or asked.ref)
    runs.request_run(call, replace(asked, only_bisect=True))


def _find_fix(call: Call, text: str) -> None:
    runs.request_run(call, replace(parse_options(text)[0], find_fix=True))


def _verify(call: Call, text: str) -> None:
    asked, words = parse_options(text, most_words=1)
    if not words:
        raise BadUsage("Name the fix: a branch, a tag, a commit or a pull request's `#N`.")
    runs.request_run(call, replace(asked, fix=words[0]))


def _approve(call: Call, text: str) -> None:
    if not re.fullmatch(r"[0-9a-f]+", short_id := text.strip("` ").lower()):
        raise BadUsage("Name the id that came with the plan.")
    runs.approve_run(call, short_id)


def _cancel(call: Call, text: str) -> None:
    runs.cancel_runs(call)


COMMANDS = [
    Command(
        "repro",
        " ".join(f"[{name}]" for name, _ in _OPTIONS),
        "Reproduce the crash and test the remedies.",
        Role.WRITE,
        _investigate,
        others_may_ask=True,
        options=_OPTIONS,
    ),
    Command(
        "repro bisect", "[GOOD..BAD]", "Find the first bad commit.", Role.WRITE, _bisect, others_may_ask=True
    ),
    Command(
        "repro find-fix",
        "[--ref R]",
        "Find the commit that fixed it.",
        Role.WRITE,
        _find_fix,
        others_may_ask=True,
    ),
    Command(
        "repro verify",
        "REF_OR_PR",
        "Check that it crashes before a fix and passes after.",
        Role.WRITE,
        _verify,
        others_may_ask=True,
    ),
    Command("repro approve", "ID", "Run a plan that waits for approval.", Role.WRITE, _approve),
    Command("repro cancel", "", "Stop this issue's runs, and drop its requests.", Role.WRITE, _cancel),
]
