import pytest
from pydantic import ValidationError

from classifier import Project, analyze
from classifier.families.own import FamilySettings
from repro_runner import CannotPlan, Job, Options, make_job
from repro_runner.job import Revision, Setup, Step
from repro_runner.steps import show_steps

SEGFAULT = "```\n$ pytest\nSegmentation fault\n```\n"
CUDA_ERROR = "```\n$ python a.py\nRuntimeError: CUDA error: device-side assert triggered\n```\n"


def plan(report, **options):
    return make_job(analyze(report), Options("repository", **options), report)


@pytest.mark.parametrize(
    "make",
    [
        lambda: Step(argv=["LD_PRELOAD=x", "true"]),
        lambda: Step(argv=["true"], env={"-i": ""}),
        lambda: Revision(ref="--upload-pack=x"),
        lambda: Job.model_validate({**plan(SEGFAULT).model_dump(), "files": {"../out.py": ""}}),
        lambda: Job.model_validate({**plan(SEGFAULT).model_dump(), "version": 2}),
        lambda: Job.model_validate({**plan(SEGFAULT).model_dump(), "needs": ["/assets/data/../../etc"]}),
        lambda: Job.model_validate({**plan(SEGFAULT).model_dump(), "release": "--index-url=x==1"}),
    ],
)
def test_invalid_jobs(make):
    with pytest.raises(ValidationError):
        make()


def test_a_job_survives_json_and_carries_other_families_remedies():
    job = plan(SEGFAULT)
    assert Job.model_validate_json(job.model_dump_json()) == job
    assert {"device-buffer-lifetime", "fork-unsafe-threads"} <= {remedy.family for remedy in job.remedies}


@pytest.mark.parametrize(
    ("report", "options", "expected"),
    [
        (SEGFAULT, {}, (0, False)),
        (CUDA_ERROR, {}, (1, True)),
        (CUDA_ERROR + "GPU: NVIDIA A100", {}, (1, False)),
        (CUDA_ERROR + "GPU: NVIDIA A100", {"gpus": 0}, (0, False)),
    ],
)
def test_the_need_for_a_gpu(report, options, expected):
    job = plan(report, **options)
    assert (job.gpus, job.gpus_guessed) == expected


def test_the_set_up_is_not_run_twice():
    job = plan("", command="./build.sh && ./run", setup=Setup(commands=["./build.sh"]))
    assert show_steps(job.targets[0].steps) == "./run"


@pytest.mark.parametrize(
    ("report", "options", "message"),
    [("It crashes.", {}, "no command or script"), (SEGFAULT, {"only_bisect": True}, "no good revision")],
)
def test_what_is_missing_is_named(report, options, message):
    with pytest.raises(CannotPlan, match=message):
        plan(report, **options)


def test_a_job_that_is_refused_gives_the_reason_in_our_words():
    with pytest.raises(CannotPlan, match="too long") as refusal:
        plan(SEGFAULT, command=f"pytest {'x' * 17_000}")
    assert "Value error" not in str(refusal.value)


def test_a_given_command_keeps_the_reports_seed_and_filter():
    report = "```\n$ FUZZ_SEED=42 build/unit --gtest_filter=A.B\nSegmentation fault\n```"
    (target,) = plan(report, command="build/unit").targets
    assert show_steps(target.steps) == "FUZZ_SEED=42 build/unit --gtest_filter=A.B"
    assert [show_steps(steps) for steps in target.fallbacks] == ["build/unit"]


def test_a_repositorys_own_remedies_are_tried_and_those_it_disabled_are_not():
    family = "fork-unsafe-threads"
    built_in = next(remedy.id for remedy in plan(SEGFAULT).remedies if remedy.family == family)
    own = {"id": "ours", "kind": "workaround", "text": "turn the pool off", "source": "https://example.com/"}
    table = {"disabled_remedies": [built_in], "remedies": [{**own, "change": {"env": {"POOL": "0"}}}]}
    project = Project({family: FamilySettings.model_validate(table)})
    job = make_job(analyze(SEGFAULT, project=project), Options("repository"))
    tried = {remedy.id for remedy in job.remedies if remedy.family == family}
    assert "ours" in tried
    assert built_in not in tried
