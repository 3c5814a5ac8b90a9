"""Which version of the project the reporter had."""

import re
from collections.abc import Mapping
from contextlib import suppress

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from classifier import Facts
from repro_runner.job import PACKAGE, VERSION, Revision
from repro_runner.plans.recipe import Recipe
from repro_runner.plans.stated import NAMELESS, Stated

_NUMBER = r"v?(\d+\.\d+(?:\.\d+)*(?:[.-]?(?:post|dev|rc|a|b)\d+)*(?:\+g[\da-f]{7,40})?)"
# A build's tag, as in 2.1.0+cu118, still names the release. A commit's does not.
_RELEASE = re.compile(
    r"v?(\d{1,9}(?:\.\d{1,9}){1,5}(?:-?(?:a|b|rc)\d{1,9})?(?:\.post\d{1,9})?)(?:\+(?:cpu|cu\d+|rocm[\d.]+))?",
    re.ASCII,
)
_IN_TAG = re.compile(r":[\w.-]*?(?<![A-Za-z\d.])(v?\d+\.\d+\.\d+(?:\.post\d+|rc\d+)?|b\d{4,5})(?!\d)")
# As in NumPy's form, whose heading asks for two versions. Python's has its build after it.
_HEADING = (
    r"(?im)^(?:#+ |\*\*)(?=[^\n]{{0,80}}version)[^\n]{{0,60}}(?<![\w-]){name}(?![\w-]).*\n"
    r"((?:(?!#).*\n?){{1,8}})"
)
_BARE = re.compile(rf"(?m)^[ `]*{_NUMBER}(?:`|[ \r]*$| +3\.\d+\.\d+ [(|])")
# As llama.cpp numbers its releases.
_BUILD = re.compile(r"(?i)### Name and Version\s++(?:[\w.-]++ )?(?:version|build):? b?(\d{4,5})\b")
_USABLE = re.compile(r"[^-\s\x00][^\s\x00]{0,199}")
_SEARCHED = 200_000


def reported_version(facts: Facts, report: str, stated: Stated, recipe: Recipe, project: str) -> str | None:
    """The parser can tell the version that crashed from one that works, but not whose a version is."""
    name = recipe.package or project
    own = stated.spellings(name)
    others = {version for package, version in facts.packages.items() if package not in own}
    parsed = (
        each
        for each in (None if facts.bad in others else facts.bad, facts.version)
        if each and not stated.is_anothers(each, name)
    )
    found = (
        next(parsed, None)
        or named_version(facts, stated, name)
        or _under_heading(report, recipe, facts.environment.get("python"))
        or _of_image(report, recipe)
        or next((f"b{build[1]}" for build in _BUILD.finditer(report[:_SEARCHED])), None)
    )
    nameless = {each for each in stated.crashes.get(NAMELESS, ()) if each.count(".") == 2}
    if not found and len(nameless) == 1:
        (found,) = nameless
    return found if found and _USABLE.fullmatch(found) else None


def named_version(facts: Facts, stated: Stated, package: str) -> str | None:
    parsed = facts.packages.get(canonicalize_name(package))
    return parsed if parsed and not stated.is_anothers(parsed, package) else stated.version_of(package)


def release_of(version: str | None, recipe: Recipe) -> str | None:
    """The wheel to install. A development version has none."""
    found = _RELEASE.fullmatch(version or "")
    return f"{recipe.package}=={found[1].replace('-', '')}" if found and recipe.package else None


def with_release(revision: Revision | None, recipe: Recipe) -> Revision | None:
    """The same, knowing the release that it names."""
    if revision and (release := release_of(revision.ref, recipe)):
        return revision.model_copy(update={"release": release.partition("==")[2]})
    return revision


def installable(stated: Mapping[str, str]) -> dict[str, str]:
    """Plain names with plain versions, which can mean nothing else to an installer, less local tags."""
    versions = {}
    for name, version in stated.items():
        with suppress(InvalidVersion):
            if re.fullmatch(PACKAGE, name) and name[-1].isalnum() and re.fullmatch(VERSION, version):
                versions[str(canonicalize_name(name))] = Version(version).public
    return versions


def _under_heading(report: str, recipe: Recipe, python: str | None) -> str | None:
    names = f"(?:{re.escape(recipe.package or '')}|wh(?:at|ich)(?= version(?! of)))"
    if recipe.package and (found := re.search(_HEADING.format(name=names), report[:_SEARCHED])):
        return next((version for version in _BARE.findall(found[1]) if version != python), None)
    return None


def _of_image(report: str, recipe: Recipe) -> str | None:
    names = [name.partition(":")[0] for name in recipe.images]
    starts = (report.find(f"{name}:", 0, _SEARCHED) + len(name) for name in names if f"{name}:" in report)
    return next((found[1] for start in starts if (found := _IN_TAG.match(report[start : start + 100]))), None)
