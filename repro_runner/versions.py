"""Set up the reporter's version if there is any way to, and say so when it is another."""

from contextlib import suppress
from dataclasses import dataclass, replace

from packaging.version import InvalidVersion, Version

from repro_runner.errors import BuildFailed, OutOfTime
from repro_runner.excerpts import excerpt, one_line
from repro_runner.job import Job, Revision
from repro_runner.judging import judge
from repro_runner.lab import Lab
from repro_runner.result import Evidence, Result
from repro_runner.workspace import Build, Workspace

# How many releases before the newest are tried: ever fewer, as most reports are of recent ones.
_STEPS_BACK = (1, 2, 3, 5, 8, 12, 17, 24, 32, 44)
_MOST_OLDER = _STEPS_BACK[-1]


@dataclass(frozen=True)
class Start:
    """What the crash is first run at."""

    build: Build
    # The default branch's head, when `build` is the reporter's version and that is not.
    head: str | None = None


def set_up_first(job: Job, workspace: Workspace, result: Result) -> Start:
    if job.repo is None:
        return Start(_with_release(job, workspace, "", result))
    clone = workspace.clone
    asked = clone.find(job.revision) if job.revision.or_default else clone.resolve(job.revision)
    commit = asked or clone.resolve(Revision())
    head = clone.find(Revision())
    reported = job.reported_version
    as_reported = reported is not None and clone.find(Revision(ref=reported)) == commit
    try:
        if job.image:
            build = workspace.cached_build(commit, released=True)
            result.commit, result.release = commit if as_reported else None, job.image
            return Start(build, head)
        if version := _version(job):
            build = _with_release(job, workspace, commit, result)
            # Without a tag, the checkout only lends its scripts.
            result.commit = commit if clone.find(Revision(ref=version)) == commit else None
            return Start(build, head if _is_reported(job, version) else None)
    except BuildFailed as error:
        # A release that was asked for by name has no stand-in but its tag.
        if (
            (version := _version(job))
            and not _is_reported(job, version)
            and not clone.find(Revision(ref=version))
        ):
            raise
        result.notes.append(f"`{job.image or job.release}` could not be installed, so the source was built.")
        result.evidence.append(Evidence(tool="install", output=excerpt(f"{error}\n{error.output}")))
    result.commit = commit
    if asked is None:
        ref = one_line(job.revision.ref)
        result.notes.append(f"The report's `{ref}` is not in the repository, so the default branch was used.")
    if reported and not as_reported:
        result.doubts.append(_another_version(reported))
    return Start(workspace.cached_build(commit), head if as_reported and head != commit else None)


def try_the_releases_date(lab: Lab) -> None:
    """A reporter's environment may be far older than their report, and the release may work only in that."""
    job, selection = lab.job, lab.build.selection
    if not (selection and job.reported_on):
        return
    with suppress(BuildFailed, OutOfTime):
        older = lab.workspace.environments.as_reported(selection.versions[job.project or ""], None)
        build, target = replace(lab.build, selection=older), job.targets[0]
        if older == selection or judge(lab.run(target.steps), target) == "reported":
            return
        if judge(lab.run(target.steps, build), target) == "reported":
            lab.build = build
            lab.result.notes.append("It crashed only with the dependencies of the release's own date.")


def try_older_releases(lab: Lab) -> None:
    """A report that names no release may be of a bug that the newest no longer has."""
    job, selection = lab.job, lab.build.selection
    if not selection or job.release or job.fix or job.targets[0].crash is None:
        return
    environments, target, project = lab.workspace.environments, job.targets[0], job.project or ""
    if judge(lab.run(target.steps), target) == "reported":
        return
    older = environments.uv.between(selection.python, project, "0", selection.versions[project], _MOST_OLDER)
    for version in [older[-back] for back in _STEPS_BACK if back <= len(older)]:
        with suppress(BuildFailed):
            build = replace(lab.build, selection=environments.as_reported(version, None))
            if judge(lab.run(target.steps, build), target) == "reported":
                lab.build, lab.result.release = build, f"{project}=={version}"
                lab.result.notes.append("The report names no release, so older releases were tried too.")
                return


def _with_release(job: Job, workspace: Workspace, commit: str, result: Result) -> Build:
    build = workspace.with_release(commit, _version(job))
    assert build.selection
    version = build.selection.versions[job.project or ""]
    result.release = f"{job.project}=={version}"
    if job.reported_version and not _is_reported(job, version):
        result.doubts.append(_another_version(job.reported_version))
    if build.selection.as_of is None and build.selection.versions.keys() - {job.project, *job.pins}:
        result.notes.append("The index gave no dates to go by, so unstated versions are the newest.")
    return build


def _version(job: Job) -> str | None:
    return job.release and job.release.partition("==")[2]


def _is_reported(job: Job, version: str) -> bool:
    with suppress(InvalidVersion):
        return Version(Version(job.reported_version or "").public) == Version(Version(version).public)
    return False


def _another_version(reported: str) -> str:
    return f"It did not run at the reporter's version, `{one_line(reported)}`."
