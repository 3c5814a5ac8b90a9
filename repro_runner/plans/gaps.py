"""What a run needs beyond its own steps, and the sandbox cannot give."""

import ast
import re
import sys
from collections.abc import Sequence

from repro_runner.job import Step
from repro_runner.plans import questions
from repro_runner.plans.draft import Draft, quote
from repro_runner.plans.knowledge import arguments, is_a, known, last_part, value_of
from repro_runner.plans.places import Places
from repro_runner.plans.scripts import REMOTE, parsed

# A key that was masked is no blank: the server and its clients have the same mask.
_BLANK = re.compile(r"""^\[(?!masked\])[a-z_ -]+\]$|^\{[A-Za-z_]+\}?$|": *"?(<[A-Z][A-Z\d_]+>)""")
_BLANK_IN_SOURCE = re.compile(r"""["'](<?(?:[A-Z_]{1,40}_HERE|(?i:your)[_-][\w-]{1,40})>?)["']""")


def note_gaps(steps: Sequence[Step], places: Places, set_up: Sequence[str]) -> None:
    draft = places.draft
    _note_in_commands(steps, draft)
    program, *rest = steps[-1].argv
    target = rest[0] if rest and program.startswith("python") else "-"
    if not (re.search(r"^-|/|\.py$", target) or places.has(target)):
        draft.lacks(f"{quote(target)} is no script that Python could run.", questions.COMMAND)
    source = "\n".join(draft.files.values())
    code = "\n".join(line for line in source.split("\n") if not line.lstrip().startswith("#"))
    if sign := next((sign for sign in known()["files"]["online"] if sign in code), None):
        draft.missing.append(f"The script's {quote(sign.strip('.('))} needs the network, and runs have none.")
    if blank := _BLANK_IN_SOURCE.search(code):
        draft.lacks(f"{quote(blank[1])} is a blank to fill in.", questions.SCRIPT)
    if places.recipe.min_gpus and value_of(steps[-1].argv, "--device") == "cpu":
        draft.missing.append("It needs a build for the CPU, and the repository's is for GPUs.")
    if modules := _strange_imports(places, " ".join(set_up)):
        draft.missing.append(
            f"The script imports {', '.join(map(quote, modules[:4]))}, "
            "which the checkout lacks and the set-up may not install."
        )


def _note_in_commands(steps: Sequence[Step], draft: Draft) -> None:
    for _, flag, _, _ in arguments(steps[-1].argv):
        if is_a(flag, "peers"):
            draft.missing.append(f"With {quote(flag)} it needs other servers, and a job starts one.")
    for step in (*steps, *(steps[-1].serving.clients if steps[-1].serving else [])):
        for word in step.argv:
            if blank := _BLANK.search(word):
                draft.lacks(f"{quote(blank[1] or blank[0])} is a blank to fill in.", questions.COMMAND)
        for _, flag, _, value in arguments(step.argv):
            if REMOTE.match(value) and not is_a(flag, "text"):
                draft.lacks(
                    f"The command reads {quote(value)}, and runs have no network.",
                    questions.without(quote(value)),
                )


def _strange_imports(places: Places, set_up: str) -> list[str]:
    """Of the reporter's own modules, or of packages that few projects install."""
    if places.checkout.files is None:
        return []
    nodes = [node for tree in map(parsed, places.draft.files.values()) if tree for node in tree.body]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += ["." * node.level + (node.module or "") for node in nodes if isinstance(node, ast.ImportFrom)]
    own = f"{places.checkout.name} {places.recipe.package or ''} {set_up}".replace("-", "_")
    there = {*sys.stdlib_module_names, *known()["files"]["packages"], *re.findall(r"\w+", own.lower())}
    there |= {
        part.partition(".")[0].lower() for path in places.checkout.files for part in path.split("/")
    } - {""}
    there |= {last_part(name).removesuffix(".py").lower() for name in places.draft.files}
    tops = dict.fromkeys(name.partition(".")[0] or name for name in names)
    return [name for name in tops if name.lower() not in there]
