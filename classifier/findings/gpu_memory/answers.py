"""Which way of running out of GPU memory the numbers show."""

from collections.abc import Iterator

from classifier.families.schema import RemedySpec
from classifier.findings.already_known import knows_allocator_setting
from classifier.findings.computed import advice, with_advice
from classifier.findings.finding import Finding
from classifier.findings.gpu_memory.numbers import Numbers, read_numbers, shown
from classifier.findings.gpu_memory.programs import full_card, program_options
from classifier.phrases import has_phrase
from classifier.remedies.situation import Situation

_NOTES = "https://docs.pytorch.org/docs/stable/notes/cuda.html#memory-management"
# A process's CUDA context and libraries take a gigabyte or two that torch does not count.
_OVERHEAD = 2.0
_LARGE_SHARE = 1 / 3
_STRANDED_SHARE = 0.15
_LAUNCHED = ("torchrun", "deepspeed", "accelerate launch", "torch.distributed", "[rank", "ddp")


def answer(situation: Situation) -> list[Finding]:
    numbers = read_numbers(situation)
    for explain in (_larger_than_card, _capped, _room_left, _held_elsewhere, _stranded):
        if findings := explain(numbers, situation):
            return findings
    return full_card(numbers, situation)


def _larger_than_card(numbers: Numbers, situation: Situation) -> list[Finding]:
    total = numbers.total
    # A server's large requests are its weights and its cache, which `programs` tells apart.
    is_server = not situation.facts.stack.isdisjoint(("llama.cpp", "vllm", "sglang"))
    if not (numbers.asked and total and numbers.asked > total) or is_server:
        return []
    finding = Finding(
        "request-larger-than-gpu",
        "certain",
        f"one tensor of {shown(numbers.asked)} is larger than the whole {shown(total)} card",
        "Freeing memory or tuning the allocator cannot help. That tensor has to shrink.",
        _NOTES,
    )
    return with_advice(finding, _smaller_tensor(numbers.asked / total, situation), situation)


def _smaller_tensor(times: float, situation: Situation) -> Iterator[RemedySpec]:
    innermost = "\n".join(situation.frames.split("\n")[:3])
    if has_phrase(innermost, ("attention", "attn", "softmax")):
        text = (
            "shorten the input or lower the resolution, since attention's scores grow with the "
            "square of the length"
        )
        yield advice("shorter-input", "workaround", text, _NOTES)
        text = (
            'use attention that never stores the scores: `attn_implementation="sdpa"` or '
            "FlashAttention, in 16 bits"
        )
        page = "https://huggingface.co/docs/transformers/main/en/attention_interface"
        yield advice(
            "fused-attention",
            "fix",
            text,
            page,
            known_as=["sdpa", "scaled_dot_product"],
            when={"stack": ["transformers"]},
        )
    elif times > 100:
        text = (
            "print the shapes at the failing line: such a size comes from a wrong or uninitialised "
            "dimension, or from unintended broadcasting"
        )
        yield advice("print-shapes", "diagnostic", text, _NOTES)
    else:
        text = (
            f"cut the input (its length, resolution or batch) to under 1/{int(times) + 1} of its "
            "size, or process it in chunks"
        )
        yield advice("smaller-input", "workaround", text, _NOTES)


def _capped(numbers: Numbers, situation: Situation) -> list[Finding]:
    if not (numbers.allowed and numbers.asked and numbers.free and numbers.free > numbers.asked):
        return []
    page = "https://docs.pytorch.org/docs/stable/generated/torch.cuda.set_per_process_memory_fraction.html"
    finding = Finding(
        "gpu-memory-capped",
        "certain",
        f"the process is capped at {shown(numbers.allowed)}, while {shown(numbers.free)} of the card is free",
        "Something has called `torch.cuda.set_per_process_memory_fraction`.",
        page,
    )
    return with_advice(
        finding, [advice("lift-cap", "fix", "raise that fraction, or remove the call", page)], situation
    )


def _room_left(numbers: Numbers, situation: Situation) -> list[Finding]:
    on_windows = situation.system == "windows" or "wsl" in situation.facts.circumstances
    if not (on_windows and numbers.asked and numbers.free and numbers.free > max(2 * numbers.asked, 1)):
        return []
    page = "https://github.com/pytorch/pytorch/issues/54388"
    finding = Finding(
        "host-memory-behind-gpu",
        "likely",
        "Windows ran out of host memory, and the GPU did not",
        f"The card had {shown(numbers.free)} free for a request of {shown(numbers.asked)}. "
        "Windows backs GPU memory with RAM or the page file.",
        page,
    )
    specs = [
        advice(
            "no-workers",
            "workaround",
            "give any data loader `num_workers=0`",
            page,
            known_as=["num_workers=0"],
        ),
        advice(
            "larger-page-file",
            "fix",
            "enlarge Windows' page file, and close other programs",
            "https://github.com/ollama/ollama/issues/8825",
            known_as=["page file", "pagefile"],
        ),
    ]
    return with_advice(finding, specs, situation)


def _held_elsewhere(numbers: Numbers, situation: Situation) -> list[Finding]:
    outside, total, reserved = numbers.not_torch, numbers.total, numbers.reserved
    if outside is None or total is None or reserved is None:
        return []
    if numbers.asked is None and numbers.own == 0:
        return _busy_at_start(numbers, situation)
    if outside < max(_OVERHEAD, total * _LARGE_SHARE) or outside + (numbers.free or 0) < (numbers.asked or 0):
        return []
    inside = None if numbers.own is None else numbers.own - reserved
    if inside is None or inside > outside / 2:
        if findings := _held_by_framework(outside, total, situation):
            return findings
        if inside is not None:
            return []
    # Windows reports no free memory long before other programs have taken it.
    if situation.system == "windows" and reserved > total / 2:
        return []
    others = outside - (inside or 0)
    finding = Finding(
        "gpu-held-by-others",
        "likely" if inside is None else "certain",
        f"other processes hold {'about ' * (inside is None)}{shown(others)} of this {shown(total)} GPU",
        f"This process's torch has only {shown(reserved)}, so a smaller batch is not the first thing to try.",
        _NOTES,
    )
    specs = [_free_the_card(situation)]
    if has_phrase(situation.lower_output, _LAUNCHED) and len(numbers.processes) > 2:
        text = (
            "if they are this job's own ranks, call `torch.cuda.set_device(local_rank)` first in "
            'each, and load checkpoints with `map_location="cpu"`'
        )
        page = "https://docs.pytorch.org/tutorials/intermediate/ddp_tutorial.html"
        specs.insert(0, advice("one-gpu-a-rank", "fix", text, page))
    return with_advice(finding, specs, situation)


def _free_the_card(situation: Situation) -> RemedySpec:
    tool, variable = (
        ("rocm-smi --showpids", "HIP") if "rocm" in situation.facts.stack else ("nvidia-smi", "CUDA")
    )
    where = " on the host" if "container" in situation.facts.circumstances else ""
    text = (
        f"find them with `{tool}`{where}, and stop those that are yours, or choose a free GPU "
        f"with `{variable}_VISIBLE_DEVICES`"
    )
    return advice("free-the-gpu", "fix", text, _NOTES)


def _busy_at_start(numbers: Numbers, situation: Situation) -> list[Finding]:
    free, total = numbers.free or 0, numbers.total or 1
    share = int(free / total * 100 - 2) / 100
    page = "https://docs.vllm.ai/en/latest/configuration/conserving_memory/"
    finding = Finding(
        "gpu-held-by-others",
        "certain",
        f"{shown(total - free)} of this GPU was in use before vLLM started",
        "`--gpu-memory-utilization` is a share of the whole card, and not of what is free.",
        page,
    )
    specs = [_free_the_card(situation)]
    if share >= 0.2:
        # The error names the option, and the number is what it lacks.
        fits = advice(
            "share-that-fits", "workaround", f"ask for what is free: `--gpu-memory-utilization {share}`", page
        )
        specs.insert(0 if share >= 0.6 else 1, fits)
    return with_advice(finding, specs, situation)


def _held_by_framework(held: float, total: float, situation: Situation) -> list[Finding]:
    frameworks = {
        "jax": (
            "JAX",
            "XLA_PYTHON_CLIENT_PREALLOCATE",
            "false",
            "https://docs.jax.dev/en/latest/gpu_memory_allocation.html",
        ),
        "tensorflow": (
            "TensorFlow",
            "TF_FORCE_GPU_ALLOW_GROWTH",
            "true",
            "https://www.tensorflow.org/guide/gpu",
        ),
    }
    for key, (name, variable, value, page) in frameworks.items():
        if key in (*situation.facts.stack, *situation.facts.packages) and held > total * 0.6:
            finding = Finding(
                "gpu-held-by-framework",
                "likely",
                f"{name} has taken the memory that torch needs",
                f"{shown(held)} of {shown(total)} is held outside torch, and {name} reserves most of a "
                "card when it starts.",
                page,
            )
            spec = advice(
                "no-preallocation",
                "fix",
                f"let {name} take memory as it needs it",
                page,
                change={"env": {variable: value}},
            )
            return with_advice(finding, [spec], situation)
    return []


def _stranded(numbers: Numbers, situation: Situation) -> list[Finding]:
    unused, total, asked = numbers.unused, numbers.total, numbers.asked
    if not (unused and total and asked) or unused < max(
        total * _STRANDED_SHARE, asked - (numbers.free or 0), 0.5
    ):
        return []
    error = situation.lower_error
    # The error names the settings that its own release has.
    expandable = "expandable_segments" in error or "but unallocated" in error
    if not (expandable or "max_split_size_mb" in error):
        return []
    setting = (
        "expandable_segments:True"
        if expandable and situation.system != "windows" and "rocm" not in situation.facts.stack
        else "max_split_size_mb:128"
    )
    if knows_allocator_setting(setting.partition(":")[0], situation):
        return []
    finding = Finding(
        "gpu-memory-fragmented",
        "likely",
        f"torch holds {shown(unused)} that it is not using, in pieces too small for a request "
        f"of {shown(asked)}",
        "The error's advice on fragmentation is printed every time. Here the numbers bear it out.",
        _NOTES,
    )
    spec = advice(
        "allocator-setting",
        "workaround",
        f"set `PYTORCH_CUDA_ALLOC_CONF={setting}` before the program starts",
        _NOTES,
    )
    return with_advice(finding, [spec], situation, then=program_options(situation))
