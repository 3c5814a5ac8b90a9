"""Names that the reporter's version of the project lacks."""

import pytest

from tests.bot.source.project import LOADER

NEWER = (
    LOADER.replace("evaluate(batches)", "evaluate(batches, strict=False)") + "\n\ndef predict():\n    pass\n"
)
DECLARED = {
    "trainer/loop.py": NEWER,
    "trainer/serve.py": "",
    "trainer/args.py": 'parser.add_argument("-n", "--max-tokens")',
    "trainer/registry.py": 'MODELS = {"FoxForCausalLM": None}',
}
ERRORS = [
    "ImportError: cannot import name 'predict' from 'trainer.loop'",
    "ModuleNotFoundError: No module named 'trainer.serve'",
    "TypeError: evaluate() got an unexpected keyword argument 'strict'",
    "loop.py: error: unrecognized arguments: --max-tokens 5",
    "ValueError: Model architectures ['FoxForCausalLM'] are not supported for now.",
]


def report(error, version):
    return f"Version: {version}\n\n```\n{error}\n```"


@pytest.mark.parametrize("error", ERRORS)
def test_a_name_is_unreleased_then_added_then_removed(project, ask, error):
    def told(version):
        return ask(report(error, version))["comment"] or ""

    assert ask(report(error, "0.9.0"))["source"]["lacked"] is None
    project.commit("Add it", DECLARED)
    assert "Only the default branch has it" in told("0.9.0")
    for tag in ("v1.0.0", "v1.1.0"):
        project.commit("Release", {}, tag)
    assert "It was added in `v1.0.0`" in told("0.9.0")
    assert ask(report(error, "1.1.0"))["source"]["lacked"] is None
    project.commit("Drop it", dict.fromkeys(DECLARED) | {"trainer/loop.py": LOADER}, "v2.0.0")
    project.commit("Release", {}, "v2.1.0")
    assert "It is not there since `v2.0.0`" in told("2.1.0")
    assert "go back to `v1.1.0`" in told("2.1.0")


def test_nothing_is_claimed_of_a_module_that_imports_everything(project, ask):
    project.commit("Import all", {"trainer/loop.py": "from trainer.more import *\n"}, "v1.0.0")
    project.commit("Add it", {"trainer/loop.py": NEWER}, "v1.1.0")
    assert ask(report(ERRORS[0], "1.0.0"))["source"]["lacked"] is None


def raised_in(file, source, error):
    frame = f'File "/env/site-packages/{file}", line 1, in f'
    return f"Traceback (most recent call last):\n  {frame}\n    {source}\n{error}"


def test_what_only_shares_a_name_with_the_projects_is_not_said_to_be_newer(project, ask):
    later = {
        "trainer/hub.py": "def load(token):\n    pass\n",
        "trainer/launch.py": 'run([script, "--local-rank"])',
        "trainer/__init__.py": 'class Trainer:\n    def tune(self):\n        """Or `tune` it."""\n',
    }
    project.commit("Add much", DECLARED | later, "v1.0.0")
    assert ask(report(raised_in("app/x.py", "evaluate(strict=1)", ERRORS[2]), "0.9.0"))["source"]["lacked"]
    errors = [
        "ImportError: cannot import name 'tune' from 'trainer'",
        f"{ERRORS[0]} (unknown location)",
        f"{ERRORS[1]}; 'trainer' is not a package",
        "TypeError: load() got an unexpected keyword argument 'token'",
        raised_in("trainer/loop.py", "model.evaluate(strict=True)", ERRORS[2]),
        "loop.py: error: unrecognized arguments: --local-rank=0",
        "mine.py: error: unrecognized arguments: --max-tokens 5",
        raised_in("engine/models.py", "raise ValueError(text)", ERRORS[4]),
    ]
    assert [error for error in errors if ask(report(error, "0.9.0"))["source"]["lacked"]] == []
