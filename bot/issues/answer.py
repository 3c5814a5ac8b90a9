"""The main job: read an issue as it now stands, diagnose it, and comment and label."""

import logging
import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from bot.core.marker import unsigned
from bot.github.errors import ReadOnly, Refused, Unavailable
from bot.github.models import Comment, Issue
from bot.issues.activity import note_activity
from bot.issues.backfill import renew_outdated_backfill
from bot.issues.decision import Snapshot, Wanted, shows_crash
from bot.issues.duplicates import tell_duplicates
from bot.issues.flood import Account
from bot.issues.forget import read_or_forget, unlearn
from bot.issues.label_choices import family_labels, is_family_label, note_label_choice
from bot.issues.memory import memory_of, read_ending
from bot.issues.recall import Reading
from bot.issues.reconcile import Reconciler, own_comment
from bot.issues.taking_back import take_back
from bot.issues.thread import take_snapshot
from bot.jobs.context import Context
from bot.jobs.settings import current_settings, stored_settings
from bot.memory.activity import is_new
from bot.repro.offer import ReproState
from bot.repro.stale import mend_stale_comments
from bot.store.corrections import Corrections
from bot.store.database import Row

log = logging.getLogger(__name__)

# With waits that double from 1 s, these span about half a minute.
ATTACHMENT_RETRIES = 5


@dataclass(frozen=True)
class Change:
    """What happened to an issue. It decides whether the bot may start to speak, never what it says.

    Stored jobs hold these names.
    """

    opened: bool = False
    transferred: bool = False
    # A person's decision calls for an answer.
    asked: bool = False
    # The issue or a comment was edited, and whether that was the issue's body.
    edited: bool = False
    new_body: bool = False
    # The id of a comment that was written or edited.
    new_comment: int | None = None
    # A person's comment was deleted.
    lost_comment: bool = False
    # The id of the bot's comment, which was deleted.
    deleted_diagnosis: int | None = None

    def brings_crash(self, snapshot: Snapshot) -> bool:
        """On an older issue, only a text that itself brings a crash is a reason to speak up."""
        if self.new_body and shows_crash(snapshot.issue.body, snapshot):
            return True
        return any(shows_crash(c.body, snapshot) for c in snapshot.comments if c.id == self.new_comment)


def triage_issue(context: Context, number: int, **happened: Any) -> None:
    if issue := read_or_forget(context, number):
        _Triage(context, issue, Change(**happened)).run()


def label_changed(context: Context, number: int, checksum: int) -> None:
    """Most labels are no family's, and cost no request."""
    if is_family_label(checksum, stored_settings(context)):
        triage_issue(context, number)


class _Triage:
    def __init__(self, context: Context, issue: Issue, change: Change) -> None:
        self._context, self._issue, self._change = context, issue, change
        self._record = context.issue_record(issue.number)
        self._corrections = Corrections(context.database, context.job.repository_id)
        self._settings = current_settings(context)
        self._read_at = time.time()
        self._comments = context.repository.comments(issue.number)
        self._snapshot, self._lacks_attachment = take_snapshot(context, issue, self._comments)
        self._name = f"{context.repository.full_name}#{issue.number}"

    def run(self) -> None:
        context, issue, change, settings = self._context, self._issue, self._change, self._settings
        before = self._record.load()
        if change.deleted_diagnosis and before and before.comment_attempted_at and not before.comment_id:
            # Our post had an unknown result, and a person deleted the comment before we saw it.
            self._record.update(comment_id=change.deleted_diagnosis)
        overruled = family_labels(settings) if note_label_choice(context, issue, settings, before) else {}
        repro, memory = ReproState.load(context, issue, settings), memory_of(context, settings)
        reading = memory.read(self._snapshot, repro)
        may_write = not (settings.shadow or context.repository.archived)

        before, existing = self._record.load(), own_comment(self._comments)
        if before and self._earlier_is_better(reading, before):
            log.info("%s: kept the earlier diagnosis for want of an attachment", self._name)
            self._record.update(open=issue.open)
            note_activity(context, issue, self._comments, before, change.new_comment)
        elif reading.signature or before or existing:
            wanted = memory.remember(reading, read_ending(context, self._snapshot, before), before)
            self._follow_up(reading, before, existing)
            if may_write and not (issue.locked or reading.decisions.quiet):
                newest = reading.decisions.newest
                reconciler = Reconciler(
                    context.repository, issue, self._record, before, self._read_at, newest
                )
                if take_back(reconciler, self._corrections, wanted, existing, settings.labels):
                    reconciler, existing = replace(reconciler, before=self._record.load()), None
                if issue.open:
                    self._answer(reconciler, wanted, existing, repro, overruled)
        if may_write:
            mend_stale_comments(context, self._comments, repro.runs)
        if self._lacks_attachment and context.failures < ATTACHMENT_RETRIES:
            raise Unavailable(f"an attachment of {self._name} could not be read")

    def _earlier_is_better(self, reading: Reading, before: Row) -> bool:
        # What was edited out may be a secret, so it stays only while the attachment is still being tried.
        edited_out = self._change.edited and self._context.failures >= ATTACHMENT_RETRIES
        if self._change.lost_comment or edited_out:
            return False
        return self._lacks_attachment and reading.corrected.confidence < before.confidence

    def _follow_up(self, reading: Reading, before: Row | None, existing: Comment | None) -> None:
        """What else changes in the store once the diagnosis has."""
        context, issue, change = self._context, self._issue, self._change
        note_activity(context, issue, self._comments, before, change.new_comment)
        if reading.replaces_crash_of(before):
            unlearn(context)
        if change.lost_comment:
            context.database.scrub()
        renew_outdated_backfill(context)
        if not issue.open or (before and not before.open):
            replies_changed = bool(change.new_comment or change.lost_comment)
            tell_duplicates(context, issue.number, replies_changed=replies_changed)
        if change.transferred:
            self._record.update(transferred=True)
        if existing:
            self._record.note_comment(existing.id, unsigned(existing.body))
        elif before and before.comment_id:
            self._record.note_comment(before.comment_id, "")

    def _answer(
        self,
        reconciler: Reconciler,
        wanted: Wanted,
        existing: Comment | None,
        repro: ReproState,
        overruled: Collection[str],
    ) -> None:
        settings, refusal = self._settings, None
        may_post, may_label = self._permission(reconciler.before, wanted, existing)
        if settings.comments.enabled:
            repro.note_showing(self._context, wanted.diagnosis, wanted.comment, existing)
            try:
                reconciler.comment(
                    wanted.comment, existing, may_post=may_post, replacement=wanted.replacement
                )
            except Refused as error:  # the labels may still be allowed
                refusal = error
                log.warning("%s: could not comment: %s", self._name, error)
        if settings.labels.enabled and may_label:
            reconciler.labels(wanted.labels, settings.labels, overruled)
        # A locked issue gets a new job when it is unlocked.
        if refusal and not isinstance(refusal, ReadOnly):
            raise refusal

    def _permission(self, before: Row | None, wanted: Wanted, existing: Comment | None) -> tuple[bool, bool]:
        """Whether the bot may post a first comment, and whether it may label."""
        change, settings = self._change, self._settings
        # What people removed before a transfer cannot be seen after it, so nothing is put back unasked.
        moved = change.transferred or bool(before and before.transferred)
        fresh = not moved and (change.opened or is_new(self._issue.created_at))
        asked = change.asked or bool(before and self._corrections.holds(before.invited_by))
        invited = fresh or asked or change.brings_crash(self._snapshot)
        answered = not moved and bool(existing or (before and before.reconciled_labels is not None))
        if not asked and (account := self._account_behind()):
            account.pay_for_writes()
            first_comment = settings.comments.enabled and wanted.comment and not existing
            first_labels = settings.labels.enabled and wanted.labels and not answered
            if invited and (first_comment or first_labels) and account.is_flooding(self._issue.number):
                invited = False
        return invited, invited or answered

    def _account_behind(self) -> Account | None:
        """Whoever has brought a crash to an earlier issue in a comment, or else the reporter."""
        snapshot, issue = self._snapshot, self._issue
        for comment in () if self._change.opened else snapshot.comments:
            if (
                comment.id == self._change.new_comment
                and comment.author
                and shows_crash(comment.body, snapshot)
            ):
                return Account(self._context, comment.author, comment.created_at)
        return Account(self._context, issue.author, issue.created_at) if issue.author else None
