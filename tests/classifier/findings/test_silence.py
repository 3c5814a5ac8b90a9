"""A small change to a report makes a good comment needless or wrong. The reports are model-written."""

import pytest

from bot import render_diagnosis
from classifier import analyze
from tests.classifier.findings.test_names import NO_DOWNLOAD, SITE, report

SEGFAULT = "```\n$ ./render scene.json\nSegmentation fault (core dumped)\n```"
KILLED = "```\n$ python convert.py big.bin\nKilled\n```"
SHARED = "triton.OutOfResources: out of resource: shared memory, Required: 131072, Hardware limit: 65536."
DUPLICATE = "RuntimeError: NCCL error: Duplicate GPU detected : rank 1 and rank 0 both on CUDA device 1000"
NO_OPERATOR = (
    "NotImplementedError: No operator found for `memory_efficient_attention_forward` with inputs:\n"
    "`cutlassF` is not supported because:\n    xFormers wasn't build with CUDA support"
)
VLLM = f"{SITE}/vllm/worker/worker.py"
NO_CACHE = report("ValueError: No available memory for the cache blocks.", VLLM)
WEIGHTS = report(
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 200.00 MiB. GPU 0 has a total capacity of"
    " 11.60 GiB of which 90.00 MiB is free. Of the allocated memory 11.20 GiB is allocated by PyTorch, and"
    " 2.00 MiB is reserved by PyTorch but unallocated.",
    VLLM,
    function="load_model",
)
LLAMA = (
    "```\n$ llama-server -m big.gguf -ngl 99\n"
    "ggml_backend_cuda_buffer_type_alloc_buffer: allocating 6000.00 MiB on device 0: cudaMalloc failed:"
    " out of memory\n{}\n```"
)
LAYERS = "llama_model_load: error loading model: unable to allocate backend buffer"
COMPUTE = LLAMA.format("graph_reserve: failed to allocate compute buffers")
SGLANG = report(
    "ValueError: Model architectures ['NovaForCausalLM'] are not supported for now.",
    f"{SITE}/sglang/srt/models/registry.py",
)
NO_IMAGE = "no kernel image is available for execution on the device"
WORKER = (
    "```\nterminate called after throwing an instance of 'c10::Error'\n"
    "  what():  CUDA error: initialization error\n"
    "Exception raised from run at alloc.cpp:7 (most recent call first):\n"
    "frame #0: {}(void*) + 0x4d (0x7f00 in /venv/torch/lib/libc10_cuda.so)\n"
    "RuntimeError: DataLoader worker (pid 7) is killed by signal: Aborted.\n```"
)
FORK = (
    '```\nThread 1 "python" received signal SIGSEGV, Segmentation fault.\n'
    "#0  0x00007ffff4a3b2c4 in blas_thread_shutdown_ () from /venv/numpy.libs/libopenblasp-r0.so\n"
    "#1  0x00007ffff7e8e0b1 in __libc_fork () from /lib/x86_64-linux-gnu/libc.so.6\n```"
)
ILLEGAL = "```\n$ python serve.py\nIllegal instruction (core dumped)\n```"
ON_MAC = "On macOS 14.\n```\n$ python plot.py\nzsh: segmentation fault  python plot.py\n```"
NO_FLASH = report(
    "ImportError: cannot import name '_flash_supports_window_size' from"
    " 'transformers.modeling_flash_attention_utils'"
)
NO_RESULT = report("AttributeError: module 'pytorch_lightning' has no attribute 'EvalResult'")
NO_SPLIT = "AttributeError: 'Trainer' object has no attribute 'split_idx'"
NO_CAPTURE = report(
    "TypeError: __init__() got an unexpected keyword argument 'capture_output'",
    "run.py",
    "/usr/lib/python3.6/subprocess.py",
    function="run",
)
NO_PYTREE = report("AttributeError: module 'torch.utils._pytree' has no attribute 'register_pytree_node'")


def comment(body, title=""):
    diagnosis = analyze(body, title)
    assert diagnosis.crashes
    assert not diagnosis.notes
    return render_diagnosis(diagnosis) or ""


@pytest.mark.parametrize(
    ("body", "title"),
    [
        (SEGFAULT, "Shadows are drawn twice in the preview"),
        (SEGFAULT, "Segfault when the scene file is missing"),
        (SEGFAULT, "The viewer crashes, though render works"),
        (SEGFAULT, "Segfault since 4be19c07d2"),
        (KILLED, "[Docs] Say how much RAM a conversion takes"),
        (ILLEGAL, "Misleading log message about the build's target"),
        (f"By the way, it is killed later.\n{KILLED}", "The progress bar stays at zero"),
    ],
)  # fmt: skip
def test_the_title_shows_that_a_comment_is_needless(body, title):
    assert comment(body, "It crashes on a large input file")
    assert not comment(body, title)


@pytest.mark.parametrize("title", ["Help", "Большая сцена не открывается в новой версии"])
def test_a_title_that_tells_us_nothing_does_not_silence(title):
    assert "gdb" in comment(SEGFAULT, title)


def test_a_cause_is_given_under_a_neutral_title():
    assert "RAM ran out" in comment(KILLED, "Converting the large model on a small board")


def test_the_debugger_suits_the_compilers_target():
    assert "lldb" in comment(f"built for arm64-apple-darwin23.1.0\n{SEGFAULT}")


@pytest.mark.parametrize(
    ("body", "addition"),
    [
        (SEGFAULT, "These lines read past the end."),
        (ON_MAC, "```python\nimport numpy as np\nimport plots\n\nx = np.ones(3)\nplots.draw(x)\n```"),
        (KILLED, "Its memory use keeps growing with each file."),
        (ILLEGAL, "Its cpuinfo shows no AVX. Must I build it from source?"),
        (FORK, "We import torch_xla first."),
        (report(SHARED), "The GPU is an AMD Instinct MI300X."),
        (report(SHARED), "```\n$ vllm serve org/net\n```"),
        (report(DUPLICATE), "Each rank has one MIG slice."),
        (report(DUPLICATE), "```python\nimport tensorflow as tf\n\ntf.distribute.MirroredStrategy()\n```"),
        (NO_CACHE, "This is the second instance on that card."),
        (COMPUTE, "The two cards are filled unevenly."),
        (SGLANG, "Could you add Nova support?"),
        (NO_CAPTURE, "On Python 3.6 the capture_output argument does not exist."),
        (NO_PYTREE, "Could you publish the new code to PyPI?"),
        (report(NO_DOWNLOAD), "huggingface_hub version: 0.20.1\n\nhuggingface_hub version: 0.21.0"),
    ],
)
def test_one_more_fact_ends_the_comment(body, addition):
    assert comment(body)
    assert not comment(f"{body}\n\n{addition}")


@pytest.mark.parametrize(
    ("speaks", "silent"),
    [
        (SEGFAULT, SEGFAULT.replace("Segmentation fault", "Bus error")),
        (report(NO_OPERATOR), report(NO_OPERATOR, VLLM)),
        (f"`vllm serve org/net-7b`\n{WEIGHTS}", f"`vllm serve org/net-7b-int4`\n{WEIGHTS}"),
        (
            LLAMA.format(LAYERS),
            LLAMA.format(f"{LAYERS}\nin function ggml_backend_cuda_host_buffer_free_buffer"),
        ),
        (f"```\nCUDA error: {NO_IMAGE}\n```", f"```\nRuntimeError: sampling failed: {NO_IMAGE}\n```"),
        (WORKER.format("at::native::copy"), WORKER.format("c10::cuda::CUDACachingAllocator::raw_delete")),
        (f"transformers 4.55.0\n{NO_FLASH}", NO_FLASH),
        (f"pytorch-lightning 1.2.0\n{NO_RESULT}", f"Python 3.6\n{NO_RESULT}"),
        (report(NO_SPLIT, says="With pytorch_lightning."), f"With pytorch_lightning.\n```\n{NO_SPLIT}\n```"),
    ],
)
def test_a_near_miss_gets_no_comment(speaks, silent):
    assert comment(speaks)
    assert not comment(silent)


@pytest.mark.parametrize(
    "title", ["A problem when rendering two scenes", "Rendering is broken for large scenes"]
)
def test_a_vague_title_still_gets_the_request(title):
    assert "gdb" in render_diagnosis(analyze(SEGFAULT, title))
