"""Verdicts, hangs, the debugger and the budget, on programs that really fail."""

import pytest

from classifier import analyze
from classifier.results import Change
from repro_runner import Options, make_job, run_job
from repro_runner.job import Limits, Step
from tests.support import require_programs

SEGFAULT = "```\n$ ./run\nSegmentation fault\n```"
CRASHES_IN_C = "void poke(int *p) { *p = 1; }\nint main(void) { poke(0); }"


@pytest.mark.parametrize(
    ("script", "verdict", "crashed"),
    [
        ("kill -SEGV $$", "reproduced", 2),
        ("sh -c 'kill -SEGV $$'; exit 0", "reproduced", 2),
        ("kill -ABRT $$", "different-crash", 0),
        ("exit 1", "different-crash", 0),
        ("echo fine", "not-reproduced", 0),
        ("no-such-program", "error", 0),
        ("python -c 'import no_such_module'", "error", 0),
    ],
)
def test_verdicts(repository, script, verdict, crashed):
    repository.commit({"run": f"#!/bin/sh\n{script}"})
    job = repository.job(SEGFAULT, runs=2).model_copy(update={"kind": "bisect"})
    result = run_job(job)
    assert (result.status, result.verdict, result.crashed) == ("finished", verdict, crashed)


def test_a_failed_set_up_is_an_error_with_its_output(repository):
    repository.commit({})
    result = repository.repro(SEGFAULT, setup=["echo no compiler; exit 3"])
    assert (result.verdict, result.runs, result.error_output) == ("error", 0, "no compiler")


def test_a_report_with_only_a_script(repository):
    repository.commit({"shapes.py": "def area(side):\n    raise ValueError('the side is far too long')"})
    report = """
        ```python
        import shapes
        print(shapes.area(3))
        ```
        ```
        ValueError: the side is far too long
        ```
    """
    result = repository.repro(report, runs=1)
    assert (result.verdict, result.command) == ("reproduced", "python reproduce.py")


def test_the_reports_other_command_is_tried(repository):
    repository.commit(
        {"run": '#!/bin/sh\ntest "$1" = --large && echo "ValueError: too large to fit" && exit 1; :'}
    )
    job = repository.job("```\n$ ./run\nValueError: too large to fit\n```", runs=1)
    target = job.targets[0].model_copy(update={"fallbacks": [[Step(argv=["./run", "--large"])]]})
    result = run_job(job.model_copy(update={"targets": [target]}))
    assert (result.verdict, result.command) == ("reproduced", "./run --large")


def test_a_deadlock_is_ended_and_its_stacks_are_kept(repository, monkeypatch):
    require_programs("gdb")
    monkeypatch.setattr("repro_runner.lab._PATIENCE", 1)
    script = "import threading\ndef wait_for_worker():\n    threading.Event().wait()\nwait_for_worker()"
    repository.commit({"train.py": script})
    result = repository.repro("It hangs.\n```\n$ python train.py\n```", runs=1, limits=Limits(idle_seconds=4))
    assert result.verdict == "reproduced"
    assert "in wait_for_worker" in result.crashes[0].output
    assert any("sem" in name or "futex" in name or "lock" in name for name in result.native_frames)


def test_a_hang_is_not_the_reported_segfault(repository):
    repository.commit({"run": "#!/bin/sh\nexec sleep 20"})
    result = repository.repro(SEGFAULT, runs=1, limits=Limits(idle_seconds=0.3))
    assert (result.verdict, result.crashes[0].other_failures) == ("different-crash", ["a hang"])


@pytest.mark.parametrize("launcher", ["exec ./program", "/bin/true; ./program; /bin/echo done; exit 1"])
def test_the_debugger_finds_a_crash_behind_a_script(repository, launcher):
    require_programs("gcc", "gdb")
    repository.commit({"main.c": CRASHES_IN_C, "run": f"#!/bin/sh\n{launcher}"})
    result = repository.repro(SEGFAULT, setup=["gcc -g main.c -o program"], runs=1)
    assert result.native_frames == ["poke", "main"]


def test_a_diagnostic_changes_the_diagnosis(repository):
    script = """
        #!/bin/sh
        test "$CUDA_LAUNCH_BLOCKING" && error="CUDA error: device-side assert triggered"
        echo "RuntimeError: ${error:-CUDA error: an illegal memory access was encountered}"; exit 1
    """
    repository.commit({"run": script})
    report = "```\n$ ./run\nRuntimeError: CUDA error: an illegal memory access was encountered\n```"
    result = run_job(make_job(analyze(report), Options(str(repository.path), runs=1, gpus=0)))
    assert (result.reported_family, result.family) == ("illegal-memory-access", "device-side-assert")
    assert result.evidence[0].tool == "CUDA_LAUNCH_BLOCKING=1"


def test_what_does_not_fit_the_budget_is_quoted(repository, monkeypatch):
    left = property(lambda lab: 0.1 if lab.result.runs else 600)
    monkeypatch.setattr("repro_runner.lab.Lab.seconds_left", left)
    repository.commit({"run": "#!/bin/sh\nsleep 0.2; echo 'ValueError: too large to fit'; exit 1"})
    remedy = Change(env=(("SMALL", "1"),))
    report = "```\n$ ./run\nValueError: too large to fit\n```"
    result = repository.repro(report, changes=[remedy])
    assert (result.verdict, result.runs, result.trials[0].outcome) == ("reproduced", 1, "inconclusive")
    assert [(item.experiment, item.minutes) for item in result.postponed] == [("repeat", 1), ("remedies", 1)]


def test_a_run_cut_short_by_the_budget_is_not_a_hang(repository):
    repository.commit({"run": "#!/bin/sh\nexec sleep 20"})
    result = repository.repro("It hangs.", command="./run", budget_minutes=0.005)
    assert (result.verdict, result.runs) == ("error", 0)
    assert "budget" in result.error
