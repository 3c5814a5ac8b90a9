"""What the commands that correct the bot share, and `/crashbot quiet`."""

from collections.abc import Iterator
from contextlib import contextmanager

from bot.commands.command import Call, Command
from bot.core.errors import Declined
from bot.github.errors import Gone, NotFound
from bot.github.models import Role
from bot.memory.corrector import Corrector, correcting
from bot.store.corrections import Actor, Kind


@contextmanager
def corrector_for(call: Call, *others: int) -> Iterator[Corrector]:
    """For the call's issue and these others, which are stored first if they are not yet."""
    context = call.context
    for number in (call.number, *others):
        _ensure_stored(call, number)
    actor = Actor(call.login, call.key, call.asked_at)
    with correcting(context.database, context.job.repository_id, actor) as corrector:
        yield corrector


def _ensure_stored(call: Call, number: int) -> None:
    context = call.context
    record = context.issue_record(number)
    if record.load():
        return
    try:
        issue = context.repository.issue(number)
    except (NotFound, Gone):
        issue = None
    if issue is None or issue.is_pull_request:
        raise Declined(f"This repository has no issue {number}.")
    record.ensure(issue)
    context.read_again(number)


def undo_command(name: str, kind: Kind) -> Command:
    def run(call: Call, _text: str) -> None:
        with corrector_for(call) as corrector:
            corrector.undo(call.number, kind)

    return Command(f"{name} undo", "", f"Take back the last `/{name}`.", Role.TRIAGE, run)


def _quiet(call: Call, _text: str) -> None:
    with corrector_for(call) as corrector:
        corrector.set_quiet(call.number)


QUIET = [
    Command("crashbot quiet", "", "Stop commenting on and labelling this issue.", Role.TRIAGE, _quiet),
    undo_command("crashbot quiet", "quiet"),
]
