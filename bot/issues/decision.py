"""From an issue as it stands to the comment and labels that it should have. No network, no database."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from bot.comments.diagnosis import Surroundings, render_comment, render_what_it_shows
from bot.comments.matches import Earlier
from bot.comments.repro_releases import render_proved
from bot.core.marker import SETTINGS_MARKER
from bot.github.models import Comment, Issue
from bot.repro.offer import ReproState
from bot.settings.repository import RepositorySettings
from classifier import Diagnosis, Facts, Post, Project, ReportTooLarge, analyze
from classifier.results import NO_CRASH, UNKNOWN
from repro_runner.result import Releases


@dataclass(frozen=True)
class Snapshot:
    issue: Issue
    # People's comments only, oldest first.
    comments: Sequence[Comment] = ()
    # The text of attached files, by their link.
    attachments: Mapping[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return "\n".join([self.issue.body, *(c.body for c in self.comments), *self.attachments.values()])

    @property
    def posts(self) -> list[Post]:
        reporter = self.issue.author
        return [Post(c.body, c.author == reporter if c.author and reporter else None) for c in self.comments]

    @property
    def attached_posts(self) -> list[Post]:
        """A file is the post of whoever linked to it first."""
        posts = [Post(self.issue.body, True), *self.posts]
        return [
            Post(text, next((post.by_reporter for post in posts if link in post.text), None))
            for link, text in self.attachments.items()
        ]


@dataclass(frozen=True)
class Known:
    """What the repository's memory makes of an issue."""

    # With people's corrections, and with proved remedies first.
    diagnosis: Diagnosis
    earlier: Sequence[Earlier] = ()
    # A family that a person chose, and on which issue.
    family: str | None = None
    family_from: int | None = None
    # Whether a command in a comment would be obeyed.
    takes_commands: bool = True
    # What a search of releases proved on the issue that this one duplicates, and that issue's number.
    inherited: tuple[Releases, int] | None = None


@dataclass(frozen=True)
class Wanted:
    diagnosis: Diagnosis
    comment: str | None
    labels: list[str]
    earlier: Sequence[Earlier]
    # With no `comment`, what one that is already there should say.
    replacement: str | None = None


def diagnose(snapshot: Snapshot, project: Project, repro: ReproState | None) -> Diagnosis:
    issue = snapshot.issue
    # It may quote the errors that a family looks for.
    if issue.body.startswith(SETTINGS_MARKER):
        return Diagnosis([], Facts())
    diagnosis = _diagnose(issue.body, issue.title, snapshot.posts, snapshot.attached_posts, project)
    return repro.with_evidence(diagnosis) if repro else diagnosis


def decide(
    snapshot: Snapshot,
    settings: RepositorySettings,
    repro: ReproState | None = None,
    known: Known | None = None,
) -> Wanted:
    known = known or Known(diagnose(snapshot, settings.project(), repro))
    diagnosis = known.diagnosis
    # A person may name a family where the bot found no crash.
    family = known.family or diagnosis.family
    labels = [] if family == NO_CRASH else [settings.labels.crash_label]
    if labels and family != UNKNOWN and (known.family or diagnosis.confidence >= settings.min_confidence):
        labels.append(settings.labels.family_label(family))
    chosen_by = None
    if known.family:
        where = "" if known.family_from == snapshot.issue.number else f" on #{known.family_from}"
        chosen_by = f"set by a maintainer{where}"
    about_repro = repro.section(diagnosis, fixed=_says_fixed(known)) if repro else ""
    proved = _proved(known, repro)
    around = Surroundings(known.earlier, chosen_by, about_repro, known.takes_commands, proved)
    around = replace(around, capture_page=repro.capture_page) if repro else around
    comment = render_comment(diagnosis, settings.rules, around)
    instead = render_what_it_shows(diagnosis.crashes[0], around) if diagnosis.crashes else None
    return Wanted(diagnosis, comment, labels, known.earlier, instead)


def _says_fixed(known: Known) -> bool:
    return (
        any(finding.id == "already-fixed" for finding in known.diagnosis.findings)
        or any(match.sure and match.has_fix is False for match in known.earlier)
        or bool(known.inherited and known.inherited[0].first_fixed)
    )


def _proved(known: Known, repro: ReproState | None) -> str:
    if own := repro and repro.proved(known.diagnosis):
        return render_proved(own, {})
    if known.inherited is None:
        return ""
    (releases, original), facts = known.inherited, known.diagnosis.facts
    stated = {releases.project: facts.version or "", **facts.packages}
    return render_proved(releases, stated, original)


def shows_crash(text: str, snapshot: Snapshot) -> bool:
    """Whether one text of the thread, with its attachments, holds a crash by itself."""
    attached = [Post(content) for link, content in snapshot.attachments.items() if link in text]
    return bool(_diagnose(text, "", [], attached, Project()).crashes)


def _diagnose(
    body: str, title: str, comments: list[Post], attachments: list[Post], project: Project
) -> Diagnosis:
    """Of a thread that is too large, leave out the attachments, and then the comments."""
    for extra in (comments + attachments, comments, []):
        with suppress(ReportTooLarge):
            return analyze(body, title, extra, project=project)
    return Diagnosis([], Facts(), notes=["The report is too large to read."])
