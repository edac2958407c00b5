"""The newest releases that a project's own installer can give it, where that is less than its requirements allow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from packaging.version import Version

from ...sandbox.environments import Environments
from ...sandbox.interpreter import minor_of
from ...sandbox.locking import CannotLock
from ...state.errors import InputError
from ...state.project import Environment
from ...state.requirements import name_of, names_of, parse_requirement
from ..base import Dependencies
from ..bounds import opened
from ..distribution import PYPROJECT, Packaging
from ..manifests import listed_in
from ..manifests.compiled_from import compiled_files
from ..manifests.declarations import holds
from ..manifests.toml_entries import table_at
from ..manifests.walk import Walk
from .poetry_lock import PoetryLock
from .python_range import names_its_python, older_pythons


@dataclass(frozen=True)
class Ceilings:
    """They are constraints and no settings, so that SAGE's own tools are not held to them."""

    dependencies: Dependencies
    requirements: Sequence[str]
    environments: Environments
    asks_poetry: bool = True
    """Starting it takes longer than most checks."""

    @cached_property
    def reasons(self) -> dict[str, str]:
        """By constraint. A question that the resolver cannot answer, as when an index has no dates, gives none."""
        reasons = dict.fromkeys(
            self._for_poetry(), "Poetry locks no later release for the project's Pythons and tools."
        )
        reasons |= dict.fromkeys(self._for_other_groups(), "Later releases conflict with a tool or extra that stays.")
        reasons |= dict.fromkeys(self._too_young(), "Later releases are younger than its `exclude-newer` allows.")
        for_python = (
            f"Later releases do not install on Python {minor_of(self._one_python)}, which the project supports."
        )
        return reasons | dict.fromkeys(self._for_the_oldest_python(), for_python)

    def _too_young(self) -> list[str]:
        settings = table_at(Packaging.if_valid(self.dependencies.files).tool, ("uv",))
        if not isinstance(cutoff := settings.get("exclude-newer"), str):
            return []
        flags = [f"--exclude-newer={cutoff}"]
        for name, own in table_at(settings, ("exclude-newer-package",)).items():
            flags.append(f"--exclude-newer-package={name}={'false' if own is False else own}")
        return self._below_the_newest(self.requirements, *flags)

    def _for_poetry(self) -> list[str]:
        """Unlike uv, it refuses a release that shuts out any of the project's Pythons, however new."""
        lock, dependencies, python = self.dependencies.lock, self.dependencies, self.environments.interpreter.version
        if lock is None or lock.path != "poetry.lock" or not self.asks_poetry or self._newest.error:
            return []
        key, answers = (dependencies.files.text(lock.path), python), self.environments.lockable
        if key not in answers:
            declared = [text for text in dependencies.declared.requirements if name_of(text) in self._newest.versions]
            freed = [opened(text, None) for text in declared if holds(parse_requirement(text).marker, python)]
            # With no bounds, since the answer also serves attempts that have raised them.
            unbounded = replace(self, requirements=[opened(text, None) for text in self.requirements])
            bounds = [*dependencies.declared.constraints, *unbounded._for_the_oldest_python()]
            limits = self.environments.resolve(unbounded.requirements, bounds)
            try:
                free = replace(dependencies, files=dependencies.changed(freed, []))
                answers[key] = PoetryLock(lock.path, free, dependencies.files, limits, self.environments).newest()
            except (CannotLock, InputError):
                answers[key] = {}
        return self._at_most({name: versions[0] for name, versions in answers[key].items()})

    def _for_other_groups(self) -> list[str]:
        """One lock serves every group and extra, and those that the run does not use keep their bounds."""
        lock = self.dependencies.lock
        if lock is None or lock.path != "uv.lock":
            return []
        walk, in_use = Walk(self.dependencies.files), self.dependencies.declared.requirements
        releases = {package.name for package in lock.packages if package.index}
        members = {package.name for package in lock.packages if package.is_folder}
        paths = [path for path in walk.matching(r".+/pyproject\.toml") if walk.open(path).manifest.name in members]
        facts = (fact for path in (PYPROJECT, *paths) for fact in walk.open(path).manifest.facts)
        listed = [fact.value for fact in facts if fact.kind == "requirement" and name_of(fact.value) in releases]
        others = [text for text in listed if text not in in_use or name_of(text) not in names_of(self.requirements)]
        return self._below_the_newest([*self.requirements, *others]) if others else []

    def _for_the_oldest_python(self) -> list[str]:
        lock, requirements = self.dependencies.lock, self.requirements
        if lock is None or not self._one_python:
            return []
        if lock.paths:  # such as a library's list for its tests, which leaves the library's own requirements free
            walk, compiled = Walk(self.dependencies.files), compiled_files(self.dependencies.files)
            for path in lock.paths:
                compiled[path].visit_sources(walk)
            held = walk.names() | self._locked.keys()
            requirements = [text for text in requirements if name_of(text) in held]
        return self._below_the_newest(requirements, f"--python-version={self._one_python}")

    @cached_property
    def _one_python(self) -> str:
        """The oldest, where one release is locked for all: by Poetry, or in a list that is for no one Python."""
        lock, files = self.dependencies.lock, self.dependencies.files
        older = older_pythons(self.dependencies.declared.python or "", self.environments.interpreter.version)
        if lock is None or not older or not self.dependencies.declared.python:
            return ""
        for_any = (listed_in(files, path) for path in lock.paths if not names_its_python(files.text(path)))
        installing = (not self.environments.resolve(one, (), f"--python-version={older[0]}").error for one in for_any)
        return older[0] if lock.path == "poetry.lock" or any(installing) else ""

    @property
    def _locked(self) -> dict[str, list[str]]:
        lock = self.dependencies.lock
        return lock.versions(self.environments.interpreter.version) if lock else {}

    @property
    def _newest(self) -> Environment:
        return self.environments.resolve(self.requirements, self.dependencies.declared.constraints)

    def _below_the_newest(self, requirements: Sequence[str], *flags: str) -> list[str]:
        constraints = self.dependencies.declared.constraints
        return self._at_most(self.environments.resolve(requirements, constraints, *flags).versions)

    def _at_most(self, versions: dict[str, str]) -> list[str]:
        """None is below the release that is locked already. An older release may need what the newest does not."""
        newest, locked = self._newest.versions, self._locked
        return [
            f"{name}<={max(map(Version, [version, *locked.get(name, [])])).public}"
            for name, version in versions.items()
            if name not in newest or Version(version) < Version(newest[name])
        ]
