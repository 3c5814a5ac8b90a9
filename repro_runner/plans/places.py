"""Find here what the reporter's paths, programs and model ids stand for."""

import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal

from repro_runner.assets import ROOT, matches
from repro_runner.job import MODEL_ID
from repro_runner.plans import questions
from repro_runner.plans.draft import CannotPlan, Draft, Obstacle, quote
from repro_runner.plans.knowledge import known, last_part
from repro_runner.plans.recipe import Recipe

# An `input` may or may not be a path, and a `file` surely is.
Use = Literal["input", "file", "output", "model", "data"]

_ELSEWHERE = re.compile(r"[/~]|[A-Za-z]:/|\.\.(?:/|$)")
_CACHED_MODEL = re.compile(r"models--([\w.-]+?)--([\w.-]+)(?:/snapshots/\w+)?/?$")
_IN_MODELSCOPE = re.compile(r"modelscope/hub/(?:models/)?([\w.-]+)/([\w.-]+)/?$")
_BUILT = re.compile(r"(?:(?:cmake-|_)?build[\w.-]*|bazel-bin|out|target|bin|dist)$")
_PATH = re.compile(r"[\w~.*/+@:=, ()\[\]{}-]+")
# An address, a route of a server, or a bare ending.
_NOT_A_FILE = re.compile(r"://|^/(?:v\d|api)/|^\.\w[^/]*$")
_BLANK = re.compile(r"(?i)path.to[/_-]|model.path\b|\byour[-_/]|xxx|\.\.\.|\*\*\*")
_ON_EVERY_MACHINE = ("/dev/", "/proc/", "/sys/", "/usr/", "/bin/")
# The reporter's own copy of one of these is not on this machine.
_ON_PATH = re.compile(r"py(?:thon)?[\d.]*|py\.?test|torchrun|mpirun|mpiexec")


@dataclass(frozen=True)
class Checkout:
    name: str
    # Its tracked files, if they are known.
    files: Collection[str] | None

    @cached_property
    def paths(self) -> frozenset[str]:
        files = self.files or ()
        folders = (file[: slash.start()] for file in files for slash in re.finditer("/", file))
        return frozenset({".", *files, *folders})

    def may_have(self, path: str) -> bool:
        """It is tracked, or the set-up may build it."""
        if _ELSEWHERE.match(path):
            return False
        return path in self.paths or bool(_BUILT.match(path.partition("/")[0]))

    def find(self, path: str) -> str | None:
        """The end of a path of the reporter's that lies in their copy of the repository."""
        parts = [part for part in path.split("/") if part not in ("", ".", "..")]
        ends = ["/".join(parts[start:]) or "." for start in range(len(parts) + 1)]
        in_copy = [ends[place + 1] for place, part in enumerate(parts) if self._is_copy(part)]
        found = [end for end in ends if end in self.paths and ("/" in end or end.endswith((".py", ".sh")))]
        found += [end for end in in_copy if self.may_have(end)]
        return next(iter(found or (in_copy[-1:] if self.files is None else [])), None)

    def folder_of(self, path: str) -> str | None:
        """The one folder from which the relative `path` names a tracked file."""
        folders = [file.removesuffix(f"/{path}") for file in self.files or () if file.endswith(f"/{path}")]
        return folders[0] if len(folders) == 1 else None

    def _is_copy(self, folder: str) -> bool:
        return bool(
            re.fullmatch(rf"(?i){re.escape(self.name)}(?:[-_](?:main|master|[bv]?\d[\w.]*))?", folder)
        )


@dataclass
class Places:
    checkout: Checkout
    recipe: Recipe
    draft: Draft
    # The working folder, from the top of the checkout.
    folder: str = "."
    # The files that the report shows, by name.
    shown: Mapping[str, str] = field(default_factory=dict)

    def provide(self, name: str) -> bool:
        """Save the file in the working folder, if the report shows it and the checkout has none there."""
        if name not in self.shown or self._from_top(name) in self.checkout.paths:
            return False
        self.draft.files[self._from_top(name)] = self.shown[name]
        return True

    def enter(self, target: str) -> None:
        joined = self._from_top(target)
        if self.checkout.may_have(joined):
            self.folder = joined
        elif found := self.checkout.find(target):
            self.folder = found
            self.draft.replaced(f"cd {target}", f"cd {found}")
        elif _ELSEWHERE.match(joined):
            self.folder = "."
            self.draft.dropped(f"cd {target}", "that folder is not in the checkout")
        else:
            self.folder = joined

    def settle(self, words: Sequence[str]) -> None:
        """Leave a folder that is only the reporter's name for their clone."""
        checkout, files = (
            self.checkout,
            [posixpath.normpath(word) for word in words if _looks_like_path(word)],
        )
        if not checkout.may_have(self.folder) and any(file in checkout.paths for file in files):
            self.draft.dropped(f"cd {self.folder}", "that folder is not in the checkout")
            self.folder = "."

    def program(self, word: str) -> str:
        """Raises CannotPlan when the repository does not allow it."""
        allowed, name = self.recipe.programs, last_part(word).removesuffix(".exe")
        if mapped := self._mapped(word):
            return self.draft.replaced(word, self._runnable(mapped) if "/" in mapped else mapped)
        if _ON_PATH.fullmatch(name) and (_ELSEWHERE.match(word) or "/" not in word or "env" in word):
            # Which Python there is depends on the runner.
            same = re.sub(r"^py(?:thon)?[\d.]*$", "python", name)
            word = self.draft.replaced(
                word, name if same == name or (name == "python3" and name in (allowed or [name])) else same
            )
        own = word if "/" not in word else self._in_checkout(word) or self._from_top(word)
        if allowed is None:
            return word if "/" not in word or own == self._from_top(word) else self._moved(word, own)
        patterns = [posixpath.normpath(pattern) for pattern in allowed]
        beside = [
            posixpath.join(posixpath.dirname(pattern), name)
            for pattern in patterns
            if "/" in word or last_part(pattern) != "*"
        ]
        for place in (own, *beside):
            if matches(place, patterns) and not _ELSEWHERE.match(place) and name not in (".", ".."):
                bare = "/" not in place and not any(
                    matches(f"./{place}", [p]) for p in allowed if p[:2] == "./"
                )
                if bare and (place != own or "/" not in word):
                    return self.draft.replaced(word, place)
                return word if "/" in word and place == self._from_top(word) else self._moved(word, place)
        raise CannotPlan(
            f"{quote(word)} is not among the repository's allowed `programs`.", Obstacle.NOT_ALLOWED
        )

    def path(self, word: str, use: Use) -> str:
        """`word`, or what stands for it here. Anything but a path or a model's id is left alone."""
        if use != "output" and not self.has(word) and self.provide(last_part(word)):
            return self.draft.replaced(word, last_part(word))
        # A folder that is left out does not matter where the name alone finds the file.
        blank = _BLANK.search(word.replace("/.../", "/") if self._mapped(word) else word)
        if use != "output" and blank and (use == "model" or _looks_like_path(word)):
            self.draft.lacks(
                f"{quote(word)} is a blank to fill in.",
                (questions.model if use == "model" else questions.without)(quote(word)),
            )
            return word
        # One owner's model is not another's of the same name.
        is_id = use in ("model", "data") and _is_model_id(word) and "/" in word
        if use != "output" and (mapped := _cached_model(word) or self._mapped(word, whole=is_id)):
            return self.draft.replaced(word, self._stand_in(word, mapped, use))
        if "://" in word or (not _looks_like_path(word) and use not in ("model", "file")):
            return word
        path, selects, selection = word.partition("::")
        if self._from_top(path) in self.draft.files:
            return word
        if self.checkout.may_have(self._from_top(path)) or path.startswith(_ON_EVERY_MACHINE):
            return word
        if found := self._in_checkout(path):
            return self.draft.replaced(word, f"{self._from_here(found)}{selects}{selection}")
        if use == "output":
            return self._scratch(word)
        if use == "model" and _is_model_id(word):
            self.draft.needs.append(word)
        elif self._is_surely_absent(path):
            kind = "model" if use == "model" else "file"
            asked = (questions.model if use == "model" else questions.without)(quote(path))
            self.draft.lacks(
                f"The {kind} {quote(path)} is not in the checkout or the repository's `paths`.",
                questions.SCRIPT if path.endswith(".py") else asked,
            )
        return word

    def nearby(self, path: str) -> str | None:
        """The way from the working folder to `path`, if that may be in the checkout."""
        found = self._in_checkout(path)
        if found is None and _ELSEWHERE.match(self._from_top(path)):
            return None
        return self._from_here(found or self._from_top(path))

    def has(self, path: str) -> bool:
        return self._from_top(path) in self.checkout.paths or self.checkout.find(path) in self.checkout.paths

    def _is_surely_absent(self, path: str) -> bool:
        return (
            self.checkout.files is not None
            or bool(_ELSEWHERE.match(path))
            or not path.endswith((".py", ".sh"))
        )

    def _in_checkout(self, path: str) -> str | None:
        joined = self._from_top(path)
        return joined if self.checkout.may_have(joined) else self.checkout.find(path)

    def _mapped(self, word: str, *, whole: bool = False) -> str | None:
        name = last_part(word)
        if '"' in word or "\n" in word:
            return None
        for pattern, replacement in self.recipe.paths.items():
            if fnmatchcase(
                word.rstrip("/") if whole or "/" in pattern else name, pattern
            ) and not name.startswith("."):
                return replacement.replace("{name}", name)
        return None

    def _stand_in(self, word: str, mapped: str, use: Use) -> str:
        is_asset = mapped.startswith(f"{ROOT}/")
        is_id = use == "model" and not mapped.startswith("/") and not self.checkout.may_have(mapped)
        if is_id and not re.fullmatch(MODEL_ID, mapped):
            self.draft.missing.append(
                f"{quote(word)} is mapped to {quote(mapped)}, which is not a model's id."
            )
            return word
        if last_part(mapped).lower() not in word.lower():
            self.draft.doubts.append(f"{quote(mapped)} stood in for the reporter's {quote(word)}.")
        if is_asset or is_id:
            self.draft.needs.append(mapped)
            return mapped
        return mapped if mapped.startswith("/") else self._from_here(mapped)

    def _scratch(self, word: str) -> str:
        """Somewhere writable, if the folder that the reporter wrote to is not here."""
        folder = posixpath.dirname(self._from_top(word)) or "."
        if folder == "/tmp" or folder in self.checkout.paths:
            return word
        return self.draft.replaced(word, f"/tmp/{last_part(word)}")

    def _moved(self, word: str, place: str) -> str:
        return word if _ELSEWHERE.match(place) else self.draft.replaced(word, self._runnable(place))

    def _runnable(self, place: str) -> str:
        here = self._from_here(place)
        return here if "/" in here else f"./{here}"

    def _from_top(self, path: str) -> str:
        return posixpath.normpath(
            path if re.match(r"~|[A-Za-z]:/", path) else posixpath.join(self.folder, path)
        )

    def _from_here(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.folder}")


def module_of(recipe: Recipe, checkout: Checkout) -> str:
    """The name under which the project is most likely imported."""
    return (recipe.package or checkout.name).lower().replace("-", "_")


def _cached_model(word: str) -> str | None:
    found = _CACHED_MODEL.search(word) or _IN_MODELSCOPE.search(word)
    return f"{found[1]}/{found[2]}" if found else None


def _is_model_id(word: str) -> bool:
    in_a_folder = word.lower().startswith(("models/", "model/", "checkpoints/", "output/", "data/"))
    return bool(re.fullmatch(MODEL_ID, word)) and not (in_a_folder or _has_file_ending(word))


def _has_file_ending(word: str) -> bool:
    return word.lower().partition("::")[0].endswith(tuple(known()["files"]["endings"]))


def _looks_like_path(word: str) -> bool:
    if (
        _NOT_A_FILE.search(word)
        or not _PATH.fullmatch(word)
        or not re.search(r"\w", word.rpartition(".")[0] or word[1:])
    ):
        return False
    return (
        bool(_ELSEWHERE.match(word)) or word.startswith("./") or (_has_file_ending(word) and " " not in word)
    )
