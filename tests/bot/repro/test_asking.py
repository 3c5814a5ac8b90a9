"""What the bot asks of a reporter, and what it does with the reply."""

from bot.comments.capture import CAPTURE_PATH
from tests.bot.repro.harness import report

BARE = "On Ubuntu:\n\n```console\n$ python app.py\nSegmentation fault (core dumped)\n```"


def test_a_draft_asks_one_question_and_the_reply_makes_it_an_offer(world):
    issue = world.file(report(version=None))
    (comment,) = issue.bot_comments
    assert "**To the reporter:** Which version or commit crashed?" in comment.body
    assert "The plan so far" in comment.body
    world.say(issue, "v1.0.0", by="reporter")
    (comment,) = issue.bot_comments
    assert "`/repro` runs `python app.py` at `v1.0.0`" in comment.body
    assert "To the reporter" not in comment.body


def test_a_yes_turns_a_draft_into_an_offer_that_still_waits_for_a_maintainer(world):
    issue = world.file(report(extra="I also ran:\n\n```console\n$ python app.py --fast\n```"))
    assert "Please reply `yes`" in issue.bot_comments[0].body
    world.say(issue, "Yes.", by="reporter")
    (comment,) = issue.bot_comments
    assert "`/repro` runs `python app.py" in comment.body
    assert "To the reporter" not in comment.body
    assert world.runs(issue) == []


def test_the_request_for_evidence_is_one_line_where_the_project_has_the_script(world):
    assert "gdb" in world.file(BARE).bot_comments[0].body
    world.hub.push(world.repo, CAPTURE_PATH, b"print()\n")
    body = world.file(BARE).bot_comments[0].body
    assert f"/raw/HEAD/{CAPTURE_PATH} && python3 crashbot_capture.py -- python app.py\n" in body
    assert "gdb" not in body
