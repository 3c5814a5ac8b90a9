"""A verdict says no more than the report and the runs support."""

import platform
from importlib.metadata import version

import pytest

from repro_runner import run_job
from repro_runner.job import Limits

RAISES = "python -c 'raise ValueError(\"SEED must be a number\")'"
CUDA_FULL = "echo 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB'; exit 1"


def outcome(repository, said, script, **options):
    repository.commit({"run": f"#!/bin/sh\n{script}"})
    job = repository.job(f"{said}\n```\n$ ./run\n```", runs=1, gpus=0, **options)
    return run_job(job.model_copy(update={"kind": "bisect"}))


@pytest.mark.parametrize(
    ("said", "script", "verdict"),
    [
        ("The answer is wrong.", RAISES, "different-crash"),
        ("The answer is wrong.", "kill -SEGV $$", "different-crash"),
        ("It crashes.", RAISES, "different-crash"),
        ("It crashes.", "kill -SEGV $$", "reproduced"),
        ("It segfaults.", "kill -SEGV $$", "reproduced"),
        ("It segfaults.", RAISES, "different-crash"),
        ("It does not hang, it segfaults.", "exec sleep 20", "different-crash"),
        ("It hangs.", "exec sleep 20", "reproduced"),
        ("It hangs.", RAISES, "different-crash"),
        ("It hangs.", "while :; do echo step; sleep 0.02; done", "error"),
        ("The kernel died.", "kill -SEGV $$", "reproduced"),
        ("The kernel died.", RAISES, "different-crash"),
        ("It runs out of memory.", CUDA_FULL, "reproduced"),
        ("It runs out of GPU memory.", CUDA_FULL, "reproduced"),
        ("It runs out of memory.", RAISES, "different-crash"),
    ],
)
def test_what_words_alone_can_be_matched_to(repository, said, script, verdict):
    seconds = 0.6 if "sleep" in script else 60
    result = outcome(repository, said, script, limits=Limits(run_seconds=seconds))
    assert (result.verdict, result.crashed) == (verdict, int(verdict == "reproduced"))


def test_an_unmatched_failure_is_named_and_nothing_is_called_its_cure(repository):
    repository.commit({"run": f"#!/bin/sh\n{RAISES}"})
    result = repository.repro("The answer is wrong.", command="./run", runs=2)
    assert result.crashes[0].other_failures == ["ValueError: SEED must be a number"]
    assert (result.crashes[0].signature, result.trials, result.family) == ("", [], "unknown")


def test_a_clean_run_does_not_refute_a_report_of_no_failure(repository):
    result = outcome(repository, "The answer is wrong.", "echo 41")
    assert any("no error" in doubt for doubt in result.doubts)


@pytest.mark.parametrize(
    ("waits_in", "verdict"), [("join_workers", "reproduced"), ("ask", "different-crash")]
)
def test_a_hang_elsewhere_is_not_the_reported_one(repository, waits_in, verdict):
    repository.commit({"a.py": f"import time\ndef {waits_in}():\n    time.sleep(20)\n{waits_in}()"})
    report = """
        It hangs until Ctrl-C.
        ```
        $ python a.py
        Traceback (most recent call last):
          File "a.py", line 4, in <module>
          File "a.py", line 3, in join_workers
        KeyboardInterrupt
        ```
    """
    job = repository.job(report, runs=1, limits=Limits(run_seconds=1))
    assert run_job(job.model_copy(update={"kind": "bisect"})).verdict == verdict


@pytest.mark.parametrize(
    ("packages", "environment", "doubts"),
    [
        ({"numpy": version("numpy")}, {"python": platform.python_version(), "ram_gb": "16"}, []),
        ({"numpy": version("numpy").rpartition(".")[0]}, {"python": "3"}, []),
        ({"numpy": "1.0.1"}, {}, [f"It ran with `numpy {version('numpy')}`, and the reporter with `1.0.1`."]),
        ({"numpy": f"{version('numpy')}+mkl"}, {}, ["+mkl"]),
        ({}, {"python": "3.1"}, ["`python 3."]),
        ({"no-such-package": "2.0"}, {"driver": "535.1"}, ["`driver 535.1`, `no-such-package 2.0`"]),
    ],
)
def test_a_stated_version_that_the_runs_lacked_is_a_doubt(repository, packages, environment, doubts):
    repository.commit({"a.py": "import sys"})
    job = repository.job("```\n$ python a.py\nSegmentation fault\n```", runs=1)
    result = run_job(job.model_copy(update={"packages": packages, "environment": environment, "doubts": []}))
    assert (result.verdict, result.installed["numpy"]) == ("not-reproduced", version("numpy"))
    assert len(result.doubts) == len(doubts) and all(map(str.__contains__, result.doubts, doubts))


def test_the_versions_come_from_the_report(repository):
    repository.commit({"a.py": "import sys"})
    report = "```\n$ python a.py\nSegmentation fault\n```\n```\n$ pip freeze\nnumpy==1.0.1\n```"
    assert any("`1.0.1`" in doubt and "numpy" in doubt for doubt in repository.repro(report, runs=1).doubts)
