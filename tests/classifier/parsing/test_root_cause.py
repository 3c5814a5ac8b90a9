"""Model-written reports with several errors, or with none."""

import pytest

from classifier.parsing.cleanup import clean
from classifier.parsing.crashes import read_crashes


def trace(error, function="fit"):
    frame = f'  File "/srv/grid.py", line 7, in {function}\n    step()'
    return f"Traceback (most recent call last):\n{frame}\n{error}\n"


def crashes(body, title=""):
    notes = []
    found = read_crashes(clean(body, title), notes, lambda text: [KNOWN] if KNOWN in text else [])
    assert not notes
    return found


KNOWN = "no room for the kernel cache"
MESSAGE = "the tile is too wide for this grid"
ROOT = trace(f"ValueError: {MESSAGE}")
CAUSE = "\nThe above exception was the direct cause of the following exception:\n\n"
HANDLING = "\nDuring handling of the above exception, another exception occurred:\n\n"
GDB = """#0  0x00005555555551a9 in tiles::fill (tile=0x0) at tiles.cpp:9
#1  0x00005555555551b9 in tiles::draw () at tiles.cpp:20
"""
DUMP = """Fatal Python error: Segmentation fault

Current thread 0x00007f01 (most recent call first):
  File "/srv/grid.py", line 7 in draw
"""

ONE_CRASH = {
    "a wrapper after": ROOT
    + trace("torch.distributed.elastic.multiprocessing.errors.ChildFailedError:", "run"),
    "a wrapper before": trace("RuntimeError: Engine process failed to start.", "start") + ROOT,
    "a wrapper raised from it": ROOT + CAUSE + trace("RuntimeError: cannot draw", "draw"),
    "a peer's closed connection": trace("RuntimeError: Connection closed by peer [192.0.2.1]:41", "wait")
    + ROOT,
    "a client's refused connection": trace("ConnectionRefusedError: [Errno 111] Connection refused", "ask")
    + ROOT,
    "a warning before": f"WARNING 03-04 10:11:12 ops.py:9] No: ImportError('no tiles')\n{ROOT}",
    "TensorFlow's chatter": f"2025-03-04 10:11:12: E dnn.cc:9] Unable to register cuDNN factory\n{ROOT}",
    "a destructor after": f"{ROOT}Exception ignored in: <function Pool.__del__>\n"
    + trace("KeyError: 1", "__del__"),
    "shared memory's tracker after": ROOT + trace("KeyError: '/psm_41c0'", "main"),
    "a lookup that was handled": trace("KeyError: 'cache'", "get") + HANDLING + ROOT,
    "the reporter's shorter quotation": f"ValueError: the tile is too wide\n\nThe whole log:\n\n{ROOT}",
    "a heading": f"Exception:\n\n{ROOT}",
    "a kill at the end": f"{ROOT}Killed\n",
    "a flood": ROOT * 500,
}
NO_CRASH = {
    "a raise in source": '```python\nif width > 7:\n    raise ValueError("too wide")\n```',
    "an except in source": "```python\ntry:\n    draw()\nexcept RuntimeError:\n    pass\n```",
    "a comment in source": "```cpp\n// an illegal memory access was seen here once\nfill(tile);\n```",
    "a docstring": "Raises:\n    ValueError: if the tile is too wide",
    "a template's example": "<!-- Such as\nRuntimeError: CUDA error: out of memory\n-->\nAdd hexagons.",
    "lscpu": "Vulnerability Mds: Not affected\nVulnerability Retbleed: Mitigation; failed: no microcode",
    "an environment dump": "triton: 3.1.0\nflashinfer_python: Module Not Found",
    "a failed build": "grid.cpp:7:3: error: 'fit' was not declared\nmake: *** [grid.o] Error 1",
    "a compiler's error alone": "/src/grid.cpp:7:3: error: invalid conversion from 'int' to 'Tile*'",
    "a linker's error": "lld-link: error: undefined symbol: tiles_fit",
    "a failed installation": trace("RuntimeError: no compiler", "<module>").replace("grid.py", "setup.py"),
    "a warning's second line": "grid.py:3: RuntimeWarning: No version:\nNo module named 'tiles._v'",
    "an outlived error": "load_tiles: failed to open cache.bin\nProcess finished with exit code 0",
}


@pytest.mark.parametrize("name", ONE_CRASH)
def test_the_root_cause_stands_alone(name):
    (crash,) = crashes(ONE_CRASH[name])
    assert (crash.type, crash.message) == ("ValueError", MESSAGE)
    assert crash.excerpt.startswith(f"ValueError: {MESSAGE}")
    assert [frame.function for frame in crash.frames] == ["fit"]


@pytest.mark.parametrize("name", NO_CRASH)
def test_not_a_crash(name):
    assert crashes(NO_CRASH[name]) == []


@pytest.mark.parametrize(
    "message",
    [
        "a vulnerability in the loader forbids this file",
        "no kernel fits, and falling back is turned off",
        "the build stopped at warning: unused tile",
        "try disabling the cache",
    ],
)
def test_an_exception_is_a_crash_though_it_has_the_words_of_a_harmless_line(message):
    assert [crash.message for crash in crashes(trace(f"ValueError: {message}"))] == [message]


def test_a_wrapper_is_a_detail_but_a_failed_destructor_is_not():
    assert "Engine process failed to start." in str(crashes(ONE_CRASH["a wrapper before"])[0].details)
    assert crashes(ONE_CRASH["a destructor after"])[0].details == []


def test_a_wrapper_alone_is_the_crash():
    assert crashes(trace("RuntimeError: Engine process failed to start."))[0].type == "RuntimeError"


def test_separate_crashes_stay_separate_and_the_title_picks_the_main_one():
    body = ROOT + "\nWith another file:\n\n" + trace("TypeError: sizes must be integers, not text", "parse")
    assert [crash.type for crash in crashes(body)] == ["ValueError", "TypeError"]
    assert [crash.type for crash in crashes(body, "sizes must be integers")] == ["TypeError", "ValueError"]


def test_a_python_and_a_native_trace_of_one_crash_are_joined():
    body = f"{DUMP}\nI ran it again in gdb:\n\nProgram received signal SIGSEGV, Segmentation fault.\n{GDB}"
    (crash,) = crashes(body)
    assert [frame.function for frame in crash.frames] == ["tiles::fill", "tiles::draw", "draw"]


def test_a_device_assertion_outranks_the_error_that_reports_it():
    assertion = "Loss.cu:250: nll: block: [0,0,0], thread: [{},0,0] Assertion `t < n_classes` failed.\n"
    body = "".join(map(assertion.format, range(2000))) + trace("RuntimeError: CUDA error: device-side assert")
    (crash,) = crashes(body)
    assert (crash.type, crash.frames[-1].function) == ("DeviceAssertion", "fit")


def test_a_vague_error_takes_the_reason_logged_before_it():
    (crash,) = crashes("grid.mlir:4:5: error: cannot lower this op\nLLVM ERROR: fatal error, aborting.")
    assert (crash.type, crash.message) == ("LLVMError", "grid.mlir:4:5: error: cannot lower this op")


def test_the_excerpt_of_a_native_failure_holds_its_neighbours():
    lines = ["read_header: bad version 9", "load_tiles: failed to load tiles.bin"]
    assert crashes("\n".join(["read_header: 3 tiles", *lines, "bye"]))[0].excerpt == "\n".join(lines)


def test_among_logged_errors_a_known_one_wins():
    body = f"probe_disk: failed to read the label\n\n\n\n\nok\nok\nok\nload_tiles: failed: {KNOWN}"
    assert KNOWN in crashes(body)[0].message


@pytest.mark.parametrize("stack", [GDB, trace("KeyboardInterrupt")])
def test_the_stack_of_a_profile_is_no_crash(stack):
    assert crashes(stack, "Drawing is slow on the second tile") == []
    assert [crash.type for crash in crashes(stack, "Drawing hangs on the second tile")] == ["Hang"]
    assert len(crashes(stack, "Drawing crashes on the second tile")) == 1


@pytest.mark.parametrize(
    ("body", "title", "message"),
    [
        ("See the title.", f"ValueError: {MESSAGE}", MESSAGE),
        ("See the title.", KNOWN, KNOWN),
        (f'I get the error "{MESSAGE}" every time.', "", MESSAGE),
        (f"It fails with this error:\n\n{MESSAGE}", "", MESSAGE),
    ],
)
def test_an_error_that_is_only_quoted(body, title, message):
    assert [crash.message for crash in crashes(body, title)] == [message]


@pytest.mark.parametrize(
    ("title", "lead_in"),
    [
        ("[Feature]: Wider tiles", ""),
        ("Allow wider tiles", ""),
        ("Wider tiles", "### Is your feature request related to a problem?\n\n"),
    ],
)
def test_a_request_that_quotes_an_error_is_no_crash(title, lead_in):
    assert crashes(lead_in + ROOT, title) == []
    assert crashes(lead_in + DUMP, title)[0].type == "SIGSEGV"


def test_a_model_that_will_not_load_is_a_crash_even_in_a_request():
    assert len(crashes(ROOT, "[New Model]: Zebra")) == 1
