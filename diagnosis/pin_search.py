"""From an environment in which a project worked to the fewest and loosest pins that work on its own Python."""

from dataclasses import dataclass
from itertools import takewhile

from packaging.version import Version

from ..dependencies.resolving import named_in
from ..judging.suspects import module_of
from ..source.imports import imports_in
from ..state.attempt import Attempt
from ..state.project import Environment
from ..state.requirements import names_of
from .series import is_below_the_floor, release_of, selecting, series_below, with_floor
from .stepping import Stepping, likeliest_libraries
from .trials import Trials, fails_in_a_librarys_import

_MOST_LIFTS = 4

Holds = dict[str, Version]
"""For each library that is held back, a release of the series that it is held at."""


@dataclass
class PinSearch:
    trials: Trials
    good: Environment
    tests_passed: int = 0
    """In the good environment."""
    is_exact: bool = False
    """Whether a hold keeps out the later releases of its own series too."""

    def first_try(self) -> tuple[Holds, Attempt]:
        """The best of a few sets that hold libraries just as they were."""
        holds: Holds = {}
        furthest, starts = self.trials.base, self._starts()
        while starts and not self.suffices(furthest):
            together, starts = starts[: self.trials.width], starts[self.trials.width :]
            self._each(together)
            for start, trial in map(self._loadable, together):
                if trial and self.trials.is_further(trial, furthest):
                    holds, furthest = start, trial
        return holds, furthest

    def suffices(self, trial: Attempt) -> bool:
        return trial.passed or (trial.tests is not None and 0 < self.tests_passed <= trial.tests.passed)

    def refined(self, holds: Holds, furthest: Attempt) -> tuple[Attempt, list[str]]:
        """The trial that got furthest, and the libraries that it holds back. With none, a pin is no help."""
        if not self.suffices(furthest):
            holds, furthest = self._fewest(holds, furthest)
            stepping = Stepping(self.trials, dict(zip(holds, self._bounds(holds), strict=True)))
            furthest = stepping.run(furthest)
            holds = {name: Version(furthest.environment.versions[name]) for name in stepping.bounds}
        return self.loosened(holds, furthest)

    def loosened(self, holds: Holds, furthest: Attempt) -> tuple[Attempt, list[str]]:
        """As `refined`, but getting no further than it has."""
        holds, furthest = self._fewest(holds, furthest)
        for name in list(holds):
            holds, furthest = self._loosest(name, holds, furthest)
        return furthest, list(holds)

    def suspects(self) -> Holds:
        """The libraries that the failure points at, and no others."""
        libraries = likeliest_libraries(self.trials.base, self.trials) or self._imported_where_it_fails()
        return self._resolvable(self._as_it_was(libraries))

    def _imported_where_it_fails(self) -> list[str]:
        """For a fault that was found with no crash, such as by the type checker."""
        base, files = self.trials.base, self.trials.files
        paths = {place.path for check in base.unmet for place in check.places}.intersection(files.python)
        modules = {found.module.partition(".")[0] for path in paths for found in imports_in(files.text(path))}
        providers = self.trials.environments.providers(base.environment) if modules else {}
        return sorted({providers[module] for module in modules & providers.keys()} & base.environment.versions.keys())

    def environment(self, holds: Holds) -> Environment:
        return self.trials.bounded(self._bounds(holds))

    def _starts(self) -> list[Holds]:
        """An old test runner seldom runs on a new Python, so it is held back last."""
        suspects = self.suspects()
        everything = suspects | self._as_it_was(list(self.trials.base.environment.versions))
        plugins = [name for name in everything if name.startswith("pytest-")]
        runner = self.trials.environments.resolve(["pytest", *plugins]).versions
        libraries = {name: version for name, version in everything.items() if name not in runner}
        starts = [suspects, self._resolvable(libraries), self._resolvable(everything)]
        return [holds for number, holds in enumerate(starts) if holds and holds not in starts[:number]]

    def _loadable(self, holds: Holds) -> tuple[Holds, Attempt | None]:
        """A held library that fails as it is imported is too old for this Python, or for one that had to be newer."""
        lifted: set[str] = set()
        trial = self._each([holds])[0]
        for _ in range(_MOST_LIFTS):
            if not (len(holds) > 1 and trial and trial.crash and fails_in_a_librarys_import(trial)):
                break
            providers = self.trials.environments.providers(trial.environment)
            on_the_stack = (providers.get(module_of(frame)) for frame in reversed(trial.crash.frames))
            culprit = next((name for name in on_the_stack if name and name in holds), None)
            if culprit is None:
                break
            version, others = holds[culprit], {name: held for name, held in holds.items() if name != culprit}
            next_series = {} if culprit in lifted else self._from(culprit, f"{version.major}.{version.minor + 1}")
            lifted.add(culprit)
            holds = self._resolvable(next_series | others)
            trial = self._each([holds])[0]
        return holds, trial

    def _from(self, name: str, lowest: str) -> Holds:
        """The first release from `lowest` on that has a wheel for this Python, unless that is the installed one."""
        nearest = release_of(name, f">={lowest}", self.trials.environments, "--resolution=lowest")
        installed = Version(self.trials.base.environment.versions[name])
        return {name: nearest} if nearest and nearest < installed else {}

    def _as_it_was(self, names: list[str]) -> Holds:
        base = self.trials.base
        holds: Holds = {}
        for name in names:
            installed = Version(base.environment.versions[name])
            then = Version(self.good.versions.get(name, str(installed)))
            if then < installed and not is_below_the_floor(name, then, installed, base.project.requirements):
                # A resolver takes a pre-release only where nothing else will do.
                holds |= {name: then} if then.is_prerelease else self._from(name, then.public)
        return holds

    def _resolvable(self, holds: Holds) -> Holds:
        """Of holds that conflict, the later ones go."""
        while holds and (error := self.environment(holds).error):
            blamed = named_in(error, list(holds)) or list(holds)
            holds = {name: version for name, version in holds.items() if name != blamed[-1]}
        return holds

    def _fewest(self, holds: Holds, goal: Attempt) -> tuple[Holds, Attempt]:
        """What the project lists is let go last, as it may imply the rest."""
        listed = names_of(self.trials.base.project.requirements)
        holds, goal = self._without([name for name in holds if name not in listed], holds, goal)
        return self._without([name for name in holds if name in listed], holds, goal)

    def _without(self, names: list[str], holds: Holds, goal: Attempt) -> tuple[Holds, Attempt]:
        """Lets go of as many of these as are not needed, and of many at once where it can."""
        groups = _halves(names) or [[name] for name in names]
        while groups and len(holds) > 1 and not self.trials.is_out_of_time:
            together, groups = groups[: self.trials.width], groups[self.trials.width :]
            rests = [{name: holds[name] for name in holds if name not in group} for group in together]
            before = holds
            for group, rest, trial in zip(together, rests, self._each(rests), strict=True):
                if not (trial and self.trials.is_as_far(trial, goal)):
                    groups += _halves(group)
                elif holds is before:
                    holds, goal = rest, trial
                else:  # it can go alone, which does not show that both can
                    groups.insert(0, group)
        return holds, goal

    def _loosest(self, name: str, holds: Holds, goal: Attempt) -> tuple[Holds, Attempt]:
        installed, held = Version(self.trials.base.environment.versions[name]), holds[name]
        if self.trials.is_out_of_time:
            return holds, goal
        earlier = series_below(name, installed, self.trials.environments)
        between = list(takewhile(lambda version: version.release[:2] > held.release[:2], earlier))
        while between:
            middle = len(between) // 2
            looser = holds | {name: between[middle]}
            trial = self._each([looser])[0]
            if trial and self.trials.is_as_far(trial, goal):
                holds, goal, between = looser, trial, between[:middle]
            else:
                between = between[middle + 1 :]
        return holds, goal

    def _each(self, choices: list[Holds]) -> list[Attempt | None]:
        labels = [_described(holds) for holds in choices]
        labelled = {label: self.environment(holds) for label, holds in zip(labels, choices, strict=True)}
        trials = dict(zip(labelled, self.trials.each(labelled), strict=True))
        return [trials[label] for label in labels]

    def _bounds(self, holds: Holds) -> list[str]:
        bounds = {name: self.trials.bound(name, version) for name, version in holds.items()}
        if self.is_exact:
            bounds = {name: selecting(bound, holds[name], self.trials.environments) for name, bound in bounds.items()}
        return [with_floor(bound, holds[name]) for name, bound in bounds.items()]


def _halves(names: list[str]) -> list[list[str]]:
    middle = len(names) // 2
    return [names[middle:], names[:middle]] if middle else []


def _described(holds: Holds) -> str:
    series = [f"{name} {version.major}.{version.minor}" for name, version in holds.items()]
    return ", ".join(series) or "the newest releases"
