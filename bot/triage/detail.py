"""One group in full. The classifier's modules are imported on first use, to keep the web process small."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import fields
from typing import TYPE_CHECKING

from bot.source.brief import stored_brief
from bot.store.briefs import Briefs
from bot.store.database import Database, Row
from bot.store.issue_sets import Issues
from bot.triage.listing import GROUP_ID, load_groups
from bot.triage.models import PAGE_SIZE, GroupDetail, Report

if TYPE_CHECKING:
    from bot.store.runs import Run

# The breakdown and the similar groups come from so many of the newest reports.
SAMPLE = 200
MAX_RUNS = 20
MAX_SIMILAR = 5
_REPORT = [each.name for each in fields(Report) if each.name != "commented"]


def group_detail(
    database: Database, repository_id: int, group_id: str, shown: int | None = None, page: int = 1
) -> GroupDetail | None:
    """A `shown` that is not in the group gives way to the issue that stands for it."""
    from bot.store.issues import IssueRecord
    from bot.triage.events import group_events
    from bot.triage.trace import shown_frames, stored_crash
    from bot.triage.written import held_back_because, is_commented, is_posted

    if not (groups := load_groups(database, repository_id, [group_id])):
        return None
    group, stored = groups[0], Issues(database, repository_id)
    numbers = [row.number for row in stored.crashes_in(group_id)]
    number = shown if shown and shown in numbers else group.number
    if not (issue := IssueRecord(database, repository_id, number).load()):
        return None
    # An issue that was corrected to no crash and back has none until its job has run.
    main = next(iter(issue.diagnosis["crashes"]), None)
    crash = stored_crash(main) if main else None
    sample = stored.read(numbers[:SAMPLE], "diagnosis", "matches")
    on_page = stored.read(
        numbers[(max(page, 1) - 1) * PAGE_SIZE :][:PAGE_SIZE], *_REPORT, "comment_id", "posted_comment"
    )
    briefs = Briefs(database, repository_id)
    brief = stored_brief(read.brief) if (read := briefs.load(issue.number)) else None
    return GroupDetail(
        group=group,
        shown=issue.number,
        type=crash.type if crash else "",
        message=crash.message if crash else "",
        excerpt=crash.excerpt if crash else "",
        frames=shown_frames(database, repository_id, crash) if crash else [],
        evidence=main["evidence"] if main else [],
        remedies=issue.diagnosis["remedies"],
        reports=[_report(row, commented=is_commented(row)) for row in on_page],
        breakdown=_breakdown(sample, briefs.inferred_versions(numbers[:SAMPLE])),
        breakdown_of=len(sample),
        crashing_file=issue.own_frame["path"] if issue.own_frame else None,
        owners=issue.owners or [],
        comment=issue.wanted_comment,
        comment_posted=is_posted(issue),
        posted_comment=issue.posted_comment or None,
        comment_id=issue.comment_id if is_commented(issue) else None,
        held_back=held_back_because(database, issue),
        generic=issue.signature_key is None,
        brief=brief if brief and brief.revision else None,
        similar=load_groups(database, repository_id, _similar(stored, issue, sample)),
        events=group_events(database, repository_id, group_id),
    )


def group_runs(database: Database, repository_id: int, group_id: str) -> "list[Run]":
    from bot.store.runs import Runs

    return Runs(database, repository_id).of_group(group_id, MAX_RUNS) if GROUP_ID.fullmatch(group_id) else []


def logs_of(run: "Run") -> list[tuple[str, str]]:
    """What a run printed, each with its title."""
    if (result := run.result) is None:
        return []
    found = [("Why it could not run", result.error_output)]
    found += [(f"Output of {crash.command or result.command}", crash.output) for crash in result.crashes]
    found += [(f"With {evidence.tool}", evidence.output) for evidence in result.evidence]
    return [(title, text) for title, text in found if text.strip()]


def group_of(database: Database, repository_id: int, number: int) -> str | None:
    """None for an issue that is not in the queue."""
    return Issues(database, repository_id).group_of(number)


def _report(row: Row, *, commented: bool) -> Report:
    columns = {name: getattr(row, name) for name in _REPORT if name != "assignees"}
    return Report(**columns, assignees=row.assignees or [], commented=commented)


def _breakdown(rows: Sequence[Row], inferred: dict[int, str]) -> dict[str, list[tuple[str, int]]]:
    """A report that does not say is not counted."""
    diagnoses = [row.diagnosis for row in rows]
    from_trace = {number: f"{version} (inferred)" for number, version in inferred.items()}
    stated = {
        "version": [row.diagnosis["version"] or from_trace.get(row.number) for row in rows],
        "gpu": [diagnosis["environment"].get("gpu") for diagnosis in diagnoses],
        "os": [diagnosis["environment"].get("os") for diagnosis in diagnoses],
    }
    return {name: Counter(filter(None, values)).most_common() for name, values in stated.items()}


def _similar(stored: Issues, issue: Row, sample: Sequence[Row]) -> list[str]:
    """The groups that these reports were most often found to resemble, and then those with the same error."""
    named = Counter(match["number"] for row in (issue, *sample) for match in row.matches or ())
    if issue.signature_key is None:
        named.update(stored.with_generic_signature(issue.signature, MAX_SIMILAR + 1))
    votes: Counter[str] = Counter()
    for row in stored.read(named, "group_id"):
        if row.group_id not in (None, issue.group_id):
            votes[row.group_id] += named[row.number]
    return [other for other, _ in votes.most_common(MAX_SIMILAR)]
