"""Choosing the releases to move to, and the edit that asks for them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from packaging.version import Version

from ..dependencies.bounds import is_breaking, opened, raised, spans_series, widened
from ..dependencies.existing import ExistingDependencies
from ..dependencies.locks.ceilings import Ceilings
from ..dependencies.locks.least_change import resolve_with_least_change
from ..dependencies.locks.origins import out_of_reach
from ..dependencies.manifests.declarations import holds
from ..dependencies.resolving import named_in
from ..dependencies.tools import Usage
from ..judging.worlds import World
from ..sandbox.environments import Environments
from ..sandbox.interpreter import minor_of
from ..state.attempt import Repair
from ..state.project import Environment
from ..state.replies import Edit, FeedbackResult
from ..state.requirements import name_of, names_of, of_changed_packages, parse_requirement
from ..state.text import counted, some_of
from ..state.upgrade import Upgrade
from .pythons import moved_to, oldest_supported
from .unchecked import never_loaded

_NOT_LOADED = (
    "Later releases may break things, and no run loads the old one. To move it anyway: `sage upgrade DIR NAME`."
)


@dataclass
class Planning:
    dependencies: ExistingDependencies
    before: Environment
    upgrade: Upgrade
    environments: Environments
    kept: Collection[str] = ()
    """Packages that keep their release, since nothing could check the next."""

    @property
    def python(self) -> str:
        return self.environments.interpreter.version

    @cached_property
    def target(self) -> Environment:
        """A package that was not named keeps its release, unless one that was, or the new Python, rules that out."""
        if self.upgrade.moves_everything or self._freed.error:
            return self._freed
        named = [f"{name}=={version}" for name, version in self._freed.versions.items() if name in self._wanted]
        return resolve_with_least_change(
            self.before.pins, self._opened, [*self._constraints, *named], self.environments
        )

    def without_blind_moves(self, original: World) -> "Planning":
        """A breaking release of what no run loads, no code imports and no other package needs waits to be named."""
        then, now, files = self.before.versions, self.target.versions, self.dependencies.files
        listed = self._wanted & then.keys() & now.keys() if self.upgrade.moves_everything else set()
        usage = Usage(files, files.python, "")
        breaking = {name for name in listed if is_breaking(Version(then[name]), Version(now[name]))}
        if not (unloaded := never_loaded({name for name in breaking if not usage.imports(name)}, original)):
            return self
        others = [text for text in self._opened if name_of(text) not in unloaded]
        needed = self.environments.resolve(others, self._constraints).versions
        return replace(self, kept=[name for name in unloaded if name not in needed])

    def planned(self) -> Upgrade:
        return self.upgrade.model_copy(
            update={"targets": self.target.versions, "floors": self._floors, "obstacles": self._obstacles()}
        )

    def repair(self) -> Repair | None:
        """None when there is nothing to upgrade."""
        files, then, now = self.dependencies.files, self.before.versions, self.target.versions
        moved = sorted(name for name in now if name in then and Version(now[name]) != Version(then[name]))
        wanted = [self._raised(text) or text for text in self._declared if name_of(text) in moved]
        bounds = of_changed_packages(wanted, self._declared)
        unlocks = [name for name in moved if name in self.dependencies.locked(self.python)]
        texts = moved_to(self.python, files) if self.upgrade.moves_python else {}
        is_another_python = minor_of(self.before.python) != minor_of(self.python)
        if not (bounds or unlocks or texts or is_another_python):
            return None
        moves = [f"to Python {minor_of(self.python)}"] if self.upgrade.moves_python else []
        if moved:
            moves.append(f"{counted(len(moved), 'package')} to a newer release")
        edits = [Edit(path=path, action="create", replace=text) for path, text in texts.items()]
        result = FeedbackResult(root_cause=f"moves {', and '.join(moves)}", edits=edits, add_requirements=bounds)
        return Repair(origin="rule", author="upgrade", base=1, result=result, unlocks=unlocks)

    @cached_property
    def _declared(self) -> list[str]:
        declared = self.dependencies.declared.requirements
        return [text for text in declared if holds(parse_requirement(text).marker, self.python)]

    @cached_property
    def _wanted(self) -> set[str]:
        return names_of(self._declared) if self.upgrade.moves_everything else set(self.upgrade.packages)

    @cached_property
    def _opened(self) -> list[str]:
        requirements, then = self.dependencies.files.project.requirements, self.before.versions
        return [opened(text, then.get(name_of(text))) for text in requirements]

    @cached_property
    def _constraints(self) -> list[str]:
        lock = self.dependencies.lock
        barred = sorted(out_of_reach(lock, self.environments)) if lock else []
        return [
            *self.dependencies.declared.constraints,
            *self._ceilings,
            *(f"{name}<0" for name in barred),
        ]

    @cached_property
    def _ceilings(self) -> dict[str, str]:
        kept = {f"{name}<={self.before.versions[name]}": _NOT_LOADED for name in self.kept}
        return Ceilings(self.dependencies, self._opened, self.environments).reasons | kept

    @cached_property
    def _freed(self) -> Environment:
        return self.environments.resolve(self._opened, self._constraints)

    @cached_property
    def _oldest_python(self) -> str:
        declared = None if self.upgrade.moves_python else self.dependencies.declared.python
        return oldest_supported(declared, self.python)

    @cached_property
    def _floors(self) -> dict[str, str]:
        """No bound may shut out a Python that the project supports."""
        if self._oldest_python == minor_of(self.python):
            return {}
        requirements = [opened(text, None) for text in self._opened]
        ceilings = [f"{name}<={Version(version).public}" for name, version in self.target.versions.items()]
        flag = f"--python-version={self._oldest_python}"
        return self.environments.resolve(requirements, [*self._constraints, *ceilings], flag).versions

    def _raised(self, text: str) -> str | None:
        name = name_of(text)
        old, new = self.before.versions.get(name), self.target.versions[name]
        return raised_to(text, old, new, self._floors.get(name), self.dependencies.is_published(text))

    def _obstacles(self) -> dict[str, str]:
        obstacles = {}
        for name in sorted(self._wanted & self.target.versions.keys()):
            reached = self.target.versions[name]
            newest = self.environments.resolve([name], (), "--no-deps").versions.get(name, reached)
            bounds = [self._raised(text) or text for text in self._declared if name_of(text) == name]
            admitted = all(parse_requirement(text).specifier.contains(reached, prereleases=True) for text in bounds)
            if ceiling := self._ceilings.get(f"{name}<={reached}"):
                obstacles[name] = ceiling
            elif not admitted and self._floors.get(name, reached) != reached:
                python = self._oldest_python
                obstacles[name] = f"Later releases do not install on Python {python}, which the project supports."
            elif Version(newest) > Version(reached):
                error = self.environments.resolve([*self._opened, f"{name}=={newest}"], self._constraints).error
                others = sorted(names_of(named_in(error, self._opened)) - {name})
                conflict = f"conflicts with {some_of(others, 4) or 'the other requirements'}."
                obstacles[name] = f"{name} {newest} {conflict if error else 'would hold another package back.'}"
        return obstacles


def raised_to(text: str, old: str | None, new: str | None, floor: str | None, is_published: bool) -> str | None:
    """None if it stays as it is. `floor` is the newest release for the oldest Python that the project supports."""
    allowed = parse_requirement(text).specifier
    if old is None or new is None or Version(new) <= Version(old) or allowed.contains(new, prereleases=True):
        return None
    lowest = min(Version(new), Version(floor or new))
    if not allowed.contains(lowest, prereleases=True):
        lowest = max(Version(old), lowest)
    bound = (widened if is_published or spans_series(text) else raised)(text, lowest, Version(new))
    return None if parse_requirement(bound) == parse_requirement(text) else bound
