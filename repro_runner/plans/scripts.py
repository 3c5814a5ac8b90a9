"""Fit the reporter's script to this machine, and find what it lacks. It is parsed, never run."""

import ast
import builtins
import re
import warnings
from collections.abc import Collection, Iterator

from repro_runner.job import MODEL_ID
from repro_runner.plans import questions
from repro_runner.plans.draft import quote
from repro_runner.plans.hardware import refuse_several_nodes_in
from repro_runner.plans.knowledge import known
from repro_runner.plans.places import Places, Use, module_of
from repro_runner.plans.servers import on_loopback

_VISIBILITY = re.compile(
    r"""(?m)^([ \t]*)os\.environ\[["'](\w+_VISIBLE_DEVICES)["']\] *= *["'](\d[\d, ]*)["'].*$"""
)
REMOTE = re.compile(r"(?:https?|s3a?|gc?s|hf|hdfs|az|oss|ftp)://(?!localhost|127\.|0\.0\.0\.0)")
_MOST_NAMED = 4


def fit_script(source: str, places: Places, *, port: int | None, error_type: str) -> str:
    """`port` is that of the server, when the script is its client."""
    draft = places.draft
    refuse_several_nodes_in(source)
    # A key that was masked is no name to define.
    source = re.sub(r"(?<==)( ?)\[masked\]", r'\1"[masked]"', source)
    for found in _VISIBILITY.finditer(source):
        draft.visible_gpus = found[3].count(",") + 1
        draft.dropped(found[2], "the runner chooses the GPUs")
    source = _VISIBILITY.sub(r"\1pass", source)
    if (tree := parsed(source)) is None:
        return source
    strings = list(_strings(tree))
    contexts: dict[str, str] = {}
    for text, context in strings:
        # The first use that tells what it is decides: a file that is read and then saved must be there.
        if text not in contexts or _use(text, contexts[text]) == "input" != _use(text, context):
            contexts[text] = context
    written = {text for text, context in contexts.items() if _use(text, context) == "output"}
    for text, context in contexts.items():
        # What is read may be what was written, with an ending added.
        use = "output" if text in written or text.rpartition(".")[0] in written else _use(text, context)
        if (new := _fitted(text, context, use, places, port)) != text:
            source = source.replace(f'"{text}"', repr(new)).replace(f"'{text}'", repr(new))
    for module in re.findall(r"(?m)^ *(?:from|import) (\w+)", source):
        places.provide(f"{module}.py")
    undefined = undefined_in(tree) if error_type != "NameError" else []
    lines = usual_imports(undefined, module_of(places.recipe, places.checkout))
    if lines and "__future__" not in source and not only_defines(tree):
        draft.rewrites.append(f"The script gets the imports that it leaves out: {quote('; '.join(lines))}.")
        source = "\n".join([*lines, source])
    elif undefined:
        names = ", ".join(map(quote, undefined[:_MOST_NAMED]))
        draft.lacks(f"The script is not whole: it uses and never defines {names}.", questions.SCRIPT)
    elif only_defines(tree) and not is_test_file(source) and "import" not in error_type.lower():
        draft.lacks("The script is not whole: it defines things, and runs none of them.", questions.SCRIPT)
    return source


def usual_imports(names: Collection[str], project: str) -> list[str]:
    """Those that everybody would read into these names, or none unless that is so for all."""
    usual = {line.split()[-1]: f"import {line}" for line in (project, *known()["files"]["imports"]) if line}
    return [usual[name] for name in sorted(names)] if usual.keys() >= set(names) else []


def parsed(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def is_test_file(source: str) -> bool:
    """It defines tests, and nothing in it would run them."""
    tests = re.findall(r"(?m)^(?:async )?def (test_\w+)\(", source)
    return (
        bool(tests)
        and "__main__" not in source
        and all(len(re.findall(rf"\b{name}\b", source)) == 1 for name in tests[:_MOST_NAMED])
    )


def _fitted(text: str, context: str, use: Use, places: Places, port: int | None) -> str:
    draft = places.draft
    if port and "://" in text and ("url" in context or "/v1" in text or not REMOTE.match(text)):
        return draft.replaced(text, on_loopback(text, port))
    if REMOTE.match(text):
        draft.lacks(
            f"The script reads {quote(text)}, and runs have no network.", questions.without(quote(text))
        )
        return text
    if context.partition(" ")[0] in known()["files"]["textual"]:
        return text
    if use == "data" and text not in places.shown:
        if (new := places.path(text, "data")) == text and re.fullmatch(MODEL_ID, text):
            draft.missing.append(f"The data set {quote(text)} is not in the repository's `paths`.")
        return new
    return places.path(text, use)


def _use(text: str, context: str) -> Use:
    files = known()["files"]
    call, _, argument = context.partition(" ")
    if call in files["datasets"] and argument in ("0", "path"):
        return "input" if text in files["formats"] else "data"
    if call in files["reading"] and argument == "0":
        return "file"
    if any(word in f" {context}" for word in files["writing"]):
        return "output"
    named = context in ("from_pretrained 0", "llm 0", "llm model") or (
        "/" in text and any(word in context for word in files["loading"])
    )
    return "model" if named else "input"


def _strings(tree: ast.AST) -> Iterator[tuple[str, str]]:
    """Short literals, each with the call and argument, or else the variable, that takes it, in lower case."""
    nodes = [node for node in ast.walk(tree) if isinstance(node, ast.Call | ast.Assign)]
    values = {
        node.targets[0].id: node.value
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }
    for node in sorted(nodes, key=lambda node: (isinstance(node, ast.Assign), node.lineno)):
        taken: list[tuple[ast.expr | None, str]] = []
        if isinstance(node, ast.Call):
            call = getattr(node.func, "attr", None) or getattr(node.func, "id", "")
            modes = [
                word.value
                for word in (*node.args[1:2], *(k.value for k in node.keywords))
                if isinstance(word, ast.Constant)
            ]
            call = "write" if {"w", "wb", "w+", "a"} & set(modes) else call
            taken += [(value, f"{call} {place}") for place, value in enumerate(node.args)]
            taken += [(keyword.value, f"{call} {keyword.arg}") for keyword in node.keywords]
        elif isinstance(node.targets[0], ast.Name):
            taken.append((node.value, node.targets[0].id))
        for given, context in taken:
            value = values.get(given.id) if isinstance(given, ast.Name) else given
            inner = (
                value.elts
                if isinstance(value, ast.List)
                else value.values
                if isinstance(value, ast.Dict)
                else [value]
            )
            for item in inner:
                if (
                    isinstance(item, ast.Constant)
                    and isinstance(item.value, str)
                    and 2 < len(item.value) < 400
                ):
                    yield item.value, context.lower()


def undefined_in(tree: ast.Module) -> list[str]:
    """Names that are read and bound nowhere, in any scope."""
    bound, read = {*vars(builtins), "__file__"}, []
    # The compiler of a kernel supplies names of its own, and annotations may never be evaluated.
    kernels = [
        node for node in ast.walk(tree) if any(map(_names_a_kernel, getattr(node, "decorator_list", ())))
    ]
    lazy = any(getattr(node, "module", None) == "__future__" for node in tree.body)
    hints = (getattr(node, key, None) for node in ast.walk(tree) if lazy for key in ("annotation", "returns"))
    bound |= {
        node.id
        for part in (*kernels, *filter(None, hints))
        for node in ast.walk(part)
        if isinstance(node, ast.Name)
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            read.append(node.id)
        elif isinstance(node, ast.alias):
            bound.add((node.asname or node.name).partition(".")[0])
        else:
            bound.update(
                name for key in ("id", "name", "arg") if isinstance(name := getattr(node, key, None), str)
            )
    return [] if "*" in bound else [name for name in dict.fromkeys(read) if name not in bound]


def _names_a_kernel(decorator: ast.expr) -> bool:
    return any("kernel" in getattr(node, "attr", getattr(node, "id", "")) for node in ast.walk(decorator))


def only_defines(tree: ast.Module) -> bool:
    """A decorator runs, and so does an import, which alone may be what crashes."""
    rest = [node for node in tree.body if not isinstance(node, ast.Import | ast.ImportFrom)]
    return bool(rest) and all(
        isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.decorator_list for node in rest
    )
