"""The one comment that the bot keeps on an issue."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from bot.comments.capture import render_capture_request
from bot.comments.markdown import cell, code_span, fenced, folded, link, table
from bot.comments.matches import Earlier, duplicate_claim, similar_list
from bot.core.words import counted
from classifier import Crash, Diagnosis, Finding, Frame, Remedy
from classifier.families import Family
from classifier.findings.finding import HEADINGS
from classifier.findings.speaking import DEFAULT_MIN_CONFIDENCE, History, Rules, what_to_say
from classifier.remedies.history import IN_COMMAND, Tried
from classifier.similarity.noise import base_name, is_noise

NO_CAUSE_YET = "**The report does not show the cause yet**"
NO_KNOWN_CAUSE = "**No known cause fits this crash**"

_OUTCOMES = {IN_COMMAND: " (in your command)", "did-not-help": " (did not help)"}
_FRAMES_SHOWN = 5
_EVIDENCE_SHOWN = 3
_CRASHES_SHOWN = 8


@dataclass(frozen=True)
class Surroundings:
    """What the repository and the thread add to a diagnosis."""

    earlier: Sequence[Earlier] = ()
    # Such as "set by a maintainer", when a person chose the family.
    chosen_by: str | None = None
    about_repro: str = ""
    # Whether a command in a comment would be obeyed.
    takes_commands: bool = True
    # What a search of releases proved, on this issue or on the one that it duplicates.
    proved: str = ""
    # The repository's address, if it has the capture script.
    capture_page: Callable[[], str | None] = lambda: None


def render_diagnosis(diagnosis: Diagnosis, min_confidence: float = DEFAULT_MIN_CONFIDENCE) -> str | None:
    """The comment's Markdown with default settings and no history, or None when the bot would stay quiet."""
    return render_comment(diagnosis, Rules(min_confidence=min_confidence), Surroundings())


def render_comment(diagnosis: Diagnosis, rules: Rules, around: Surroundings) -> str | None:
    sure = [match for match in around.earlier if match.sure]
    confirmed = any(match.certainty == "confirmed" for match in sure)
    history = History(
        "confirmed" if confirmed else "likely" if sure else None, bool(around.chosen_by), bool(around.proved)
    )
    findings = what_to_say(diagnosis, rules, history)
    if findings is None:
        return None
    shared = [similar_list([match for match in around.earlier if not match.sure]), around.about_repro]
    corrections = ["`/duplicate no`" for match in sure if match.certainty == "likely"]
    if not findings:
        parts = shared
    elif findings[0].names_cause:
        if not around.chosen_by:
            corrections.insert(0, "`/family ID`")
        lead = findings[0]
        parts = [
            *_cause(lead, around.chosen_by if lead.needs_family else None),
            *map(_other_cause, findings[1:]),
            f"{link('The line that failed', diagnosis.failing_line)}." if diagnosis.failing_line else "",
            *shared,
            _long_commands(lead.remedies),
            _evidence(diagnosis.crashes[0], lead),
        ]
    elif _may_be_captured(diagnosis, findings[0]) and (page := around.capture_page()):
        system = diagnosis.facts.environment.get("os")
        parts = [NO_CAUSE_YET, render_capture_request(page, diagnosis.facts.commands, system), *shared]
    else:
        request, _, command = findings[0].remedies[0].text.partition("\n\n")
        parts = [NO_CAUSE_YET, f"Please {request} ({link('how', findings[0].source)})", command, *shared]
    others = _other_crashes(diagnosis.crashes[1:], rules.min_confidence, diagnosis.project.families)
    footer = ""
    if corrections and around.takes_commands:
        footer = f"<sub>Wrong? Maintainers can write {' or '.join(corrections)}.</sub>"
    return "\n\n".join(filter(None, [*map(duplicate_claim, sure), around.proved, *parts, others, footer]))


def render_what_it_shows(crash: Crash, around: Surroundings) -> str | None:
    """Takes the place of a request that was answered, or of a finding that newer evidence has overtaken."""
    if crash.formats == ["mention"]:
        return None
    error = code_span(": ".join(filter(None, [crash.type, crash.message])), 140)
    telling = [code_span(_frame(frame)) for frame in crash.frames if frame.function and not is_noise(frame)]
    where = f" in {', called from '.join(telling[:2])}" if telling else ""
    similar = similar_list([match for match in around.earlier if not match.sure])
    parts = [NO_KNOWN_CAUSE, f"The thread now shows {error}{where}.", similar, around.about_repro]
    return "\n\n".join(filter(None, parts))


def _may_be_captured(diagnosis: Diagnosis, request: Finding) -> bool:
    """Nobody is asked twice, and a server's log is not in its client's output."""
    return diagnosis.facts.captured is None and not request.id.endswith("-log")


def _cause(finding: Finding, chosen_by: str | None) -> list[str]:
    heading = f"**{finding.heading}: {finding.title}**"
    if chosen_by:
        heading = f"**{HEADINGS['proved']}: {finding.title}** ({chosen_by})"
    advice = _advice(finding.remedies) if finding.remedies else ""
    return [heading, finding.explanation, advice, _already_tried(finding.tried)]


def _other_cause(finding: Finding) -> str:
    remedy = finding.remedies[0].text.partition("\n\n")[0]
    return f"If not, perhaps {finding.title}: {remedy}{_source(finding.remedies[0])}"


def _source(remedy: Remedy) -> str:
    """A checkout with no address on GitHub gives nothing to link."""
    return f" ({link('source', remedy.source)})" if remedy.source else ""


def _advice(remedies: Sequence[Remedy]) -> str:
    lines = ["**Try**"]
    for number, remedy in enumerate(remedies, 1):
        sentence = remedy.text.partition("\n\n")[0]
        marker = f"{number}." if len(remedies) > 1 else "-"
        lines.append(f"{marker} {remedy.kind.capitalize()}: {sentence}{_source(remedy)}")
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


def _evidence(crash: Crash, finding: Finding) -> str:
    named = (frame for frame in crash.frames if frame.function or frame.line)
    frames = [f"  at {_frame(frame)}" for frame in islice(named, _FRAMES_SHOWN)]
    parts = [fenced("\n".join([crash.excerpt or f"{crash.type}: {crash.message}", *frames]))]
    # The excerpt is above already.
    known = f"{crash.type}: {crash.message}\n{crash.excerpt}"
    clues = [line for line in finding.evidence if line.strip() and line not in known][:_EVIDENCE_SHOWN]
    if clues:
        parts.append("\n".join(["What points to this cause:", *(f"- {code_span(line)}" for line in clues)]))
    parts.append(f"Finding `{finding.id}`, family `{crash.family}`.")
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
    return folded(f"{counted(len(crashes), 'other error')} in this report", body)
