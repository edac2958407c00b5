"""Searching a library's earlier releases for the newest under which a project gets past its failure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from packaging.version import Version

from ..dependencies.needs import dependencies_of
from ..dependencies.packages import provider
from ..judging.monitor import Monitor
from ..judging.ranking import rank
from ..judging.reach import reach_after
from ..judging.references import stable_behaviour
from ..sandbox.environments import Environments
from ..state.attempt import Attempt, LibraryWarning
from ..state.diagnosis import Failure, Reference
from ..state.history import History
from ..state.requirements import merged, name_of, parse_requirement, unpinned
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .suspects import looks_like_drift, suspect_libraries

MAX_PROBES = 12
MAX_SEARCHES = 3
_SERIES_PER_MAJOR = 10
_MOST_SERIES = 32
_GALLOP = (0, 3, 7, 15)


def search_older_releases(
    attempt: Attempt, failure: Failure, files: ProjectFiles, history: History, monitor: Monitor
) -> Reference | None:
    if not _is_worth_searching(attempt, failure, monitor.spec, history):
        return None
    libraries = suspect_libraries(attempt, monitor.executor.environments.providers(attempt.environment))[:3]
    # A library that the project pins is the least likely to have changed under it.
    pinned = {name_of(text) for text in attempt.project.requirements if "==" in text.partition(";")[0]}
    libraries.sort(key=lambda name: name in pinned)
    return _Search(files, monitor, monitor.executor.environments).run(attempt, libraries) if libraries else None


def _is_worth_searching(attempt: Attempt, failure: Failure, spec: Spec, history: History) -> bool:
    if not spec.options.uses("older-releases") or len(history.references) >= MAX_SEARCHES or attempt.confirmation:
        return False
    if failure.kind not in ("import", "exception", "tests", "unmet") or _lacks_a_package(attempt):
        return False
    if any(check.criterion.kind == "test" for check in attempt.unmet) or attempt.lost:
        return False  # a probe runs no acceptance tests, so any release would seem to pass
    # A draft never worked under any release, so only what reads as a changed API is worth the wait.
    if spec.generated and not looks_like_drift(attempt):
        return False
    for reference in history.references_for(attempt):
        searched = history.diagnosis(reference.attempt)
        same_packages = history.attempt(reference.attempt).environment == attempt.environment
        if reference.passed or (same_packages and searched and searched.failure.signature == failure.signature):
            return False
    return True


def _lacks_a_package(attempt: Attempt) -> bool:
    crash = attempt.crash
    missing = re.search(r"No module named '(\w+)'", " ".join([crash.message, *crash.causes])) if crash else None
    return missing is not None and name_of(provider(missing[1]) or "none") not in attempt.environment.versions


@dataclass
class _Search:
    files: ProjectFiles
    monitor: Monitor
    environments: Environments
    bounds: dict[str, str] = field(default_factory=dict)
    probes: int = 0

    def run(self, attempt: Attempt, libraries: list[str]) -> Reference:
        """Step back one library at a time, for as long as each step gets the project further."""
        furthest, suspects = attempt, libraries
        warnings: list[LibraryWarning] = []
        while not furthest.passed:
            found = next(filter(None, (self._newest(name, furthest) for name in suspects)), None)
            if found is None:
                break
            furthest, self.bounds = found
            warnings += furthest.observations.warnings
            suspects = suspect_libraries(furthest, self.environments.providers(furthest.environment))[:1]
        reference = Reference(
            attempt=attempt.number,
            libraries=libraries,
            bounds=list(self.bounds.values()),
            releases=[f"{name} {furthest.environment.versions.get(name, '')}" for name in self.bounds],
            environment=furthest.environment if self.bounds else None,
            warnings=list(dict.fromkeys(warning for warning in warnings if warning.module)),
        )
        if not furthest.passed:
            return reference
        again = self.monitor.run(self.files, furthest.environment, "all warnings")
        return reference.model_copy(update=stable_behaviour(furthest, again, self.monitor.spec))

    def _newest(self, library: str, failing: Attempt) -> tuple[Attempt, dict[str, str]] | None:
        """Gallop back to a series that gets further, then bisect towards the newest such."""
        seen: list[Version] = []
        too_new, found = -1, None
        for index, version in enumerate(self._series(library, Version(failing.environment.versions[library]))):
            opens_a_major = bool(seen) and version.major != seen[-1].major
            seen.append(version)
            if index in _GALLOP or opens_a_major:
                if found := self._probe(library, version, failing):
                    break
                too_new = index
        else:
            found = self._probe(library, seen[-1], failing) if too_new < len(seen) - 1 else None
        works = len(seen) - 1
        while found and works - too_new > 1 and self.probes < MAX_PROBES:
            middle = (too_new + works) // 2
            if newer := self._probe(library, seen[middle], failing):
                found, works = newer, middle
            else:
                too_new = middle
        return found

    def _series(self, library: str, installed: Version) -> Iterator[Version]:
        """The newest release with a wheel of each earlier minor series, skipping on where a major has many."""
        version, in_major = installed, 0
        for _ in range(_MOST_SERIES):
            skip_major = in_major >= _SERIES_PER_MAJOR and version.major > 0
            found = self._release_below(
                library, f"{version.major}" if skip_major else f"{version.major}.{version.minor}"
            )
            if found is None or self.probes >= MAX_PROBES or self._is_below_the_floor(library, found, installed):
                return
            in_major = in_major + 1 if found.major == version.major else 0
            version = found
            yield version

    def _release_below(self, library: str, limit: str) -> Version | None:
        found = self.environments.resolve([f"{library}<{limit}"], (), "--no-deps").versions.get(library)
        return Version(found) if found else None

    def _is_below_the_floor(self, library: str, version: Version, installed: Version) -> bool:
        """A floor that allows only the installed series was probably written down afterwards, and is ignored."""
        declared = (
            parse_requirement(text).specifier for text in self.files.project.requirements if name_of(text) == library
        )
        floors = [Version(bound.version) for bounds in declared for bound in bounds if bound.operator == ">="]
        return any(version < floor and floor.release[:2] < installed.release[:2] for floor in floors)

    def _probe(self, library: str, version: Version, failing: Attempt) -> tuple[Attempt, dict[str, str]] | None:
        bounds = self.bounds | {library: self._bound(library, version, failing)}
        outcome = self._try(bounds, f"{library} {version}")
        if outcome and (companion := self._too_new_for_it(outcome, library)):
            bounds |= companion
            outcome = self._try(bounds, f"{library} {version} with {', '.join(companion.values())}")
        if outcome is None:
            return None
        reach = reach_after(failing, outcome, self.files, self.files)
        outcome = outcome.model_copy(update={"reach": reach})
        return (outcome, bounds) if rank(outcome) > rank(failing) else None

    def _bound(self, library: str, version: Version, failing: Attempt) -> str:
        """The loosest one that selects this series, beside what the project already demands and it satisfies."""
        major_ended = version.major < Version(failing.environment.versions[library]).major
        is_last = major_ended and self._release_below(library, f"{version.major + 1}") == version
        upper = f"<{version.major + 1}" if is_last else f"<{version.major}.{version.minor + 1}"
        declared = next((text for text in self.files.project.requirements if name_of(text) == library), library)
        lower = [bound for bound in parse_requirement(declared).specifier if bound.operator in (">=", ">", "!=")]
        kept = [str(bound) for bound in lower if version in bound]
        return unpinned(declared) + ",".join([*sorted(kept), upper])

    def _too_new_for_it(self, outcome: Attempt, library: str) -> dict[str, str]:
        """An old release often sets no upper bound on what it is built against, and then fails as it is imported."""
        crash = outcome.crash
        if crash is None or not any(f.function == "<module>" and f.path.startswith("<site") for f in crash.frames):
            return {}
        suspects = suspect_libraries(outcome, self.environments.providers(outcome.environment))
        versions = {name: Version(outcome.environment.versions[name]) for name in suspects if name != library}
        return next(({name: f"{name}<{found.major}"} for name, found in versions.items() if found.major), {})

    def _try(self, bounds: dict[str, str], label: str) -> Attempt | None:
        if self.probes >= MAX_PROBES:
            return None
        requirements = merged(self.files.project.requirements, list(bounds.values()), [])
        constraints = dependencies_of(self.files, self.monitor.spec).declared.constraints
        environment = self.environments.prepare(requirements, constraints, bytecode=False)
        if environment.error:
            return None
        self.probes += 1
        self.environments.observer.note(f"Trying {label}.")
        return self.monitor.run(self.files, environment, "all warnings")
