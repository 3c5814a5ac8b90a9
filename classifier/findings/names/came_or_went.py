"""A name that came in a later release than the reporter's, or left in an earlier one."""

from collections.abc import Iterator

from classifier.findings.already_known import knows_name_came_or_went
from classifier.findings.finding import Certainty, Finding
from classifier.findings.names.asker import Asker, installed_module, is_installed, python_files, read_asker
from classifier.findings.names.index import Index
from classifier.findings.names.installs import mixed_install, shadowed
from classifier.findings.names.lookup import Found, look_up
from classifier.findings.names.mismatch import Mismatch
from classifier.findings.names.missed import Missed, read_missed
from classifier.findings.names.python import python_change
from classifier.findings.names.tables import table
from classifier.findings.names.timeline import Span, Timeline, python_of, span_for
from classifier.findings.names.unindexed import other_release
from classifier.patterns import Pattern
from classifier.remedies.situation import Situation

_SHIPPED = Index()
_MODULES_CHECKED = 4
_SHORT_LIFE = 2
# Such a name is often defined only when that optional package is installed.
_OF_AN_EXTRA = Pattern(r"_?(?:flash|xformers|deepspeed|apex|bnb|triton)_")


def name_came_or_went(situation: Situation, index: Index = _SHIPPED) -> Iterator[Finding]:
    missed = read_missed(situation)
    if missed is None or missed.kind == "undefined":
        return
    if knows_name_came_or_went(missed.member or missed.owner, situation):
        return
    asker = read_asker(situation, index)
    finding = (
        shadowed(missed, situation, index)
        or python_change(missed, asker, situation)
        or _from_index(missed, asker, situation, index)
        or other_release(missed, asker, situation)
    )
    if finding:
        yield finding


def _from_index(missed: Missed, asker: Asker, situation: Situation, index: Index) -> Finding | None:
    # The index tells nothing of a module that is half loaded, replaced, or somebody's own copy.
    unusual = ("partially initialized", "is not a package")
    if any(words in situation.crash.message for words in unusual) or _is_own_copy(missed.path):
        return None
    found = look_up(missed, asker, situation, index)
    if found is None:
        return None
    entry, asks_itself = found.entry, found.package is asker.package
    if asks_itself and missed.kind in ("module", "name"):
        return mixed_install(found, asker, situation)
    if asks_itself and missed.kind == "attribute" and not found.derived:
        return None

    timeline = Timeline(found.package, index)
    stated = timeline.stated(situation)
    if stated:
        possible = 1 << max(timeline.position(stated), 0)
    else:
        possible = timeline.usual_on(python_of(situation)) & _with_the_frames(found, situation, index)
    # The package itself uses what the derived class lacks: that class fits the releases without it.
    expects = found.derived and asks_itself
    has, lacks = (entry.lacks, entry.has) if expects else (entry.has, entry.lacks)
    span = span_for(has, lacks & possible)
    if found.derived and not expects and span and span.side == "older" and not stated:
        if asker.kind in ("script", "model") or f"self.{missed.member}" in situation.output:
            # The class itself asks, and a newer release may have stopped setting it just as well.
            return None
        # Or else the class was made for those older releases, and has missed the name's coming.
        span, expects = span_for(entry.lacks, entry.has & possible), True
    if span is None or (expects and span.side == "older"):
        return None
    if stated and timeline.position(stated) < 0 and span.side != "older":
        return None
    certainty: Certainty = "certain" if stated and not found.derived else "likely"
    if not stated and _listed_releases_have(entry.has, timeline, situation) and not expects:
        return None
    unproved = not stated and span.side == "newer" and _may_not_have_left(found, asker, span)
    if unproved or (expects and not asks_itself):
        certainty = "possible"
    return Mismatch(missed, found, asker, timeline, span, expects, situation, index).finding(certainty)


def _listed_releases_have(has: int, timeline: Timeline, situation: Situation) -> bool:
    """The report gives several releases, so none counts as stated, but each of them has the name."""
    positions = [timeline.position(version) for version in timeline.listed(situation)]
    return bool(positions) and all(position >= 0 and has >> position & 1 for position in positions)


def _may_not_have_left(found: Found, asker: Asker, span: Span) -> bool:
    """With no release stated, something else explains its absence as well as its removal does."""
    entry = found.entry
    if f"{entry.owner}.{entry.member}" in table("replacements").get(found.package.name, {}):
        return False
    if entry.kind == "attribute" and asker.kind == "unknown":
        # The package itself may have read it before setting it.
        return True
    if entry.kind == "name" and _OF_AN_EXTRA.match(entry.member):
        return True
    # Of a name that few releases had, the reporter's may as well be an earlier one.
    return span.first > 0 and span.last - span.first < _SHORT_LIFE


def _is_own_copy(path: str) -> bool:
    return bool(path) and not is_installed(path) and "/src/" not in path and not path.startswith("...")


def _with_the_frames(found: Found, situation: Situation, index: Index) -> int:
    """The releases that have the package's files that the trace goes through."""
    modules = (found.package.public_name(installed_module(file)) for file in python_files(situation))
    releases = -1
    for module in list(dict.fromkeys(filter(found.package.holds, modules)))[:_MODULES_CHECKED]:
        for entry in index.find("module", module):
            releases &= entry.has
    return releases
