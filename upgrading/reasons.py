"""Why each package is held back: what the upgraded project does when just that one is let go."""

from ..diagnosis.failures import describe
from ..diagnosis.trials import Clock, Trials
from ..judging.monitor import Monitor
from ..state.attempt import Attempt
from ..state.diagnosis import Failure
from ..state.history import History
from ..state.requirements import name_of
from ..state.upgrade import Hold, Upgrade
from ..workspace.files import ProjectFiles
from .outcome import holding_bounds
from .swapping import with_releases


def holds_of(
    best: Attempt, files: ProjectFiles, history: History, monitor: Monitor, upgrade: Upgrade
) -> dict[str, Hold]:
    """A package for which there was no time, or whose release does not install, is left out."""
    trials = Trials(best, files, monitor, history, Clock(monitor.spec.options.search_seconds))
    names = list(dict.fromkeys(map(name_of, holding_bounds(best, upgrade))))
    pins = [f"{name}=={upgrade.targets[name]}" for name in names]
    freed = {pin.replace("==", " "): with_releases(best.environment, [pin], trials) for pin in pins}
    holds = {}
    for name, trial in zip(names, trials.each(freed), strict=True):
        if trial:
            holds[name] = _hold(name, trial, best, files, history)
    return holds


def _hold(name: str, trial: Attempt, best: Attempt, files: ProjectFiles, history: History) -> Hold:
    held, tried = best.environment.versions, trial.environment.versions
    needs = [
        f"{other} {tried[other]}" for other in held if other != name and tried.get(other, held[other]) != held[other]
    ]
    if trial.passed:
        return Hold(needs=needs)
    failure = describe(trial, files)
    failed = trial.tests.having("failed") if trial.tests else set()
    migrations = _migrations_for(failure, history)
    return Hold(
        needs=needs,
        failure=failure,
        failed_tests=sorted(failed & best.passing),
        changed_output=_changed_output(trial),
        was_migrated=bool(migrations),
        changed_by_migration=next(filter(None, (_changed_output(one) for one in migrations if one.rejected)), ""),
    )


def _migrations_for(failure: Failure, history: History) -> list[Attempt]:
    """The attempts that were made to repair this same failure."""
    migrations = []
    for attempt in history.attempts:
        if attempt.repair is None or not attempt.repair.result.edits:
            continue
        diagnosis = history.diagnosis(attempt.repair.base)
        if diagnosis and diagnosis.of(attempt.repair.cause).failure.signature == failure.signature:
            migrations.append(attempt)
    return migrations


def _changed_output(attempt: Attempt) -> str:
    return next((check.detail for check in attempt.unmet if check.criterion.kind == "reference"), "")
