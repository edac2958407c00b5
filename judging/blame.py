"""Whether a migration changed the results, or another package of the same upgrade did."""

from ..dependencies.bounds import opened
from ..dependencies.locks.least_change import resolve_with_least_change
from ..state.attempt import Attempt
from ..state.history import History
from ..workspace.files import ProjectFiles
from .monitor import Monitor
from .references import departure_from_reference
from .suspects import suspect_libraries


def acquitted(attempt: Attempt, files: ProjectFiles, history: History, monitor: Monitor) -> Attempt:
    """It is no longer rejected if the results are the same when only the library that it migrates to has moved."""
    if not (attempt.rejected and attempt.repair and monitor.spec.job.original_must_work) or attempt.live:
        return attempt
    base = history.attempt(attempt.repair.base).focused(attempt.repair.cause)
    if base.environment.error:
        return attempt
    environments, versions = monitor.executor.environments, attempt.environment.versions
    at_fault = suspect_libraries(base, environments.providers(base.environment))[:1]
    requirements = [opened(text, None) for text in attempt.project.requirements]
    moved = [f"{name}=={versions[name]}" for name in at_fault if name in versions]
    alone = resolve_with_least_change(history.attempt(1).environment.pins, requirements, moved, environments)
    if alone == attempt.environment:
        return attempt
    trial = monitor.run(files, environments.installed(alone), "off").model_copy(update={"repair": attempt.repair})
    is_innocent = trial.stage == "finished" and not departure_from_reference(trial, history, files.bodies.get).rejected
    return attempt.model_copy(update={"rejected": ""}) if is_innocent else attempt
