"""Ask uv what there is, and have it install wheels.

It runs outside the sandbox, so it must run no package's code. It builds nothing, and is never pointed at an
environment that has packages, whose `.pth` files Python would run.
"""

import math
import os
import subprocess
import time
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path

from packaging.version import Version

from repro_runner.environments.index import Index
from repro_runner.environments.pythons import Python
from repro_runner.errors import BuildFailed, CannotRun, OutOfTime
from repro_runner.sandbox.gateway import guarded_proxy

_NO_NETWORK = " Packages are downloaded only when the set-up has a network, as with `--setup-network`."
_OWN_INDEX = ("UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")


class NoSolution(BuildFailed):
    """The index has no wheels that fit together as asked."""


@dataclass
class Uv:
    index: Index
    cache: Path
    # An empty folder, where uv finds no project's settings.
    folder: Path
    network: bool
    # For each command.
    seconds: float
    # On the monotonic clock: the end of the job's budget, once that has begun.
    deadline: float = float("inf")
    _days: dict[str, date | None] = field(default_factory=dict)

    def resolve(
        self,
        python: Python,
        requirements: Sequence[str],
        *,
        pins: Mapping[str, str] = {},
        force: bool = False,
        prefer: Mapping[str, str] = {},
        as_of: date | None = None,
    ) -> dict[str, str]:
        """`pins` and `prefer` add no package. With `force`, pins outrank what packages declare."""
        output = self._write("resolved.txt", _exactly(prefer))
        options = ["--no-annotate", "--output-file", output]
        options += ["--overrides" if force else "--constraints", self._write("pins.txt", _exactly(pins))]
        if as_of:
            chosen = {*pins, *prefer, *(line.partition("==")[0] for line in requirements if "==" in line)}
            # A day more, since a release's wheels and its companions are not all uploaded at once.
            options += ["--exclude-newer", f"{as_of + timedelta(days=2)}T00:00:00Z"]
            options += [f"--exclude-newer-package={name}=false" for name in sorted(chosen)]
        return _versions(self._compile(python, requirements, *options))

    def newest(self, python: Python, requirement: str, *options: str) -> str:
        """The newest release that fits and has a wheel for `python`. Raises NoSolution."""
        (version,) = _versions(self._compile(python, [requirement], "--no-deps", *options)).values()
        return version

    def latest_day(self, python: Python, versions: Mapping[str, str]) -> date | None:
        """When the newest of these was released."""
        key = " ".join(lines := _exactly(versions))
        if key not in self._days:
            days = self._upload_days(python, lines)
            if None in days and (self.index.extra_urls or self.index.find_links) and not self.index.no_index:
                # A folder of wheels has no dates, and hides those of the index.
                main = replace(self, index=replace(self.index, extra_urls=(), find_links=()))
                for line in [line for line, day in zip(lines, days, strict=True) if day is None]:
                    with suppress(NoSolution):
                        days += main._upload_days(python, [line])
            self._days[key] = max(filter(None, days), default=None)
        return self._days[key]

    def between(self, python: Python, name: str, older: str, newer: str, most: float = math.inf) -> list[str]:
        """The final releases with wheels between these two, oldest first. `most` drops the oldest."""
        found: list[str] = []
        # uv lists nothing, so it is asked for each release in turn, from the page that it has just stored.
        ways = [["--offline"], []]
        while ways and len(found) < most:
            wanted = f"{name}>{Version(older).public},<{Version(found[-1] if found else newer).public}"
            try:
                found.append(self.newest(python, wanted, "--prerelease=disallow", *ways[0]))
            except NoSolution:
                ways.pop(0)
        return found[::-1]

    def install(self, python: Python, versions: Mapping[str, str], folder: Path) -> None:
        """`folder` must not exist."""
        what = "The environment could not be installed."
        self._run(what, "venv", "--relocatable", "--no-project", "--python", str(python.path), str(folder))
        wanted = ["--requirements", self._write("wanted.txt", _exactly(versions)), "--no-deps"]
        options = ["--no-compile-bytecode", "--link-mode=hardlink", *self._wheels_only(folder / "bin/python")]
        self._run(what, "pip", "install", *wanted, *options)

    def _upload_days(self, python: Python, requirements: Sequence[str]) -> list[date | None]:
        """By name. None where the index does not say."""
        lock = tomllib.loads(self._compile(python, requirements, "--no-deps", "--format=pylock.toml"))
        return [
            min(
                (wheel["upload-time"].date() for wheel in package["wheels"] if "upload-time" in wheel),
                default=None,
            )
            for package in lock["packages"]
        ]

    def _compile(self, python: Python, requirements: Sequence[str], *options: str) -> str:
        what = f"No wheels were found for `{' '.join(requirements)}` on Python {python.version}."
        wanted = self._write("wanted.txt", requirements)
        return self._run(
            what, "pip", "compile", wanted, "--no-header", *self._wheels_only(python.path), *options
        )

    def _wheels_only(self, python: Path) -> list[str]:
        return ["--no-build", "--python", str(python), *(["--no-index"] if self.index.no_index else [])]

    def _write(self, name: str, lines: Iterable[str]) -> str:
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines))
        return name

    def _run(self, failure: str, *arguments: str) -> str:
        # Only a job with wheels needs it, and the GitHub Action installs none of the runner's packages.
        from uv import find_uv_bin

        options = ["--cache-dir", str(self.cache), "--no-python-downloads", "--no-progress", "--color=never"]
        options += [] if self.network or "--offline" in arguments else ["--offline"]
        env = {name: value for name, value in os.environ.items() if name not in _OWN_INDEX}
        left = self.deadline - time.monotonic()
        with ExitStack() as stack:
            guarded = self.index.guarded
            proxy = stack.enter_context(guarded_proxy(Index.of_operator().places)) if guarded else {}
            try:
                done = subprocess.run(
                    [find_uv_bin(), *arguments, *options],
                    cwd=self.folder,
                    env=env | self.index.for_uv() | proxy,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    errors="replace",
                    timeout=max(0, min(self.seconds, left)),
                    umask=0o022,
                )
            except subprocess.TimeoutExpired:
                if left < self.seconds:
                    raise OutOfTime from None
                raise CannotRun("Installing packages took longer than a set-up may.") from None
        if done.returncode:
            failure += "" if self.network or self.index.no_index else _NO_NETWORK
            raise (NoSolution if "No solution found" in done.stderr else BuildFailed)(failure, done.stderr)
        return done.stdout


def _exactly(versions: Mapping[str, str]) -> list[str]:
    return [f"{name}=={version}" for name, version in sorted(versions.items())]


def _versions(resolved: str) -> dict[str, str]:
    lines = (line for line in resolved.splitlines() if "==" in line and line[0].isalnum())
    return dict(line.split()[0].split("==") for line in lines)
