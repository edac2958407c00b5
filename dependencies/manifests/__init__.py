"""Reads and edits the dependencies that a project declares. Nothing here touches the disk or runs its code.

`files` maps each POSIX path, relative to the project, to its content. Apart from dependency files, only
imports are read, and only to choose among what those files list.
"""

import platform
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from itertools import product

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from tomlkit.exceptions import TOMLKitError

from ...state.errors import InputError
from ...state.requirements import name_of, names_of, release_of
from ...state.sources import Sourcing
from ...workspace.files import ProjectFiles
from . import pyproject_toml, requirements_txt
from .declarations import Changes, Fact, holds, parse, quoted, spell
from .formats import PACKAGE_FILES, REQUIREMENTS, Opened, open_manifest
from .mixed_encoding import decode_mixed
from .precedence import groups_for_tests, test_files, walk_project
from .walk import Walk, walked

_TOML = "pyproject.toml"
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


@dataclass(frozen=True)
class Declared:
    sources: list[str] = field(default_factory=list)
    """The files that declare dependencies, the main one first. Empty if the project declares nothing."""
    requirements: list[str] = field(default_factory=list)
    """Normalised PEP 508 strings: never a URL, a path or a flag."""
    constraints: list[str] = field(default_factory=list)
    python: str | None = None
    unreadable: list[str] = field(default_factory=list)
    """A sentence for each fault that would stop pip. `requirements` still holds the best reading."""
    unsupported: list[str] = field(default_factory=list)
    """A sentence for each requirement that SAGE does not install."""
    notes: list[str] = field(default_factory=list)
    local_paths: list[str] = field(default_factory=list)
    """Folders of the project that it installs ("." for itself). `requirements` includes theirs."""
    also_listed: list[str] = field(default_factory=list)
    """A developer's requirements files, which the package's own metadata comes before."""
    is_from_the_backend: bool = False
    sourcing: Sourcing = field(default_factory=Sourcing)
    """`Environments` applies it to every resolution of the run."""


def read_declared(
    files: Mapping[str, bytes], script: str | None = None, with_tests: bool = False, extras: Sequence[str] = ()
) -> Declared:
    """From the script's metadata, else the package's, else requirements files, a Pipfile or environment.yml."""
    requires_dist = files.project.requires_dist if isinstance(files, ProjectFiles) else None
    walk = Walk(files, requires_dist)
    walk_project(walk, script, with_tests)
    for path, extra in product(walk.package_files(walk.found["local_paths"]), extras):
        walk.visit(path, extra)
    sourcing = walk.sourcing()
    found = {name: list(dict.fromkeys(values)) for name, values in walk.found.items()}
    left_out = walk.local_names | set(sourcing.excluded)
    found["requirements"] = [text for text in found.get("requirements", []) if name_of(text) not in left_out]
    python = next(filter(None, found.pop("python", [])), None)
    return Declared(python=python, sourcing=sourcing, is_from_the_backend=requires_dist is not None, **found)


def listed_in(files: Mapping[str, bytes], path: str) -> list[str]:
    """What one requirements file takes from the usual index, whatever else the project declares."""
    walk = walked(files, path)
    elsewhere = walk.local_names | {source.package for source in walk.sourcing().sources}
    return [text for text in dict.fromkeys(walk.found["requirements"]) if name_of(text) not in elsewhere]


def edit_declared(
    files: Mapping[str, bytes], declared: Declared, add: Sequence[str], remove: Sequence[str], python: str = ""
) -> dict[str, str]:
    """The new text, with LF line ends, of each file that must change. `declared` is the reading of these `files`.

    An entry whose marker does not hold on `python` stays, unless an addition has that very marker.
    Where a package has several entries and as many additions, each goes with its own, in order.
    A constraint changes only if `remove` spells it out, version range included.
    Raises InputError for an addition that is no plain requirement, or a file too broken to edit.
    """
    additions = _additions(add)
    python = python or platform.python_version()
    if not declared.sources:
        return {"requirements.txt": "".join(f"{spell(new)}\n" for new in additions)} if additions else {}
    walk = walked(files, *declared.sources)
    # A backend writes a requirement in its own way.
    respelt = names_of(declared.requirements) if declared.is_from_the_backend else set()
    entries = [
        (path, fact)
        for path in declared.sources
        for fact in _listed(walk.open(path).manifest.facts)
        if fact.value in declared.requirements or (not fact.group and name_of(fact.value) in respelt)
    ]
    removals = [removal for text in remove if (removal := parse(text))]
    paired = _paired(declared.requirements, add, python)
    removed = {str(canonicalize_name(removal.name)) for removal in removals}
    changes, append = _plan(entries, additions, removed, python, paired)
    for path in declared.also_listed:
        for fact in _listed(walk.open(path).manifest.facts):
            if fact not in changes.get(path, {}):
                changes.setdefault(path, {}).update(_in_step(fact, additions, removed, python))
    for path in walk.constraint_files:
        for fact in walk.open(path).manifest.facts:
            if fact.kind == "requirement" and (old := Requirement(fact.value)).specifier and old in removals:
                changes.setdefault(path, {})[fact] = None
    append = [_beside(new, [Requirement(fact.value) for _, fact in entries]) for new in append]
    edited = {}
    for path in dict.fromkeys([declared.sources[0], *changes]):
        text = _edited(path, walk.open(path), changes.get(path, {}), append if path == declared.sources[0] else [])
        if text != walk.open(path).text:
            edited[path] = text
    return edited


def add_for_tests(files: Mapping[str, bytes], add: Sequence[str]) -> dict[str, str]:
    """What only the tests need goes into their own requirements file, never among what the project's users install."""
    return _edit_for_tests(Walk(files), "", add, [])


def bound_for_tests(files: Mapping[str, bytes], add: Sequence[str], remove: Sequence[str]) -> dict[str, str]:
    """In the tests' group of pyproject.toml, or else in their requirements file. The main list stays as it is."""
    walk = Walk(files)
    packaging = walk.existing("", (*PACKAGE_FILES, "pipfile"))
    groups = [name for name in groups_for_tests(walk, packaging) if _TOML in files and walk.facts(_TOML, name)]
    return _edit_for_tests(walk, next(iter(groups), ""), add, remove)


def _edit_for_tests(walk: Walk, group: str, add: Sequence[str], remove: Sequence[str]) -> dict[str, str]:
    path = _TOML if group else next(iter(test_files(walk)), "requirements-test.txt")
    opened = walk.open(path) if path in walk.files else open_manifest(path, b"")
    if group:
        opened = opened._replace(format=opened.format._replace(edit=partial(pyproject_toml.edit, group=group)))
    entries = [(path, fact) for fact in _listed(opened.manifest.facts) if canonicalize_name(fact.group) == group]
    changes, append = _plan(entries, _additions(add), names_of(remove), platform.python_version(), {})
    text = _edited(path, opened, changes.get(path, {}), append)
    return {} if text == opened.text else {path: text}


def rewrite_unreadable(files: Mapping[str, bytes], declared: Declared) -> dict[str, str]:
    """The repaired text of each requirements file with a fault that has one safe reading. It keeps its line ends."""
    walk = walked(files, *declared.sources)
    repaired = {}
    for path in (*declared.sources, *walk.constraint_files):
        if walk.open(path).format is REQUIREMENTS:
            decoded = decode_mixed(files[path])
            text = requirements_txt.repair(decoded.text)
            if (decoded.fault and "\ufffd" not in text) or text != decoded.text:
                repaired[path] = text
    return repaired


def _additions(add: Sequence[str]) -> list[Requirement]:
    """Parsed, with those of one name and marker joined."""
    joined: dict[tuple[str, str], Requirement] = {}
    for text in add:
        new = parse(text)
        if new is None:
            raise InputError(
                f"{quoted(text)} cannot be added: it is not a package name with an optional version range."
            )
        first = joined.setdefault((name_of(text.strip()), str(new.marker)), new)
        if first != new:
            first.specifier &= new.specifier
            first.extras |= new.extras
    return list(joined.values())


def _paired(listed: Sequence[str], add: Sequence[str], python: str) -> dict[Requirement, Requirement]:
    """A library's range and its tests' pin of the same package must not take each other's place."""
    pairs: dict[Requirement, Requirement] = {}
    for name in names_of(add):
        olds, news = ([Requirement(text) for text in texts if name_of(text) == name] for texts in (listed, add))
        olds, news = ([one for one in entries if holds(one.marker, python)] for entries in (olds, news))
        if len(olds) == len(news) > 1:
            pairs |= zip(olds, news, strict=True)
    return pairs


def _plan(
    entries: list[tuple[str, Fact]],
    additions: list[Requirement],
    removed: set[str],
    python: str,
    paired: Mapping[Requirement, Requirement],
) -> tuple[dict[str, dict[Fact, Requirement | None]], list[Requirement]]:
    """What becomes of the entries in each file, and the additions that replace none."""
    olds = [Requirement(fact.value) for _, fact in entries]
    outcomes: list[Requirement | None] = []
    append, gone = list(additions), removed - names_of(map(str, additions))
    for old in olds:
        if new := _successor(old, olds, additions, python):
            append = [other for other in append if other is not new]
            outcomes.append(_merged(old, paired.get(old, new)))
        else:
            outcomes.append(None if canonicalize_name(old.name) in gone else old)
    if len(removed) == len(additions) == len(append) == 1 and None in outcomes:
        outcomes[outcomes.index(None)] = append.pop()
    changes: dict[str, dict[Fact, Requirement | None]] = {}
    seen = set()
    for (path, fact), old, outcome in zip(entries, olds, outcomes, strict=True):
        if outcome != old:
            changes.setdefault(path, {})[fact] = None if (path, fact.group, outcome) in seen else outcome
        seen.add((path, fact.group, outcome))
    return changes, append


def _successor(
    old: Requirement, olds: list[Requirement], additions: list[Requirement], python: str
) -> Requirement | None:
    """The addition that replaces an entry. One whose marker singles out another entry of that name does not."""
    name = canonicalize_name(old.name)
    markers = [other.marker for other in olds if canonicalize_name(other.name) == name]
    named = [new for new in additions if canonicalize_name(new.name) == name]
    exact = [new for new in named if new.marker == old.marker]
    if not holds(old.marker, python):
        return next(iter(exact), None)
    return next(iter(exact + [new for new in named if not new.marker or new.marker not in markers]), None)


def _beside(new: Requirement, olds: list[Requirement]) -> Requirement:
    """Confined to where the entries of its name do not apply, since it might contradict them there."""
    markers = [old.marker for old in olds if canonicalize_name(old.name) == canonicalize_name(new.name)]
    comparisons = [str(marker).split(" ", 2) for marker in markers]
    is_simple = all(len(words) == 3 and words[1] in _OPPOSITES and " " not in words[2] for words in comparisons)
    if new.marker or not markers or not is_simple:
        return new
    confined = copy(new)
    confined.marker = Marker(" and ".join(f"{left} {_OPPOSITES[sign]} {right}" for left, sign, right in comparisons))
    return confined


def _in_step(fact: Fact, additions: list[Requirement], removed: set[str], python: str) -> Changes:
    """What keeps an entry of a developer's list from contradicting the package's own."""
    old, pinned = Requirement(fact.value), release_of(fact.value)
    if new := _successor(old, [old], additions, python):
        agrees = not new.specifier or (pinned and new.specifier.contains(pinned, prereleases=True))
        return {} if agrees else {fact: _merged(old, new)}
    return {fact: None} if name_of(fact.value) in removed else {}


def _merged(old: Requirement, new: Requirement) -> Requirement:
    merged = copy(old)
    merged.specifier, merged.extras, merged.marker = new.specifier, new.extras or old.extras, new.marker or old.marker
    return merged


def _edited(path: str, opened: Opened, changes: Changes, append: list[Requirement]) -> str:
    if not changes and not append:
        return opened.text
    refusal = InputError(f"The dependencies in {path} are not written in a form that SAGE can edit safely.")
    unfinished = opened.text != "" and not opened.text.endswith("\n")
    try:
        text = opened.format.edit(opened.text + "\n" * unfinished, changes, append)
    except (TOMLKitError, SyntaxError, LookupError, TypeError) as error:
        raise refusal from error
    places = {fact.place: new for fact, new in changes.items()}
    kept = [places.get(fact.place, Requirement(fact.value)) for fact in _listed(opened.manifest.facts)]
    # Reading it back turns a layout that the editor misjudged into a refusal, not into a damaged file.
    if {Requirement(fact.value) for fact in _listed(opened.format.read(text).facts)} != {*kept, *append} - {None}:
        raise refusal
    return text.removesuffix("\n") if unfinished else text


def _listed(facts: Sequence[Fact]) -> list[Fact]:
    return [fact for fact in facts if fact.kind in ("requirement", "mention")]
