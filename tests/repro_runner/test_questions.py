"""A plan that lacks evidence asks one question, and the reporter's reply completes it."""

import pytest

from classifier import Post, analyze
from repro_runner import Options, make_plan
from repro_runner.plans import questions
from repro_runner.steps import show_steps

ERROR = "ValueError: the buffer is too small"
WHOLE = "import engine\nengine.solve(3)\n"


def plan(blocks, *replies, version="Version: 1.0.0"):
    report = f"{version}\n\n" + "\n\nOr:\n\n".join(f"```\n{block}\n```" for block in [*blocks, ERROR])
    posts = [reply if isinstance(reply, Post) else Post(reply, True) for reply in replies]
    return make_plan(analyze(report, comments=posts), Options("acme/engine"), report)


TWO = ["./solve -n 1", "./solve -n 2"]


@pytest.mark.parametrize(
    ("blocks", "question", "reply", "command"),
    [
        ([], questions.COMMAND, "I ran `./solve -n 4`", "./solve -n 4"),
        (TWO, questions.CONFIRM, "`./solve -n 1`", "./solve -n 1"),
        (TWO, questions.CONFIRM, "```\n./solve -n 2\n```", "./solve -n 2"),
        (["./solve -n $SIZE"], questions.COMMAND, "```\nexport A=1\n./solve -n 8\n```", "A=1 ./solve -n 8"),
        (
            ["./solve --model /data/x"],
            questions.model("`/data/x`"),
            "./solve --model a/x",
            "./solve --model a/x",
        ),
        (
            ["import engine\nengine.solve(size)"],
            questions.SCRIPT,
            f"```python\n{WHOLE}```",
            "python reproduce.py",
        ),
        (
            [WHOLE, "import engine\nengine.pack()"],
            questions.CONFIRM,
            f"```\n{WHOLE}```",
            "python reproduce.py",
        ),
    ],
)
def test_the_reply_is_used(blocks, question, reply, command):
    assert plan(blocks).question == question
    made = plan(blocks, reply)
    assert (show_steps(made.job.targets[0].steps), made.question) == (command, None)
    assert list(made.job.files.values()) == [WHOLE] * ("reproduce" in command)


@pytest.mark.parametrize("reply", ["1.4.2", "It is engine `1.4.2`."])
def test_a_version_alone_is_an_answer(reply):
    assert plan(TWO[:1], version="").question == questions.VERSION
    made = plan(TWO[:1], reply, version="")
    assert (made.job.reported_version, made.missing) == ("1.4.2", [])


@pytest.mark.parametrize("reply", [Post("`./solve -n 2`", False), "`./solve -n 2` works, thanks"])
def test_other_comments_are_no_answer(reply):
    made = plan(["./solve -n $SIZE"], reply)
    assert made.missing
    assert made.question in (questions.COMMAND, questions.CONFIRM)


@pytest.mark.parametrize(
    ("words", "command", "question"),
    [
        ("It dies after ten requests.", "vllm serve a/b", questions.CONFIRM),
        ("It dies.", "vllm serve a/b", questions.CONFIRM),
        ("A request kills it.", '$ vllm serve a/b\nINFO: "POST /v1 HTTP/1.1" 500', questions.REQUEST),
        ("It dies after some hours.", "$ vllm serve a/b\n$ curl localhost:8000/v1", questions.CONFIRM),
        ("It dies.", "$ vllm serve a/b\n$ curl localhost:8000/v1", None),
        ("It dies while it starts.", "vllm serve a/b", None),
        ("Change the example to use two layers.", "python train.py", questions.CONFIRM),
    ],
)
def test_a_step_that_is_only_told_of_is_asked_for(words, command, question):
    assert plan([command], version=f"Version: 1.0.0\n\n{words}").question == question


@pytest.mark.parametrize(
    ("blocks", "question"),
    [
        (["$ python engine.server --fast"], questions.COMMAND),
        (["$ python a.py", "<ipython-input-1-1f9f> in <module>()\n----> 1 solve(it)"], questions.CONFIRM),
        (["vllm serve a/b", "$ bench --api-base http://0.0.0.0:8000 -n $COUNT"], questions.REQUEST),
    ],
)
def test_a_command_that_cannot_be_all_that_ran_is_not_offered(blocks, question):
    assert plan(blocks).question == question


@pytest.mark.parametrize(
    ("replies", "confirmed"),
    [
        (["yes"], True),
        (["Yes, that's it. Thanks!"], True),
        ([Post("Same here.", False), "`yes`"], True),
        ([Post("yes", False)], False),
        ([Post("Did you try a newer driver?", False), "yes"], False),
        (["Yes, but only with the other file"], False),
        (["no"], False),
    ],
)
def test_only_the_reporters_plain_yes_confirms_a_draft(replies, confirmed):
    made, draft = plan(TWO, *replies), plan(TWO)
    assert (made.question, not made.missing) == (None if confirmed else questions.CONFIRM, confirmed)
    assert made.job.targets == draft.job.targets


def test_a_yes_does_not_supply_what_is_absent():
    assert plan(TWO, "yes", version="").question == questions.VERSION


def test_a_request_in_a_reply_completes_a_server():
    made = plan(["vllm serve a/b"], "```\ncurl localhost:8000/v1\n```")
    assert (made.question, len(made.job.targets[0].steps[0].serving.clients)) == (None, 1)


@pytest.mark.parametrize(
    ("lead", "between", "offered"),
    [
        ("Last week:", "One.\n\nTwo.\n\nThree.", False),
        ("Last week:", "It prints:", True),
        ("### To reproduce", "One.\n\nTwo.\n\nThree.", True),
    ],
)
@pytest.mark.parametrize("steps", ["./solve -n 1", WHOLE])
def test_steps_are_offered_only_when_something_ties_them_to_the_crash(steps, lead, between, offered):
    report = f"Version: 1.0.0\n\n{lead}\n\n```\n{steps}\n```\n\n{between}\n\n```\n{ERROR}\n```"
    made = make_plan(analyze(report), Options("acme/engine"), report)
    assert made.question == (None if offered else questions.CONFIRM)


@pytest.mark.parametrize("block", ["$ ./solve --prompt '{}'", "import engine\nengine.solve('{}')"])
@pytest.mark.parametrize(("words", "is_cut"), [(600, False), (1500, True)])
def test_a_line_that_lost_its_middle_is_not_offered(block, words, is_cut):
    made = plan([block.format("tile " * words)])
    assert any("its middle is left out" in sentence for sentence in made.missing) == is_cut
