"""Set an issue beside what the repository has seen before, and keep it for those that come after."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache, cached_property

from bot.comments.matches import Earlier
from bot.github.history import Ending
from bot.issues.decision import Known, Snapshot, Wanted, decide, diagnose
from bot.issues.source import Source
from bot.memory.fixes import Releases, stated_versions
from bot.memory.learning import Learner
from bot.memory.matches import Matcher
from bot.memory.owners import Layout
from bot.memory.remedies import with_proved_remedies
from bot.repro.offer import ReproState
from bot.settings.repository import RepositorySettings
from bot.source.clues import Clues
from bot.store.corrections import Corrections, Decisions
from bot.store.database import Database, Row
from bot.store.groups import Groups, lone_key, signature_key
from bot.store.index import StoredIndex
from bot.store.issues import IssueRecord, issue_columns
from bot.store.repositories import stored_repository
from classifier import Diagnosis, Project
from classifier.analysis import with_family
from classifier.learning import example_of
from classifier.masking import mask_secrets
from classifier.results import NO_CRASH, UNKNOWN
from classifier.similarity.profile import Profile, profile_of
from classifier.similarity.ranking import Match, find_similar


@dataclass(frozen=True)
class Reading:
    snapshot: Snapshot
    repro: ReproState | None
    # The bot's own view, and the one that people's corrections and proved remedies give.
    diagnosis: Diagnosis
    corrected: Diagnosis
    decisions: Decisions
    clues: Clues | None = None

    @property
    def signature(self) -> str | None:
        return self.diagnosis.crashes[0].signature if self.diagnosis.crashes else None

    @cached_property
    def profile(self) -> Profile | None:
        return profile_of(self.corrected, self.snapshot.text, self.snapshot.issue.title)

    def replaces_crash_of(self, before: Row | None) -> bool:
        return bool(before and before.signature and before.signature != self.signature)


class Memory:
    """One repository's, for the length of a job. Without `releases`, it asks GitHub nothing about fixes."""

    def __init__(
        self,
        database: Database,
        repository_id: int,
        settings: RepositorySettings,
        layout: Callable[[], Layout],
        releases: Releases | None = None,
        takes_commands: bool = True,
        with_reply: Callable[[Earlier, Row | None], Earlier] = lambda match, _: match,
        source: Source | None = None,
    ) -> None:
        self._database = database
        self._repository_id = repository_id
        self._settings = settings
        self._takes_commands = takes_commands
        self._with_reply = with_reply
        self._source = source
        self._layout = cache(layout)
        self._matcher = Matcher(database, repository_id, releases)
        self._corrections = Corrections(database, repository_id)

    @cached_property
    def project(self) -> Project:
        return self._settings.project(Learner(self._database, self._repository_id).model())

    @cached_property
    def _name(self) -> str:
        row = stored_repository(self._database, self._repository_id)
        return row.full_name.partition("/")[2] if row else ""

    def stated_version(self, reading: Reading) -> dict[str, str]:
        """To lay over a stored diagnosis, since the analysis does not know the project's name."""
        stated = stated_versions(self._name, reading.snapshot.issue.body, None)
        return {"version": mask_secrets(stated[0])} if stated else {}

    def read(self, snapshot: Snapshot, repro: ReproState | None = None) -> Reading:
        diagnosis = diagnose(snapshot, self.project, None)
        if (clues := self._source.clues(diagnosis) if self._source else None) and self._source:
            diagnosis = self._source.inform(snapshot.issue.number, diagnosis, clues)
        diagnosis = repro.with_evidence(diagnosis) if repro else diagnosis
        families = {*self.project.families, UNKNOWN, NO_CRASH}
        decisions = self._corrections.decisions(snapshot.issue.number, _specific_key(diagnosis), families)
        corrected = with_family(diagnosis, decisions.family) if decisions.family else diagnosis
        corrected = with_proved_remedies(corrected, self._database, self._repository_id)
        return Reading(snapshot, repro, diagnosis, corrected, decisions, clues)

    def decide(self, reading: Reading, original: int | None = None) -> Wanted:
        """What there is to say. `original` is the issue that this one is confirmed to repeat."""
        index = StoredIndex(self._database, self._repository_id, reading.snapshot.issue.number)
        earlier = (
            self._earlier(reading, find_similar(reading.profile, index), original) if reading.profile else []
        )
        chosen = reading.decisions
        inherited = self._matcher.proved_on(earlier, reading.snapshot.issue.number)
        known = Known(
            reading.corrected, earlier, chosen.family, chosen.family_from, self._takes_commands, inherited
        )
        return decide(reading.snapshot, self._settings, reading.repro, known)

    def remember(
        self, reading: Reading, ending: Ending, before: Row | None, *, backfilled: bool = False
    ) -> Wanted:
        """Decide what there is to say, and store the issue. `before` is its row as it was."""
        issue, diagnosis, decisions = reading.snapshot.issue, reading.corrected, reading.decisions
        index = StoredIndex(self._database, self._repository_id, issue.number)
        # Otherwise a reporter could edit a corrected issue, and so correct a crash of their choice.
        if reading.replaces_crash_of(before) and not backfilled:
            self._corrections.stop_teaching(issue.number)
        original = decisions.original(issue.number, ending.marked_duplicate_of)
        wanted, profile = self.decide(reading, original), reading.profile
        earlier = wanted.earlier

        columns = {
            **issue_columns(issue, diagnosis),
            **asdict(ending),
            **self._ownership(diagnosis),
            "family": decisions.family or diagnosis.family,
            "family_from": decisions.family_from,
            "bot_family": reading.diagnosis.family,
            "signature": reading.signature,
            "signature_key": (key := _specific_key(reading.diagnosis)),
            "wanted_comment": wanted.comment,
            "wanted_labels": wanted.labels,
            "matches": [asdict(match) for match in earlier],
            "regression_of": next((match.number for match in earlier if match.has_fix), None),
            "backfilled": backfilled and (before is None or before.backfilled),
        }
        columns["diagnosis"] |= self.stated_version(reading)
        if before and before.fix_commit != ending.fix_commit:
            columns["fix_release"] = None
        record = IssueRecord(self._database, self._repository_id, issue.number)
        if backfilled:
            record.save_over(before, **columns)
        else:
            record.save(**columns)
        # Of the past, only open issues are worth reading the code for.
        if self._source and (issue.open or not backfilled):
            written = max([issue.created_at, *(comment.created_at for comment in reading.snapshot.comments)])
            self._source.keep(issue.number, reading.clues, written if backfilled else None)
        if profile:
            index.save(profile, dict(example_of(reading.diagnosis.crashes[0])))
        elif before:
            index.remove()
        own_group = key if key and profile and not decisions.apart else lone_key(issue.number)
        Groups(self._database, self._repository_id).place(issue.number, own_group, original, before)
        return wanted

    def _earlier(self, reading: Reading, ranked: list[Match], original: int | None) -> list[Earlier]:
        issue, diagnosis = reading.snapshot.issue, reading.diagnosis
        key = _specific_key(diagnosis)
        found = self._matcher.earlier(issue.number, ranked, reading.decisions, original, key)
        return [
            self._with_reply(self._matcher.with_fix(match, row, issue, diagnosis), row)
            for match, row in found
        ]

    def _ownership(self, diagnosis: Diagnosis) -> dict[str, object]:
        frames = diagnosis.crashes[0].frames if diagnosis.crashes else []
        frame = self._layout().own_frame(frames) if any(frame.file for frame in frames) else None
        table = self._settings.families.get(diagnosis.family)
        owners = [*(table.owners if table else ()), *(self._layout().owners(frame.path) if frame else ())]
        return {"own_frame": asdict(frame) if frame else None, "owners": list(dict.fromkeys(owners))}


def _specific_key(diagnosis: Diagnosis) -> str | None:
    crashes = diagnosis.crashes
    return signature_key(crashes[0].signature) if crashes and not crashes[0].generic else None
