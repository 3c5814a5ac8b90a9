"""The shipped workflow, as text."""

import re
import subprocess

import yaml

from tests.bot.backends import scheduled
from tests.support import require_programs

TEXT = scheduled.WORKFLOW.decode()
WORKFLOW = yaml.safe_load(TEXT)
[JOB] = WORKFLOW["jobs"].values()


def test_actionlint():
    require_programs("actionlint")

    def lint(text):
        return subprocess.run(["actionlint", "-"], input=text, capture_output=True, text=True, check=False)

    assert (lint(TEXT).returncode, lint(TEXT).stdout) == (0, "")
    assert '"absent" is not defined' in lint(TEXT.replace("inputs.image", "inputs.absent")).stdout


def test_expressions_only_pass_on_what_the_bot_or_the_operator_wrote():
    assert set(re.findall(r"\$\{\{\s*(.*?)\s*\}\}", TEXT, re.DOTALL)) == {
        *(f"inputs.{name}" for name in ("id", "python", "checkout", "image", "container_options")),
        "fromJSON(inputs.labels)",
        "fromJSON(inputs.minutes)",
        "runner.temp",
    }
    [script] = [step["run"] for step in JOB["steps"] if "run" in step]
    assert not re.search(r"\$\{\{|[\n;&|]", script)


def test_it_holds_no_token_and_runs_only_when_dispatched():
    assert WORKFLOW["permissions"] == {"contents": "read"}
    assert "permissions" not in JOB
    assert JOB["steps"][0]["with"]["persist-credentials"] is False
    # YAML 1.1 reads `on` as true.
    assert list(WORKFLOW[True]) == ["workflow_dispatch"]
    assert all(re.search("@[0-9a-f]{40}$", step["uses"]) for step in JOB["steps"] if "uses" in step)
