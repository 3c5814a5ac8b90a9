"""The one piece of evidence that a report lacks."""

from collections.abc import Iterator

from classifier.findings.finding import Finding
from classifier.findings.subject import titled_otherwise
from classifier.patterns import Pattern
from classifier.remedies.choice import evidence_request
from classifier.remedies.options import Option
from classifier.remedies.situation import Situation

_BAD_INPUT = Pattern(
    r"(?i)\b(?:missing|non-?exist\w++|invalid (?:input|file|path|arg\w*+)|empty"
    r"|malformed|(?:n't|not) exist)\b"
)
_WORKS = Pattern(r"(?<![\w.-])([\w.-]++)`? (?:seems to work|(?:still )?works|(?:is|runs) fine)")
_COMMIT = Pattern(
    r"\b(?:since|starting (?:in|with|from|at)|introduced (?:in|by)|caused by|first bad commit)"
    r"\W{1,6}(?:commit\W{1,3})?(?=[a-f]*+\d)[0-9a-f]{7,40}\b"
)


def missing_evidence(situation: Situation) -> Iterator[Finding]:
    # When a crash is only told of, asking for more was almost always judged noise.
    if situation.crash.formats == ["mention"]:
        return
    for option in evidence_request(situation):
        if option.spec.topic == "backtrace" and _stack_adds_nothing(option, situation):
            continue
        remedy = option.remedy
        title = "the report does not show the cause yet"
        yield Finding(remedy.id, "unknown", title, "", remedy.source, remedies=(remedy,))


def _stack_adds_nothing(option: Option, situation: Situation) -> bool:
    if titled_otherwise(situation) or _BAD_INPUT.search(situation.page.title):
        return True
    # On Linux this signal comes from a mapped file or its storage, and not from the code that read it.
    if situation.crash.type == "SIGBUS" and situation.system == "linux":
        return True
    whole_script = "import " in (situation.facts.script or "") and ".py" in situation.lower_command
    if option.spec.id == "request-python-stack" and whole_script:
        return True
    return _COMMIT.search(situation.lower_report) is not None or _command_works(situation)


def _command_works(situation: Situation) -> bool:
    """The title says so of the program that we would ask them to run."""
    programs = {word.rpartition("/")[2] for word in situation.lower_command.split() if "=" not in word}
    return any(match[1] in programs for match in _WORKS.finditer(situation.page.title.lower()))
