"""Models and data."""

import importlib.util
import os

import pytest

from repro_runner import run_job
from repro_runner.job import Host
from repro_runner.plans.recipe import Recipe
from tests.support import lacking

MODEL = "distilbert/distilgpt2"
REPORT = """
    ```python
    import torch
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained("/data/user/distilgpt2")
    model(torch.zeros(1, 1, dtype=torch.long), position_ids=torch.tensor([[1024]]))
    ```
    ```
    IndexError: index out of range in self
    ```
"""
WEIGHTS = Recipe(paths={"*.gguf": "/assets/weights/{name}"})


@pytest.fixture
def host(folder):
    for name in ("weights", "hub"):
        (folder / name).mkdir()
    (folder / "weights/tiny.gguf").write_text("GGUF")
    (folder / "weights/tiny.gguf").chmod(0o666)
    return Host(assets={"weights": str(folder / "weights"), "huggingface": str(folder / "hub")})


def test_a_reporters_file_is_found_among_the_assets_and_cannot_be_changed(repository, folder, host):
    repository.commit({"load": '#!/bin/sh\ncat "$1"; echo more >> "$1" || true'})
    result = repository.repro(command="./load ~/models/tiny.gguf", recipe=WEIGHTS, host=host, runs=1)
    assert result.command == "./load /assets/weights/tiny.gguf"
    assert result.crashes[0].output.startswith("GGUF")
    assert (folder / "weights/tiny.gguf").read_text() == "GGUF"


@pytest.mark.parametrize(
    ("given", "named"), [("big.gguf", "/assets/weights/big.gguf"), ("acme/big", "acme/big")]
)
def test_a_model_that_is_neither_held_nor_allowed_is_named(repository, host, given, named):
    repository.commit({})
    host = host.model_copy(update={"fetch": ["distilbert/*"]})
    result = repository.repro(command=f"./load --model {given}", recipe=WEIGHTS, host=host)
    assert (result.verdict, result.error) == ("error", f"This machine does not have `{named}`.")


@pytest.mark.thorough
def test_a_real_model_is_fetched_by_the_runner_and_loaded_offline(repository, request):
    if not importlib.util.find_spec("transformers"):
        lacking("needs transformers")
    if os.environ.get("CI") != "true" and not os.environ.get("CRASHBOT_TEST_DOWNLOADS"):
        pytest.skip("downloads 350 MB: set CRASHBOT_TEST_DOWNLOADS=1")
    repository.commit({})
    host = Host(assets={"huggingface": str(request.config.cache.mkdir("hub"))}, fetch=["distilbert/*"])
    job = repository.job(REPORT, recipe=Recipe(paths={"distilgpt2": MODEL}), host=host, runs=1)
    result = run_job(job.model_copy(update={"kind": "bisect"}))
    assert (job.needs, result.verdict) == ([MODEL], "reproduced"), result.error_output
    assert "modeling_gpt2.py" in result.crashes[0].output
