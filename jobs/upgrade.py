"""`sage upgrade`: attempt 1 must work, and is the standard. Attempt 2 is the same code with its bounds raised."""

import difflib
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from packaging.utils import canonicalize_name

from ..diagnosis.trials import Clock, Trials
from ..sandbox.interpreter import find_interpreter
from ..services import Services
from ..state.attempt import Attempt
from ..state.diagnosis import Reference
from ..state.errors import InputError
from ..state.options import Options
from ..state.requirements import names_of
from ..state.run import Delivery, RunState, Update
from ..state.upgrade import Upgrade
from ..upgrading.declaring import Declaring
from ..upgrading.floors import needed_floors
from ..upgrading.holding_back import held_back
from ..upgrading.outcome import is_in_vain, reported
from ..upgrading.reasons import holds_of
from ..upgrading.stages import earlier_stages
from ..upgrading.unchecked import about_code_that_never_ran, about_packages_that_never_loaded
from ..workspace.files import ProjectFiles
from .job import AfterBaseline, Job

_SEARCH_SECONDS = 1800


class UpgradeJob(Job):
    original_must_work = True
    excuses_old_failures = True
    searches_before_a_pin = True
    if_unchanged = "There is nothing to upgrade"

    def options(self, asked: Options) -> Options:
        """A search that ends early holds back packages that could have moved."""
        is_given = "search_seconds" in asked.model_fields_set
        return asked if is_given else asked.model_copy(update={"search_seconds": _SEARCH_SECONDS})

    def opened(self, state: RunState, packages: Sequence[str], files: ProjectFiles) -> RunState:
        if not state.options.policy.compares_attempts:
            raise InputError("sage upgrade is no part of the published method; leave out --strategy paper.")
        dependencies = self.dependencies(files, state.spec)
        known = names_of(dependencies.settled().requirements)
        known |= {package.name for package in dependencies.lock.packages} if dependencies.lock else set()
        names = [str(canonicalize_name(name.strip())) for name in packages]
        if unknown := [name for name in names if name not in known]:
            near = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(unknown[0], known, 1))
            raise InputError(f"{unknown[0]} is not the name of a package that the project requires or locks.{near}")
        return state.model_copy(update={"upgrade": Upgrade(packages=names)})

    def with_another_python(self, state: RunState, own_python: Callable[[], str | None]) -> RunState:
        own = _upgrade(state).own_python or own_python()
        upgrade = _upgrade(state).model_copy(update={"moves_python": True, "own_python": own})
        return state.model_copy(update={"upgrade": upgrade})

    def services_for_the_original(self, state: RunState, services: Services) -> Services:
        if not _upgrade(state).moves_python:
            return services
        environments = services.executor.environments
        python = find_interpreter(_upgrade(state).own_python, environments.uv).version
        return replace(services, executor=replace(services.executor, environments=environments.on(python)))

    def after_baseline(self, state: RunState) -> AfterBaseline:
        return "upgrader"

    def search_for_a_pin(self, best: Attempt, state: RunState, services: Services) -> Reference | None:
        return held_back(best, services.files(best.project), state.history, services.monitor(state), _upgrade(state))

    def is_in_vain(self, best: Attempt, state: RunState) -> bool:
        return is_in_vain(best, state.attempt(1), _upgrade(state))

    def with_final_bounds(self, best: Attempt, state: RunState, services: Services) -> ProjectFiles:
        if best.number == 1:
            return super().with_final_bounds(best, state, services)
        return _declaring(best, state, services).for_releases(best.environment)

    def confirmed(self, best: Attempt, state: RunState, services: Services) -> Update:
        if best.number == 1:
            return super().confirmed(best, state, services)
        files, monitor = services.files(best.project), services.monitor(state)
        holds = holds_of(best, files, state.history, monitor, _upgrade(state))
        gaps = about_packages_that_never_loaded(best, state.attempt(1), files, monitor)
        gaps += about_code_that_never_ran(best, state.attempt(1), files, monitor)
        declaring = _declaring(best, state, services)
        found = {
            "holds": holds,
            "requirements": declaring.for_releases(best.environment).project.requirements,
            "stages": earlier_stages(declaring, _trials(best, state, services)) if services.settings.branch else [],
        }
        return super().confirmed(best, state, services) | {
            "upgrade": _upgrade(state).model_copy(update=found),
            "delivery": state.delivery and state.delivery.model_copy(update={"gaps": gaps}),
        }

    def reported(self, delivery: Delivery, state: RunState, services: Services) -> Update:
        files = services.files(state.attempt(delivery.attempt).project)
        return reported(delivery, files, state.spec, state.history, _upgrade(state))


def _declaring(best: Attempt, state: RunState, services: Services) -> Declaring:
    declaring = Declaring(best, services.files(best.project), state.history, state.spec, _upgrade(state))
    floors = needed_floors(declaring.for_releases(best.environment), _trials(best, state, services))
    return replace(declaring, floors=floors)


def _trials(best: Attempt, state: RunState, services: Services) -> Trials:
    """What the result needs is no search, and has no time limit."""
    return Trials(best, services.files(best.project), services.monitor(state), state.history, Clock(math.inf))


def _upgrade(state: RunState) -> Upgrade:
    assert state.upgrade is not None
    return state.upgrade


JOB = UpgradeJob()
