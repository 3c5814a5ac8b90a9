"""Spare a short command the part of its start-up that only long programs gain from."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

# OpenBLAS starts a thread for each core, and they spin. Our matrices are too small to share out.
_BLAS_THREADS = "OPENBLAS_NUM_THREADS"


@contextmanager
def quick_imports() -> Iterator[None]:
    """Modules live until exit, so the garbage collector need not visit them, now or later."""
    unset = _BLAS_THREADS not in os.environ
    os.environ.setdefault(_BLAS_THREADS, "1")
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        if unset:
            del os.environ[_BLAS_THREADS]
