"""Whatever knows of frames and runs imports NumPy, which a server that only takes webhooks is spared."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def late(module: str, name: str) -> Callable[..., Any]:
    """A function of this package, imported when it is first called."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        return getattr(import_module(f"{__package__}.{module}"), name)(*arguments, **keywords)

    return call
