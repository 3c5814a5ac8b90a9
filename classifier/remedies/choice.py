"""Choose the few remedies worth showing, and all those worth testing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

from classifier.phrases import has_phrase
from classifier.project import BUILT_IN, Project
from classifier.remedies.conditions import meets, meets_on_facts
from classifier.remedies.history import Tried
from classifier.remedies.library import (
    entries_for,
    evidence_requests,
    family_entries,
    pack_entries,
)
from classifier.remedies.options import Option, options_among
from classifier.remedies.situation import Situation
from classifier.remedies.spans import code_span
from classifier.remedies.templates import Filler
from classifier.remedies.wording import filled_change, word_remedy
from classifier.results import UNKNOWN, Crash, Facts, Remedy

MAX_REMEDIES = 3
# Below this confidence, a request for a backtrace is worth more than a third remedy.
_SETTLED = 0.9
_LOCATED = (
    *(
        "this line",
        "that line",
        "these lines",
        "happens at",
        "crashes at line",
        "narrowed",
        "bisect",
        "flaky",
        "ci fail",
    ),
    *("without*no problem", "without*works", "works*without", "此处", "这一行", "这行", "定位到"),
)
_FAULTS = ("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP")


@dataclass(frozen=True, slots=True)
class Remarks:
    """What a comment says besides the remedies."""

    # The reporter's numbers side by side, in Markdown.
    finding: str | None
    # The remedies that were left out because the reporter has tried them.
    tried: list[Tried]


def choose_remedies(crashes: Sequence[Crash], facts: Facts, project: Project = BUILT_IN) -> list[Remedy]:
    """The best remedies for `crashes[0]`, three at most; none when the reporter knows them all."""
    if not crashes or facts.proposal:
        return []
    situation = Situation(crashes[0], facts, project)
    options = [option for option in family_options(situation) if not option.spent]
    request = evidence_request(situation)
    room = MAX_REMEDIES - (bool(request) and crashes[0].confidence < _SETTLED)
    chosen = [*options[:room], *request][:MAX_REMEDIES]
    if all(option.tried for option in chosen):
        return []
    remedies = [option.remedy for option in chosen]
    if options:
        remedies += _for_other_tests(crashes, facts, project, MAX_REMEDIES - len(remedies))
    return remedies


def remarks(crash: Crash, facts: Facts, project: Project = BUILT_IN) -> Remarks:
    situation = Situation(crash, facts, project)
    family = project.families.get(crash.family)
    findings = map(Filler(family.values, situation).markdown, family.findings) if family else ()
    tried = [option.tried for option in family_options(situation) if option.tried and option.spent]
    return Remarks(next(filter(None, findings), None), list(dict.fromkeys(tried)))


def is_request(remedy: Remedy) -> bool:
    """It asks for evidence, so it stands whatever the family turns out to be."""
    return remedy.id.startswith("request-")


def testable_remedies(
    family_id: str, facts: Facts, crash: Crash | None = None, project: Project = BUILT_IN
) -> list[Remedy]:
    """Every remedy of the family whose change fits `facts`, best first, tried or not.

    Source edits are always listed: the caller tries one when its pattern occurs in the checkout.
    With `crash`, its text and frames must fit too, and its values fill the changes that need them.
    """
    situation = Situation(crash or Crash("", "", ""), facts, project)
    fits = meets if crash else meets_on_facts
    remedies: list[Remedy] = []
    for spec, values in [*pack_entries(family_id, situation), *family_entries(family_id, situation)]:
        if spec.change is None or not (spec.change.edit or fits(situation, spec.when)):
            continue
        filler = Filler(values, situation)
        change = filled_change(spec.change, filler)
        if change is None or any(change == remedy.change for remedy in remedies):
            continue
        if text := word_remedy(spec, change, None, filler, situation):
            remedies.append(Remedy(spec.id, spec.kind, text, spec.source, change))
    return remedies


def family_options(situation: Situation) -> list[Option]:
    """The project's remedies lead, then a pack's, which leave the last place to the family's best."""
    family_id = situation.crash.family
    own = list(options_among(pack_entries(family_id, situation), situation))
    general = list(options_among(family_entries(family_id, situation), situation))
    subjects: set[str] = set()
    distinct = []
    added = [option for option in general if situation.project.has_added(family_id, option.spec.id)]
    for option in [*added, *own, *(option for option in general if option not in added)]:
        if subjects.isdisjoint(own_subjects := option.subjects):
            distinct.append(option)
        # What was tried leaves its topic open to the next alternative.
        subjects |= own_subjects - ({option.spec.topic} if option.spent else set())
    overflow = [option for option in distinct if option in own and not option.spent][MAX_REMEDIES - 1 :]
    return sorted(distinct, key=lambda option: option in overflow)


def evidence_request(situation: Situation) -> list[Option]:
    """The one piece of evidence to ask for, if any is missing."""
    crash, facts = situation.crash, situation.facts
    only_named = crash.formats == ["mention"]
    fault = crash.type in _FAULTS or "access violation" in situation.lower_error
    # Prose that names a signal, with nothing that was run, may be mere talk about crashes.
    ran_something = not only_named or bool(facts.commands or facts.script)
    topics = ["log"]
    family = crash.family
    # The picture of a hang shows no error.
    pictured = only_named and facts.screenshot and crash.type != "Hang"
    if pictured and (crash.family == UNKNOWN or crash.confidence < _SETTLED):
        topics.append("screenshot")
        # A guess made without the error's text is no reason to hold back the request for it.
        family = UNKNOWN
    elif fault and ran_something and not situation.native_frames and not _narrowed_down(situation):
        topics.append("backtrace")
    entries = (entry for entry in entries_for(evidence_requests(), family) if entry.spec.topic in topics)
    return [replace(option, tried=None) for option in islice(options_among(entries, situation), 1)]


def _narrowed_down(situation: Situation) -> bool:
    """The reporter has found where it crashes, or what avoids it, which is more to go on than a stack."""
    facts = situation.facts
    works = facts.works_with or any(name.startswith("work") for name in facts.circumstances)
    return bool(works or facts.good or facts.bad) or has_phrase(situation.lower_report, _LOCATED)


def _for_other_tests(crashes: Sequence[Crash], facts: Facts, project: Project, room: int) -> list[Remedy]:
    """One remedy for each other cause that failed a test of its own. The rest may be after-effects."""
    remedies: list[Remedy] = []
    families = {crashes[0].family}
    for crash in crashes[1:]:
        separate = crash.tests and crash.tests[0] not in crashes[0].tests
        if (
            len(remedies) < room
            and separate
            and crash.family not in families
            and crash.confidence >= _SETTLED
        ):
            families.add(crash.family)
            for option in [
                option for option in family_options(Situation(crash, facts, project)) if not option.tried
            ][:1]:
                text = f"for the separate failure of {code_span(crash.tests[0], 80)}, {option.remedy.text}"
                remedies.append(replace(option.remedy, text=text))
    return remedies
