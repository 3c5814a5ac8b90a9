"""Half a year of model-written issues, so that the demo has a queue."""

import re
import time
import tomllib
from pathlib import Path
from typing import Any

from bot.demo.standin.hub import Hub
from bot.demo.standin.state import Issue, Repository

_DAY = 24 * 3600
_GPUS = ("NVIDIA H100 80GB HBM3", "NVIDIA A100-SXM4-80GB", "NVIDIA H100 80GB HBM3", "NVIDIA L40S")
_SYSTEMS = ("Ubuntu 24.04.1 LTS (x86_64)", "Ubuntu 22.04.5 LTS (x86_64)", "Ubuntu 24.04.1 LTS (x86_64)")
# Each release and its age in days, oldest first.
_RELEASES = {"0.8.0": 200, "0.9.0": 30}
_REPORTERS = 23
_CLOSED_AFTER_DAYS = 7
_CODEOWNERS = b"/accelerator/ @demo/engine\n/csrc/ @demo/kernels\n/accelerator/attention.py @demo/kernels\n"
# Reports this new arrive by webhook, and so get the bot's comment.
_LIVE_DAYS = 1
Crash = dict[str, Any]


class Backlog:
    def __init__(self, hub: Hub, repository: Repository) -> None:
        self._hub, self._repository = hub, repository
        self._crashes = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))[
            "crash"
        ]
        reports = [(days, turn, crash) for crash in self._crashes for turn, days in enumerate(crash["days"])]
        self._reports = sorted(reports, key=lambda report: -report[0])

    def add_sources(self, project: Path) -> None:
        """Empty files, by which the bot knows the project's own frames, and their owners."""
        (project / "CODEOWNERS").write_bytes(_CODEOWNERS)
        traces = "".join(crash["trace"] for crash in self._crashes)
        for name in re.findall(r"(?:accelerator|csrc)/\w+\.(?:py|h|cpp)\b", traces):
            (project / name).parent.mkdir(exist_ok=True)
            (project / name).touch()

    def file_history(self) -> None:
        """All that happened before the App was installed."""
        hub, repository = self._hub, self._repository
        hub.release(repository, "v0.8.0", hub.push(repository, "CODEOWNERS", _CODEOWNERS))
        filed = [(self._file(*report), *report) for report in self._reports if report[0] > _LIVE_DAYS]
        for crash in self._crashes:
            if its := [(issue, days) for issue, days, _, other in filed if other is crash]:
                self._triage(crash, its)
        hub.release(repository, "v0.9.0")
        for release in repository.releases:
            release.created_at = time.time() - _RELEASES[release.tag[1:]] * _DAY

    def file_news(self) -> None:
        for report in self._reports:
            if report[0] <= _LIVE_DAYS:
                self._file(*report)

    def _triage(self, crash: Crash, filed: list[tuple[Issue, float]]) -> None:
        """As maintainers would have: the first report stands for the crash, and old repeats are closed."""
        first, fixed_days = filed[0][0], crash.get("fixed")
        first.assignees += crash.get("assignees", [])
        for issue, days in filed[1:]:
            if days > (fixed_days or _CLOSED_AFTER_DAYS):
                self._hub.close_issue(issue, "duplicate", duplicate_of=first)
                issue.closed_at = issue.created_at + _DAY
        if fixed_days:
            pull = self._hub.merge_fix(first)
            first.closed_at = pull.closed_at = time.time() - fixed_days * _DAY
            if pull.closer:
                pull.closer.created_at = first.closed_at

    def _file(self, days: float, turn: int, crash: Crash) -> Issue:
        count = len(self._repository.issues)
        version = [version for version, age in _RELEASES.items() if age > days][-1]
        body = (
            f"```\n{crash['trace']}```\n\naccelerator version: {version}\n"
            f"OS: {_SYSTEMS[count % len(_SYSTEMS)]}\nGPU 0: {crash.get('gpu', _GPUS[count % len(_GPUS)])}\n"
        )
        title = crash["titles"][turn % len(crash["titles"])]
        issue = self._hub.open_issue(self._repository, title, body, f"reporter-{count % _REPORTERS + 1}")
        issue.created_at -= days * _DAY
        return issue
