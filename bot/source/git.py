"""Reading a git directory, within a time limit.

Arguments are our own words, object ids, and paths that the repository itself lists. A report's text is none
of these: it is compared with what git returns, and never handed to git.
"""

import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Self, cast

MAX_FILE_BYTES = 2 * 1024 * 1024

# A checkout's own settings must not start a program, reach a network or change what is printed.
_SETTINGS = (
    "core.fsmonitor=false",
    "core.quotePath=false",
    "core.deltaBaseCacheLimit=32m",
    "core.packedGitWindowSize=8m",
    "core.packedGitLimit=48m",
    "log.showSignature=false",
    "log.follow=false",
    "log.showRoot=true",
    "color.ui=never",
    "i18n.logOutputEncoding=UTF-8",
)
_VARIABLES = {
    # Unlike `protocol.allow`, this outranks a checkout's setting for one protocol.
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_FLUSH": "0",
    "LC_ALL": "C",
}
_INHERITED = ("PATH", "HOME", "XDG_CONFIG_HOME", "SYSTEMROOT", "GIT_CONFIG_GLOBAL")


class Unreadable(Exception):
    """The history cannot be read. The message says why."""


class Incomplete(Unreadable):
    """Nothing was asked wrongly, so the diagnosis goes out without this part."""


class OutOfTime(Incomplete):
    def __init__(self) -> None:
        super().__init__("reading the history took too long")


class Git:
    def __init__(self, directory: Path, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        self._variables = {name: os.environ[name] for name in _INHERITED if name in os.environ} | _VARIABLES
        self._command = ["git", *(part for setting in _SETTINGS for part in ("-c", setting))]
        self._reader: subprocess.Popen[bytes] | None = None
        self.directory = self.run("-C", str(directory), "rev-parse", "--absolute-git-dir").rstrip("\n")
        self._command += ["-C", self.directory, "--git-dir=."]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_reader()

    def run(self, *arguments: str, lines: Sequence[str] = ()) -> str:
        """What the command prints, given `lines` as its input."""
        try:
            done = subprocess.run(
                [*self._command, *arguments],
                input="".join(f"{line}\n" for line in lines).encode(),
                env=self._variables,
                capture_output=True,
                timeout=self._time_left(),
            )
        except FileNotFoundError:
            raise Unreadable("git is not installed") from None
        except subprocess.TimeoutExpired:
            raise OutOfTime from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise Unreadable(said.removeprefix("fatal: ") or "git failed")
        return done.stdout.decode(errors="replace")

    def ids(self, names: Sequence[str]) -> list[str | None]:
        """The object that each name, such as `COMMIT:PATH`, stands for."""
        answers = self.run("cat-file", "--batch-check=%(objectname)", lines=names) if names else ""
        return [None if " " in answer else answer for answer in answers.split("\n")[:-1]]

    def text(self, name: str | None) -> str:
        """A file's text. It is empty for one that is absent, or too large to be source."""
        self._time_left()
        if not name:
            return ""
        self._reader = self._reader or subprocess.Popen(
            [*self._command, "cat-file", "--batch=%(objectsize)"],
            env=self._variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=1 << 16,
        )
        asking, answers = cast(IO[bytes], self._reader.stdin), cast(IO[bytes], self._reader.stdout)
        asking.write(f"{name}\n".encode())
        asking.flush()
        size = answers.readline().strip()
        if size.isdigit() and int(size) <= MAX_FILE_BYTES:
            return answers.read(int(size) + 1)[:-1].decode("utf-8-sig", errors="replace")
        # Git ends when a partial copy lacks the file, and a large one is not worth waiting for.
        if not size.endswith(b"missing"):
            self._stop_reader()
        return ""

    def _stop_reader(self) -> None:
        if self._reader:
            with suppress(BrokenPipeError), self._reader:
                self._reader.kill()
            self._reader = None

    def _time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise OutOfTime
        return left
