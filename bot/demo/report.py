"""Run the bundled program, and write up its crash as a user would."""

import platform
import resource
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).with_name("project")
SCRIPT = "benchmark.py"
TITLE = "Segmentation fault after the benchmark has finished"


def run_program(folder: Path) -> subprocess.CompletedProcess[str]:
    # The crash is on purpose, so it should leave no core file.
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    return subprocess.run(
        [sys.executable, "-B", "-E", SCRIPT],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


def issue_body(output: str) -> str:
    return (
        "The benchmark runs on the device with `send_to_host=True` and gets the right answer. "
        "Then the process dies while it writes its report.\n\n"
        f"```console\n$ python {SCRIPT}\n{output.strip()}\n```\n\n"
        f"Python {platform.python_version()} on {platform.system()}\n"
    )
