"""Choose the versions of an environment. The report chooses versions, and never what is installed."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from repro_runner.environments.pythons import Python, pythons_like
from repro_runner.environments.uv import NoSolution, Uv
from repro_runner.job import Job
from repro_runner.plans.knowledge import known
from repro_runner.steps import every_step

_IMPORT = re.compile(r"(?m)(?:^|;)[ \t]*(?:from +(\w+)|import +([\w., ]+))")


@dataclass(frozen=True)
class Selection:
    """A Python and the exact version of every package."""

    python: Python
    versions: Mapping[str, str]
    # What was asked for beside the project, as requirements without versions.
    beside: tuple[str, ...] = field(default=(), compare=False)
    # The day as of which the versions that nobody chose were resolved.
    as_of: date | None = field(default=None, compare=False)

    @property
    def key(self) -> str:
        return repr((self.python.path, sorted(self.versions.items())))

    def changes_from(self, other: "Selection") -> dict[str, str]:
        """Its versions of the packages that both have, where they differ."""
        return {name: v for name, v in self.versions.items() if other.versions.get(name, v) != v}


class Chooser:
    def __init__(self, job: Job, uv: Uv) -> None:
        self._job = job
        self._uv = uv
        self.project = job.project or ""
        self._imported = _imported(job)
        self._named = {*self._imported, *job.pins}

    def as_reported(
        self, version: str | None, as_of: date | None, optional: Collection[str] = ()
    ) -> Selection:
        """Without `version`, the newest. Without `as_of`, the rest is as of the newest stated release."""
        job, uv = self._job, self._uv
        python, version = self._python_for(f"{self.project}=={version}" if version else self.project)
        allowed = [name for name in job.allowed_packages if _name(name) in self._named]
        runs_pytest = any("pytest" in step.argv[:3] for step in every_step(job.targets[0].steps))
        beside = [*job.with_packages, *allowed, *optional, *(["pytest"] if runs_pytest else [])]
        wanted = [f"{self.project}=={version}", *beside]
        pins, force, versions = self._usable_pins(python, wanted)
        stated = {name: versions[name] for name in (self.project, *pins) if name in versions}
        released = uv.latest_day(python, stated)
        as_of = max(as_of, released) if as_of and released else released
        halves = [name for name in versions if name == f"{self.project}lib" and name not in pins]
        prefer = self._alongside(python, halves, version)
        if as_of:
            try:
                versions = uv.resolve(python, wanted, pins=pins, force=force, prefer=prefer, as_of=as_of)
            except NoSolution:
                as_of = None
        # A later release may no longer depend on a package that the script imports.
        beside += [name for name in versions if name in self._imported and name != self.project]
        return Selection(python, versions, tuple(dict.fromkeys(beside)), as_of)

    def optional_in(self, folder: Path, selection: Selection) -> list[str]:
        """The project's optional dependencies that the report names, and that `folder` lacks."""
        sites = [str(site) for site in folder.glob("lib/python*/site-packages")]
        wanted: dict[str, str] = {}
        for distribution in metadata.distributions(name=self.project, path=sites):
            for line in distribution.requires or ():
                with suppress(InvalidRequirement):
                    requirement = Requirement(line)
                    name, extras = canonicalize_name(requirement.name), ",".join(sorted(requirement.extras))
                    named = name in self._named or name == f"{self.project}lib"
                    lacking = named and name not in selection.versions
                    if lacking and "extra" in str(requirement.marker) and not requirement.url:
                        wanted.setdefault(name, f"{name}[{extras}]" if extras else name)
        return [line for line in wanted.values() if self._exists(selection.python, line)]

    def changed(self, base: Selection, changes: Mapping[str, str], *, hold: bool = True) -> Selection:
        """The others stay as they are, or without `hold` are of the change's date. Raises NoSolution."""
        uv, python = self._uv, base.python
        exact = {self.project: base.versions[self.project], **changes}
        wanted = [*(f"{name}=={version}" for name, version in exact.items()), *base.beside]
        prefer = {name: version for name, version in base.versions.items() if hold and name not in changes}
        for moved, version in changes.items():
            together = [name for name in base.versions if is_companion(name, moved, base.versions)]
            prefer |= self._alongside(python, together, version)
        if base.as_of and (released := uv.latest_day(python, changes)):
            as_of = max(base.as_of, released) if hold else released
            with suppress(NoSolution):
                return replace(base, versions=uv.resolve(python, wanted, prefer=prefer, as_of=as_of))
        return replace(base, versions=uv.resolve(python, wanted, prefer=prefer))

    def with_newest_dependencies(self, base: Selection) -> Selection:
        wanted = [f"{self.project}=={base.versions[self.project]}", *base.beside]
        return replace(base, versions=self._uv.resolve(base.python, wanted))

    def _python_for(self, requirement: str) -> tuple[Python, str]:
        errors = []
        for python in pythons_like(self._job.environment.get("python")):
            try:
                return python, self._uv.newest(python, requirement)
            except NoSolution as error:
                errors.append(error)
        raise errors[0]

    def _usable_pins(self, python: Python, wanted: list[str]) -> tuple[dict[str, str], bool, dict[str, str]]:
        """The pins that can be had, whether they must be forced, and the newest versions beside them."""
        pins = {name: version for name, version in self._job.pins.items() if name != self.project}
        with suppress(NoSolution):
            return pins, False, self._uv.resolve(python, wanted, pins=pins)
        free = self._uv.resolve(python, wanted)
        pins = {name: v for name, v in pins.items() if name in free and self._exists(python, f"{name}=={v}")}
        # People do have versions that a package's metadata rules out, and that may be why it crashes.
        for force in (False, True):
            with suppress(NoSolution):
                return pins, force, self._uv.resolve(python, wanted, pins=pins, force=force)
        return {}, False, free

    def _alongside(self, python: Python, companions: Collection[str], version: str) -> dict[str, str]:
        """Their releases that go with this one of their package, whose metadata may allow any."""
        found = {}
        for name in companions:
            with suppress(NoSolution):
                found[name] = self._uv.newest(python, f"{name}<={Version(version).public}")
        return found

    def _exists(self, python: Python, requirement: str) -> bool:
        with suppress(NoSolution):
            return bool(self._uv.newest(python, requirement))
        return False


def is_companion(name: str, package: str, versions: Mapping[str, str]) -> bool:
    """It is released with the package as one, as jaxlib is with jax, unlike torch-geometric with torch."""
    if package not in versions or not (name == f"{package}lib" or name.startswith(f"{package}-")):
        return False
    return Version(versions[name]).release[:2] == Version(versions[package]).release[:2]


def _name(requirement: str) -> str:
    return canonicalize_name(requirement.partition("[")[0])


def _imported(job: Job) -> set[str]:
    words = (word for step in every_step(job.targets[0].steps) for word in step.argv)
    found = _IMPORT.findall("\n".join([*job.files.values(), *words]))
    modules = (part.split() for one, several in found for part in (one or several).split(","))
    names = (canonicalize_name(module[0].partition(".")[0]) for module in modules if module)
    return {known()["modules"].get(name, name) for name in names}
