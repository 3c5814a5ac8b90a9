"""Names that the reporter's version of the project lacks."""

import pytest

from tests.bot.source.project import DAY, LOADER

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


def test_without_a_version_only_a_recent_name_of_an_installed_package_is_newer(project, ask):
    def lacked(where):
        return ask(f"```\n{ERRORS[0]} ({where}/trainer/loop.py)\n```")["source"]["lacked"]

    project.commit("Add it", DECLARED, "v1.0.0")
    assert lacked("/env/site-packages")["release"] == "v1.0.0"
    assert lacked("/home/me/app") is None
    project.time += 4 * 365 * DAY
    project.commit("Release", {}, "v2.0.0")
    assert lacked("/env/site-packages") is None


def test_a_package_that_is_now_made_at_build_time_has_lost_no_name(project, ask):
    project.commit("Add it", DECLARED, "v1.0.0")
    project.commit("Generate it", dict.fromkeys([*DECLARED, "trainer/__init__.py"]), "v2.0.0")
    assert ask(report(ERRORS[0], "2.0.0"))["source"]["lacked"] is None


def test_a_field_is_a_keyword_and_so_is_one_that_a_decorator_keeps(project, ask):
    fields = "@dataclass\nclass Config(Base):\n    rank: int\n"
    kept = 'class Config:\n    @renamed("dora")\n    def __init__(self):\n        pass\n'
    steps = [fields, fields + "    dora: bool\n", kept, fields]
    for minor, text in enumerate(steps):
        project.commit("Change it", {"trainer/config.py": text}, f"v1.{minor}.0")
    error = "TypeError: Config.__init__() got an unexpected keyword argument 'dora'"
    lacked = [ask(report(error, version))["source"]["lacked"] for version in ("1.0.0", "1.3.0")]
    assert [each and (each["state"], each["release"]) for each in lacked] == [None, ("removed", "v1.3.0")]
    assert ask(report(error, "1.0.0"), "--at", "v1.1.0")["source"]["lacked"]["release"] == "v1.1.0"
