"""action.yml's own steps, and the workflow in the docs."""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bot.settings import SETTINGS_PATH
from tests.support import require_programs

ROOT = Path(__file__).parents[3]
TEXT = (ROOT / "action.yml").read_text()
INSTALL, DIAGNOSE = yaml.safe_load(TEXT)["runs"]["steps"]
[WORKFLOW] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/action.md").read_text(), re.DOTALL)


def run_step(step, runs, event, python=sys.executable):
    """As GitHub's runner does, in an empty workspace."""
    expressions = {"${{ inputs.python }}": python, "${{ github.token }}": runs.token}
    env = os.environ | runs.variables(event) | {name: expressions[text] for name, text in step["env"].items()}
    env |= {"GITHUB_ACTION_PATH": str(ROOT), "RUNNER_TEMP": str(runs.folder), "no_proxy": "127.0.0.1"}
    command = [step["shell"], "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, cwd=runs.folder, env=env, capture_output=True, text=True, check=False)


@pytest.mark.thorough
def test_the_steps_comment_and_obey_no_text(runs, hub, repo, crashes):
    hostile = f"$(touch {runs.folder}/ran) ${{{{ github.token }}}}\n::error::forged\n##[error]forged"
    # A mangled name and a command load libraries that a Python trace does not.
    native = "```\n#0  0x00007f3a in _ZN6device4freeEPv () from libdevice.so\n```"
    issue = hub.open_issue(repo, hostile, "\n\n".join([hostile, crashes.segfault, native]))
    opened = runs.last_event()
    hub.comment(issue, "/repro")
    # Only CI may count on a package index.
    if os.environ.get("CI") == "true":
        installed = run_step(INSTALL, runs, opened)
        assert installed.returncode == 0, installed.stderr
    else:
        (runs.folder / "crashbot").symlink_to(sys.prefix)

    result = run_step(DIAGNOSE, runs, opened)
    assert result.returncode == 0, result.stdout
    assert "Likely cause" in issue.bot_comments[0].body
    assert "crash" in issue.labels
    assert not (runs.folder / "ran").exists()
    assert "forged" not in result.stdout
    assert runs.token not in result.stdout + issue.bot_comments[0].body

    hub.push(repo, SETTINGS_PATH, b'"##[error]quoted" = 1\n')
    result = run_step(DIAGNOSE, runs, opened)
    assert (result.returncode, result.stderr) == (1, "")
    assert re.fullmatch(
        r"::stop-commands::(\w{32})\n.*##\[error\]quoted.*\n::\1::\n", result.stdout, re.DOTALL
    )


def needed_by(requirements):
    names, waiting = set(), list(map(Requirement, requirements))
    while waiting:
        names.add(canonicalize_name((one := waiting.pop()).name))
        for other in map(Requirement, requires(one.name) or ()):
            if not other.marker or any(other.marker.evaluate({"extra": each}) for each in ("", *one.extras)):
                waiting.append(other)
    return names


def test_its_requirements_are_all_that_it_imports():
    listed = (ROOT / "bot/action/requirements.txt").read_text().splitlines()
    installed = needed_by(line for line in listed if not line.startswith("#")) | {"crashbot"}
    absent = [
        module
        for module, owners in packages_distributions().items()
        if module not in sys.stdlib_module_names and installed.isdisjoint(map(canonicalize_name, owners))
    ]
    assert "flask" in absent
    program = "import sys; sys.modules.update(dict.fromkeys(sys.argv[1:])); import bot.cli.action"
    subprocess.run([sys.executable, "-c", program, *absent], cwd=ROOT, check=True)


def test_expressions_hold_no_text_and_the_install_no_token():
    assert re.findall(r"\$\{\{ (.*?) \}\}", TEXT) == [
        "!github.event.issue.pull_request",
        "inputs.python",
        "!github.event.issue.pull_request",
        "github.token",
    ]
    assert "${{" not in INSTALL["run"] + DIAGNOSE["run"]
    assert list(INSTALL["env"]) == ["PYTHON"]


def test_actionlint(tmp_path):
    require_programs("actionlint", "git")
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    (tmp_path / ".github/workflows").mkdir(parents=True)
    shutil.copy(ROOT / "action.yml", tmp_path)

    def lint(text):
        (tmp_path / ".github/workflows/crashbot.yml").write_text(text)
        result = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True, check=False)
        return result.returncode, result.stdout

    assert len(WORKFLOW.splitlines()) == 10
    assert lint(WORKFLOW) == (0, "")
    # By a path, actionlint reads action.yml too.
    local = WORKFLOW.replace("uses: OWNER/crashbot@COMMIT", "{uses: ./, with: {python: python3.12}}")
    assert lint(local) == (0, "")
    assert 'input "absent" is not defined' in lint(local.replace("python:", "absent:"))[1]
