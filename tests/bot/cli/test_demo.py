import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from bot.demo.report import PROJECT, SCRIPT, run_program
from tests.support import require_programs


@pytest.mark.thorough  # .ci/wheel runs the demo too
@pytest.mark.parametrize("bare", [False, True], ids=["this machine", "no compiler or bubblewrap"])
def test_the_demo_diagnoses_reproduces_and_ends_when_not_at_a_terminal(tmp_path, tmp_path_factory, bare):
    require_programs("git", *([] if bare else ["bwrap"]))
    # An operator's own settings must not reach the demo's server.
    environment = os.environ | {"CRASHBOT_DATABASE_URL": "sqlite:///real.sqlite", "TMPDIR": str(tmp_path)}
    if bare:
        environment["PATH"] = str(programs := tmp_path_factory.mktemp("bin"))
        for name in ("git", "sh", "cp", "rm"):
            (programs / name).symlink_to(shutil.which(name))
    command = [sys.executable, "-m", "bot", "demo"]
    output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True, timeout=180)
    assert "Garbage-collecting" in output
    assert "crashbot commented" in output
    assert "Labels: crash, crash: device-buffer-lifetime" in output
    assert "Reproduced in 10 of 10 runs" in output
    assert re.search(r"send_to_host=False +0 of 5 +cured", output)
    assert ("no sandbox" in output, "sandbox: bubblewrap" in output) == (bare, not bare)
    assert "Inferred from the trace: v0.8.0." in output
    assert "(likely fix, released in v0.9.0)" in output
    assert "To the reporter" not in output and "cannot do as" not in output
    assert "Long prompts crash" in output.partition("$ crashbot queue")[2]
    assert list(tmp_path.iterdir()) == []


def test_the_program_really_crashes_and_send_to_host_cures_it(tmp_path):
    project = shutil.copytree(PROJECT, tmp_path / "project")
    assert run_program(project).returncode == -signal.SIGSEGV
    script = project / SCRIPT
    script.write_text(script.read_text().replace("send_to_host=True", "send_to_host=False"))
    assert run_program(project).returncode == 0
