"""The last date on which a project worked, with every package as it was then, on the Python of that time."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from ..dependencies.resolving import named_in
from ..judging.ranking import rank
from ..sandbox.environments import Environments
from ..sandbox.interpreter import minor_of
from ..state.attempt import Attempt
from ..state.errors import InputError
from ..state.project import Environment
from ..state.requirements import merged, name_of, parse_requirement, unpinned
from .series import release_of
from .trials import Trials

_OLDEST_PYTHON = 8
"""The minor version. uv and SAGE's probe go no further back."""
_FIRST_YEAR = 2018
_MOST_ADJUSTMENTS = 8
_HALVINGS = 2


def python_of(day: datetime.date) -> int:
    """Python 3.N comes out in October of 2011 + N. A year later, libraries have wheels for it."""
    return max(day.year - 2012 - (day.month < 10), _OLDEST_PYTHON)


def yearly_dates(today: datetime.date) -> list[datetime.date]:
    """The newest first. They are the same from one day to the next, so their environments stay cached."""
    days = (datetime.date(year, 10, 1) for year in range(today.year, _FIRST_YEAR - 1, -1))
    return [day for day in days if day < today]


@dataclass
class DateSearch:
    trials: Trials
    today: datetime.date = field(default_factory=datetime.date.today)
    tried: dict[datetime.date, Attempt] = field(default_factory=dict)
    _missing_pythons: set[int] = field(default_factory=set)

    def last_good(self, is_drift: bool) -> datetime.date | None:
        """The newest date on which the project gets as far as on any. None if it gets no further than today."""
        dates = yearly_dates(self.today)
        if not is_drift and not self._was_ever_different(dates):
            return None
        while dates and not any(trial.passed for day, trial in self.tried.items() if day >= dates[0]):
            self._try(dates[: self.trials.width])
            dates = dates[self.trials.width :]
        self._close_in()
        better = [day for day in sorted(self.tried, reverse=True) if self._is_better(self.tried[day], self.trials.base)]
        best = better[0] if better else None
        for day in better:
            if best and self._is_better(self.tried[day], self.tried[best]):
                best = day
        return best

    def on_the_way_to(self, best: datetime.date) -> Environment | None:
        """The newest in which the project gets further than today, if that is not as far as on the best day."""
        for day in sorted(self.tried, reverse=True):
            if self._is_better(self.tried[day], self.trials.base):
                return self.tried[day].environment if self._is_better(self.tried[best], self.tried[day]) else None
        return None

    def _was_ever_different(self, dates: list[datetime.date]) -> bool:
        """A fault that was just the same two years ago, and seven, is the project's own.

        Where the older environment cannot be installed, the oldest that can stands in for it.
        """
        self._try([dates[2], dates[7]])
        for older, newer in pairwise(dates[7:2:-1]):
            if older in self.tried:
                break
            self._try([newer])
        return any(_outcome(trial) != _outcome(self.trials.base) for trial in self.tried.values())

    def _close_in(self) -> None:
        """A library warns in the months before it removes something, which a step of a year can miss."""
        known = {self.today: self.trials.base} | self.tried
        for _ in range(_HALVINGS):
            middles = []
            for newer, older in pairwise(sorted(known, reverse=True)):
                if self._is_better(known[older], known[newer]) and not _warns_of_more(known[older], known[newer]):
                    middles.append((older + (newer - older) / 2).replace(day=1))
            self._try([day for day in middles if day not in known])
            known |= self.tried

    def _is_better(self, trial: Attempt, other: Attempt) -> bool:
        """An old environment may fail tests that pass today, and still show how the failing ones worked."""
        if trial.tests and other.tests and not (trial.passed or other.passed):
            today = self.trials.base.passing
            if (mended := len(trial.passing - today)) != (by_the_other := len(other.passing - today)):
                return mended > by_the_other
        return self.trials.is_further(trial, other)

    def _try(self, dates: list[datetime.date]) -> None:
        if self.trials.is_out_of_time:
            return
        labelled = {}
        for day in dates:
            environment = self._as_of(day)
            labelled[f"the packages of {day} on Python {minor_of(environment.python)}"] = environment
        for day, trial in zip(dates, self.trials.each(labelled), strict=True):
            if trial:
                self.tried[day] = trial

    def _as_of(self, day: datetime.date) -> Environment:
        """A bound that nothing met on that day is dropped. A package with no wheel yet gets its first one."""
        environments, base = self._python_for(day), self.trials.base
        requirements = base.project.requirements
        later: dict[str, str] = {}
        dated = f"--exclude-newer={day}"
        for _ in range(_MOST_ADJUSTMENTS):
            spared = [f"--exclude-newer-package={name}=false" for name in later]
            wanted = merged(requirements, list(later.values()), [])
            environment = environments.resolve(wanted, self.trials.constraints, dated, *spared)
            before = requirements, dict(later)
            for text in named_in(environment.error, merged(list(base.environment.versions), requirements, [])):
                name, specifier = name_of(text), str(parse_requirement(text).specifier)
                if name in later or release_of(name, specifier, environments, dated):
                    continue
                if release_of(name, "", environments, dated):
                    requirements = merged(requirements, [unpinned(text)], [])
                elif first := next(self._first_wheel(name, specifier, environments), None):
                    later[name] = f"{unpinned(text)}=={first}"
            if before == (requirements, later):
                break
        return environment

    def _first_wheel(self, name: str, specifier: str, environments: Environments) -> Iterator[str]:
        """An index that gives no dates has nothing on any day, and its packages stay as they are."""
        if not release_of(name, "", environments, f"--exclude-newer={self.today}"):
            yield from filter(None, [self.trials.base.environment.versions.get(name)])
        for allowed in (specifier, ""):
            if found := release_of(name, allowed, environments, "--resolution=lowest"):
                yield str(found)

    def _python_for(self, day: datetime.date) -> Environments:
        """That of its time or, if it cannot be had, the next. Never a newer one than the project's."""
        own = self.trials.environments
        for minor in range(python_of(day), int(own.interpreter.version.split(".")[1])):
            if minor not in self._missing_pythons:
                try:
                    return own.on(f"3.{minor}")
                except InputError:
                    self._missing_pythons.add(minor)
        return own


def _outcome(attempt: Attempt) -> tuple[object, ...]:
    """Without the words of the error, which Python and libraries rephrase."""
    crash = attempt.crash
    return rank(attempt)._replace(reach=0), attempt.passing, crash and (crash.exception, crash.place)


def _warns_of_more(older: Attempt, newer: Attempt) -> bool:
    def about_the_project(attempt: Attempt) -> set[str]:
        return {warning.message for warning in attempt.observations.warnings if warning.frame and warning.is_advice}

    return bool(about_the_project(older) - about_the_project(newer))
