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
        ([], questions.ANYTHING, "I ran `./solve -n 4`", "./solve -n 4"),
        (TWO, questions.COMMAND, "`./solve -n 1`", "./solve -n 1"),
        (TWO, questions.COMMAND, "```\n./solve -n 2\n```", "./solve -n 2"),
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
            questions.SCRIPT,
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
    assert made.question == questions.COMMAND


@pytest.mark.parametrize(
    ("words", "command", "question"),
    [
        ("It dies after ten requests.", "vllm serve a/b", questions.REQUEST),
        ("It dies while it starts.", "vllm serve a/b", None),
        ("Change the example to use two layers.", "python train.py", questions.SCRIPT),
    ],
)
def test_a_step_that_is_only_told_of_is_asked_for(words, command, question):
    assert plan([command], version=f"Version: 1.0.0\n\n{words}").question == question


@pytest.mark.parametrize(
    ("blocks", "question"),
    [
        (["$ python engine.server --fast"], questions.COMMAND),
        (["$ python a.py", "<ipython-input-1-1f9f> in <module>()\n----> 1 solve(it)"], questions.ANYTHING),
        (["vllm serve a/b", "$ bench --api-base http://0.0.0.0:8000 -n $COUNT"], questions.REQUEST),
    ],
)
def test_a_command_that_cannot_be_all_that_ran_is_not_offered(blocks, question):
    assert plan(blocks).question == question
