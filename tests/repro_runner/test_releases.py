"""The search of releases, in a local index of tiny wheels."""

import json
import subprocess
import sys

import pytest

from repro_runner.job import Revision, Setup
from repro_runner.plans.recipe import Recipe
from tests.repro_runner.index import BROKEN, MENDED, report

USES_BASE = "from base import mean"
ABORTS = "import os\ndef mean(values):\n    values or os.abort()\n"
RAISES = "def mean(values):\n    raise {}('empty')"


def publish(index, name, sources, **options):
    """As versions 1.0, 1.1 and so on, a month apart."""
    for minor, source in enumerate(sources):
        index.release(name, f"1.{minor}", source, day=f"2024-{minor + 1:02}-01", **options)


def states(result):
    return [(each.version, each.state) for each in result.releases.tested]


def test_the_command_needs_no_repository_and_prints_its_progress(index, folder):
    publish(index, "tiny", [MENDED, MENDED, BROKEN, BROKEN, BROKEN, MENDED, MENDED, MENDED])
    command = ["repro", "--package", "tiny", "--report", "-", "--setup-network", "--no-cache", "--json"]
    done = subprocess.run(
        [sys.executable, "-m", "bot", *command, "--good", "1.0"],
        input=report("tiny==1.3"),
        capture_output=True,
        text=True,
    )
    found = json.loads(done.stdout)["releases"]
    assert (found["package"], found["first_bad"], found["first_fixed"]) == ("tiny", "1.2", "1.5")
    assert [each["version"] for each in found["tested"][:2]] == ["1.3", "1.7"]
    assert "Searching releases\n" in done.stderr
    assert "tiny 1.5: passes\n" in done.stderr


def test_releases_that_do_not_install_or_fail_otherwise_are_skipped(index):
    index.release("tiny", "1.0", BROKEN)
    index.release("tiny", "1.1", MENDED, requires=["absent"])
    index.release("tiny", "1.2", "import absent")
    index.release("tiny", "1.3", MENDED)
    result = index.repro(report("tiny==1.0"))
    assert (result.releases.first_fixed, result.releases.skipped) == ("1.3", ["1.1", "1.2"])
    assert {("1.1", "does-not-install"), ("1.2", "fails-otherwise")} <= set(states(result))


def test_no_fix_is_named_when_the_newest_crashes_too(index):
    publish(index, "tiny", [BROKEN] * 4)
    result = index.repro(report("tiny==1.0"))
    assert (result.releases.first_fixed, states(result)) == (None, [("1.0", "bad"), ("1.3", "bad")])
    assert result.regression_test is None


def test_a_release_that_lacks_the_function_is_no_fix(index):
    publish(index, "tiny", [ABORTS, ""])
    assert index.repro(report("tiny==1.0", error="Aborted (core dumped)")).releases.first_fixed is None


@pytest.mark.parametrize(
    ("source", "error", "command"),
    [
        (ABORTS, "Aborted (core dumped)", None),
        (RAISES.format("SystemError"), "SystemError: empty", "python -c 'import tiny; tiny.mean([])'"),
    ],
)
def test_an_exception_in_place_of_a_signal_or_an_internal_error_is_a_fix(index, source, error, command):
    publish(index, "tiny", [source, RAISES.format("ValueError")])
    found = index.repro(report("tiny==1.0", error=error), command=command).releases
    assert (found.first_fixed, found.raises) == ("1.1", "ValueError")


def test_without_a_version_older_releases_are_tried(index):
    publish(index, "tiny", [BROKEN, MENDED, MENDED])
    result = index.repro(report())
    assert (result.installed, result.releases.first_fixed) == ({"tiny": "1.0"}, "1.1")


@pytest.mark.parametrize("newest_needs", ["base", "base>=1.3"])
def test_the_dependency_at_fault_is_found_among_others(index, newest_needs):
    index.release("tiny", "1.0", USES_BASE, requires=["aside", "base", "extra"])
    index.release("tiny", "1.1", USES_BASE, requires=["aside", newest_needs, "extra"])
    publish(index, "base", [BROKEN, BROKEN, MENDED, MENDED])
    publish(index, "aside", ["", ""])
    publish(index, "extra", ["", ""])
    found = index.repro(report("tiny==1.0", "aside==1.0", "base==1.0", "extra==1.0")).releases
    assert (found.package, found.crashes_with, found.first_fixed, found.beside) == ("base", "1.0", "1.2", {})


@pytest.mark.parametrize(("fix", "outcome"), [("1.1", "no-effect"), ("v1.2", "cured")])
def test_verify_and_ref_take_releases(index, fix, outcome):
    publish(index, "tiny", [BROKEN, BROKEN, MENDED])
    result = index.repro(report("tiny==1.2"), revision=Revision(ref="1.0"), fix=Revision(ref=fix))
    assert (result.release, result.verification.outcome) == ("tiny==1.0", outcome)


@pytest.mark.thorough
def test_commits_are_bisected_on_request_and_only_between_the_two_releases(index, repository):
    publish(index, "tiny", [BROKEN, BROKEN, MENDED, MENDED])
    sources = [BROKEN] * 4 + [MENDED] * 4
    commits = [repository.commit({"tiny/__init__.py": source}) for source in sources]
    for minor, place in enumerate((0, 2, 5, 7)):
        repository.git("tag", f"v1.{minor}", commits[place])
    options = {"setup": Setup(network=True), "recipe": Recipe(package="tiny"), "runs": 5}
    unasked = repository.repro(report("tiny==1.0"), **options)
    assert (unasked.releases.first_fixed, unasked.bisection) == ("1.2", None)
    asked = repository.repro(report("tiny==1.0"), find_fix=True, **options)
    assert asked.first_fixed_commit == commits[4]
    assert {each.commit for each in asked.bisection.tested} <= set(commits[2:6])


def test_a_companion_moves_with_its_package(index):
    index.release("base", "1.0", day="2025-01-01")
    for minor, source in enumerate([BROKEN, MENDED, MENDED]):
        check = f"import tinylib\nassert tinylib.MINOR == {minor}\n"
        index.release("tiny", f"1.{minor}", check + source, requires=["tinylib", "base"])
        index.release("tinylib", f"1.{minor}", f"MINOR = {minor}")
    found = index.repro(report("tiny==1.0", "base==1.0")).releases
    assert (found.package, found.first_fixed, found.beside) == ("tiny", "1.1", {"tinylib": "1.1"})


def test_a_corrupt_heap_is_one_crash_however_it_shows(index):
    says = "import os\ndef mean(values):\n    print('free(): invalid next size (normal)')\n    os.abort()"
    at_exit = "import atexit, os\natexit.register(os.kill, os.getpid(), 11)\n" + MENDED
    publish(index, "tiny", [says, at_exit, MENDED])
    result = index.repro(report("tiny==1.0", error="double free or corruption (!prev)\nAborted"))
    assert (result.verdict, result.releases.last_bad, result.releases.first_fixed) == (
        "reproduced",
        "1.1",
        "1.2",
    )
