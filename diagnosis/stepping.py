"""Stepping back through one library's releases at a time. It needs no dates, and finds what lies between two dates."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from packaging.version import Version

from ..judging.suspects import suspect_libraries
from ..state.attempt import Attempt
from ..state.requirements import name_of
from .series import is_below_the_floor, series_below
from .trials import Trials, fails_in_a_librarys_import

MAX_PROBES = 12
_GALLOP = (0, 3, 7, 15)

Step = tuple[Attempt, dict[str, str]]
"""A trial, and its bound for each library that it holds back."""


def likeliest_libraries(attempt: Attempt, trials: Trials) -> list[str]:
    """A library that the project pins is the least likely to have changed under it."""
    libraries = suspect_libraries(attempt, trials.environments.providers(attempt.environment))[:3]
    pinned = {name_of(text) for text in attempt.project.requirements if "==" in text.partition(";")[0]}
    return sorted(libraries, key=lambda name: name in pinned)


@dataclass
class Stepping:
    trials: Trials
    bounds: dict[str, str] = field(default_factory=dict)
    probes: int = 0

    def run(self, start: Attempt) -> Attempt:
        """The furthest trial, going on for as long as each step gets the project further."""
        furthest, suspects = start, likeliest_libraries(start, self.trials)
        while not furthest.passed:
            found = next(filter(None, (self._newest(name, furthest) for name in suspects)), None)
            if found is None:
                break
            furthest, self.bounds = found
            suspects = likeliest_libraries(furthest, self.trials)[:1]
        return furthest

    @property
    def _may_go_on(self) -> bool:
        return self.probes < MAX_PROBES and not self.trials.is_out_of_time

    def _newest(self, library: str, failing: Attempt) -> Step | None:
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
        while found and works - too_new > 1 and self._may_go_on:
            middle = (too_new + works) // 2
            if newer := self._probe(library, seen[middle], failing):
                found, works = newer, middle
            else:
                too_new = middle
        return found

    def _series(self, library: str, installed: Version) -> Iterator[Version]:
        requirements = self.trials.files.project.requirements
        for version in series_below(library, installed, self.trials.environments):
            if not self._may_go_on or is_below_the_floor(library, version, installed, requirements):
                return
            yield version

    def _probe(self, library: str, version: Version, failing: Attempt) -> Step | None:
        bounds = self.bounds | {library: self.trials.bound(library, version)}
        outcome = self._try(bounds, f"{library} {version}")
        if outcome and (companion := self._too_new_for_it(outcome, library)):
            bounds |= companion
            outcome = self._try(bounds, f"{library} {version} with {', '.join(companion.values())}")
        return (outcome, bounds) if outcome and self.trials.is_further(outcome, failing) else None

    def _too_new_for_it(self, outcome: Attempt, library: str) -> dict[str, str]:
        """An old release often sets no upper bound on what it is built against, and then fails as it is imported."""
        if not fails_in_a_librarys_import(outcome):
            return {}
        suspects = suspect_libraries(outcome, self.trials.environments.providers(outcome.environment))
        versions = {name: Version(outcome.environment.versions[name]) for name in suspects if name != library}
        return next(({name: f"{name}<{found.major}"} for name, found in versions.items() if found.major), {})

    def _try(self, bounds: dict[str, str], label: str) -> Attempt | None:
        if not self._may_go_on:
            return None
        outcome = self.trials.one(label, self.trials.bounded(list(bounds.values())))
        self.probes += outcome is not None
        return outcome
