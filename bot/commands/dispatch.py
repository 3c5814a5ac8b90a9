"""The job that obeys a new comment's commands, once."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches

from bot.commands.command import BadUsage, Call, Command
from bot.commands.help import ROLE_WORDS, help_text
from bot.comments.markdown import code_span
from bot.core.command_lines import command_lines, is_cancel
from bot.core.errors import Declined
from bot.github.errors import Gone, Refused
from bot.github.models import Role
from bot.jobs.context import Context
from bot.jobs.own_comments import OwnComment
from bot.jobs.settings import current_settings
from bot.store.commands import CommandRecord

log = logging.getLogger(__name__)

STALE_SECONDS = 3600
# By now GitHub's replicas have a comment, and its author has had time to take it back.
LATE_SECONDS = 10
MOST_COMMANDS = 5
# Each costs a reply, so this bounds what a stranger can make the bot write.
STRANGERS_COMMENTS_AN_HOUR = 10
_TYPO_LIKENESS = 0.8


def obey(commands: Sequence[Command], context: Context, number: int, comment_id: int) -> None:
    record = CommandRecord(context.database, context.job.repository_id, comment_id)
    if record.load() is None:
        with suppress(Gone):
            _obey(commands, context, number, record)
    record.erase_delivered_text()
    if (done := record.load()) is None or done.answered:
        return
    try:
        context.repository.react(comment_id, "confused" if done.declined else "+1")
    except Refused as error:  # the comment may be deleted already
        log.info("Could not react: %s", error)
    if done.reply:
        OwnComment(context, number, f"reply-{comment_id}").show(done.reply)
    record.mark_answered()


def _obey(commands: Sequence[Command], context: Context, number: int, record: CommandRecord) -> None:
    # As it was signed. The comment itself may have been edited since, and not only by its author.
    comment = record.delivered()
    if comment is None:
        return
    lines = [line for line in command_lines(comment.body) if _meant(commands, line)][:MOST_COMMANDS]
    if not lines:
        return
    if (age := time.time() - comment.written_at) > STALE_SECONDS:
        log.warning("Ignored a command from %s on issue %d: it is over an hour old", comment.author, number)
        return
    settings = current_settings(context)
    deleted = age > LATE_SECONDS and all(c.id != comment.id for c in context.repository.comments(number))
    if deleted:
        log.info("Ignored a command from %s on issue %d: its comment is deleted", comment.author, number)
    if only_cancelling := settings.shadow or deleted:
        lines = list(filter(is_cancel, lines))
    if not lines or context.repository.archived:
        return
    role = context.repository.role(comment.author)
    if role == Role.ANYONE and record.count_in_last_hour(comment.author) >= STRANGERS_COMMENTS_AN_HOUR:
        return
    call = Call(
        context,
        settings,
        number,
        comment.author,
        role,
        key="",
        asked_at=comment.written_at,
        comment_id=comment.id,
    )
    if only_cancelling:
        # A run that began earlier must still be stoppable. With no record, nothing is answered.
        with suppress(Declined):
            _run(commands, call, lines[0])
        return
    replies, declined = [], False
    for position, line in enumerate(lines):
        try:
            replies.append(_run(commands, replace(call, key=f"comment {record.comment_id}/{position}"), line))
        except Declined as reason:
            replies.append(str(reason))
            declined = True
    reply = "\n\n".join(dict.fromkeys(filter(None, replies)))
    record.save(number=number, author=comment.author, lines=lines, reply=reply, declined=declined)
    log.info("%s#%d: a command from %s", context.repository.full_name, number, comment.author)


def _meant(commands: Sequence[Command], line: str) -> str | None:
    """The name of ours that a line's first word is, or is a slip for. Other bots have commands too."""
    word = line.split()[0][1:].lower()
    names = [command.name.split()[0] for command in commands]
    close = get_close_matches(word, names, n=1, cutoff=_TYPO_LIKENESS)
    return next((name for name in [*close, *names] if name in close or word.startswith(name)), None)


def _run(commands: Sequence[Command], call: Call, line: str) -> str | None:
    words = line[1:].lower().split()
    named = [command for command in commands if command.name.split() == words[: len(command.name.split())]]
    if not named and words[0] == "crashbot" and words[1:] in ([], ["help"]):
        return help_text(commands)
    if not named:
        spaced = words[0].replace("-", " ", 1)
        meant = spaced if any(command.name == spaced for command in commands) else _meant(commands, line)
        raise Declined(f"There is no {code_span('/' + words[0])}. Did you mean `/{meant}`?")
    if words[1:] in (["help"], ["--help"], ["-h"]):
        return help_text(commands)
    command = max(named, key=lambda command: len(command.name))
    if call.role < command.role and not command.others_may_ask:
        raise Declined(f"`/{command.name}` needs {ROLE_WORDS[command.role]} in this repository.")
    arguments = "".join(line.split(maxsplit=len(command.name.split()))[len(command.name.split()) :])
    try:
        if arguments and not command.arguments:
            raise BadUsage("It takes no arguments.")
        return command.run(call, arguments)
    except BadUsage as problem:
        raise Declined(f"{problem} {_hint(commands, command, words)}") from None


def _hint(commands: Sequence[Command], command: Command, words: list[str]) -> str:
    longer = {
        other.name.split()[-1]: other for other in commands if other.name.startswith(f"{command.name} ")
    }
    if close := get_close_matches("".join(words[1:2]), longer, n=1):
        return f"Did you mean `{longer[close[0]].usage}`?"
    return f"Write `{command.usage}`, or see `/{words[0]} help`."
