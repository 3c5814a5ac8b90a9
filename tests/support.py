"""Helpers that every part's tests share."""

import os
import shutil

import pytest


def lacking(reason):
    """Skip for want of something that a newcomer may lack. CI installs it all, so there it fails."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def require_programs(*names):
    if missing := [name for name in names if not shutil.which(name)]:
        lacking(f"needs {', '.join(missing)}")


def chromium_path():
    """The headless build if it is there, since it takes a third less time."""
    return shutil.which("chromium-headless-shell") or shutil.which("chromium") or lacking("needs chromium")
