"""Requirements files with `--hash`, which pip installs only if every package is pinned and has one."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...sandbox.environments import Environments, NotInstallable
from ...state.project import Environment
from ...state.requirements import name_of, names_of, parse_requirement
from ...workspace.files import ProjectFiles
from ..manifests import Declared, requirements_txt
from ..manifests.formats import REQUIREMENTS
from ..manifests.walk import Walk
from .reading import holds


@dataclass
class HashedList:
    """One requirements file, with those that it includes."""

    path: str
    files: ProjectFiles
    verified: Environment
    environments: Environments

    def __post_init__(self) -> None:
        self._walk = Walk(self.files)
        self._walk.visit(self.path)
        self._hashed = {str(parse_requirement(text)) for text in self._walk.sourcing().hashes}

    def lacking(self) -> list[str]:
        """The pins that it installs and has no hash for. Raises NotInstallable."""
        found, python = self._walk.found, self.verified.python
        listed = [text for text in found["requirements"] if holds(parse_requirement(text).marker, python)]
        constraints = [text for text in found["constraints"] if holds(parse_requirement(text).marker, python)]
        # A developer's freeze need not have the versions that were verified.
        fixed = names_of(text for text in (*listed, *constraints) if text.partition(";")[0] in self._hashed)
        constraints += [pin for pin in self.verified.pins if name_of(pin) not in fixed]
        environment = self.environments.resolve(listed, constraints)
        if environment.error:
            raise NotInstallable(environment.error)
        fixed |= {source.package for source in self.environments.sources.sourcing.sources if source.kind == "direct"}
        return [pin for pin in environment.pins if name_of(pin) not in fixed]

    def unhashed(self) -> list[str]:
        """Its own entries that have no hash."""
        return [text for text in self._walk.found["requirements"] if text.partition(";")[0] not in self._hashed]

    def completed(self, pins: list[str]) -> dict[str, str]:
        """The new text of each file that must change. Raises NotInstallable."""
        hashes = self.environments.published_hashes(pins)
        if not all(hashes.get(pin) for pin in pins):
            raise NotInstallable("uv found no hash.")
        by_name, texts = {name_of(pin): pin for pin in pins}, {}
        unlisted = dict(by_name)
        for path in dict.fromkeys([*self._walk.found["sources"][1:], self.path]):
            if self._walk.open(path).format is not REQUIREMENTS:
                continue
            entries = {}
            for fact in self._walk.facts(path):
                is_lacking = fact.kind == "requirement" and name_of(fact.value) in by_name
                if is_lacking and holds(parse_requirement(fact.value).marker, self.verified.python):
                    entries[fact] = by_name[name_of(fact.value)]
                    unlisted.pop(name_of(fact.value), None)
            append = list(unlisted.values()) if path == self.path else []
            if entries or append:
                texts[path] = requirements_txt.with_hashes(self._walk.open(path).text, entries, append, hashes)
        return texts


def hashed_lists(declared: Declared, original: ProjectFiles) -> Iterator[str]:
    """The files that pip checks hashes for, each after those that it includes."""
    for path in dict.fromkeys(reversed([*declared.sources, *declared.also_listed])):
        walk = Walk(original)
        if path in original and walk.open(path).format is REQUIREMENTS:
            walk.visit(path)
            if walk.sourcing().hashes:
                yield path
