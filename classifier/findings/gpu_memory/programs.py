"""A card that is simply full: worth a comment only when we know what filled it, and the flag for that."""

from functools import cache
from pathlib import Path
from typing import Any

from classifier.data import read_toml
from classifier.families.schema import Conditions, Value
from classifier.findings.computed import advice, listed_advice, with_advice
from classifier.findings.finding import Finding
from classifier.findings.gpu_memory.numbers import Numbers, shown
from classifier.patterns import Pattern
from classifier.phrases import has_phrase
from classifier.remedies.conditions import meets
from classifier.remedies.library import pack_entries
from classifier.remedies.options import Option, options_among
from classifier.remedies.situation import Situation

_PARAMETERS = Pattern(r"(?i)(?<![\w.])(\d{1,3}(?:\.\d)?)b(?![a-z\d])")
_QUANTIZED = (
    "awq",
    "gptq",
    "int4",
    "int8",
    "4bit",
    "8bit",
    "4-bit",
    "8-bit",
    "fp8",
    "fp4",
    "gguf",
    "bnb",
    "qlora",
    "quantiz",
    "w4a16",
    "w8a8",
)
_FOUR_BITS = ("int4", "4bit", "4-bit", "awq", "w4a16")
_SPREAD = ("device_map", "offload", "deepspeed", "fsdp")


@cache
def stages() -> list[dict[str, Any]]:
    return list(read_toml(Path(__file__).with_suffix(".toml"))["stage"])


def program_options(situation: Situation) -> list[Option]:
    """The flags of vLLM, SGLang, llama.cpp and the like, from their packs."""
    return list(options_among(pack_entries("gpu-out-of-memory", situation), situation))


def full_card(numbers: Numbers, situation: Situation) -> list[Finding]:
    for stage in stages():
        if not meets(situation, Conditions.model_validate(stage["when"])):
            continue
        if stage.get("weights") and _weights_should_fit(numbers, situation):
            return []
        finding = Finding(
            stage["id"],
            stage.get("certainty", "likely"),
            stage["title"],
            stage["explanation"],
            stage["source"],
            needs_family=True,
        )
        specs = listed_advice(stage["id"], stage["source"], stage.get("remedies", ()))
        values = {name: Value(pattern=pattern) for name, pattern in stage.get("values", {}).items()}
        options = {option.spec.id: option for option in program_options(situation)}
        return with_advice(
            finding,
            specs,
            situation,
            then=[options[key] for key in stage.get("from_pack", ()) if key in options],
            values=values,
        )
    return _model_too_large(numbers, situation)


def _weights(situation: Situation) -> float | None:
    """GiB in 16 bits, from the billions of parameters in the model's name."""
    sizes = _PARAMETERS.findall(situation.facts.model or "")
    return max(map(float, sizes)) * 2e9 / 2**30 if sizes else None


def _weights_should_fit(numbers: Numbers, situation: Situation) -> bool:
    """Then something else took the memory, and more GPUs would be the wrong advice."""
    weights = _weights(situation)
    if weights and has_phrase((situation.facts.model or "").lower(), _FOUR_BITS):
        weights /= 3
    return bool(weights and numbers.total and weights < numbers.total / 2)


def _model_too_large(numbers: Numbers, situation: Situation) -> list[Finding]:
    needs = _weights(situation)
    loading = has_phrase(situation.frames, ("from_pretrained", " _apply"))
    if not (needs and numbers.total and loading) or has_phrase(
        situation.lower_report, (*_QUANTIZED, *_SPREAD)
    ):
        return []
    if needs < numbers.total:
        return []
    page = "https://huggingface.co/docs/transformers/main/en/quantization/bitsandbytes"
    finding = Finding(
        "model-larger-than-gpu",
        "likely",
        f"a model of this size needs {shown(needs)} in 16 bits, and the card has {shown(numbers.total)}",
        "The memory ran out while the weights were loading, so a smaller batch will not help.",
        page,
    )
    specs = [
        advice(
            "offload",
            "workaround",
            'load it with `device_map="auto"`, which spreads it over every GPU and then RAM',
            page,
        )
    ]
    if needs / 3 < numbers.total:
        text = "load it in 4 bits, with `quantization_config=BitsAndBytesConfig(load_in_4bit=True)`"
        specs.insert(0, advice("four-bits", "workaround", text, page))
    return with_advice(finding, specs, situation)
