"""An upgrade in steps that each pass: first what needs no edit, then each migration with the packages that it frees."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from ..dependencies.existing import ExistingDependencies
from ..dependencies.locks.installing import resolved
from ..diagnosis.trials import Trials
from ..state.project import Environment
from ..state.requirements import name_of, names_of
from ..state.text import some_of
from ..state.upgrade import Stage
from .declaring import Declaring
from .floors import needed_floors
from .swapping import with_releases

Waiting = frozenset[str]
"""The packages that are still at their old releases."""


def earlier_stages(final: Declaring, trials: Trials) -> list[Stage]:
    """All but the last, which is the result. A migration that frees nothing by itself goes with the next."""
    history, then, now = final.history, final.history.attempt(1).environment, final.attempt.environment
    first, *later = history.repairs(final.attempt)
    migrations = [step for step in later if step.repair and not step.repair.is_pin]
    waiting = frozenset(name for name, old in then.versions.items() if now.versions.get(name, old) != old)
    if not final.original.lock:  # nothing would hold an indirect one
        waiting &= names_of(final.original.declared.requirements)
    stages: list[Stage] = []
    for step in [first, *migrations][:-1] if then.python == now.python else ():
        files = final.files.of(step.project)
        declaring = replace(final, attempt=step, files=files, floors=[])
        own = Trials(step, files, trials.monitor, history, trials.clock)
        releases = cache(partial(_releases, declaring=declaring, target=now, trials=own))
        rest = _fewest(waiting, partial(_passes, releases=releases, trials=own), is_known_to_pass=step is first)
        if not rest or rest == waiting or releases(rest) == then:
            continue
        environment = releases(rest)
        passed = own.one("this step", environment)
        if passed and (stage := _stage(declaring, environment, Trials(passed, files, own.monitor, history, own.clock))):
            stages, waiting = [*stages, stage], rest
    return stages


def _fewest(waiting: Waiting, passes: Callable[[Waiting], bool], is_known_to_pass: bool) -> Waiting:
    """Migrated code may run only once its own package has moved."""
    if not (is_known_to_pass or passes(waiting)):
        freed = next((waiting - {name} for name in sorted(waiting) if passes(waiting - {name})), None)
        return waiting if freed is None else _fewest(freed, passes, is_known_to_pass=True)
    groups = [sorted(waiting)]
    while groups:
        group = groups.pop()
        if group and passes(waiting.difference(group)):
            waiting = waiting.difference(group)
        elif len(group) > 1:
            groups += [group[len(group) // 2 :], group[: len(group) // 2]]
    return waiting


def _passes(waiting: Waiting, releases: Callable[[Waiting], Environment], trials: Trials) -> bool:
    trial = trials.one(
        f"all but {some_of(sorted(waiting), 5)}" if waiting else "all the new releases", releases(waiting)
    )
    return trial is not None and trial.passed


def _releases(waiting: Waiting, declaring: Declaring, target: Environment, trials: Trials) -> Environment:
    old = [pin for pin in declaring.history.attempt(1).environment.pins if name_of(pin) in waiting]
    environment = with_releases(target, old, trials)
    if environment.error or declaring.original.lock:
        return environment
    return resolved(ExistingDependencies(declaring.for_releases(environment), declaring.spec), trials.environments)


def _stage(declaring: Declaring, environment: Environment, trials: Trials) -> Stage | None:
    """None if its lock cannot be made."""
    floors = needed_floors(declaring.for_releases(environment), trials)
    files = replace(declaring, floors=floors).for_releases(environment)
    locks = trials.monitor.locks_for(files, environment)
    if locks.refusals or locks.to_do:
        return None
    return Stage(
        attempt=declaring.attempt.number, project=files.with_text(locks.texts).project, environment=environment
    )
