"""Trial runs of one project in other environments: each made once, side by side, until the time is up."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial

from packaging.version import Version

from ..dependencies.locks.least_change import resolve_with_least_change
from ..dependencies.needs import dependencies_of
from ..judging.monitor import Monitor
from ..judging.older_world import against_the_older_world
from ..judging.ranking import lost_checks, rank
from ..judging.reach import reach_after
from ..judging.references import departure_from_reference, working_reference
from ..judging.worlds import World
from ..sandbox.environments import Environments
from ..state.attempt import Attempt, Repair
from ..state.history import History
from ..state.project import Environment
from ..state.replies import FeedbackResult
from ..state.requirements import merged, name_of, names_of
from ..state.text import shorten
from ..threads import in_background
from ..workspace.files import ProjectFiles
from .series import bound_for

_MOST_AT_ONCE = 4


@dataclass
class Clock:
    seconds: float
    began: float = field(default_factory=time.monotonic)

    @property
    def spent(self) -> float:
        return time.monotonic() - self.began

    @contextmanager
    def stopped(self) -> Iterator[None]:
        since = time.monotonic()
        yield
        self.began += time.monotonic() - since


@dataclass
class Trials:
    base: Attempt
    """The failed attempt whose files are tried."""
    files: ProjectFiles
    monitor: Monitor
    history: History
    clock: Clock
    _made: dict[tuple[str, ...], Attempt | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._made[_identity(self.base.environment)] = self.base
        self.monitor = self.monitor.as_needed_by(self.base)

    @property
    def environments(self) -> Environments:
        return self.monitor.executor.environments

    @cached_property
    def constraints(self) -> list[str]:
        return dependencies_of(self.files, self.monitor.spec).declared.constraints

    @cached_property
    def _locked(self) -> list[str]:
        has_a_lock = dependencies_of(self.files, self.monitor.spec).locked(self.environments.interpreter.version)
        return self.base.environment.pins if has_a_lock else []

    @property
    def is_out_of_time(self) -> bool:
        return self.clock.spent >= self.clock.seconds

    @property
    def made(self) -> list[Attempt]:
        return [trial for trial in self._made.values() if trial and trial is not self.base]

    @property
    def width(self) -> int:
        """Without a network of its own, one trial could take another's port."""
        is_apart = self.environments.isolation == "bubblewrap" and not self.monitor.executor.has_network
        return min(os.cpu_count() or 1, _MOST_AT_ONCE) if is_apart else 1

    def bound(self, library: str, version: Version) -> str:
        installed = Version(self.base.environment.versions.get(library, str(version.major + 1)))
        return bound_for(library, version, installed, self.base.project.requirements, self.environments)

    def bounded(self, bounds: list[str]) -> Environment:
        """The project's requirements under these bounds, on its own Python."""
        requirements = merged(self.files.project.requirements, bounds, [])
        unheld = [pin for pin in self._locked if name_of(pin) not in names_of(bounds)]
        return resolve_with_least_change(unheld, requirements, self.constraints, self.environments)

    def one(self, label: str, environment: Environment) -> Attempt | None:
        return self.each({label: environment})[0]

    def each(self, labelled: Mapping[str, Environment]) -> list[Attempt | None]:
        """None for an environment that does not install, or for which there was no time."""
        untried = {_identity(found): label for label, found in labelled.items() if not found.error}
        labels = [label for identity, label in untried.items() if identity not in self._made]
        while labels and not self.is_out_of_time:
            together, labels = labels[: self.width], labels[self.width :]
            self.environments.observer.note(f"Trying {shorten('; '.join(together), 200)}.")
            environments = [labelled[label] for label in together]
            self._made |= dict.fromkeys(map(_identity, environments))
            for future in [in_background(partial(self._run, found)) for found in self._installed(environments)]:
                trial = future.result()
                self._made[_identity(trial.environment)] = trial
        return [None if found.error else self._made.get(_identity(found)) for found in labelled.values()]

    def is_further(self, trial: Attempt, other: Attempt) -> bool:
        """As a repair would be judged: one that breaks what passed, or changes the results, is no gain."""
        if trial.rejected or lost_checks(self.base, trial, ()):
            return False
        step = reach_after(other, trial, self.files, self.files) - other.reach
        if fails_in_a_librarys_import(trial) and not _loads_more(other, trial):
            step = min(step, 0)
        return rank(trial)._replace(reach=step) > rank(other)._replace(reach=0)

    def is_as_far(self, trial: Attempt, other: Attempt) -> bool:
        return self.is_further(trial, self.base) and not self.is_further(other, trial)

    def _installed(self, environments: list[Environment]) -> list[Environment]:
        """The clock stands meanwhile, so that a slow download does not change the result."""
        with self.clock.stopped():
            installing = [in_background(partial(self.environments.installed, found, False)) for found in environments]
            installed = [future.result() for future in installing]
        return [environment for environment in installed if not environment.error]

    def _run(self, environment: Environment) -> Attempt:
        if working_reference(self.base, self.history):  # it will be compared line by line
            trial = World(self.files, environment, self.monitor).watched()
        else:
            trial = self.monitor.run(self.files, environment, "all warnings")
        repair = Repair(origin="rule", base=self.base.number, result=FeedbackResult(root_cause=""))
        trial = trial.model_copy(update={"repair": repair})
        trial = departure_from_reference(trial, self.history, self.files.bodies.get)
        return against_the_older_world(trial, self.files, self.history, self.monitor)


def fails_in_a_librarys_import(attempt: Attempt) -> bool:
    frames = attempt.crash.frames if attempt.crash else []
    return any(frame.function == "<module>" and frame.path.startswith("<site-packages>") for frame in frames)


def _loads_more(base: Attempt, trial: Attempt) -> bool:
    """A library that no longer loads is no step forward, unless a later line of the project's imports it."""
    before, after = (attempt.crash.own_frames if attempt.crash else [] for attempt in (base, trial))
    return fails_in_a_librarys_import(base) and before != after


def _identity(environment: Environment) -> tuple[str, ...]:
    return environment.python, *sorted(environment.pins)
