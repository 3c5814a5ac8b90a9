"""Run every finder over one report, and put what they find in order."""

from collections.abc import Callable, Iterable, Sequence

from classifier.findings.finding import Finding, in_order
from classifier.findings.fit import what_does_not_fit
from classifier.findings.gpu_memory import gpu_memory
from classifier.findings.known import known_problems
from classifier.findings.missing import missing_evidence
from classifier.findings.names.came_or_went import name_came_or_went
from classifier.findings.names.modules import missing_module
from classifier.findings.subject import failure_is_incidental
from classifier.parsing.guard import guarded
from classifier.remedies.choice import MAX_REMEDIES
from classifier.remedies.situation import Situation
from classifier.results import Remedy

# Of two findings that are equally certain, the earlier finder's leads.
FINDERS: tuple[Callable[[Situation], Iterable[Finding]], ...] = (
    what_does_not_fit,
    known_problems,
    gpu_memory,
    name_came_or_went,
    missing_module,
    missing_evidence,
)


def find(situation: Situation, notes: list[str], from_source: Sequence[Finding] = ()) -> list[Finding]:
    """Best first. A finder that fails leaves a note, and the others still run."""
    facts = situation.facts
    if facts.proposal:
        return []
    found: list[Finding] = []
    for finder in FINDERS:
        with guarded(finder.__name__.replace("_", " "), notes):
            found += finder(situation)
    if facts.cause_stated or failure_is_incidental(situation):
        # Only the repository can know something that such a reporter does not.
        found = [finding for finding in found if finding.own]
    found = [*from_source, *found]
    if any(finding.names_cause and not finding.last_resort for finding in found):
        found = [finding for finding in found if not finding.last_resort]
    explained = {other for finding in found for other in finding.instead_of}
    return in_order(finding for finding in found if finding.id not in explained)


def best_remedies(findings: Sequence[Finding], general: Sequence[Remedy]) -> list[Remedy]:
    """The leading finding's remedies, and then the family's."""
    specific = findings[0].remedies if findings and findings[0].names_cause else ()
    distinct: dict[object, Remedy] = {}
    for remedy in (*specific, *general):
        distinct.setdefault(remedy.change or remedy.id, remedy)
    return list(distinct.values())[:MAX_REMEDIES]
