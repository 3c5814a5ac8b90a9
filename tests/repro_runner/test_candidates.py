"""Which of a report's commands and scripts is planned. Nothing here runs."""

import pytest

from classifier import analyze
from repro_runner import Options, make_plan
from repro_runner.plans.recipe import Recipe
from repro_runner.steps import show_steps

RECIPE = Recipe(images={"acme/engine": "engine serve"})
ERROR = "ValueError: the buffer is too small"


def plan(*blocks):
    report = "Version: 1.0.0\n\n### To reproduce\n\n" + "\n\nThen:\n\n".join(
        f"```\n{block}\n```" for block in blocks
    )
    return make_plan(analyze(report), Options("acme/engine", recipe=RECIPE), report)


def shown(made):
    return show_steps(made.job.targets[0].steps)


def traceback(file, line):
    return f'Traceback (most recent call last):\n  File "{file}", line 3, in <module>\n    {line}\n{ERROR}'


@pytest.mark.parametrize(
    "manifest",
    [
        "services:\n  a:\n    image: acme/engine:1\n    environment:\n      - A=1\n"
        "    command: >\n      # --slow\n      --size 3\n      --fast\n    ipc: host",
        'image: acme/box\nenvironment:\n  A: "1"\nentrypoint: engine serve\n'
        'command: ["--size", "3", "--fast"]',
        "containers:\n- name: a\n  image: acme/box\n  command:\n  - engine\n  - serve\n"
        '  args:\n  - --size\n  - "3"\n  - --fast\n'
        '  env:\n  - name: A\n    value: "1"\n- name: b\n  image: other',
    ],
)
def test_a_manifest_is_its_command(manifest):
    made = plan(manifest, ERROR)
    assert (shown(made), made.missing) == ("A=1 engine serve --size 3 --fast", [])


@pytest.mark.parametrize(
    "crash",
    [
        traceback("/home/ana/first.py", "main(size)"),
        f"Namespace(size=1, fast=False)\n{ERROR}",
    ],
)
def test_the_command_that_agrees_with_the_crash_is_taken(crash):
    made = plan("python first.py --size 1", "python second.py --size 2", crash)
    assert (shown(made), made.missing) == ("python first.py --size 1", [])


@pytest.mark.parametrize(
    ("blocks", "missing"),
    [
        (["python a.py --size 2", f"Namespace(size=1)\n{ERROR}"], "another `--size`"),
        (["python a.py", traceback("other.py", "main(size)")], "traceback runs `main(size)`"),
        (["./pack -n 1", "./solve -n 2", ERROR], "does not tell this command from `./pack -n 1`"),
        (
            ["./pack --out a.x", f"./solve -m a.x\n{ERROR}"],
            "does not tell this command from `./pack --out a.x`",
        ),
    ],
)
def test_a_command_that_may_not_be_the_one_is_said_to_be_so(blocks, missing):
    assert missing in " ".join(plan(*blocks).missing)


def test_the_script_with_the_tracebacks_line_is_taken():
    second = "import engine\nsize = 3\nengine.solve(size)"
    made = plan("import engine\nengine.pack()", second, traceback("a.py", "engine.solve(size)"))
    assert (made.job.files, made.missing) == ({"reproduce.py": f"{second}\n"}, [])


@pytest.mark.parametrize(
    "parts",
    [
        ["import engine\ndef go():\n    engine.solve()", "go()"],
        ["size = int('3')", "import engine\nengine.solve(size)"],
    ],
)
def test_a_script_in_parts_is_joined(parts):
    made = plan(*parts, ERROR)
    assert (made.job.files, made.missing) == ({"reproduce.py": "\n\n".join(parts) + "\n"}, [])


def test_one_import_is_the_script_only_when_importing_crashed():
    report = "I run\n`from engine import Solver`\n\n```\n{}\n```"
    texts = [report.format(error) for error in ("ImportError: cannot import name 'Solver'", ERROR)]
    crashed, other = (make_plan(analyze(text), Options("acme/engine"), text) for text in texts)
    assert (crashed.job.files, other.job) == ({"reproduce.py": "from engine import Solver\n"}, None)
