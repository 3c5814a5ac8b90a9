"""A local copy of a repository, so that reading it needs no credentials even when it is private."""

import base64
import fcntl
import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bot.backends.base import CannotSubmit, Request
from bot.core.disk import set_aside
from bot.github.errors import Unavailable
from bot.github.repository import Repository
from bot.settings.operator import DAY_SECONDS, PREFIX
from repro_runner import Job

FETCH_SECONDS = 1800
# A copy that is only read leaves out larger files: they are data, not source.
_FILTER = "--filter=blob:limit=2m"
_SETTINGS = (
    "credential.helper=",
    "gc.autoDetach=false",
    "fetch.unpackLimit=1",
    "fetch.writeCommitGraph=true",
)
_POLL_SECONDS = 0.2
# Git's words for an outage or a refusal, which may pass. Its exit status is the same for every failure.
_PASSING = re.compile(
    r"(?:error:|HTTP) (?:403|408|429|5\d\d)|Could not resolve|Failed to connect|Connection (?:reset|refused)"
    r"|timed out|Empty reply|early EOF|unexpected disconnect|hung up unexpectedly|RPC failed; curl"
)


class CannotFetch(Exception):
    """Trying again soon will not help."""


class _TooLarge(CannotFetch):
    pass


def without_our_settings() -> dict[str, str]:
    """The environment for a child process. Ours holds the webhook's secret and the database's password."""
    return {name: value for name, value in os.environ.items() if not name.upper().startswith(PREFIX)}


def our_secrets(data_dir: Path) -> list[str]:
    """Runs must not see them, even where the bot is installed under /usr or beside its Python."""
    files = [value for name, value in os.environ.items() if re.fullmatch(f"{PREFIX}.*_FILE", name.upper())]
    return [str(Path(path).expanduser().absolute()) for path in (str(data_dir), ".env", *files) if path]


def notes_folder(data_dir: Path) -> Path:
    """Has an empty file for each repository whose source may be in a folder that others share."""
    return data_dir / "repro" / "copied"


def mirrored(request: Request, folder: Path, data_dir: Path) -> Job:
    """Bring the repository's mirror under `folder` up to date, and return the job with that as its `repo`."""
    job, repository = request.job, request.repository()
    pulls = [revision.pull_request for revision in (job.revision, job.fix) if revision]
    refs = ["refs/heads/*", "refs/tags/*", *(f"refs/pull/{number}/head" for number in pulls if number)]
    notes_folder(data_dir).mkdir(parents=True, exist_ok=True)
    (notes_folder(data_dir) / str(repository.id)).touch()
    try:
        with _locked(folder, repository) as mirror:
            mirror.discard_if_partial()
            mirror.fetch(refs)
    except CannotFetch as error:
        raise CannotSubmit(str(error)) from None
    return job.model_copy(update={"repo": str(mirror.path)})


@dataclass(frozen=True)
class Mirrors:
    """The copies in which crashes are read. The local back end runs from the same ones."""

    data_dir: Path
    most_bytes: int
    seconds: float = FETCH_SECONDS

    @contextmanager
    def fresh(self, repository: Repository) -> Iterator[Path]:
        """The default branch and the tags as they are now. Nobody changes the copy while it is held."""
        folder = self.data_dir / "repro" / "mirrors"
        refused = folder / f"{repository.id}.refused"
        with suppress(FileNotFoundError):
            if refused.stat().st_mtime > time.time() - DAY_SECONDS:
                reason, limit = refused.read_text().split("\n")
                if limit == str(self.most_bytes):
                    raise CannotFetch(reason)
        with _locked(folder, repository, self.seconds) as mirror:
            others = sum(_bytes_in(other) for other in folder.glob("*.git") if other != mirror.path)

            def check_room() -> None:
                if others + _bytes_in(mirror.path) > self.most_bytes:
                    raise _TooLarge(f"The repository does not fit in {PREFIX}MIRRORS_GB.")

            try:
                refs = [f"refs/heads/{repository.default_branch}", "refs/tags/*"]
                mirror.fetch(refs, partial=not mirror.is_whole, watch=check_room)
            except _TooLarge as error:
                refused.write_text(f"{error}\n{self.most_bytes}")
                mirror.discard_if_partial()
                raise
            yield mirror.path


def _bytes_in(mirror: Path) -> int:
    total = 0
    for pack in mirror.glob("objects/pack/*"):
        with suppress(FileNotFoundError):
            total += pack.stat().st_size
    return total


@contextmanager
def _locked(folder: Path, repository: Repository, seconds: float = FETCH_SECONDS) -> Iterator["_Mirror"]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{repository.id}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield _Mirror(folder / f"{repository.id}.git", repository, lock.fileno(), time.monotonic() + seconds)


@dataclass(frozen=True)
class _Mirror:
    path: Path
    repository: Repository
    lock: int
    deadline: float

    @property
    def is_whole(self) -> bool:
        return any(self.path.glob("objects/pack/*.pack")) and not self._is_partial

    @property
    def _is_partial(self) -> bool:
        config = self.path / "config"
        return config.exists() and "promisor" in config.read_text()

    def discard_if_partial(self) -> None:
        if self._is_partial:
            shutil.rmtree(set_aside(self.path), ignore_errors=True)

    def fetch(
        self, refs: Sequence[str], *, partial: bool = False, watch: Callable[[], None] = lambda: None
    ) -> None:
        """`watch` is called meanwhile, and stops it by raising."""
        repository = self.repository
        self.path.mkdir(mode=0o700, exist_ok=True)
        # No git is at work here, so these are of one that was killed. Its locks would stop every later one.
        for stale in [*self.path.rglob("*.lock"), *self.path.glob("objects/pack/tmp_*")]:
            stale.unlink()
        # In the environment of git alone: never in an argument, which others can list, or in a file.
        login = base64.b64encode(f"x-access-token:{repository.github.token()}".encode()).decode()
        remote = {
            "GIT_CONFIG_COUNT": "2",
            "GIT_CONFIG_KEY_0": f"http.{repository.clone_url}.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {login}",
            "GIT_CONFIG_KEY_1": "remote.github.url",
            "GIT_CONFIG_VALUE_1": repository.clone_url,
        }
        self._git("init", "--bare", "--template=")
        options = ["--prune", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--quiet"]
        if partial:
            options.append(_FILTER)
        wanted = [f"+{ref}:{ref}" for ref in refs]
        self._git("fetch", *options, "--", "github", *wanted, watch=watch, **remote)
        self._git("symbolic-ref", "HEAD", f"refs/heads/{repository.default_branch}")
        self._git("gc", "--auto", "--quiet")

    def _git(self, *arguments: str, watch: Callable[[], None] = lambda: None, **variables: str) -> None:
        """Git holds the lock too, since it may outlive a worker that is killed."""
        kept = {name: value for name, value in without_our_settings().items() if name != "GIT_DIR"}
        try:
            process = subprocess.Popen(
                ["git", *(part for setting in _SETTINGS for part in ("-c", setting)), *arguments],
                cwd=self.path,
                env={**kept, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", **variables},
                pass_fds=[self.lock],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                process_group=0,
            )
        except FileNotFoundError:
            raise CannotFetch("git is not installed where the bot runs.") from None
        with process:
            try:
                said = self._wait_for(process, watch)
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        reason = said.rpartition("\n")[2]
        if process.returncode < 0 or (process.returncode and _PASSING.search(said)):
            raise Unavailable(f"git {arguments[0]}: {reason or 'killed'}")
        if process.returncode:
            raise CannotFetch(f"The repository could not be fetched: {reason}")

    def _wait_for(self, process: subprocess.Popen[bytes], watch: Callable[[], None]) -> str:
        while time.monotonic() < self.deadline:
            with suppress(subprocess.TimeoutExpired):
                said = process.communicate(timeout=_POLL_SECONDS)[1]
                watch()
                return said.decode(errors="replace").strip()
            watch()
        raise _TooLarge("Fetching the repository took too long.")
