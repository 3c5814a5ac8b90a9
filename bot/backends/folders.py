"""What the back ends have in common that hand the runner a folder with `job.json` in it."""

import shutil
from abc import abstractmethod
from contextlib import suppress
from pathlib import Path

from bot.backends.base import Backend, Request, Settings
from bot.backends.mirror import mirrored, our_secrets
from repro_runner import Job, Result


class FolderBackend(Backend[Settings]):
    @property
    @abstractmethod
    def root(self) -> Path:
        """Holds the mirrors and the jobs' folders."""

    def folder(self, request: Request) -> Path:
        return self.root / "jobs" / request.id

    def write_job(self, request: Request, cache_dir: str | None = None) -> Job:
        host, folder = self.settings.host, self.folder(request)
        hidden = [*host.hidden, *our_secrets(self.data_dir)]
        host = host.model_copy(update={"cache_dir": host.cache_dir or cache_dir, "hidden": hidden})
        job = mirrored(request, self.root / "mirrors", self.data_dir).model_copy(update={"host": host})
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "job.json").write_text(job.model_dump_json(), encoding="utf-8")
        return job

    def read_result(self, request: Request) -> Result | None:
        with suppress(OSError, ValueError):
            return Result.read(self.folder(request) / "result.json")
        return None

    def clean_up(self, request: Request) -> None:
        shutil.rmtree(self.folder(request), ignore_errors=True)
