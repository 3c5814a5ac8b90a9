"""The report's listings: the script, which may be in several parts, and the files that go with it."""

import ast
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from classifier import Diagnosis
from classifier.parsing.facts.stance import says_it_works
from classifier.parsing.page import Page
from repro_runner.plans.evidence import Evidence
from repro_runner.plans.scripts import only_defines, parsed, undefined_in, usual_imports

_MOST_BLOCKS = 20
_LONGEST_WRITTEN = 10_000
_IMPORT = r"(?:from \w[\w.]*+ )?import \w[\w., ]*+"
_LONE_IMPORT = re.compile(rf"(?m)(?:^(?:>>> )?|[`\"])({_IMPORT})(?:[`\"]|$)")
_IN_A_SENTENCE = re.compile(rf"`({_IMPORT};[^`\n]++)`")
_OPENS_SCRIPT = re.compile(r"(?m)\A(?:#.*\n|\s)*+(?:import \w[\w.]*+(?: as \w+)?$|from [\w.]+ import )")
_FILE = r"(\w[\w-]{0,60}\.(?:py|jsonl?|[ct]sv|txt|ya?ml|toml|xml|html|jinja|qasm))"
_WORDS = "my|the|contents?|of|file|here|is|this|save|as|with|and|where|create|a|contains"
_FILLER = rf"(?:(?:{_WORDS})(?![\w-]|\.\w)\W*+)*+"
_CAPTION = re.compile(rf"(?i)\W*+{_FILLER}{_FILE}\W*+{_FILLER}")
_FIRST_LINE = re.compile(rf"# *{_FILE} *\n")
_WRITTEN = re.compile(rf"(?ms)^(?:\$ )?cat (?=[^\n]*> ?{_FILE})[^\n]*<< ?['\"]?(\w++)[^\n]*+\n(.*?)^\2$")
_CURES = re.compile(r"workaround|solution|\bfix|instead|expect")
_CRASHES = re.compile(r"crash|seg\w* ?fault|fail|abort|error|dies|kill|hangs")
_FOLLOWS = re.compile(r"\b(?:then|next|finally|afterwards)\b")


@dataclass(frozen=True)
class Listing:
    text: str
    # The last sentence before it, in lower case.
    lead: str = ""
    name: str | None = None

    @property
    def works(self) -> bool:
        clause = re.split(r"\bbut\b|\bhowever\b", self.lead)[-1]
        return says_it_works(clause) or bool(_CURES.search(clause) and not _CRASHES.search(clause))


def read_listings(page: Page) -> list[Listing]:
    found: dict[str, Listing] = {}
    after = 0
    for block in page.blocks[:_MOST_BLOCKS]:
        lead = next((line for line in reversed(page.lines[after : block.start]) if line.strip()), "")[-300:]
        lines = (line for line in page.lines[block.start : block.end] if not line.startswith(("!", "%")))
        text, after = textwrap.dedent("\n".join(lines)).strip("\n") + "\n", block.end
        named = _FIRST_LINE.match(text) or _CAPTION.fullmatch(lead)
        if written := _WRITTEN.search(text[:_LONGEST_WRITTEN]):
            text, named = written[3], written
        found.setdefault(text, Listing(text, lead.lower().rpartition(". ")[2], named and named[1]))
    return list(found.values())


def side_files(listings: Sequence[Listing]) -> dict[str, str]:
    """By name: data, and the modules that another listing imports or names."""

    def is_used(name: str, own: str) -> bool:
        used = re.compile(rf"(?m)^ *(?:from|import) {re.escape(name[:-3])}\b|[\"']{re.escape(name)}[\"']")
        return any(other.text != own and used.search(other.text) for other in _sources(listings))

    named = ((each.name, each.text) for each in listings if each.name)
    return {name: text for name, text in named if not name.endswith(".py") or is_used(name, text)}


def whole_script(
    diagnosis: Diagnosis, page: Page, listings: Sequence[Listing], evidence: Evidence, project: str
) -> tuple[str | None, str | None]:
    """With the first line of any other source that may be the script, or belong to it."""
    beside = side_files(listings).values()
    sources = [each for each in _sources(listings) if each.text not in beside]
    first = diagnosis.facts.script
    # The parser joins fences that follow each other, and `cat > a.py <<EOF` is valid Python.
    if first and (first.startswith("cat ") or any(_holds(first, text) for text in beside)):
        first = None
    script = _start(first, sources, evidence, project)
    if script is None:
        return None if diagnosis.facts.commands else _one_line(diagnosis, page), None
    place = next((place for place, each in enumerate(sources) if _holds(script, each.text)), -1)
    left_out, crashes = None, place >= 0 and _CRASHES.search(sources[place].lead)
    for each in [] if evidence.runs(script) else sources[place + 1 :]:
        if _holds(script, each.text) or each.works or _lacking(f"{script}\n{each.text}") - _lacking(script):
            continue
        goes_on, blamed = bool(_lacking(each.text)), _CRASHES.search(each.lead)
        if _FOLLOWS.search(each.lead) or (goes_on and (blamed or _runs_nothing(script))):
            script = f"{script}\n{each.text}"
        elif not _runs_nothing(each.text) and (goes_on or _OPENS_SCRIPT.match(each.text)):
            other, script = (script, each.text) if blamed and not crashes else (each.text, script)
            left_out = left_out or next((line for line in other.split("\n") if line not in script), None)
    lacking = _lacking(script)
    for text in [*(each.text for each in reversed(sources)), first or ""]:
        if lacking and lacking - (fewer := _lacking(f"{text}\n{script}")) and not _holds(script, text):
            script, lacking = f"{text}\n{script}", fewer
    in_repr = any(crash.fatal_signal or "__repr__" in str(crash.frames) for crash in diagnosis.crashes[:1])
    return _as_shown(script, page) if in_repr else script, left_out


def _as_shown(script: str, page: Page) -> str:
    """A session shows the value of its last line, and that may be what crashes."""
    before, _, last = script.rstrip().rpartition("\n")
    tree = parsed(last) if f">>> {last}" in page.text or f"]: {last}" in page.text else None
    if tree and [type(node) for node in tree.body] == [ast.Expr] and not last.startswith("print("):
        return f"{before}\nrepr({ast.unparse(tree)})\n"
    return script


def _start(first: str | None, sources: Sequence[Listing], evidence: Evidence, project: str) -> str | None:
    """The parser's script stands unless another listing has the line that crashed, or it is said to work."""
    if not (first and evidence.runs(first)):
        traced = (each.text for each in sources if evidence.runs(each.text) and each.text.count("\n") > 1)
        if text := next(traced, None):
            return text
        if first is None or any(each.works and _holds(first, each.text) for each in sources):
            whole = (each for each in sources if not each.works and _is_script(each.text, project))
            first = next((each.text for each in whole), first)
    # The parser stops at a line that does not look like source, though the whole fence may be.
    return first and next((each.text for each in sources if _holds(each.text, first)), first)


def only_listing(page: Page) -> str | None:
    """A reply's script, fenced or not."""
    found = list(_sources(read_listings(page) or [Listing(page.text.strip() + "\n")]))
    return found[0].text if len(found) == 1 and _OPENS_SCRIPT.search(found[0].text) else None


def _one_line(diagnosis: Diagnosis, page: Page) -> str | None:
    """In a sentence. An import alone is the whole script if the crash came while importing."""
    importing = any(
        crash.type in ("ImportError", "ModuleNotFoundError")
        or any(frame.function == "<module>" and "__init__" in (frame.file or "") for frame in crash.frames)
        for crash in diagnosis.crashes[:1]
    )
    found = _IN_A_SENTENCE.search(page.text) or (_LONE_IMPORT.search(page.text) if importing else None)
    return f"{found[1]}\n" if found and parsed(found[1]) else None


def _sources(listings: Sequence[Listing]) -> Iterator[Listing]:
    """Output such as `Killed` or `a: 1` is valid Python too."""
    kinds = ast.Call | ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef | ast.Assign
    for each in listings:
        if (tree := parsed(each.text)) and any(isinstance(node, kinds) for node in ast.walk(tree)):
            yield each


def _is_script(text: str, project: str) -> bool:
    lacking = _lacking(text)
    return bool(_OPENS_SCRIPT.match(text) or (project in lacking and usual_imports(lacking, project)))


def _holds(script: str, text: str) -> bool:
    return f"\n{text}" in f"\n{script}"


def _lacking(source: str) -> set[str]:
    tree = parsed(source)
    return set(undefined_in(tree)) if tree else set()


def _runs_nothing(source: str) -> bool:
    tree = parsed(source)
    return tree is not None and (only_defines(tree) or "(" not in source)
