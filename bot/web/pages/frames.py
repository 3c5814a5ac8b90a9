"""Fold a trace, so that the frames worth reading fit on a screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from bot.core.words import counted
from bot.triage.models import Frame
from classifier.similarity.noise import without_templates

# Of a long stretch of others' frames, so many stay in view at each end.
KEPT_AT_ENDS = 4
LONGEST_CYCLE = 4
BRIEF_NAME = 140
PATH_PARTS = 5


@dataclass(frozen=True)
class Stretch:
    frames: Sequence[Frame]
    # What it is called while it is folded. Empty when it is in view.
    folded: str = ""


def stretches(frames: Sequence[Frame]) -> list[Stretch]:
    """Every frame, in order."""
    if all(frame.kind == "noise" for frame in frames):
        return _without_middle(frames)
    found = []
    for kind, grouped in groupby(frames, lambda frame: frame.kind):
        alike = list(grouped)
        if kind == "noise":
            found.append(Stretch(alike, counted(len(alike), "runtime frame")))
        elif kind == "other" or len(set(alike)) <= LONGEST_CYCLE:
            found += _without_middle(alike)
        else:
            found.append(Stretch(alike))
    return found


def _without_middle(frames: Sequence[Frame]) -> list[Stretch]:
    middle = frames[KEPT_AT_ENDS:-KEPT_AT_ENDS]
    if len(middle) < 3:
        return [Stretch(frames)]
    more = Stretch(middle, f"{len(middle)} more frames")
    return [Stretch(frames[:KEPT_AT_ENDS]), more, Stretch(frames[-KEPT_AT_ENDS:])]


def brief_name(function: str) -> str:
    name = without_templates(function) or function
    return f"{name[:BRIEF_NAME]} …"


def brief_path(path: str) -> str:
    """Without the part that only says where the reporter installed it."""
    parts = path.replace("\\", "/").rpartition("-packages/")[2].split("/")
    return "/".join(parts if len(parts) <= PATH_PARTS + 1 else ["…", *parts[-PATH_PARTS:]])
