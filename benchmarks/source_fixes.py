"""Fit the weights that rank a trace's later changes, and cross-validate them by project.

    python -m benchmarks.source_fixes REPORTS.jsonl.gz CLONES

Each line has `title`, `body`, `clone` (OWNER/NAME) and `fix`, the commit that fixed it. CLONES holds each
project's git directory as OWNER+NAME/repo. A report is asked about two weeks after its fix, and again with
only the changes before the fix, when any claim is wrong. Reports whose trace is not pinned are left out.
"""

import argparse
import gzip
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from bot.source.changes import Change
from bot.source.checkout import Checkout
from bot.source.fixes import Signs, likeliest_first, likely_fix, signs_of
from bot.source.git import Git
from bot.source.pinning import pinned_trace
from bot.source.reading import candidates
from bot.source.report import clues_of
from classifier import analyze

TWO_WEEKS = 14 * 86400


@dataclass
class Case:
    project: str
    changes: list[Change]
    signs: list[Signs]
    # The commit of the main line that brought the fix, and how many of `changes` came before it.
    fix: str
    before: int


def cases(reports: Path, clones: Path) -> Iterator[Case]:
    with gzip.open(reports, "rt") as lines:
        for report in map(json.loads, lines):
            with Git(clones / report["clone"].replace("/", "+") / "repo", 600) as git:
                if case := _case(git, report):
                    yield case


def _case(git: Git, report: dict[str, str]) -> Case | None:
    fix, clues = report["fix"], clues_of(analyze(report["body"], report["title"]))
    if not clues or not git.ids([f"{fix}^"])[0]:
        return None
    limit = int(git.run("log", "-1", "--format=%ct", fix)) + TWO_WEEKS
    at = git.run("rev-list", "-1", "--first-parent", f"--before={limit}", "HEAD", "--").strip()
    heirs = set(git.run("rev-list", "--ancestry-path", f"{fix}..{at}").split())
    at = at if heirs else fix
    line = git.run("rev-list", "--first-parent", f"{fix}^..{at}").split()
    with_fix = [commit for commit in line if commit == fix or commit in heirs]
    checkout = Checkout(git, at)
    if not (pinned := pinned_trace(checkout, clues)[0]):
        return None
    changes = candidates(checkout, pinned)
    before = sum(change.commit.id not in with_fix for change in changes)
    return Case(report["clone"], changes, signs_of(clues, changes, checkout.subjects()), with_fix[-1], before)


def fit(known: Sequence[Case]) -> dict[str, float]:
    rows = [signs for case in known for signs in case.signs]
    right = [change.commit.id == case.fix for case in known for change in case.changes]
    model = LogisticRegression(C=2, max_iter=1000).fit([list(row.values()) for row in rows], right)
    weights = {"bias": model.intercept_[0], **dict(zip(rows[0], model.coef_[0], strict=True))}
    return {name: round(float(weight), 2) for name, weight in weights.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("reports", type=Path)
    parser.add_argument("clones", type=Path)
    options = parser.parse_args()
    known = list(cases(options.reports, options.clones))
    listed = right = claims = 0
    for project in {case.project for case in known}:
        weights = fit([case for case in known if case.project != project])
        for case in (case for case in known if case.project == project):
            after = likeliest_first(case.changes, case.signs, weights)
            before = likeliest_first(case.changes[: case.before], case.signs[: case.before], weights)
            listed += any(change.commit.id == case.fix for change, _ in after[:3])
            right += likely_fix(after) == case.fix
            claims += bool(likely_fix(after)) + bool(likely_fix(before))
    print(f"{len(known)} reports, each scored with weights fitted on the other projects")
    print(f"the fix is among the first three changes: {listed}; named: {right}, of {claims} claims")
    print(f"WEIGHTS = {json.dumps(fit(known), indent=4)}")


if __name__ == "__main__":
    main()
