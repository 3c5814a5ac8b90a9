"""The one comment that the bot keeps on an issue."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from bot.comments.markdown import cell, code_span, fenced, folded, link, table
from bot.comments.matches import Earlier, duplicate_claim, similar_list
from classifier import Crash, Diagnosis, Frame, Remedy
from classifier.families import Family
from classifier.remedies import choose_remedies, is_request, remarks
from classifier.remedies.history import IN_COMMAND, Tried
from classifier.results import UNKNOWN
from classifier.similarity.noise import base_name

DEFAULT_MIN_CONFIDENCE = 0.6

_CONFIDENCE_WORDS = ((0.95, "very sure"), (0.8, "fairly sure"), (0.0, "best guess"))
_OUTCOMES = {IN_COMMAND: " (in your command)", "did-not-help": " (did not help)"}
_FRAMES_SHOWN = 5
_EVIDENCE_SHOWN = 3
_CRASHES_SHOWN = 8


def render_diagnosis(
    diagnosis: Diagnosis,
    min_confidence: float = DEFAULT_MIN_CONFIDENCE,
    about_repro: str = "",
    earlier: Sequence[Earlier] = (),
    chosen_by: str | None = None,
    takes_commands: bool = True,
) -> str | None:
    """The comment's Markdown, or None when the bot has nothing that the reporter lacks.

    `chosen_by` takes the place of the bot's confidence when a person chose the family.
    """
    if not diagnosis.crashes:
        return None
    crash, project = diagnosis.crashes[0], diagnosis.project
    claims = [duplicate_claim(match) for match in earlier if match.sure]
    shared = [similar_list([match for match in earlier if not match.sure]), about_repro]
    family = project.families.get(crash.family)
    own = project.tables.get(crash.family)
    tracked = own and own.tracking_issue
    has_news = tracked or (own and own.explanation) or not all(map(is_request, diagnosis.remedies))
    corrections = ["`/duplicate no`" for match in earlier if match.certainty == "likely"]
    if family and crash.confidence >= min_confidence and has_news:
        if not chosen_by:
            corrections.insert(0, "`/family ID`")
        noted = remarks(crash, diagnosis.facts, project)
        sureness = chosen_by or next(words for least, words in _CONFIDENCE_WORDS if crash.confidence >= least)
        tracking = f"Tracked in #{tracked}." if tracked else ""
        parts = [
            f"**Likely cause: {family.title}** ({sureness})",
            " ".join(filter(None, [family.explanation.strip(), noted.finding, tracking])),
            _advice(diagnosis.remedies) if diagnosis.remedies else "",
            _already_tried(noted.tried),
            *shared,
            _long_commands(diagnosis.remedies),
            _evidence(crash),
        ]
    elif claims:
        parts = shared
    elif requests := _requests(diagnosis, min_confidence):
        request, _, command = requests[0].text.partition("\n\n")
        parts = [
            "**The report does not show the cause yet**",
            f"Please {request} ({link('how', requests[0].source)})",
            command,
            *shared,
        ]
    else:
        return None
    others = _other_crashes(diagnosis.crashes[1:], min_confidence, project.families)
    footer = ""
    if corrections and takes_commands:
        footer = f"<sub>Wrong? Maintainers can write {' or '.join(corrections)}.</sub>"
    return "\n\n".join(filter(None, [*claims, *parts, others, footer]))


def _requests(diagnosis: Diagnosis, min_confidence: float) -> list[Remedy]:
    crash, remedies = diagnosis.crashes[0], diagnosis.remedies
    if crash.family != UNKNOWN and crash.confidence < min_confidence:
        # A guess too weak to name must not decide what is asked for either.
        remedies = choose_remedies([replace(crash, family=UNKNOWN)], diagnosis.facts)
    return list(filter(is_request, remedies))


def _advice(remedies: Sequence[Remedy]) -> str:
    lines = ["**Try**"]
    for number, remedy in enumerate(remedies, 1):
        sentence = remedy.text.partition("\n\n")[0]
        marker = f"{number}." if len(remedies) > 1 else "-"
        lines.append(f"{marker} {remedy.kind.capitalize()}: {sentence} ({link('source', remedy.source)})")
    return "\n".join(lines)


def _already_tried(tried: Sequence[Tried]) -> str:
    items = [f"{code_span(attempt.change, 80)}{_OUTCOMES.get(attempt.outcome, '')}" for attempt in tried]
    return f"Already tried: {', '.join(items)}." if items else ""


def _long_commands(remedies: Sequence[Remedy]) -> str:
    blocks = [(number, remedy.text.partition("\n\n")[2]) for number, remedy in enumerate(remedies, 1)]
    shown = [
        f"For step {number}:\n\n{block}" if len(remedies) > 1 else block for number, block in blocks if block
    ]
    return folded("Your command, ready to paste", "\n\n".join(shown)) if shown else ""


def _evidence(crash: Crash) -> str:
    named = (frame for frame in crash.frames if frame.function or frame.line)
    frames = [f"  at {_frame(frame)}" for frame in islice(named, _FRAMES_SHOWN)]
    parts = [fenced("\n".join([crash.excerpt or f"{crash.type}: {crash.message}", *frames]))]
    # The excerpt is above already.
    clues = [line for line in crash.evidence if line.strip() and line not in crash.excerpt][:_EVIDENCE_SHOWN]
    if clues:
        parts.append("\n".join(["What points to this cause:", *(f"- {code_span(line)}" for line in clues)]))
    parts.append(f"Family `{crash.family}`, confidence {min(crash.confidence, 0.99):.2f}.")
    return folded("Evidence", "\n\n".join(filter(None, parts)))


def _frame(frame: Frame) -> str:
    path = base_name(frame.file or frame.module or "")
    place = f"{path}:{frame.line}" if path and frame.line else path
    return f"{(frame.function or '?')[:120]}{f' ({place[:80]})' if place else ''}"


def _other_crashes(crashes: Sequence[Crash], min_confidence: float, families: Mapping[str, Family]) -> str:
    if not crashes:
        return ""
    rows = []
    for crash in crashes[:_CRASHES_SHOWN]:
        known = crash.family in families and crash.confidence >= min_confidence
        error = cell(": ".join(filter(None, [crash.type, crash.message])), 140)
        test = cell(crash.tests[0], 80) if crash.tests else ""
        rows.append([error, families[crash.family].title if known else "not known", test])
    columns = 3 if any(row[2] for row in rows) else 2
    body = table(["error", "likely cause", "test"][:columns], [row[:columns] for row in rows])
    if len(crashes) > _CRASHES_SHOWN:
        body += f"\n\nAnd {len(crashes) - _CRASHES_SHOWN} more."
    return folded(f"{len(crashes)} other error{'s' * (len(crashes) > 1)} in this report", body)
