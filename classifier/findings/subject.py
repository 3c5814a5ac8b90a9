"""Whether a report is about its failure, or only shows one while it asks for something else."""

from classifier.patterns import Pattern
from classifier.phrases import has_phrase
from classifier.remedies.situation import Situation

_FAILURE = Pattern(
    r"error|fail|cr[au]sh|fault|seg[vf]|\bsig[a-z]{3,4}\b|signal|abort|assert|exception|\bcore\b|dump|kill"
    r"|illegal|violation|0xc0|\bdie[sd]?\b|dead|exit|quit|clos|stop|terminat|\boom\b|of memory"
    r"|\bdown\b|unable|can(?:no|['’])?t\b|(?:n['’]?t|not|longer) (?:work|run|start|load|launch|open)"
    r"|\bhang|freez|stuck|broke|problem|trouble|issue (?:with|when|while)"
    r"|[^\x00-\u024f\u2000-\u206f]"
)
_CHORE = Pattern(r"\W*+(?:docs?|documentation|refactor)[\]:)]")
_WORDING = Pattern(
    r"\b(?:confusing|misleading|unclear|unhelpful|cryptic|better|clearer)\b.{0,60}\b(?:message|warning)"
    r"|(?:n['’]t|\bnot) (?:print|show|log|report)\b.{0,40}\b(?:errors|message)"
)
_ASIDES = ("furthermore", "by the way", "as an aside", "side note", "unrelated")
# A shorter title is too vague to show that it has another subject.
_TELLING_WORDS = 5


def titled_otherwise(situation: Situation) -> bool:
    """The title has a subject, and that is no failure. One in a script that we cannot read may be."""
    title = situation.page.title.lower()
    return len(title.split()) >= _TELLING_WORDS and not _FAILURE.search(title)


def failure_is_incidental(situation: Situation) -> bool:
    title = situation.page.title.lower()
    if _WORDING.search(title):
        return True
    if not titled_otherwise(situation):
        return False
    if _CHORE.match(title):
        return True
    signal = situation.crash.message.lower().partition(" (")[0]
    return situation.crash.fatal_signal and has_phrase(
        situation.lower_output, [f"{aside}*{signal}" for aside in _ASIDES]
    )
