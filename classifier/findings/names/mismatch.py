"""Put into words that a release lacks a name, and say which side to move."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from packaging.utils import canonicalize_name
from packaging.version import Version

from classifier.findings.already_known import knows_requirement
from classifier.findings.finding import Certainty, Finding
from classifier.findings.names.asker import Asker
from classifier.findings.names.index import Index
from classifier.findings.names.lookup import Found
from classifier.findings.names.missed import Missed
from classifier.findings.names.packages import Package
from classifier.findings.names.tables import table
from classifier.findings.names.timeline import Span, Timeline, python_of
from classifier.remedies.situation import Situation
from classifier.remedies.spans import code_span
from classifier.results import Attempt, Remedy, RemedyKind


@dataclass
class Mismatch:
    missed: Missed
    found: Found
    asker: Asker
    timeline: Timeline
    # The releases with which the code works.
    span: Span
    # The package expects the name of somebody else's class, so `span` holds releases without it.
    expects: bool
    situation: Situation
    index: Index

    def finding(self, certainty: Certainty) -> Finding | None:
        """None when the reporter knows all that there is to do."""
        asker = self.asker.package.name if self.asker.package else self.asker.module
        asker_moved = self._moved_in_vain(asker, "downgrade" if self.span.side == "older" else "upgrade")
        pin, others = list(self._pin()), [*self._edit(), *([] if asker_moved else self._move_asker())]
        # Whoever can edit the code need not go back, nor can anybody whose Python is too new for it.
        pin_first = self.asker.kind in ("package", "model") and not self._python_needed
        remedies = [*pin, *others] if pin_first or self.span.side == "older" else [*others, *pin]
        if not remedies:
            return None
        stated = self.timeline.stated(self.situation)
        return Finding(
            "name-too-new" if self.span.side == "older" else "name-removed",
            certainty,
            self._title() + (f", and you have {stated}" if stated else ""),
            self._explanation(),
            self._source,
            remedies=tuple(remedies),
            evidence=(f"{self._package.name} {stated}",) if stated else (),
        )

    def _moved_in_vain(self, package: str, step: str) -> bool:
        """When they state its release, that shows how far it moved, and a bound is still news."""
        name = canonicalize_name(package)
        attempt = Attempt(f"{step} {name}", "did-not-help")
        return attempt in self.situation.facts.tried and not self.situation.version(name)

    @property
    def _package(self) -> Package:
        return self.found.package

    @property
    def _source(self) -> str:
        return releases_page(self._package)

    @cached_property
    def _thing(self) -> str:
        entry = self.found.entry
        if entry.kind == "keyword":
            return (
                f"the keyword {code_span(entry.member)} of {code_span(entry.owner.removesuffix('.__init__'))}"
            )
        if entry.kind == "model":
            return f"the model type {code_span(entry.owner)}"
        if entry.kind == "name" and "cannot import" in self.situation.crash.message:
            return code_span(entry.member) if "." not in entry.owner else code_span(self._dotted)
        return code_span(self._dotted)

    @property
    def _dotted(self) -> str:
        entry = self.found.entry
        return f"{entry.owner}.{entry.member}".rstrip(".")

    def _title(self) -> str:
        name, span, label = self._package.name, self.span, self.timeline.label
        if self.expects:
            return f"{name} has used {self._thing} since {label(span.last + 1)}"
        if span.side == "older":
            return f"{self._thing} needs {name} {label(span.first)} or newer"
        if span.side == "newer":
            return f"{self._thing} left {name} in {label(span.last + 1)}"
        return f"{self._thing} came to {name} in {label(span.first)} and left in {label(span.last + 1)}"

    def _explanation(self) -> str:
        asker, name = self.asker, self._package.name
        if self.expects:
            return f"{code_span(self.missed.owner)} lacks it, so it was written for an older {name}."
        if self.span.side == "outside":
            return f"The installed {name} is outside that range."
        if asker.package is self._package or asker.kind == "unknown" or self.missed.kind == "model":
            age = "older" if self.span.side == "older" else "newer"
            return f"The installed {name} is {age} than this needs."
        age = "a newer" if self.span.side == "older" else "an older"
        file = code_span(asker.file.rpartition("/")[2])
        who = {"model": f"The model's own code ({file})", "package": self._asker_name}
        return (
            f"{who.get(asker.kind, f'The code in {file}')} asks for it, so it was written for {age} {name}."
        )

    @property
    def _asker_name(self) -> str:
        name = self.asker.package.name if self.asker.package else self.asker.module
        stated = self.situation.version(canonicalize_name(name))
        return code_span(name) + (f" {stated}" if stated else "")

    def _pin(self) -> Iterator[Remedy]:
        package, span, timeline = self._package, self.span, self.timeline
        if canonicalize_name(package.name) in self.situation.facts.works_with:
            return
        bounds = [f">={timeline.label(span.first)}"] if span.side != "newer" else []
        if span.last < timeline.newest:
            bounds.append(f"<{timeline.label(span.last + 1)}")
        if span.side == "older" and (major := timeline.next_major(span.first)):
            # The next major release would bring troubles of its own.
            left_before = len(bounds) > 1 and int(timeline.label(span.last + 1).partition(".")[0]) < major
            bounds[1:] = bounds[1:] if left_before else [f"<{major}"]
        words = " ".join(f'"{name}{",".join(bounds)}"' for name in (package.name, *package.in_step))
        requirement = f"{package.name}{','.join(bounds)}"
        if knows_requirement(
            canonicalize_name(package.name), next(iter(bounds), None), self._fits, self.situation
        ):
            return
        if span.side == "newer" and self._moved_in_vain(package.name, "downgrade"):
            text = (
                f"the downgrade did not go far enough, or went to another Python: run `python -m pip show"
                f" {package.name}` just where the error came. It must fit `{requirement}`."
            )
            yield Remedy("check-release", "diagnostic", text, self._source)
            return
        text = (
            f"{'upgrade' if span.side == 'older' else 'install a release that fits'}: `pip install {words}`"
        )
        if package.built_with:
            text += f", with the {' and '.join(package.built_with)} made for that release"
        kind: RemedyKind = "fix" if span.side == "older" else "workaround"
        yield Remedy("pin-release", kind, f"{text}.{self._python_needed}", self._source)

    def _fits(self, release: Version) -> bool:
        return self.span.first <= self.timeline.position(release) <= self.span.last

    @cached_property
    def _python_needed(self) -> str:
        python = python_of(self.situation)
        oldest, newest = (
            self.timeline.oldest_python(self.span.first),
            self.timeline.newest_python(self.span.last),
        )
        if python and python < oldest:
            return f" That needs Python 3.{oldest} or newer, and you have 3.{python}."
        if python and newest and python > newest:
            return f" That needs Python 3.{newest} or older, and you have 3.{python}."
        return ""

    def _edit(self) -> Iterator[Remedy]:
        entry = self.found.entry
        if self.expects and entry.kind == "keyword":
            text = f"let {code_span(self.missed.owner)} take it: add `{entry.member}=None` to its parameters."
            yield Remedy("use-new-name", "fix", text, self._source)
        if self.expects or self.span.side == "older" or self.asker.package is self._package:
            return
        change = table("replacements").get(self._package.name, {}).get(self._dotted) or self._new_import()
        if change and not self._error_suggests(change):
            installed = self.asker.kind == "package"
            file = code_span(installed_path(self.asker.file))
            where = f"in {file}, " if self.asker.kind in ("package", "model") else ""
            yield Remedy(
                "use-new-name", "workaround" if installed else "fix", f"{where}{change}.", self._source
            )

    def _error_suggests(self, change: str) -> bool:
        code = change.split("`")[1]
        return len(code) > 5 and code in self.situation.error.replace(self._dotted, "")

    def _new_import(self) -> str | None:
        entry, stated = self.found.entry, self.timeline.stated(self.situation)
        if entry.moved is None:
            return None
        module, releases = entry.moved
        # It may have moved on since.
        if not releases >> (self.timeline.position(stated) if stated else self.span.last + 1) & 1:
            return None
        if entry.kind == "module":
            return f"import from `{module}` instead"
        if "cannot import" in self.situation.crash.message:
            return f"write `from {module} import {entry.member}` instead"
        return f"use `{module}.{entry.member}` instead"

    def _move_asker(self) -> Iterator[Remedy]:
        asker = self.asker
        if asker.kind != "package" or asker.package is self._package:
            return
        uses = self.found.entry.users.get(asker.package.name, 0) if asker.package else 0
        if asker.package and uses:
            yield from self._release_without(asker.package, uses)
        elif self.span.side != "older":
            name = asker.package.name if asker.package else canonicalize_name(asker.module)
            # A module's name need not be its package's, and a wrong guess could install a stranger's code.
            known = asker.package or name in self.situation.facts.packages
            command = f": `pip install -U {name}`" if known else ""
            text = f"upgrade {code_span(name)}, if a newer release does without it{command}."
            yield Remedy("move-caller", "fix", text, self._source)

    def _release_without(self, package: Package, uses: int) -> Iterator[Remedy]:
        timeline = Timeline(package, self.index)
        name, source = package.name, releases_page(package)
        if self.span.side != "older" and uses.bit_length() <= timeline.newest:
            label = timeline.label(uses.bit_length())
            text = (
                f'upgrade {name}, which has done without it since {label}: `pip install "{name}>={label}"`.'
            )
            yield Remedy("move-caller", "fix", text, source)
        elif self.span.side == "older" and not uses & 1:
            label = timeline.label((uses & -uses).bit_length() - 1)
            command = f'`pip install "{name}<{label}"`'
            text = f"keep {self._package.name}, and take a {name} from before it used this: {command}."
            yield Remedy("move-caller", "workaround", text, source)


def releases_page(package: Package) -> str:
    return f"https://pypi.org/project/{package.name}/#history"


def installed_path(file: str) -> str:
    """From the package's folder on, or else the file's name."""
    return file.rpartition("-packages/")[2] if "-packages/" in file else file.rpartition("/")[2]
