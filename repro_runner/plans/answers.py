"""The reporter's replies that answer a question: a yes, a command, a script or a version."""

import re
from dataclasses import dataclass

from classifier import Diagnosis

_MOST_WORDS = 40
_MOST_REPLIES = 20
# It tells of something else that they tried.
_ANOTHER_RUN = re.compile(
    r"(?i)\b(?:work(?:s|ed|ing|around)|fix(?:e[sd])?|solved|fine|pass(?:e[sd])|instead)\b"
)
_YES = re.compile(
    r"(?i)(?:\W*+(?:yes|yep|yeah|correct|confirmed|exactly|right|that(?:['’]s| is)(?: it| all)?|it is)\b)++"
    r"\W*+(?:thanks|thank you)?\W*+"
)
_VERSION = re.compile(
    r"(?<![\w./-])(v?\d+\.\d+[\w.+-]*\w|v?\d+\.\d|b\d{4,5}|(?=\d*[a-f])[\da-f]{7,40})(?![\w/-])"
)
_OF_A_VERSION = re.compile(
    r"(?i)\b(?:it|is|was|s|i|m|am|the|on|at|use|using|version|commit|release|build)\b|\W"
)


@dataclass(frozen=True)
class Answer:
    # With its fences.
    text: str
    commands: list[str]
    confirms: bool


def read_answers(diagnosis: Diagnosis) -> list[Answer]:
    """The latest first."""
    if (page := diagnosis.page) is None:
        return []
    answers = []
    own = [post for post in range(len(page.comment_starts), 0, -1) if post not in page.bystanders]
    for post in own[:_MOST_REPLIES]:
        rows = [row for row in page.rows_of(post)[:2000] if page.lines[row].strip() not in page.quoted - {""}]
        lines, prose, inside = [], "", None
        for row in rows:
            if (block := page.block_at(row)) != inside:
                lines += ["```"] * (bool(block) + bool(inside))
            lines.append(page.lines[row])
            prose, inside = prose + ("" if block else f" {page.lines[row]}"), block
        text = "\n".join([*lines, *["```"] * bool(inside)])
        commands = [line for line in diagnosis.facts.commands if _squeezed(line) in _squeezed(text)]
        words = len(prose.split()) - sum(len(c.split()) for c in commands if _squeezed(c) in _squeezed(prose))
        if words <= _MOST_WORDS and not _ANOTHER_RUN.search(prose):
            # Of two that start alike, the reply holds the longer.
            commands = [c for c in commands if sum(c in other for other in commands) == 1]
            # A yes that follows somebody's question answers that.
            asked = post - 1 in page.bystanders and any("?" in page.lines[r] for r in page.rows_of(post - 1))
            answers.append(Answer(text, commands, not asked and bool(_YES.fullmatch(text))))
    return answers


def answered_version(answers: list[Answer], project: str) -> str | None:
    for answer in answers:
        found = _VERSION.search(answer.text[:200])
        rest = answer.text.replace(found[1], "").lower().replace(project.lower(), "") if found else ""
        if found and not _OF_A_VERSION.sub("", rest):
            return found[1]
    return None


def _squeezed(text: str) -> str:
    return re.sub(r"[\s\\]+", "", text)
