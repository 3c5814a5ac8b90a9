"""The later commits that changed the functions of a trace, through renames and moves."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import lru_cache

from bot.source.checkout import Checkout, Commit
from bot.source.code import MODULE, Name, Statement, functions, is_python, name_at, statements
from bot.source.places import Place

MAX_FUNCTIONS = 8
_MAX_COMMITS = 400
_MAX_MOVES = 4
_MAX_FILES_SEARCHED = 200
# The share of its statements that a function must keep to count as the same one in another file.
_SAME_FUNCTION = 0.5


@dataclass(frozen=True, slots=True)
class Followed:
    """One frame's function, as it stands at some commit."""

    # 0 for the project's innermost frame.
    rank: int
    path: str
    name: Name
    body: tuple[Statement, ...]
    # The statement that failed, and where in `body` it is, or was.
    failing: Statement
    position: int

    @property
    def intact(self) -> bool:
        return self.body[self.position].key == self.failing.key


@dataclass(frozen=True, slots=True)
class Edit:
    """What one commit did to one frame's function."""

    before: Followed
    removed: tuple[Statement, ...]
    added: tuple[Statement, ...]
    # Statements from the failing one to the nearest change: 0 for itself, and negative for a change above it.
    distance: int
    # The function is no more.
    deleted: bool = False

    def is_in(self, body: Sequence[Statement]) -> bool:
        """By content, since patch releases often squash or reword what they pick."""
        added, removed, old, there = (
            Counter(statement.key for statement in side)
            for side in (self.added, self.removed, self.before.body, body)
        )
        if self.deleted or not all(there[key] for key in added):
            return False
        # By count, since a function may have one statement twice.
        gone = [there[key] < old[key] for key in removed - added]
        return all(gone) and (bool(gone) or any(there[key] > old[key] for key in added - removed))


@dataclass(slots=True)
class Change:
    commit: Commit
    # Empty when it changed only other code in the trace's files.
    edits: list[Edit] = field(default_factory=list)
    # The version that crashed is not known closely enough to say that it lacks this.
    may_have: bool = False


def failing_functions(checkout: Checkout, revision: str, held: Mapping[Place, str]) -> list[Followed]:
    found: list[Followed] = []
    for place, path in list(held.items())[:MAX_FUNCTIONS]:
        text = checkout.git.text(f"{revision}:{path}")
        if not place.holds(path, lines := text.split("\n")):
            continue
        name = name_at(path, lines, place.line)
        for first, source in functions(path, text, name):
            body = statements(source, is_python(path))
            at = [n for n, each in enumerate(body) if each.first <= place.line - first <= each.last]
            if at:
                found.append(Followed(len(found), path, name, body, body[at[0]], at[0]))
                break
    return found


def changes_between(checkout: Checkout, start: str, end: str, followed: Sequence[Followed]) -> list[Change]:
    """Oldest first. A change that `followed` has already, as a cherry-pick, is left out."""
    had = {each.rank: each.body for each in followed}
    changes = _follow(checkout, start, end, followed, backwards=False)
    return [
        change
        for change in changes
        if not change.edits
        or change.commit.is_revert
        or not all(edit.is_in(had[edit.before.rank]) for edit in change.edits)
    ]


def changes_before(checkout: Checkout, start: str, end: str, followed: Sequence[Followed]) -> list[Change]:
    """The same, backwards: `followed` stand at `end`. Newest first, and each edit is the undoing of one."""
    return [change for change in _follow(checkout, start, end, followed, backwards=True) if change.edits]


def changes_code(checkout: Checkout, change: Change) -> bool:
    """False for one that only formats, moves or removes code beside the trace's functions."""
    if change.edits:
        return True
    for path, blobs in change.commit.files.items():
        old, new = ({s.key for s in statements(checkout.git.text(blob), is_python(path))} for blob in blobs)
        if old and new - old:
            return True
    return False


def _follow(
    checkout: Checkout, start: str, end: str, following: Sequence[Followed], backwards: bool
) -> list[Change]:
    changes: list[Change] = []
    # Frames share files, and one commit's new text is the next one's old.
    read = lru_cache(maxsize=2 * MAX_FUNCTIONS)(checkout.git.text)
    for _ in range(_MAX_MOVES):
        paths = {each.path for each in following}
        commits = checkout.touching(paths, end, f"^{start}") if paths else []
        for commit in (commits if backwards else commits[::-1])[:_MAX_COMMITS]:
            steps = [_step(checkout, read, commit, each, backwards) for each in following]
            changes.append(Change(commit, [edit for _, edit in steps if edit]))
            following = [after for after, _ in steps if after]
            if any(each.path not in paths for each in following):
                start, end = (start, commit.parent or start) if backwards else (commit.id, end)
                break
        else:
            break
    return changes


def _step(
    checkout: Checkout, read: Callable[[str | None], str], commit: Commit, before: Followed, backwards: bool
) -> tuple[Followed | None, Edit | None]:
    """The function after the commit, and what the commit did to it."""
    if before.path not in commit.files:
        return before, None
    old_text, new_text = map(read, commit.files[before.path][:: -1 if backwards else 1])
    sources = [
        [source for _, source in functions(before.path, text, before.name)] for text in (old_text, new_text)
    ]
    if not sources[0] or sources[0] == sources[1]:
        return before, None
    # On a release branch, the reporter's function is not the one that the main line went on from.
    before = _compare(before, _closest(before, before.path, old_text) or before)[0]
    after = _closest(before, before.path, new_text)
    moved = _elsewhere(checkout, commit, before, backwards)
    after = after or max(moved, key=lambda each: _kept(before, each), default=None)
    if not after:
        return None, Edit(before, before.body, (), 0, deleted=True)
    return _compare(before, after)


def _closest(before: Followed, path: str, text: str) -> Followed | None:
    bodies = [statements(source, is_python(path)) for _, source in functions(path, text, before.name)]
    found = [replace(before, path=path, body=body) for body in bodies]
    return max(found, key=lambda each: _kept(before, each), default=None)


def _kept(before: Followed, after: Followed) -> float:
    keys = {statement.key for statement in before.body}
    return len(keys & {statement.key for statement in after.body}) / max(1, len(keys))


def _elsewhere(checkout: Checkout, commit: Commit, before: Followed, backwards: bool) -> Iterator[Followed]:
    """The function in the other files of a commit that took it from its own, or under another name."""
    name = before.path.rpartition("/")[2]
    suffix = name.rpartition(".")[2]
    changed = checkout.touching((), "-1", commit.id)[0].files
    files = {path: old if backwards else new for path, (old, new) in changed.items()}
    paths = [path for path, blob in files.items() if blob and is_python(path) == is_python(name)]
    paths.sort(
        key=lambda path: (path != before.path, not path.endswith(f"/{name}"), not path.endswith(suffix))
    )
    loose = replace(before, name=Name(before.name.function))
    for path in paths[:_MAX_FILES_SEARCHED]:
        text = checkout.git.text(files[path])
        found = _closest(loose, path, text)
        if not found and path == before.path:
            found = _renamed(before, text)
        if found and _kept(before, found) >= _SAME_FUNCTION:
            yield found
            if _kept(before, found) == 1:
                return


def _renamed(before: Followed, text: str) -> Followed | None:
    if before.name.function == MODULE:
        return None
    lines = text.split("\n")
    failing = before.failing.text.partition("\n")[0].strip()
    line = next((number for number, line in enumerate(lines, 1) if line.strip() == failing), None)
    return (
        _closest(replace(before, name=name_at(before.path, lines, line)), before.path, text) if line else None
    )


def _compare(before: Followed, after: Followed) -> tuple[Followed, Edit | None]:
    old, new = ([statement.key for statement in each.body] for each in (before, after))
    if old == new or not new:
        return replace(after, body=after.body or before.body, position=before.position), None
    at, position = before.position, 0
    removed: list[Statement] = []
    added: list[Statement] = []
    distances = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        if old_start <= at < old_end:
            position = min(new_start + at - old_start, max(new_start, new_end - 1), len(new) - 1)
        if kind != "equal":
            removed += before.body[old_start:old_end]
            added += after.body[new_start:new_end]
            distances.append(old_end - at - 1 if old_end <= at else max(0, old_start - at))
    edit = Edit(before, tuple(removed), tuple(added), min(distances, key=lambda d: (abs(d), d)))
    if new.count(before.failing.key) == 1:
        position = new.index(before.failing.key)
    return replace(after, position=position), edit
