"""Versions and scripts as people write them, for packages that the diagnosis does not know."""

import pytest

from classifier import analyze
from repro_runner import Options, make_plan
from repro_runner.plans.recipe import Recipe

SCRIPT = "import tiny\ntiny.mean([])\n"


def fence(text):
    return f"\n\n```\n{text.strip()}\n```\n\n"


def plan(words, package="tiny"):
    report = words + fence("Segmentation fault (core dumped)")
    return make_plan(analyze(report), Options(recipe=Recipe(package=package)), report)


@pytest.mark.parametrize(
    "words",
    [
        "I have tiny 5.1.0 and base 8.2.0, on Ubuntu 22.04.1.",
        "| package | version |\n|---|---|\n| tiny | 5.1.0 |\n| base | 8.2.0 |",
        "| tiny | base |\n|--|--|\n| 5.1.0 | 8.2.0 |",
        "- **Tiny version**: base==8.2.0, tiny==5.1.0",
        "### Version\n\n5.1.0\n\n### base version\n\n8.2.0",
        "This is like the bug fixed in tiny 4.2.0. I use version 5.1.0 of tiny, and base (8.2.0).",
        fence("# Name  Version  Build\nbase  8.2.0  pyh707e725_0\ntiny  5.1.0  py310h_0"),
        fence("$ pip install tiny==5.1.0 base==8.2.0") + "A workaround:" + fence("pip install aside==1.0.0"),
        fence(">>> tiny.__version__\n'5.1.0'\n>>> base.__version__\n'8.2.0'"),
        fence("commit : 0f437949513225922d851e9581723d82120684a6\ntiny   : 5.1.0\nbase   : 8.2.0"),
    ],
)
def test_versions_are_read_in_any_form(words):
    job = plan(fence(SCRIPT) + words).job
    assert (job.release, job.pins) == ("tiny==5.1.0", {"base": "8.2.0"})


def test_a_dependencys_good_and_bad_versions_are_not_the_projects():
    job = plan(f"I use tiny 5.1.0. It works with base 4.1.8, but crashes with base 4.2.0.{fence(SCRIPT)}").job
    assert (job.release, job.good) == ("tiny==5.1.0", None)
    assert (job.pins, job.works_with) == ({"base": "4.2.0"}, {"base": "4.1.8"})


@pytest.mark.parametrize(
    ("package", "words", "version"),
    [
        ("pillow", "PIL 9.0.0", "9.0.0"),
        ("pyarrow", "Arrow 9.0.0", "9.0.0"),
        ("ujson", "* UltraJSON: 9.0.0", "9.0.0"),
        ("qiskit-aer", "- **Qiskit Aer version**: qiskit==0.44.3, qiskit-aer==0.13.1", "0.13.1"),
        ("tiny", "I'm on v9.0.0.", "9.0.0"),
        ("tiny", "- PyTorch Version (e.g., 1.0): 2.5.1", None),
        ("tiny", "NVCC: Cuda compilation tools, release 12.6, V12.6.85", None),
        ("tiny", "GCC version: (Debian 12.2.0-14) 12.2.0", None),
        ("tiny", "CUDA/cuDNN version: 12.1.105/8.9.2", None),
        ("tiny", "It is passing for me on 9.0.0.", None),
    ],
)
def test_the_project_may_go_by_another_name_or_by_none(package, words, version):
    assert plan(words + fence(SCRIPT), package).job.reported_version == version


@pytest.mark.parametrize(
    ("words", "script", "beside"),
    [
        (
            f"{fence('import tiny')}It is fine:{fence('tiny.mean([1])')}It crashes:{fence('tiny.mean([])')}",
            SCRIPT,
            {},
        ),
        (f"This works:{fence(SCRIPT.replace('[]', '[1]'))}This does not:{fence(SCRIPT)}", SCRIPT, {}),
        (f"{fence(SCRIPT)}A workaround:{fence('tiny.mean([0])')}", SCRIPT, {}),
        (f"{fence(SCRIPT)}Then:{fence('x = []')}and then:{fence('len(x)')}", f"{SCRIPT}x = []\nlen(x)\n", {}),
        (fence("tiny.mean(np.ones(0))"), "import numpy as np\nimport tiny\ntiny.mean(np.ones(0))\n", {}),
        ("`import tiny; tiny.mean([])` dies.", "import tiny; tiny.mean([])\n", {}),
        (fence(f"cat > bug.py <<EOF\n{SCRIPT}EOF"), SCRIPT, {}),
        (f"`mine.py`:{fence(SCRIPT)}Run:{fence('import mine')}", "import mine\n", {"mine.py": SCRIPT}),
        (
            f"With this `a.json`:{fence('[true]')}" + fence("import tiny\ntiny.load('a.json')"),
            "import tiny\ntiny.load('a.json')\n",
            {"a.json": "[true]\n"},
        ),
        (fence(">>> import tiny\n>>> tiny.Row()"), "import tiny\nrepr(tiny.Row())\n", {}),
    ],
)
def test_a_script_is_put_together_from_its_parts(words, script, beside):
    made = plan(f"I have tiny 1.0.0.\n\n### To reproduce\n\n{words}")
    files = {name: text.replace("\n\n", "\n") for name, text in made.job.files.items()}
    assert (files, made.missing) == ({"reproduce.py": script, **beside}, [])
