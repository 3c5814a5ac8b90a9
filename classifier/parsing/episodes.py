"""Clues that stand together and tell of one failure: an error, its stacks, its chain, the death."""

from dataclasses import dataclass, field

from classifier.parsing.clue import Clue, Strength
from classifier.parsing.native_stacks import within
from classifier.parsing.page import Page
from classifier.parsing.root_cause import Judge

# Lines of other output that may stand between the parts.
_BURST = 2
_TO_STACK = 7
_TO_DEATH = 12
_MAX_CLUES = 60


@dataclass
class Episode:
    clues: list[Clue] = field(default_factory=list)
    end: int = 0
    tests: list[str] = field(default_factory=list)

    def add(self, clue: Clue) -> None:
        # A flood of lines adds nothing, but the stack after it does.
        if len(self.clues) < _MAX_CLUES or (clue.frames and len(self.clues) < 2 * _MAX_CLUES):
            self.clues.append(clue)
        self.tests = clue.tests or self.tests
        self.end = max(self.end, clue.end)

    def has_stack(self, native: bool) -> bool:
        return any(clue.frames and clue.frames[0].native == native for clue in self.clues)


def find_episodes(page: Page, clues: list[Clue], judge: Judge) -> list[Episode]:
    episodes: list[Episode] = []
    episode_of: dict[int, Episode] = {}
    for clue in clues:
        if clue.cause and id(clue.cause) in episode_of:
            episode = episode_of[id(clue.cause)]
        elif episodes and _belongs(page, episodes[-1], clue, judge):
            episode = episodes[-1]
        else:
            episodes.append(episode := Episode())
        episode.add(clue)
        episode_of[id(clue)] = episode
    return episodes


def _belongs(page: Page, episode: Episode, clue: Clue, judge: Judge) -> bool:
    first, last = episode.clues[0], episode.clues[-1]
    if clue.tests and episode.tests and clue.tests != episode.tests:
        return False
    if clue.start < episode.end:
        return True
    if page.comment_starts and page.post_of(clue.at) != page.post_of(last.at):
        return False
    if Strength.MENTION in (clue.strength, last.strength):
        return False
    if clue.frames and episode.has_stack(clue.frames[0].native):
        return False
    if clue.strength == Strength.STACK:
        return within(page, episode.end, clue.start, _TO_STACK)
    if clue.strength == Strength.DEATH:
        return _ends(episode, clue) and within(page, episode.end, clue.start, _TO_DEATH)
    if first.strength == Strength.STACK and last is first:
        return not clue.frames and within(page, episode.end, clue.start, _TO_STACK)
    errors = [other for other in episode.clues if other.strength >= Strength.DEATH]
    if clue.strength == Strength.STATED and errors:
        if all(judge.roles(error) & {"wrapper", "vague"} for error in errors):
            return within(page, episode.end, clue.start, _TO_STACK)
        if clue.raised and errors[-1].raised:
            return False
        if errors[-1].strength == Strength.DEATH and not errors[-1].frames:
            return False
    return within(page, episode.end, clue.start, _BURST)


def _ends(episode: Episode, death: Clue) -> bool:
    """Whether `death` is how the episode's process ended, not another crash."""
    if signals := {clue.type for clue in episode.clues if clue.strength == Strength.DEATH}:
        return death.type in signals or not death.frames
    raised = any(clue.raised and clue.frames for clue in episode.clues)
    return not raised or (death.type != "SIGSEGV" and not death.frames)
