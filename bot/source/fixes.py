"""How likely each later change is to be the fix, and when to say so."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from bot.source.changes import Change
from bot.source.checkout import Commit
from bot.source.clues import Clues, words_in
from bot.source.code import Statement

Signs = dict[str, float]

# A logistic regression. `benchmarks/source_fixes.py` fits it, and cross-validates it by project.
WEIGHTS = {
    "bias": -5.3,
    "in_function": 0.89,
    "nearness": 3.48,
    "errors_name": 1.06,
    "statements_name": 0.44,
    "guard": 0.22,
    "size": -0.49,
    "says_fix": 0.73,
    "closes_an_issue": 1.85,
    "title": 2.95,
    "subject_in_report": 2.89,
    "error_in_message": 1.3,
    "earlier": -0.48,
}
SURE = 0.65
# For a change that does not call itself a fix: features and tidying rewrite failing lines too.
_SURE_UNSAID = 0.75
# Below this, a change elsewhere in the trace's files is no lead.
_WORTH_A_LOOK = 0.02

_FIX = re.compile(r"(?i)fix|\bbug|crash|\b(?:error|fail|resolve|handle|avoid|prevent|correct|broken)")
_CLOSES = re.compile(r"(?i)(?:fix|close|resolve)\w{0,3}:? (?:issue )?(?:#|http)")
_MESSAGE = re.compile(r"""raise |try:|except\b|\w+ = \(?\s*f?["']""")
_BETTER_MESSAGE = re.compile(
    r"(?i)\b(?:better|improved?|clear(?:er)?|helpful|informative) (?:\S+ ){0,2}"
    r"(?:error|exception|message)s?\b(?! handling)"
)
_IDENTIFIER = re.compile(r"[A-Za-z_]\w+")
_QUOTED = re.compile(r"""['"`]([A-Za-z_][\w.]*)['"`]|(\w+)\(\)""")
_EMPTY_NAMES = frozenset({"self", "return", "if", "in", "for", "not", "is", "None"})
_GUARD_STATEMENTS = 3


def likeliest_first(
    changes: Sequence[Change], signs: Sequence[Signs], weights: Mapping[str, float] = WEIGHTS
) -> list[tuple[Change, float]]:
    """Each lead with its chance of being the fix. One that was reverted has none, nor has its revert."""
    reverts = [change.commit for change in changes if change.commit.is_revert]
    ranked = []
    for change, found in zip(changes, signs, strict=True):
        odds = weights["bias"] + sum(weights[name] * value for name, value in found.items())
        undone = change.commit.is_revert or any(revert.reverts(change.commit) for revert in reverts)
        chance = 0.0 if undone else 1 / (1 + math.exp(-odds))
        if change.edits or chance >= _WORTH_A_LOOK:
            ranked.append((change, chance))
    return sorted(ranked, key=lambda pair: -pair[1])


def likely_fix(ranked: Sequence[tuple[Change, float]]) -> str | None:
    """Only a change to the failing code, which the reporter surely lacks."""
    for change, chance in ranked[:1]:
        said = _FIX.search(change.commit.subject) or _CLOSES.search(change.commit.message)
        sure = chance >= (SURE if said else _SURE_UNSAID)
        if sure and change.edits and not change.may_have and not _only_explains(change):
            return change.commit.id
    return None


def _only_explains(change: Change) -> bool:
    """A better message looks like a fix by every sign, and the program still fails."""
    touched = [statement.text for edit in change.edits for statement in edit.added + edit.removed]
    raises = [any(each.text.startswith("raise ") for each in edit.added) for edit in change.edits]
    reworded = any(raises) and all(map(_MESSAGE.match, touched))
    return reworded or bool(_BETTER_MESSAGE.search(change.commit.subject))


def signs_of(clues: Clues, changes: Sequence[Change], subjects: Sequence[str]) -> list[Signs]:
    """`changes` are oldest first. The project's recent `subjects` tell which words are rare in it."""
    wording = _Wording(clues, subjects)
    quoted = _QUOTED.finditer(clues.message[:500])
    named = {part for match in quoted for part in (match[1] or match[2]).split(".")}
    found, earlier = [], 0
    for change in changes:
        found.append(_of_diff(change, named) | wording.of(change.commit) | {"earlier": math.log1p(earlier)})
        earlier += bool(change.edits)
    return found


def _of_diff(change: Change, named: set[str]) -> Signs:
    edits = [edit for edit in change.edits if not edit.deleted]
    # Only while the statement is as it crashed can a change to it be the cure.
    fresh = [edit for edit in edits if edit.before.intact]
    above = [edit for edit in fresh if edit.distance <= 0]
    return {
        "in_function": bool(edits),
        "nearness": max((1 / (1 + e.before.rank) / (1 - e.distance / 3) for e in above), default=0),
        "errors_name": any(named & _names(edit.added + edit.removed) for edit in edits),
        "statements_name": any(_names(e.added + e.removed) & _names([e.before.failing]) for e in fresh),
        "guard": any(
            statement.text.startswith(("if ", "try", "elif "))
            for edit in above
            if edit.distance >= -_GUARD_STATEMENTS
            for statement in edit.added
        ),
        "size": math.log1p(sum(len(edit.added) + len(edit.removed) for edit in change.edits)),
    }


def _names(statements: Iterable[Statement]) -> set[str]:
    return {name for statement in statements for name in _IDENTIFIER.findall(statement.text)} - _EMPTY_NAMES


class _Wording:
    def __init__(self, clues: Clues, subjects: Sequence[str]) -> None:
        self._title = set(clues.title)
        self._error = words_in(clues.message[:200])
        self._report = self._title | self._error | set(clues.opening)
        self._counts = Counter(word for subject in subjects for word in words_in(subject))
        # A short history says little of which words are rare.
        self._total = len(subjects) + 200

    def of(self, commit: Commit) -> Signs:
        message = commit.message[:2000]
        subject, rarity = words_in(commit.subject), self._rarity
        both = max(1, math.sqrt(rarity(self._title) * rarity(subject)))
        return {
            "says_fix": bool(_FIX.search(commit.subject)),
            "closes_an_issue": bool(_CLOSES.search(message)),
            "title": math.sqrt(rarity(self._title & subject) / both),
            "subject_in_report": rarity(subject & self._report) / max(10, rarity(subject)),
            "error_in_message": rarity(self._error & words_in(message)) / max(10, rarity(self._error)),
        }

    def _rarity(self, words: set[str]) -> float:
        return sum(math.log(self._total / (self._counts[word] + 2)) for word in words)
