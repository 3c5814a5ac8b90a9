"""Which version a trace is from."""

import re

import pytest

from bot.source.apart import read_apart
from bot.source.places import Paths
from bot.source.releases import releases_among
from bot.source.report import clues_of
from classifier import analyze
from tests.bot.source.project import LOADER

NATIVE = """\
int offset(int row, int rows) {
    GGML_ASSERT(row < rows);
    return row;
}
"""


def test_the_releases_with_the_traces_lines_are_named(project, ask):
    report = project.crash()
    same = project.commit("Add docs", {"README": "hello"}, "v0.9.1")
    project.commit("Add a header", {"trainer/loop.py": "# A.\n# B.\n" + LOADER}, "v1.0.0")
    source = ask(report)["source"]
    assert (source["revision"], source["releases"]) == (same, ["v0.9.0", "v0.9.1"])
    assert [(frame["function"], frame["line"]) for frame in source["frames"]] == [
        ("mean_loss", 4),
        ("evaluate", 8),
    ]
    assert source["error"] == "accident"
    assert source["last_change"]["subject"] == "Start"


def test_a_build_between_releases_is_pinned_to_its_commit(project, ask):
    between = project.commit("Add a header", {"trainer/loop.py": "#\n" * 3 + LOADER})
    report = project.crash()
    project.commit("Add more", {"trainer/loop.py": "#\n" * 9 + LOADER}, "v1.0.0")
    source = ask(report)["source"]
    assert (source["revision"], source["releases"]) == (between, [])


def test_nothing_after_at_is_read(project, ask):
    report, at = project.crash(), project.git("rev-parse", "HEAD")
    project.time -= 86400
    project.commit("Made in the same second", {"README": "hello"}, "v0.9.1")
    project.commit("Change it", {"trainer/loop.py": LOADER.replace("sum(", "max(")}, "v1.0.0")
    source = ask(report, "--at", at)["source"]
    assert (source["releases"], source["changed_by"]) == (["v0.9.0"], [])


def test_at_a_tag_sees_that_tag_though_it_is_later_than_its_commit(project, ask):
    for tag in ("v0.9.1", "v0.9.2"):
        project.time += 60
        project.git("tag", "-a", "-m", tag, tag)
    assert ask(project.crash(), "--at", "v0.9.1")["source"]["releases"] == ["v0.9.0", "v0.9.1"]
    assert ask(project.crash(), "--at", "main")["source"]["releases"] == ["v0.9.0"]


@pytest.mark.parametrize(
    "trace",
    [
        "Traceback (most recent call last):\n"
        '  File "C:\\Py\\Lib\\site-packages\\trainer\\loop.py", line 4, in mean_loss\n'
        "    return total / len(losses)\n",
        "[rank0]: Traceback (most recent call last):\n"
        '[rank0]:   File "/__w/x/src/trainer/loop.py", line 4, in mean_loss\n'
        "[rank0]:     return total / len(losses)\n[rank0]: ",
        "ZeroDivisionError    Traceback (most recent call last)\n"
        "File ~/env/site-packages/trainer/loop.py:4, in mean_loss(b)\n"
        "      3     total = sum(losses)\n----> 4     return total / len(losses)\n\n",
        "trainer/loop.py:4: in mean_loss\n    return total / len(losses)\nE   ",
    ],
    ids=["windows", "ranks", "ipython", "pytest"],
)
def test_frames_are_found_however_they_were_printed(ask, trace):
    assert ask(f"```\n{trace}ZeroDivisionError: division by zero\n```")["source"]["releases"] == ["v0.9.0"]


def test_an_assertions_file_and_line_pin_native_code(project, ask):
    project.commit("Add offsets", {"src/ops.c": NATIVE}, "v1.0.0")
    project.commit("Add a header", {"src/ops.c": "// Offsets.\n\n" + NATIVE}, "v1.1.0")
    changed = project.commit("Allow the end", {"src/ops.c": "// Offsets.\n\n" + NATIVE.replace("<", "<=")})
    source = ask("```\n/build/app/src/ops.c:2: GGML_ASSERT(row < rows) failed\nAborted (core dumped)\n```")[
        "source"
    ]
    assert (source["releases"], source["error"], source["changed_by"]) == (["v1.0.0"], "check", [changed])


def test_lines_that_no_version_has_give_no_revision(project, ask):
    assert ask(re.sub(r"line (\d)", r"line 1\1", project.crash()))["source"]["revision"] is None


def test_another_packages_file_of_the_same_name_is_not_ours():
    paths = Paths({"horovod/__init__.py", "horovod/torch/__init__.py", "python/lib/x.py"})
    assert paths.of_frame("/env/site-packages/torch/__init__.py")[0] == []
    assert paths.of_frame("/env/site-packages/lib/x.py")[0] == ["python/lib/x.py"]


@pytest.mark.parametrize(
    ("tags", "releases"),
    [
        ("v1.10.0 v1.9.0 v1.10.0rc1 nightly ciflow/trunk/12 sdk-2.0", "v1.9.0 v1.10.0rc1 v1.10.0"),
        ("b999 b1000 master-1a2b3c", "b999 b1000"),
        ("jax-v0.4.2 jax-v0.4.1 jaxlib-v0.4.1", "jax-v0.4.1 jax-v0.4.2"),
    ],
)
def test_which_tags_are_releases(tags, releases):
    assert [
        release.tag for release in releases_among(dict.fromkeys(tags.split(), ("", 0)))
    ] == releases.split()


def test_an_older_copy_is_a_finding(project, ask):
    report = project.crash()
    project.commit("Add a header", {"trainer/loop.py": "# A.\n# B.\n" + LOADER}, "v1.0.2")
    current = project.crash()
    answer = ask(f"trainer version: 1.0.2\n\n{report}")
    assert "The trace is from `v0.9.0`, not `1.0.2`" in answer["comment"]
    assert ask(f"trainer version: 1.0.2\n\n{current}")["findings"] == []
    assert ask(f"torch version: 1.0.2\n\n{report}")["findings"] == []
    assert ask(f"trainer version: 1.0.2\n\nThe same on 0.9.0.\n\n{report}")["findings"] == []
    assert ask(f"trainer version: 1.0.2\n\nIt worked in 0.9.0.\n\n{report}")["findings"]


def test_a_number_that_was_not_yet_released_is_no_sign_of_an_older_copy(project):
    clues, reported = clues_of(analyze(f"trainer version: 1.0.2\n\n{project.crash()}")), project.time
    project.commit("Add a header", {"trainer/loop.py": "# A.\n# B.\n" + LOADER}, "v1.0.2")
    briefs = [read_apart(project.folder, clues, 60, seen_at) for seen_at in (reported, project.time)]
    assert [brief.agreement for brief in briefs] == ["differs", "older"]


@pytest.mark.parametrize(
    ("said", "stated"),
    [
        ("### Version\n\n0.9.0", "0.9.0"),
        ("- **Trainer Version** (e.g., 1.0): v0.9.0", "v0.9.0"),
        ("numpy==0.8.0\ntrainer==0.9.0", "0.9.0"),
        ("Name: trainer\nVersion: 0.9.0", "0.9.0"),
        ("Name: peft\nVersion: 0.9.0", None),
        ("### PEFT version\n\n0.9.0", None),
        ("trainer 0.8.0\ntrainer 0.9.0", None),
    ],
)
def test_the_projects_own_version_is_told_from_others(project, ask, said, stated):
    assert ask(f"{said}\n\n{project.crash()}")["source"]["stated"] == stated


def test_a_line_that_gained_a_call_is_another_line(project, ask):
    trace = project.crash()
    longer = LOADER.replace("/ len(losses)", "/ len(losses).real")
    project.commit("Take the real part", {"trainer/loop.py": longer}, "v1.0.0")
    assert ask(trace)["source"]["releases"] == ["v0.9.0"]
    assert ask(project.crash())["source"]["releases"] == ["v1.0.0"]


def test_a_trace_from_long_before_a_move_is_pinned(project, ask):
    trace = project.crash()
    for patch in range(1, 7):
        project.git("tag", f"v0.9.{patch}")
    project.commit("Rename the loop", {"trainer/loop.py": None, "trainer/evaluation.py": LOADER})
    for minor in range(7):
        project.git("tag", f"v1.{minor}.0")
    assert ask(trace)["source"]["releases"][-1] == "v0.9.6"
