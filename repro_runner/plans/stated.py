"""The versions that a report gives to any name. The diagnosis reads only those of packages that it knows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from classifier.parsing.cleanup import clean
from classifier.parsing.facts.names import NUMBER, dashed, known_name
from classifier.parsing.facts.report import is_message, table, vocabulary
from classifier.parsing.facts.stance import Stance, says_it_works, stance
from repro_runner.plans.knowledge import known

_SEARCHED = 200_000
_LONGEST_ROW = 160
_NAME = r"[a-z](?:[\w.-]{0,58}?[a-z\d])??"
_NAMED = re.compile(
    rf"(?<![\w./\\-])(?:(?P<name>{_NAME})(?:\[\w+\])?[`*'\",]{{0,3}}"
    r"(?: package| library| installation(?: \([^()\n]{1,80}\))?)?(?:\.__version__|[ _]version)?(?: is)?"
    rf"(?:[ \t:=`*'\"(]{{1,60}}| ?- ?))?v?(?P<version>{NUMBER})(?![\w%]|\.\w| ?[gm]i?b)"
    rf"(?:`? of `?(?P<after>{_NAME})(?![\w-]))?"
)
# The number stands on a later line: under a heading, in `pip show`, or as a session prints it.
_CARRIED_OVER = (
    (re.compile(rf"(?m)^.*?\b(\w++)\.__version__[)\"']*\n'?(?={NUMBER})"), r"\1 "),
    (re.compile(rf"(?m)^(name\W++[\w.-]++\"?)\n(?=version\W++{NUMBER})"), r"\1 "),
    (re.compile(rf"(?m)^(?:#+ |\*\*)([^\n]{{0,60}}version)(?:\(s\))?[:* ]*+\n++`?(?=v?{NUMBER})"), r"\1 "),
)
_ACROSS = re.compile(rf"(?m)^(\|.+)\n\|[-:| ]++\n((?:\| *+v?{NUMBER} *+){{2,}}+)\|$")
_BARS = re.compile(r"(?<! ) *+\| *+")
_INSTALLS = re.compile(r"\W*(?:python3? -m |uv )?(?:pip3?|conda) install ")
# As in `nvcc: ..., v12.4.131` and `pytorch version (e.g., 1.0): 1.5.0`.
_LABEL = re.compile(r"\W*([a-z][\w-]*+)(?:/\w+)?(?: version)?(?: \([^()]*\))?:")
_MAY_WORK = re.compile(r"\b(?:pass|work|fine|ok)")
_CURES = re.compile(r"workaround|fix|solution|downgrad")
_NO_PACKAGES = ("linux", "darwin", "os", "ventura", "sonoma", "sequoia", "runtime", "nvidia-smi", "platform")
# The name of a version that has none.
NAMELESS = ""


@dataclass
class Stated:
    """Each name's versions, the surest first."""

    crashes: dict[str, list[str]] = field(default_factory=dict)
    works: dict[str, list[str]] = field(default_factory=dict)

    def spellings(self, package: str) -> list[str]:
        """Also `yaml` for PyYAML, `aer` for qiskit-aer and `ultrajson` for ujson."""
        own = dashed(package.lower())
        short = re.sub(r"^py(?:thon-)?|-python.*", "", own), own.rpartition("-")[2]
        spelt_out = re.compile(f"{re.escape(own[:1])}[a-z]+{re.escape(own[1:])}")
        longer = (name for name in self.crashes if spelt_out.fullmatch(name) and not known_name(name))
        return [name for name in (_canonical(own), *short, *longer) if name]

    def version_of(self, package: str) -> str | None:
        return next((self.crashes[name][0] for name in self.spellings(package) if name in self.crashes), None)

    def is_anothers(self, version: str, package: str) -> bool:
        number, own = version.removeprefix("v"), set(self.spellings(package))
        names = {name for said in (self.crashes, self.works) for name in said if number in said[name]}
        # A name that we do not know may be one more of the project's.
        sure = any(map(known_name, names)) or (names and not own.isdisjoint({*self.crashes, *self.works}))
        return bool(sure) and names.isdisjoint({NAMELESS, *own})


def read_stated(report: str) -> Stated:
    stated = Stated()
    for _, name, version, said in sorted(_mentions(report), key=lambda mention: mention[0]):
        (stated.works if said is Stance.WORKS else stated.crashes).setdefault(name, []).append(version)
    return stated


def packages_of(said: dict[str, list[str]]) -> dict[str, str]:
    """With one point, a number is more often a setting than a version. With three, it is an address."""
    others = {
        NAMELESS,
        *table("packages")["machine"],
        *vocabulary("english", "other_products"),
        *_NO_PACKAGES,
    }
    return {
        name: versions[0]
        for name, versions in said.items()
        if name not in others and re.match(r"\d+\.\d+\.\d+(?!\.?\d)", versions[0])
    }


def _mentions(report: str) -> Iterator[tuple[int, str, str, Stance]]:
    """Each with a rank: a row of a list is surer than a sentence, and that than a command that installs."""
    page = clean(report[:_SEARCHED], "", ())
    words = vocabulary("english", "common") | {"version", "versions", "release", "from", "installed"}
    printed = {line.lower() for block in page.blocks for line in page.lines[block.start : block.end]}
    text = _BARS.sub(" ", _ACROSS.sub(_in_rows, page.lower))
    for pattern, joined in _CARRIED_OVER:
        text = pattern.sub(joined, text)
    before = ""
    for line in filter(None, text.split("\n")):
        installs = _INSTALLS.match(line) and not (says_it_works(before) or _CURES.search(before + line))
        for found in _NAMED.finditer(line[:2000]) if not is_message(line) else ():
            name = _canonical(found["after"] or found["name"] or NAMELESS)
            name = NAMELESS if name in words else name
            lead = line[: found.start()]
            if not name and (label := _LABEL.match(lead + found[0])) and _is_known(label[1]):
                name = _canonical(label[1])
            is_row = len(line) < _LONGEST_ROW and not re.search(r"[a-z]", lead.replace("name", ""))
            if installs and name:
                yield 2, name, found["version"], Stance.CRASHES
            elif not name and (found["name"] == "from" or _MAY_WORK.search(line)):
                continue
            elif (is_row and name) or line not in printed:
                said = stance(line, *found.span())
                if said is not Stance.NEITHER and not lead.endswith(("<", ">", "<=", ">=", "< ", ">= ")):
                    yield int(not is_row), name, found["version"], said
        before = line


def _is_known(name: str) -> bool:
    return bool(known_name(name)) or name in table("packages")["machine"]


def _in_rows(across: re.Match[str]) -> str:
    names, versions = (row.strip("|").split("|") for row in across.groups())
    return "\n".join(f"{name.strip()} {version}" for name, version in zip(names, versions, strict=False))


def _canonical(name: str) -> str:
    return known_name(name) or known()["modules"].get(name, dashed(name))
