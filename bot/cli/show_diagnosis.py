"""A diagnosis for people at a terminal."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from bot.core.words import counted
from classifier import Crash, Diagnosis, Frame
from classifier.families import built_in_families
from classifier.remedies import remarks
from classifier.similarity.noise import base_name, is_noise

_FRAMES_SHOWN = 6
_TESTS_SHOWN = 3
_LINE_LENGTH = 300
# A report is a stranger's text, and must not steer the terminal.
_CONTROL_CHARACTERS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)])


def plain(text: str, style: str = "") -> Text:
    return Text(text.translate(_CONTROL_CHARACTERS), style)


def _with_code(markdown: str) -> Text:
    """Colour the code spans. Rich's Markdown takes longer to import than the whole analysis."""
    text = Text()
    for position, part in enumerate(markdown.replace("``", "`").split("`")):
        text += plain(part, "cyan" if position % 2 else "")
    return text


def show_diagnosis(diagnosis: Diagnosis) -> None:
    console = Console(highlight=False)
    if not diagnosis.crashes:
        console.print("No crash found in this report.")
    else:
        _show_cause(console, diagnosis)
        _show_findings(console, diagnosis)
        _show_remedies(console, diagnosis)
        _show_facts(console, diagnosis)
    for note in diagnosis.notes:
        console.print(plain(f"Note: {note}", "yellow"))


def _show_cause(console: Console, diagnosis: Diagnosis) -> None:
    crash = diagnosis.crashes[0]
    if family := built_in_families().get(crash.family):
        console.print(Text(f"Family: {family.title}", "bold"))
        console.print(Text(f"{crash.family}, {min(crash.confidence, 0.99):.0%} sure\n", "dim"))
        finding = remarks(crash, diagnosis.facts).finding
        console.print(_with_code(" ".join(filter(None, [family.explanation.strip(), finding]))))
    else:
        console.print(Text("A crash of no known family", "bold"))
    console.print()
    for line in crash.excerpt.splitlines():
        console.print(plain(f"  {line[:_LINE_LENGTH]}", "red"), soft_wrap=True)
    frames = [frame for frame in crash.frames if frame.function and not is_noise(frame)]
    for frame in frames[:_FRAMES_SHOWN]:
        console.print(_frame(frame), no_wrap=True, overflow="ellipsis")
    if frames and (hidden := len(crash.frames) - len(frames[:_FRAMES_SHOWN])):
        console.print(Text(f"    and {counted(hidden, 'more frame')} (--json has them all)", "dim"))


def _frame(frame: Frame) -> Text:
    name = base_name(frame.file or frame.module or "")
    place = f"{name}:{frame.line}" if frame.line else name
    return plain(f"    at {(frame.function or '?')[:_LINE_LENGTH]}  ") + plain(place, "dim")


def _show_findings(console: Console, diagnosis: Diagnosis) -> None:
    for finding in diagnosis.findings:
        if finding.names_cause:
            heading = _with_code(f"\n{finding.heading}: {finding.title}")
            heading.stylize("bold")
            console.print(heading)
            console.print(_with_code(finding.explanation))


def _show_remedies(console: Console, diagnosis: Diagnosis) -> None:
    if diagnosis.remedies:
        console.print(Text("\nTry", "bold"))
    for number, remedy in enumerate(diagnosis.remedies, 1):
        sentence, _, block = remedy.text.partition("\n\n")
        # The terminal wraps these itself, so that a command can be copied whole.
        console.print(
            Text(f"  {number}. {remedy.kind.capitalize()}: ") + _with_code(sentence), soft_wrap=True
        )
        for line in block.strip().splitlines()[1:-1]:
            console.print(plain(f"     {line}", "cyan"), soft_wrap=True)
        if remedy.source:
            console.print(Text(f"     {remedy.source}", "dim"), soft_wrap=True)


def _show_facts(console: Console, diagnosis: Diagnosis) -> None:
    crash, facts = diagnosis.crashes[0], diagnosis.facts
    more_tests = [f"and {len(crash.tests) - _TESTS_SHOWN} more"] if len(crash.tests) > _TESTS_SHOWN else []
    rows = {
        "Evidence": [
            line for line in crash.evidence if line.removeprefix(f"{crash.type}: ") not in crash.excerpt
        ],
        "Signature": [f"{crash.signature} (generic)" if crash.generic else crash.signature],
        "Tests": crash.tests[:_TESTS_SHOWN] + more_tests,
        "Command": facts.commands[:1],
        "Revisions": [f"good {facts.good or '?'}, bad {facts.bad or '?'}"] if facts.good or facts.bad else [],
        "Environment": [", ".join(f"{name} {value}" for name, value in facts.environment.items())],
        "Works with": [", ".join(f"{name} {value}" for name, value in facts.works_with.items())],
        "Circumstances": [", ".join(sorted(facts.circumstances))],
        "Also found": [_summary(other) for other in diagnosis.crashes[1:]],
    }
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    for name, lines in rows.items():
        if any(lines):
            table.add_row(name, plain("\n".join(line[:_LINE_LENGTH] for line in lines)))
    console.print()
    console.print(table)


def _summary(crash: Crash) -> str:
    return f"{crash.family}: {crash.signature[:120]}"
