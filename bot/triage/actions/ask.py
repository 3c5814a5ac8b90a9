"""Ask one reporter of each group for information, and wait for the answer."""

from collections.abc import Sequence
from dataclasses import replace

from bot.comments.question import render_question
from bot.core.errors import Declined
from bot.core.words import counted
from bot.jobs.own_comments import OwnComment
from bot.memory.activity import QUESTION_KEY, text_digest
from bot.store.members import Member
from bot.triage.actions.action import Action, Dialog, Field, Plan, Work
from bot.triage.actions.selection import AWAKE, LOGIN, Selection, changing, listed

_RUN = "the exact command or a short script that shows the crash"
_VERSIONS = "your versions, operating system and GPU"
_LATEST = "Does this still happen with the latest release? If so, please add the full log of that run."


def _plan(selection: Selection) -> Plan:
    """One reporter in each group."""
    text, chosen = selection.typed("text"), selection.named_issue()
    steps, asked = [], []
    for group in selection.groups:
        if not (issue := _askable([chosen] if chosen and chosen in group.issues else group.current)):
            continue
        question = text or _default_question(selection, issue.number)
        step = changing(issue, **AWAKE, asked_at=selection.now)
        steps.append(replace(step, pending=True, task={"reporter": issue.author, "text": question}))
        asked.append(issue.number)
        steps += [
            replace(changing(other, **AWAKE), task={"along_with": issue.number})
            for other in group.standing.active
            if other.snoozed_until and other.number != issue.number
        ]
    if chosen and not asked:
        raise Declined(f"The reporter of #{chosen.number} cannot be asked. Show the trace of an open issue.")
    if not asked:
        raise Declined("There is no open issue whose reporter can be asked.")
    whom = f"the reporter of #{asked[0]}" if len(asked) == 1 else counted(len(asked), "reporter")
    history_text = f"asked {whom if len(asked) == 1 else 'a reporter'} for information"
    preview = f"Posts a comment on {counted(len(asked), 'issue')} ({listed(asked)})."
    if len(asked) == 1 and not text:
        preview += f" It asks {steps[0].task['reporter']}: {steps[0].task['text']}"
    return Plan(f"Asked {whom} for information", history_text, steps, preview)


def _askable(members: Sequence[Member]) -> Member | None:
    """The newest open report by a person, who is the likeliest to answer."""
    people = (issue for issue in reversed(members) if issue.open and LOGIN.fullmatch(issue.author or ""))
    return next((issue for issue in people if issue.author != "ghost"), None)


def _default_question(selection: Selection, number: int) -> str:
    """For what the report lacks."""
    diagnosis = selection.stored.read([number], "diagnosis")[0].diagnosis
    for remedy in diagnosis.get("remedies", ()):
        if remedy["id"].startswith("request-"):
            return f"Please {remedy['text']}"
    lacking = [
        words for key, words in (("commands", _RUN), ("environment", _VERSIONS)) if not diagnosis.get(key)
    ]
    return f"Could you add {', and '.join(lacking)}?" if lacking else _LATEST


def _work(work: Work) -> None:
    if not work.progress:
        issue = work.repository.issue(work.call.number)
        if issue.locked or not issue.open:
            raise Declined(f"The issue is {'locked' if issue.locked else 'closed'}, so nobody was asked.")
        work.store(asked_about=text_digest(issue))
        work.note(asked=True)
    _comment(work).show(render_question(work.task["reporter"], work.call.login, work.task["text"]))


def _undo(work: Work) -> None:
    _comment(work).delete()


def _comment(work: Work) -> OwnComment:
    number = work.call.number
    return OwnComment(work.call.context, number, f"{QUESTION_KEY}{work.record.id}-{number}")


ASK = Action(
    name="ask",
    plan=_plan,
    work=_work,
    undo=_undo,
    on_github=True,
    label="Ask",
    key="i",
    dialog=Dialog(
        "Ask for information",
        "Post the question",
        [
            Field(
                "text",
                "Question",
                "The bot posts it in your name, on one issue of each group. Leave it empty to ask for what"
                " the report lacks. Ctrl+Enter sends.",
                "lines",
            )
        ],
    ),
)
