"""What every kind of dependency file is read into, and the reading of a single requirement."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ...state.requirements import parse_requirement
from ...state.sources import Source
from ...state.text import shorten, visible

TEST_GROUPS = ("test", "tests", "testing")
CONDA = "conda"
"""The first part of the place of a conda package."""

Kind = Literal[
    "requirement",  # a normalised PEP 508 string
    "mention",  # the same, in a string that setup.py may compute its list from
    "located",  # a requirement by URL or path, as written
    "whereabouts",  # the same, for a package that need not be installed
    "source",  # an index or a page of links, in `Fact.source`
    "no-index",
    "constraint",  # this and the next two hold a requirement
    "override",
    "exclude",
    "variable-bound",  # a name and a range with a ${VARIABLE} in it
    "member",  # a package of the same uv workspace, by name
    "include",  # a requirements file
    "constraints",  # a constraints file
    "group",  # another group of the same file
    "python",  # a version range
    "unreadable",  # this and the next two hold the end of a sentence that starts with the file and the line
    "unsupported",
    "note",
]
Place = tuple[str | int, ...]

_URL = re.compile(r"([a-z][a-z0-9+.-]{0,20}://)(?:\S*@(?=[^\s/@]+/)|[^\s/]*@)?([^\s/?#]*)\S*", re.IGNORECASE)
REMOTE = re.compile(r"(?!file:)[a-z][a-z0-9+.-]*://|(?:git|hg|svn|bzr)[+@]", re.IGNORECASE)
_PATH = re.compile(r"file:|[./\\~]|[a-z]:[/\\]|[\w.-]+[/\\]\S*$|\S+\.(?:whl|zip|tgz|tar\.\w+)$", re.IGNORECASE)
NAMED = re.compile(r"([A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?)\s*(\[[^\]]*\])?\s*@\s*(.+)", re.ASCII)


@dataclass(frozen=True)
class Fact:
    """One thing that a dependency file says."""

    kind: Kind
    value: str
    line: int
    group: str = ""
    """The extra or dependency group it belongs to; empty for the main list."""
    place: Place = ()
    """Where the format's own editor finds it."""
    source: Source | None = None
    hashes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Manifest:
    facts: Sequence[Fact] = ()
    declares: bool = False
    """Whether the file has a main list of dependencies, even an empty one."""
    name: str = ""
    """Of the package that it describes, normalised."""
    settings: Sequence[Fact] = ()
    """What it says about resolving, which holds even where another file has the list."""


Changes = Mapping[Fact, Requirement | None]
"""What takes the place of each entry; None removes it."""


def parse(text: str) -> Requirement | None:
    """A requirement that a package index can satisfy, or None."""
    try:
        requirement = parse_requirement(text)
    except ValueError:
        return None
    return None if _PATH.match(requirement.name) else requirement


def classify(text: str) -> tuple[Kind, str]:
    """What one entry of a dependency list asks for."""
    text = text.strip()
    if requirement := parse(text):
        return "requirement", str(requirement)
    named = None if REMOTE.match(text) else NAMED.fullmatch(text)
    target = named[3] if named else text
    if REMOTE.match(target) or _PATH.match(target) or (named and target.startswith("${")):
        return "located", text
    return "unreadable", f"{quoted(text)} is not a valid requirement."


def holds(marker: Marker | None, python: str) -> bool:
    """One that asks for an extra or a group is taken to hold, since the requirements say which are installed."""
    if marker is None or is_optional(str(marker)):
        return True
    return marker.evaluate({"python_full_version": python, "python_version": ".".join(python.split(".")[:2])})


def is_optional(marker: str) -> bool:
    return "extra" in marker or "dependency_groups" in marker


def python_range(text: object) -> tuple[Kind, str]:
    try:
        SpecifierSet(str(text))
    except InvalidSpecifier:
        return "unreadable", f"{quoted(str(text))} is not a range of Python versions, such as >=3.11."
    return "python", str(text).strip()


def quoted(text: str) -> str:
    """Fit for a message. A URL is cut to its host, since its user, path and query can each hold a token."""
    text = _URL.sub(r"\1\2/...", re.sub(r"[ \t\n]+", " ", text.strip()))
    return f"`{shorten(visible(text), 120)}`"


def invisible_character(line: str) -> str | None:
    hidden = next((char for char in line if not char.isprintable() and char != "\t"), None)
    return hidden and f"the invisible character U+{ord(hidden):04X}"


def version_range(requirement: Requirement) -> str:
    """With the lower bound first, as people write it."""
    return ",".join(sorted(set(map(str, requirement.specifier)), key=lambda clause: (clause[0] in "<!", clause)))


def spell(requirement: Requirement) -> str:
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    marker = f"; {requirement.marker}" if requirement.marker else ""
    return requirement.name + extras + version_range(requirement) + marker


def in_quotes(text: str, quote: str) -> str:
    """As a TOML or Python string. A marker's own quotes become the other kind, so nothing needs escaping."""
    return quote + text.replace(quote, "'" if quote == '"' else '"') + quote
