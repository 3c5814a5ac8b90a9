"""A name that the error says is missing: which of the project's releases added or removed it."""

import re
import symtable
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.source.brief import Kind, Lacked
from bot.source.checkout import Checkout
from bot.source.clues import Clues
from bot.source.code import Name, functions, is_python, statements
from bot.source.releases import Release, finals_first

_Q = r"""['"`‘’]"""
_DOTTED = r"(?P<owner>[A-Za-z_][\w.]{0,199})"
_NAME = r"(?P<name>[A-Za-z_]\w{0,99})"
_FLAG = r"(?P<name>--[A-Za-z][\w-]{1,79})"
_MODEL = r"(?P<name>[A-Za-z][\w.-]{2,79})"

_SHAPES: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("name", re.compile(rf"cannot import name {_Q}{_NAME}{_Q} from {_Q}{_DOTTED}{_Q}")),
    ("name", re.compile(rf"^module {_Q}{_DOTTED}{_Q} has no attribute {_Q}{_NAME}{_Q}")),
    ("module", re.compile(rf"No module named {_Q}(?P<name>[A-Za-z_]\w*\.[\w.]{{1,199}}){_Q}")),
    ("keyword", re.compile(rf"{_DOTTED}\(\) got an unexpected keyword argument {_Q}{_NAME}{_Q}")),
    (
        "flag",
        re.compile(
            rf"(?i)(?:unrecognized|unknown|invalid|no such) (?:argument|option|flag)s?:? {_Q}?{_FLAG}"
        ),
    ),
    ("architecture", re.compile(rf"Model architectures \[{_Q}{_MODEL}{_Q}[^\]]*\] are not supported")),
    (
        "architecture",
        re.compile(rf"(?i)(?:unknown|unsupported) (?:model )?architectures?:? \[?{_Q}{_MODEL}{_Q}"),
    ),
    ("architecture", re.compile(rf"has model type {_Q}{_MODEL}{_Q} but")),
    ("architecture", re.compile(rf"\bModel {_MODEL} is not supported")),
)
# A folder or a file of the reporter's own has the package's name.
_SHADOWED = re.compile(r"\(unknown location\)|is not a package")
_NOT_INSTALLED = re.compile(r"' \((?![^()]{0,500}-packages)[^()]{1,500}\.py\)")
_SCRIPT = re.compile(r"([\w-]{1,80}\.py): error:")
_CHECKS_FOR_OTHERS = re.compile(r"pydantic|argparse|click")
_NOT_THE_PRODUCT = re.compile(
    r"(?:^|/)(?:tests?|docs?|benchmarks?|third_?party|vendor|\.\w+)/|(?:^|/)test[_-]"
)
_SOURCE = (".py", ".cpp", ".cc", ".c", ".h", ".rs", ".go")
# Where such names are declared.
_LIKELY = {
    "flag": re.compile(r"(?i)arg|cli|option|flag|param|main|server|common|config|launch|command"),
    "architecture": re.compile(r"(?i)regist|arch|auto|convert|constants|loader|llama\.cpp|models/__init__"),
}
_MAX_FILES = 3000
# Whoever gives no version is not thought to have one older than this.
_OLDEST_SECONDS = 3 * 365 * 86400


@dataclass(frozen=True)
class _Search:
    """Which files may declare the name, and whether one does: None when its text cannot tell."""

    wanted: Callable[[str], object]
    declares: Callable[[str, str], bool | None]
    # A version with none of these files cannot tell: it may make the package when it is built.
    needs: Sequence[str] = ()


def misses_a_name(clues: Clues) -> bool:
    return any(shape.search(f"{clues.message}\n{clues.excerpt}") for _, shape in _SHAPES)


def lacked_name(checkout: Checkout, clues: Clues, theirs: str | None) -> Lacked | None:
    """`theirs` is the reporter's commit, where that is known."""
    said = f"{clues.message}\n{clues.excerpt}"
    for kind, shape in _SHAPES:
        if not (match := shape.search(said)):
            continue
        name, owner = match["name"], match.groupdict().get("owner", "")
        if kind in ("name", "module"):
            shadowed = _SHADOWED.search(said) or (not theirs and _NOT_INSTALLED.search(said))
            search = None if shadowed else _importable(checkout, name, owner)
        elif not theirs:  # any program has flags and arguments, so the report must show that it ran this one
            search = None
        elif kind == "keyword":
            search = _keyword(checkout, clues, theirs, name, owner)
        else:
            search = _literal(kind, name) if _raised_here(checkout, clues, said) else None
        if search:
            return _Timeline(checkout, search).of(kind, name, theirs)
    return None


def _importable(checkout: Checkout, name: str, owner: str) -> _Search | None:
    def files(module: str) -> set[str]:
        stem = module.replace(".", "/")
        return {*checkout.paths.of_module(f"{stem}.py"), *checkout.paths.of_module(f"{stem}/__init__.py")}

    owners, modules = files(owner) if owner else set(), files(f"{owner}.{name}".lstrip("."))
    if not (owners or modules):
        return None
    package = checkout.paths.of_module(f"{(owner or name).partition('.')[0]}/__init__.py")
    return _Search(
        (owners | modules).__contains__, lambda path, text: path in modules or _exports(text, name), package
    )


def _keyword(checkout: Checkout, clues: Clues, theirs: str, name: str, callee: str) -> _Search | None:
    """Only for a function that one file of the reporter's version has: others are named `load` too."""
    owner, _, function = callee.rpartition(".")
    called = Name(function, owner.rpartition(".")[2] or None)
    caller = next((frame for frame in clues.frames if frame.depth == 0), None)
    # What the project itself passes is refused by a library, or by the reporter's override.
    own_call = caller and all(checkout.paths.of_frame(caller.file)) and "**" not in (caller.text or "")
    if own_call or (function == "__init__" and not owner):
        return None
    defines = re.compile(rf"class {called.owner}\b" if called.owner else rf"def {function}\(")
    files = {path: blob for path, blob in checkout.files(theirs).items() if is_python(path) and _ours(path)}
    defining = [path for path, blob in files.items() if defines.search(checkout.git.text(blob))]
    if len(defining) != 1:
        return None
    file_name = defining[0].rpartition("/")[2]
    return _Search(
        lambda path: path.rpartition("/")[2] == file_name and _ours(path),
        lambda _, text: _takes(text, called, name),
    )


def _raised_here(checkout: Checkout, clues: Clues, said: str) -> bool:
    """The reporter's own script has flags too, and a library that the project calls has architectures."""
    files = [frame.file for frame in clues.frames if frame.depth is not None and is_python(frame.file)]
    raisers = [*_SCRIPT.findall(said), *(file for file in files if not _CHECKS_FOR_OTHERS.search(file))]
    return not raisers or bool(checkout.paths.of_frame(raisers[0])[0])


def _literal(kind: Kind, name: str) -> _Search:
    spellings = {name, name.replace("_", "-")} if kind == "flag" else {name}
    literal = rf"""["'](?:{"|".join(map(re.escape, spellings))})["'=]"""

    def declares(path: str, text: str) -> bool:
        # A launcher has the flags that it passes to other programs.
        declaring = (
            r"(?i:argument|option|flag)\w*\([^()]{0,200}?" if kind == "flag" and is_python(path) else ""
        )
        return bool(re.search(literal, text) and re.search(declaring + literal, text))

    return _Search(
        lambda path: path.endswith(_SOURCE) and _ours(path) and _LIKELY[kind].search(path), declares
    )


def _ours(path: str) -> bool:
    return not _NOT_THE_PRODUCT.search(path)


def _exports(text: str, name: str) -> bool | None:
    """Only what the module itself binds counts: a method or a docstring may have the word long before."""
    if re.search(rf"\b{name}\b", text):
        try:
            with warnings.catch_warnings(action="ignore"):
                symbols = symtable.symtable(text, "", "exec").get_symbols()
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
        if any(each.get_name() == name and (each.is_assigned() or each.is_imported()) for each in symbols):
            return True
    return None if re.search(r"import \*|def __getattr__|sys\.modules\[|globals\(\)", text) else False


def _takes(text: str, called: Name, keyword: str) -> bool | None:
    if called.owner:
        if not (defined := re.search(rf"(?ms)^(?:@[^\n]*\n)?class {called.owner}\b.*?(?=^[\w@]|\Z)", text)):
            return False
        text = defined[0]
    found = functions(".py", text, called)
    signatures = [body[0].text for _, source in found if (body := statements(source, True))]
    if any(re.search(rf"[(,*]\s*{keyword}\s*[:=,)]", signature) for signature in signatures):
        return True
    # A decorator keeps a renamed argument working.
    if re.search(rf"""@[\w.]+\(\s*["']{keyword}["']""", text):
        return True
    if called.owner and not found:
        # A dataclass takes its fields; any other class may inherit the method.
        is_field = bool(re.search(rf"(?m)^ {{2,4}}{keyword}:", text))
        return is_field or (
            False if text.startswith("@dataclass") and called.function == "__init__" else None
        )
    return None if any("**" in signature for signature in signatures) else False


class _Timeline:
    def __init__(self, checkout: Checkout, search: _Search) -> None:
        self._checkout = checkout
        self._search = search
        self._by_blob: dict[str, bool | None] = {}
        self._by_commit: dict[str, str | Literal[False] | None] = {}
        self._last_found = ""

    def of(self, kind: Kind, name: str, theirs: str | None) -> Lacked | None:
        releases, tip = finals_first(self._checkout.releases), self._checkout.tip
        if not releases or (theirs and self._at(theirs) is not False):
            return None
        made = self._checkout.commit(theirs).time if theirs else None
        mine = next((n for n, release in enumerate(releases) if release.commit == theirs), None)
        # How many releases came before the reporter's version.
        before = mine if mine is not None else sum(made is None or r.time <= made for r in releases)
        if path := self._at(releases[-1].commit):
            oldest = self._checkout.commit(tip).time - _OLDEST_SECONDS
            low = before if theirs else max(0, sum(release.time < oldest for release in releases) - 1)
            if low == len(releases) or not (theirs or self._at(releases[low].commit) is False):
                return None
            first = self._first(releases[low:], True)
            return (
                Lacked(kind, name, "added", path, releases[-1].commit, release=first.tag) if first else None
            )
        if path is None:
            return None
        if path := self._at(tip):
            return Lacked(kind, name, "unreleased", path, tip)
        for had in _back_from(before):
            if self._at(releases[had].commit):
                if not (gone := self._first(releases[had:], False)):
                    return None
                last = releases[releases.index(gone) - 1]
                if not (path := self._at(last.commit)):
                    return None
                return Lacked(
                    kind, name, "removed", path, last.commit, release=gone.tag, last_with_it=last.tag
                )
        return None

    def _first(self, releases: list[Release], present: bool) -> Release | None:
        """By bisection; the last one is known to be so. None when the change cannot be placed for sure."""
        low, high = -1, len(releases) - 1
        while high - low > 1:
            middle = (low + high) // 2
            if (found := self._at(releases[middle].commit)) is None:
                return None
            low, high = (low, middle) if bool(found) == present else (middle, high)
        return releases[high]

    def _at(self, commit: str) -> str | Literal[False] | None:
        """The file that declares it; False if none does; None if that cannot be told."""
        if commit not in self._by_commit:
            self._by_commit[commit] = self._look(commit)
        return self._by_commit[commit]

    def _look(self, commit: str) -> str | Literal[False] | None:
        listed = self._checkout.files(commit)
        if self._search.needs and listed.keys().isdisjoint(self._search.needs):
            return None
        files = {path: blob for path, blob in listed.items() if self._search.wanted(path)}
        unsure = len(files) > _MAX_FILES
        for path in sorted(files, key=lambda path: path != self._last_found)[:_MAX_FILES]:
            blob = files[path]
            if blob not in self._by_blob:
                self._by_blob[blob] = self._search.declares(path, self._checkout.git.text(blob))
            if self._by_blob[blob]:
                self._last_found = path
                return path
            unsure = unsure or self._by_blob[blob] is None
        return None if unsure else False


def _back_from(count: int) -> Iterator[int]:
    """Places among the first `count` releases, in steps that double."""
    step = 1
    while step <= count:
        yield count - step
        step *= 2
