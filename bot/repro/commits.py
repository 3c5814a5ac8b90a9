"""Turn a plan's names into commits, so that what is approved cannot move.

That a commit is on the repository's own branches or tags is checked by the runner, which has them all.
"""

from functools import cache

from bot.comments.markdown import code_span
from bot.core.errors import Declined
from bot.core.plan import UNNAMED_HEAD, Plan
from bot.github.repository import Repository
from bot.github.trees import tracked_files
from repro_runner.job import Revision


class Commits:
    """One job's view of a repository: each name is looked up once."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._look_up = cache(repository.find_commit)

    def files_at(self, revision: Revision) -> frozenset[str] | None:
        """A pull request's files are a stranger's, so the default branch's stand for them."""
        commit = (None if revision.pull_request else self._find(revision.ref)) or self._find("HEAD")
        return tracked_files(self._repository, commit) if commit else None

    def pin(self, plan: Plan) -> Plan:
        job, rewrites = plan.job, list(plan.job.rewrites)
        revision = self._pinned(job.revision)
        good = self._pinned(job.good) if job.good else None
        lacks_an_end = not (revision or job.release) or (job.good and good is None)
        if job.kind in ("bisect", "find-fix") and lacks_an_end:
            raise Declined("The report's revisions are not in this repository. Name them: see `/repro help`.")
        if revision is None and not (job.release or job.image):
            rewrites.append(
                "The reporter's version is not in this repository, so the default branch is used."
            )
        if job.good and good is None:
            rewrites.append("The report's good revision is not in this repository, so there is no bisection.")
        revision = revision or self._pinned(Revision())
        fix = self._pinned(job.fix) if job.fix else None
        other_end = good if job.kind == "bisect" else None if job.release or job.image else fix
        if revision and other_end and revision.ref == other_end.ref:
            raise Declined(
                f"Both ends are the same commit, {revision.ref}. `--ref R` names one that crashes."
            )
        pinned = {"revision": revision, "good": good, "fix": fix, "rewrites": rewrites}
        return plan.model_copy(update={"job": job.model_copy(update=pinned)})

    def _pinned(self, revision: Revision) -> Revision | None:
        if number := revision.pull_request:
            if (head := self._repository.pull_request_head(number)) is None:
                raise Declined(f"There is no pull request `#{number}` in this repository.")
            if revision.ref != UNNAMED_HEAD and not head.startswith(revision.ref):
                raise Declined(f"The head of `#{number}` is now {head}, not `{revision.ref}`. Read it first.")
            return Revision(ref=head, pull_request=number)
        if commit := self._find(revision.ref):
            # GitHub also finds a fork's commit, which only the runner can tell from the repository's own.
            return revision.model_copy(update={"ref": commit})
        # A release need not have a tag.
        if revision.release:
            return revision
        if revision.or_default:
            return None
        reason = f"{code_span(revision.ref, 80)} is not a branch, tag or commit of this repository."
        if revision.ref.isdigit():
            reason += f" For a pull request, write {code_span('#' + revision.ref, 80)}."
        raise Declined(reason)

    def _find(self, ref: str) -> str | None:
        if ref == "HEAD":
            return self._look_up(self._repository.default_branch)
        # Reporters write 1.2 for the tag v1.2, the reverse, and 1.2.dev3+gabc1234 for a commit.
        names = [ref, f"v{ref}", ref.removeprefix("v"), ref.rpartition("+")[2].removeprefix("g")]
        return next(filter(None, map(self._look_up, names)), None)


def names_every_head(plan: Plan) -> bool:
    """A pull request's author can push between a maintainer's reading and their command."""
    revisions = (plan.job.revision, plan.job.fix)
    return not any(each and each.pull_request and each.ref == UNNAMED_HEAD for each in revisions)
