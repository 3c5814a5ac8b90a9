"""What a brief lets the bot tell the reporter."""

import re
from dataclasses import replace

from bot.source.brief import Brief, Lacked, Links
from bot.source.releases import version_in
from classifier import Diagnosis, Finding, Remedy
from classifier.analysis import advised
from classifier.remedies.spans import code_span

_KINDS = {"name": "", "module": "the module ", "keyword": "the argument ", "flag": "", "architecture": ""}


def informed(diagnosis: Diagnosis, brief: Brief, links: Links) -> Diagnosis:
    """The diagnosis with the brief's findings among its own."""
    older, fixed = _older_copy(diagnosis, brief, links), _already_fixed(brief, links)
    # With a fix, the stated version lacks that too, so there is no use in installing it.
    found = [
        None if fixed else older,
        _lacked_name(brief.lacked, brief, links) if brief.lacked else None,
        fixed,
    ]
    inner = brief.frames[0] if brief.frames else None
    line = links.line(brief.revision, inner.path, inner.line) if inner else ""
    theirs = (
        (brief.releases or [brief.revision[:12]]) if brief.revision and (older or not brief.stated) else []
    )
    diagnosis = replace(
        diagnosis,
        from_source=tuple(filter(None, found)),
        failing_line=line or None,
        inferred_versions=tuple(theirs),
    )
    return advised(diagnosis) if diagnosis.from_source else diagnosis


def what_it_tells(brief: Brief | None, *, has_comment: bool) -> tuple[object, ...]:
    """All of a brief that can change a comment. Only a finding brings one that is not there."""
    if not brief or not (
        brief.agreement == "older" or brief.lacked or brief.fix or (has_comment and brief.revision)
    ):
        return ()
    lacked = brief.lacked and (brief.lacked.state, brief.lacked.release)
    return brief.revision, brief.agreement, brief.stated, brief.releases, brief.fix, lacked


def _older_copy(diagnosis: Diagnosis, brief: Brief, links: Links) -> Finding | None:
    if brief.agreement != "older" or not brief.stated or not _said_with_the_trace(diagnosis, brief):
        return None
    if _names_the_older_too(diagnosis, brief):
        return None
    frame, stated = brief.frames[0], code_span(brief.stated, 60)
    source = links.line(brief.revision, frame.path, frame.line)
    text = (
        "with the Python that crashed, run `python -m pip list -v` to see which copy it finds. Remove "
        f"that one and install {stated} with `python -m pip`, then restart any notebook or server."
    )
    if not frame.path.endswith(".py"):
        text = f"rebuild from a clean folder at {stated}, and check that no older build is first on the path."
    return Finding(
        "older-copy",
        "certain",
        "an older copy is being run",
        f"The trace is from {_span(brief)}, not {stated}: its lines are in that version and not in yours.",
        source,
        (Remedy("remove-older-copy", "fix", f"{text} If it still crashes, paste the new trace.", source),),
        (f"{frame.path}:{frame.line}: {frame.source[frame.line - frame.start].strip()}",),
    )


def _names_the_older_too(diagnosis: Diagnosis, brief: Brief) -> bool:
    """Someone who tried two versions pastes the trace of one. Not so if that one is said to work."""
    numbers = re.findall(r"(?<![\d.])\d{1,9}(?:\.\d{1,9})++", diagnosis.page.text if diagnosis.page else "")
    older = set(map(version_in, brief.releases)) - {version_in(diagnosis.facts.good or "")}
    return not older.isdisjoint(map(version_in, set(numbers)))


def _said_with_the_trace(diagnosis: Diagnosis, brief: Brief) -> bool:
    """Someone who upgrades and says so in a later comment has not pasted the trace again."""
    page = diagnosis.page
    if not page or not page.comment_starts:
        return True
    place = brief.frames[0].path.rpartition("/")[2]
    posts = [
        {page.post_of(row) for row in page.search([words], page.text)}
        for words in (brief.stated or "", place)
    ]
    return bool(posts[0] & posts[1])


def _already_fixed(brief: Brief, links: Links) -> Finding | None:
    if not (fix := brief.fix):
        return None
    stated, fixed = version_in(brief.stated or ""), version_in(fix.release or "")
    # They say that they have upgraded that far.
    if stated and fixed and stated >= fixed:
        return None
    source = links.change(fix)
    theirs = (
        code_span(brief.stated or "", 60)
        if not brief.inferred
        else f"{_span(brief)} (inferred from the trace)"
    )
    if fix.release:
        release = code_span(fix.release, 60)
        state, text = f"released in {release}", f"upgrade to {release} or later."
    else:
        state, text = (
            "which no release has yet",
            "install from the default branch, or wait for the next release.",
        )
    return Finding(
        "already-fixed",
        "likely",
        "a bug that has since been fixed",
        f"This looks fixed by {fix.name}, {state}. The report is from {theirs}, which lacks that change.",
        source,
        (Remedy("upgrade-to-fix", "fix", text, source),),
        (fix.subject,),
    )


def _lacked_name(lacked: Lacked, brief: Brief, links: Links) -> Finding:
    name = _KINDS[lacked.kind] + code_span(lacked.name, 100)
    release = code_span(lacked.release or "", 60)
    if lacked.state == "added":
        title, fact = f"{name} is newer than your version", f"It was added in {release}."
        text = f"upgrade to {release} or later."
    elif lacked.state == "unreleased":
        title, fact = f"{name} is not in a release yet", "Only the default branch has it."
        text = "install from the default branch, or wait for the next release."
    else:
        title, fact = f"{name} was removed", f"It is not there since {release}."
        text = f"update the code that asks for it, or go back to {code_span(lacked.last_with_it or '', 60)}."
    if brief.inferred:
        fact += f" The trace is from {_span(brief)}."
    elif brief.stated:
        fact += f" You have {code_span(brief.stated, 60)}."
    source = links.line(lacked.commit, lacked.path)
    remedy = Remedy(
        f"name-{lacked.state}", "workaround" if lacked.state == "removed" else "fix", text, source
    )
    certain = brief.revision or brief.stated
    return Finding(
        f"own-name-{lacked.state}", "certain" if certain else "likely", title, fact, source, (remedy,)
    )


def _span(brief: Brief) -> str:
    return " ".join(word if n == 1 else code_span(word, 60) for n, word in enumerate(brief.span.split()))
