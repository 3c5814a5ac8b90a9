"""What the reporter knows of a remedy already: the error told them, or they tried it."""

from dataclasses import dataclass

from classifier.families.schema import RemedySpec
from classifier.parsing.facts.shell import is_flag
from classifier.patterns import Pattern
from classifier.phrases import has_phrase
from classifier.remedies.changes import describe_change, find_flag, flag_name
from classifier.remedies.situation import Situation
from classifier.results import Change

IN_COMMAND = "in-command"

_NUMBER = Pattern(r"([0-9]*\.?[0-9]++)([kmg])?b?")


@dataclass(frozen=True, slots=True)
class Tried:
    """`outcome` is an `Attempt`'s, or IN_COMMAND when the command that crashed has the change."""

    change: str
    outcome: str


def error_advises(spec: RemedySpec, change: Change | None, situation: Situation) -> bool:
    error = situation.lower_error
    if has_phrase(error, spec.known_as):
        return True
    if change is None:
        return False
    names = (
        [name for name, _ in change.env] + [*change.wrapper[:1]] + ([change.edit.new] if change.edit else [])
    )
    for flag in (flag_name(word) for word in change.flags if word.startswith("--")):
        names.append(flag)
        keyword = flag[2:].replace("-", "_")
        # A dump of the settings names every option; advice names one bare, or with the value to give it.
        if "_" in keyword and (f"{keyword}=" not in error or f"{keyword}=true" in error):
            names.append(keyword)
    return any(name.lower() in error for name in names if len(name) > len("gdb"))


def find_tried(spec: RemedySpec, change: Change | None, situation: Situation) -> Tried | None:
    matching = [attempt for attempt in situation.facts.tried if _is_attempt(attempt.change, spec, change)]
    attempts = [Tried(attempt.change, attempt.outcome) for attempt in matching]
    stated = [attempt for attempt in attempts if attempt.outcome != "unstated"]
    in_command = change and _in_command(spec, change, situation)
    return next(iter([*stated, *([Tried(in_command, IN_COMMAND)] if in_command else []), *attempts]), None)


def _is_attempt(attempt: str, spec: RemedySpec, change: Change | None) -> bool:
    if has_phrase(attempt.lower(), spec.known_as):
        return True
    if change is None:
        return False
    name, _, value = _plain(attempt).replace(" ", "=", 1).partition("=")
    if any(name == variable and value in ("", setting) for variable, setting in change.env):
        return True
    if change.flags:
        # The same option, as a flag or as a keyword argument.
        flag = name if is_flag(name) else f"--{name}"
        return (
            _uses_flag([flag, *([value] if value not in ("", "True") else [])], spec, change, bare=True)
            is not None
        )
    return attempt in change.wrapper[:1] or (change.edit is not None and attempt == change.edit.new)


def _plain(text: str) -> str:
    return text.replace('"', "").replace("'", "")


def _in_command(spec: RemedySpec, change: Change, situation: Situation) -> str | None:
    """The change, as the command that crashed has it."""
    if situation.command is None or change.edit:
        return None
    words = _plain(str(situation.command)).replace("$env:", "").replace(";", " ").split()
    if not all(any(w.startswith(f"{name}=") and value in w for w in words) for name, value in change.env):
        return None
    if change.wrapper and change.wrapper[0] not in words:
        return None
    return _uses_flag(words, spec, change, bare=False) if change.flags else describe_change(change)


def _uses_flag(words: list[str], spec: RemedySpec, change: Change, bare: bool) -> str | None:
    """The change's first flag in `words`, if its value goes as far as ours. `bare` accepts it with none."""
    assert spec.change is not None
    ours = "=".join(change.flags[:2] if not is_flag(change.flags[:2][-1]) else change.flags[:1])
    wanted = ours.partition("=")[2]
    # `replaces` holds opposites too, which only a value can tell from other spellings.
    for flag in [change.flags[0], *(spec.change.replaces if wanted else ())]:
        if found := find_flag(words, flag, takes_value=bool(wanted)):
            theirs = "=".join(words[found]).partition("=")[2]
            if theirs == wanted or (bare and not theirs) or goes_as_far(theirs, wanted, spec.change.bound):
                return " ".join(words[found])
    return None


def goes_as_far(theirs: str, ours: str, bound: str | None) -> bool:
    their_number, our_number = _number(theirs), _number(ours)
    if their_number is None or our_number is None:
        return False
    if bound is None:
        # Nothing says which way is better, so their own choice stands.
        return True
    # To these programs, zero means "as much as possible".
    return 0 < their_number <= our_number if bound == "at-most" else their_number >= our_number


def _number(text: str) -> float | None:
    """`0.9`, `32k` or `8gb`."""
    found = _NUMBER.fullmatch(text.lower())
    return float(found[1]) * 1024 ** " kmg".index(found[2] or " ") if found else None
