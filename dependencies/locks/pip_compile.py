"""A compiled requirements file, or one with hashes, compiled again by uv.

The source is compiled as it was and as it is, and only the difference goes into the file. So it keeps its header, its
options and whatever was written for another platform or by hand.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from packaging.version import Version

from ...sandbox.environments import NotInstallable
from ...sandbox.interpreter import minor_of
from ...sandbox.locking import CannotLock, NoSolution
from ...sandbox.scratch import scratch_folder
from ...state.requirements import name_of, names_of, parse_requirement, release_of
from ...workspace.files import ProjectFiles
from ..manifests import listed_in
from ..manifests.compiled_from import Compiled
from ..manifests.declarations import holds
from ..manifests.walk import Walk, walked
from .pinned_text import Entry, entries_of, pieces_of
from .reading import Lock, compiled_lock
from .tool import LockTool, lacking, pin_of

_UNSAFE = {"pip", "setuptools", "distribute"}
"""pip-compile leaves these out, or lists them last."""
_SOURCE = "the source"
Resolution = dict[str, Entry]


@dataclass(frozen=True)
class PipCompile(LockTool):
    compiled: Compiled

    @property
    def lock(self) -> Lock:
        return compiled_lock(self.files, [self.path])

    @property
    def staleness_stops_an_install(self) -> bool:
        lock = self.dependencies.lock
        return not self.compiled.is_a_freeze and lock is not None and lock.path == self.path

    def is_due(self) -> bool:
        """As it came, it may differ from the lock that counts."""
        lock = self.dependencies.lock
        locked = lock.versions(self.verified.python) if lock else {}
        has_moved = any(self.verified.versions[name] not in locked.get(name, []) for name in names_of(self.moved()))
        return self.is_asked_otherwise or has_moved or bool(self.staleness() and self.staleness_stops_an_install)

    def staleness(self) -> str:
        return lacking(self._unmet(self._asked(self.files)[0]))

    def command(self) -> list[str]:
        upgrades = [word for pin in self.moved() for word in ("-P", pin)]
        tool = self.compiled.header.tool if self.compiled.header.tool == "pip-compile" else "uv pip compile"
        hashes = ["--generate-hashes"] if self._has_hashes else []
        return [*tool.split(), *self.compiled.sources, *hashes, "-o", self.path, *upgrades]

    def locked_again(self) -> str:
        try:
            text = self._merged(*self._before_and_after())
        except NotInstallable as error:
            raise CannotLock(str(error)) from None
        if text != self._text and (reason := self._install_error(text)) and not self._install_error(self._text):
            raise NoSolution(reason)
        if (python := self.compiled.header.python) and not self._keeps_its_python:
            text = text.replace(f"ython {python}", f"ython {minor_of(self.verified.python)}", 1)
        return text

    @property
    def _text(self) -> str:
        return self.files.text(self.path)

    @property
    def _has_hashes(self) -> bool:
        return "--hash" in self.original.text(self.path)

    @cached_property
    def _entries(self) -> list[Entry]:
        return entries_of(self._text)

    def _applies(self, requirement: str) -> bool:
        return holds(parse_requirement(requirement).marker, self.verified.python)

    def _unmet(self, requirements: Sequence[str]) -> Iterator[str]:
        locked, overridden = self.lock.versions(self.verified.python), self.dependencies.declared.sourcing.overrides
        for text in requirements:
            requirement, versions = parse_requirement(text), locked.get(name_of(text), [])
            may_be_absent = (
                requirement.marker or name_of(text) in _UNSAFE or self.environments.sources.of({name_of(text)})
            )
            fits = any(requirement.specifier.filter(versions, prereleases=True)) if versions else may_be_absent
            if not fits and self._applies(text) and name_of(text) not in names_of(overridden):
                yield text

    def _asked(self, files: Mapping[str, bytes]) -> tuple[list[str], list[str]]:
        """The requirements and the constraints of its source."""
        walk = Walk(files)
        if all(source in files for source in self.compiled.sources):
            self.compiled.visit_sources(walk)
        left_out = walk.local_names | set(self.compiled.header.values("--no-emit-package", "--unsafe-package"))
        return [text for text in walk.found["requirements"] if name_of(text) not in left_out], walk.found["constraints"]

    @cached_property
    def _keeps_its_python(self) -> bool:
        """Unless the run was on one that the project, as it now stands, does not share with it."""
        declared = parse_requirement(f"python{self.dependencies.declared.python or ''}").specifier
        return all(version in declared for version in (f"{self.compiled.header.python or 0}.99", self.verified.python))

    @cached_property
    def _flags(self) -> list[str]:
        header = self.compiled.header
        flags = [
            f"{name}={value}" for name in ("--python-version", "--python-platform") for value in header.values(name)
        ]
        if header.python and self._keeps_its_python:
            flags = [f"--python-version={header.python}"]
        return flags + [word for word in header.words if word == "--universal"]

    def _compile(self, requirements: Sequence[str], constraints: Sequence[str], pins: Sequence[str]) -> Resolution:
        """Every other package keeps the file's release if it can. Raises NotInstallable."""
        built = {f"{wheel.name}=={wheel.version}" for wheel in self.environments.built_from_source()}
        constraints = [*constraints, *sorted(built.intersection(pins))]  # so that those wheels are used
        with scratch_folder() as scratch:
            output = scratch / "compiled.txt"
            output.write_text("".join(f"{entry.fact.value}\n" for entry in self._entries if entry.version), "utf-8")
            flags = [
                *self._flags,
                "--annotate",
                f"--output-file={output}",
                *(f"--upgrade-package={pin}" for pin in pins),
            ]
            if error := self.environments.resolve(requirements, constraints, *flags).error:
                raise NotInstallable(error)
            entries = entries_of(output.read_text("utf-8")) if requirements else []
        found, direct = {}, names_of(requirements)
        for entry in sorted(entries, key=lambda entry: self._applies(entry.fact.value)):
            via = {name for name in entry.via if " " not in name} | ({_SOURCE} if entry.name in direct else set())
            found[entry.name] = entry.annotated(via, on_its_line=False)
        return found

    def _before_and_after(self) -> tuple[Resolution, Resolution]:
        (was, was_constrained), (asked, constraints) = self._asked(self.original), self._asked(self.files)
        self.environments.resolve(listed_in(self.files, self.path))  # it builds what has no wheel
        before: Resolution = {}
        others: list[str] = []
        try:
            before = self._compile(was, was_constrained, [])
            unexplained = [
                entry.name for entry in self._entries if entry.name not in before and self._applies(entry.fact.value)
            ]
            if unexplained:  # they may need other releases too, unless they are for another platform
                before, others = self._compile([*was, *unexplained], was_constrained, []), unexplained
        except NotInstallable:
            pass
        return before, self._compile([*asked, *others], constraints, self._pins())

    def _pins(self) -> list[str]:
        return [pin_of(name, version) for name, version in self.verified.versions.items()]

    def _merged(self, before: Resolution, after: Resolution) -> str:
        pieces: list[Entry | str] = []
        for piece in pieces_of(self._text):
            if isinstance(piece, str) or not self._applies(piece.fact.value):
                pieces.append(piece)
            elif piece.name in after:
                pieces.append(self._renewed(piece, before.get(piece.name), after[piece.name]))
            elif piece.name not in before:
                pieces.append(piece)
        listed = names_of(listed_in(self.files, self.path)) | {entry.name for entry in self._entries}
        left_out = set() if self._has_hashes or self.compiled.header.tool.startswith("uv") else _UNSAFE
        for name in sorted(after.keys() - listed - left_out):
            if name not in before or name in self.verified.versions or self._has_hashes:
                entry = self._pinned(after[name], after[name].version)
                pieces.insert(_place_of(name, pieces), self._annotated(entry, after[name].via))
        return "".join(piece if isinstance(piece, str) else piece.text for piece in pieces)

    def _renewed(self, entry: Entry, before: Entry | None, after: Entry) -> Entry:
        # A release with no wheel gives way to another in both resolutions, and is to stay.
        is_forced = entry.name in self.verified.versions or before is None or before.version != after.version
        is_forced = is_forced or entry.name in names_of(self._unmet(self._asked(self.files)[0]))
        is_the_same = entry.version and Version(after.version) in parse_requirement(entry.fact.value).specifier
        if (is_forced and not is_the_same) or (self._has_hashes and not entry.fact.hashes):
            entry = self._pinned(entry, after.version)
        if before is None or before.via == after.via:
            return entry
        kept = {name for name in entry.via - (before.via - after.via) if " " not in name}
        labels = {name for name in entry.via if " " in name and (_SOURCE in after.via or name.startswith("-c"))}
        return self._annotated(entry, kept | labels | (after.via - before.via))

    def _pinned(self, entry: Entry, version: str) -> Entry:
        pin = f"{entry.name}=={version}"
        hashes = self.environments.published_hashes([pin]).get(pin) if self._has_hashes else []
        if self._has_hashes and not hashes:
            raise NotInstallable(f"uv found no hash for {pin}")
        return entry.pinned(version if hashes else Version(version).public, hashes or [])

    def _annotated(self, entry: Entry, via: set[str]) -> Entry:
        """In the file's own style, and with its own words for the source."""
        labels = Counter(name for other in self._entries for name in other.via if " " in name and name[:2] != "-c")
        if _SOURCE in via:
            via = via - {_SOURCE} | {label for label, _ in labels.most_common(1)}
        on_its_line = bool(re.search(r"\S[ \t]+# via", self._text))
        return entry.annotated(via if "# via" in self._text else set(), on_its_line)

    def _install_error(self, text: str) -> str:
        requirements = listed_in(self.files.with_text({self.path: text}), self.path)
        return self.environments.resolve(requirements, (), *self._flags).error


class ListBeside(PipCompile):
    """It is installed together with the lock, so the packages that they share move alike. Its others stay."""

    def is_due(self) -> bool:
        return bool(self.moved() and self.files.changed_from(self.original))

    def staleness(self) -> str:
        return ""

    def moved(self) -> list[str]:
        return sorted(set(super().moved()) & set(self._pins()))

    def _pins(self) -> list[str]:
        lock = self.dependencies.lock
        locked = lock.versions(self.verified.python) if lock else {}
        return [pin for pin in super()._pins() if name_of(pin) in locked]


class HashedList(PipCompile):
    """It is its own source. pip installs it only if every package is pinned and has a hash."""

    staleness_stops_an_install = True

    @property
    def is_asked_otherwise(self) -> bool:
        is_edited = self.files[self.path] != self.original[self.path]
        return is_edited or self.files.project.requirements != self.original.project.requirements

    def is_due(self) -> bool:
        return bool(self.staleness()) and self.is_asked_otherwise

    def moved(self) -> list[str]:
        return []

    def staleness(self) -> str:
        walk = walked(self.files, self.path)
        hashed = names_of(walk.sourcing().hashes) | {source.package for source in walk.sourcing().sources}
        requirements, constraints = self._asked(self.files)
        needed = self.environments.resolve(requirements, [*constraints, *self._pins()]).pins or requirements
        unhashed = [text for text in needed if name_of(text) not in hashed and self._applies(text)]
        return f"pip refuses it, as it has hashes but none for {', '.join(unhashed[:5])}" if unhashed else ""

    def _pins(self) -> list[str]:
        """A developer's freeze need not have the releases that were verified."""
        fixed = {entry.name for entry in self._entries if entry.fact.hashes}
        return [pin for pin in super()._pins() if name_of(pin) not in fixed]


class FrozenList(HashedList):
    """It pinned every package that it installs, as `pip freeze` writes, so it gains those that new releases need."""

    staleness_stops_an_install = False

    def staleness(self) -> str:
        is_edited = self.files[self.path] != self.original[self.path]
        if not (is_edited and all(map(release_of, listed_in(self.files, self.path)))):
            return ""
        return "" if self._unpinned(self.original) else lacking(self._unpinned(self.files))

    def _unpinned(self, files: ProjectFiles) -> list[str]:
        listed = listed_in(files, self.path)
        environment = self.environments.resolve(listed)
        needed = names_of(listed) if environment.error else environment.versions.keys() - _UNSAFE
        return sorted(needed - names_of(filter(release_of, listed)))


def _place_of(name: str, pieces: Sequence[Entry | str]) -> int:
    entries = {
        at: piece.name for at, piece in enumerate(pieces) if isinstance(piece, Entry) and piece.name not in _UNSAFE
    }
    earlier = [at + 1 for at, other in entries.items() if other < name]
    return max(earlier, default=min(entries, default=len(pieces)))
