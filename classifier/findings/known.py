"""Findings from known problems: the catalogue's, and a repository's own."""

from collections.abc import Iterator
from dataclasses import replace

from classifier.families.schema import Conditions
from classifier.findings.already_known import knows_remedy
from classifier.findings.catalogue import built_in_problems
from classifier.findings.finding import Finding
from classifier.findings.schema import Problem
from classifier.phrases import line_with
from classifier.remedies.choice import MAX_REMEDIES, family_options
from classifier.remedies.conditions import meets
from classifier.remedies.library import Entry
from classifier.remedies.options import Option, options_among
from classifier.remedies.situation import Situation
from classifier.remedies.templates import Filler

_MAX_EVIDENCE = 300


def known_problems(situation: Situation) -> Iterator[Finding]:
    """The repository's own come first. Of the rest, one that asks more of the report comes earlier."""
    own = situation.project.problems
    for problem in own.values():
        if (when := _met(problem, situation)) and (finding := _finding(problem, when, situation)):
            yield replace(finding, own=True)
    suspects = (problem for problem in built_in_problems().suspects(situation) if problem.id not in own)
    met = [(problem, when) for problem in suspects if (when := _met(problem, situation))]
    for problem, when in sorted(met, key=lambda pair: _narrowness(pair[1]), reverse=True):
        if finding := _finding(problem, when, situation):
            yield finding


def _met(problem: Problem, situation: Situation) -> Conditions | None:
    return next((when for when in problem.when if meets(situation, when)), None)


def _narrowness(when: Conditions) -> tuple[bool, int]:
    asked = [key for key in when.model_fields_set if not key.startswith("not_")]
    return bool(when.error or when.output), len(asked) + len(when.all_report)


def _finding(problem: Problem, when: Conditions, situation: Situation) -> Finding | None:
    """None when the reporter knows every cure already."""
    options = list(options_among((Entry(spec, problem.values) for spec in problem.remedies), situation))
    if problem.family_remedies:
        options += family_options(situation)
    fresh = fresh_options(options, situation)
    filler = Filler(problem.values, situation)
    title, explanation = filler.markdown(problem.title), filler.markdown(problem.explanation)
    if title is None or explanation is None or not fresh:
        return None
    # A cause whose first cure was tried in vain is probably not the cause.
    if all(option.tried for option in fresh) or (options[0].spent and problem.certainty == "possible"):
        return None
    return Finding(
        problem.id,
        "possible" if options[0].spent else problem.certainty,
        title,
        explanation,
        problem.source,
        remedies=tuple(option.remedy for option in fresh[:MAX_REMEDIES]),
        evidence=_evidence(when, situation),
        tried=tuple(dict.fromkeys(option.tried for option in options if option.tried and option.spent)),
        needs_family=bool(when.family),
        instead_of=problem.instead_of,
        last_resort=problem.last_resort,
    )


def fresh_options(options: list[Option], situation: Situation) -> list[Option]:
    """Without those that the reporter has named or tried in vain."""
    return _one_a_topic(
        [o for o in options if not o.spent and (o.tried or not knows_remedy(o.spec, situation))]
    )


def _one_a_topic(options: list[Option]) -> list[Option]:
    subjects: set[str] = set()
    distinct = []
    for option in options:
        if subjects.isdisjoint(option.subjects):
            distinct.append(option)
            subjects |= option.subjects
    return distinct


def _evidence(when: Conditions, situation: Situation) -> tuple[str, ...]:
    lines = situation.output.split("\n")
    lower = situation.lower_output.split("\n")
    found = (line_with(situation.lower_output, phrase) for phrase in (*when.error, *when.output))
    shown = [lines[lower.index(line)].strip()[:_MAX_EVIDENCE] for line in found if line][:1]
    shown += [f"{name} {situation.version(name)}" for name in when.versions]
    if when.architecture:
        shown.append(situation.facts.architecture or "")
    return tuple(shown or situation.crash.evidence or [situation.error.partition("\n")[0][:_MAX_EVIDENCE]])
