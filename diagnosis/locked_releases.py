"""Whether a failure may come from a lock that has fallen behind the project."""

from dataclasses import replace

from ..dependencies.base import Dependencies
from ..dependencies.locks.installing import resolved
from ..dependencies.resolving import named_in
from ..sandbox.environments import Environments
from ..state.attempt import Attempt
from .suspects import suspect_libraries


def locked_behind(attempt: Attempt, dependencies: Dependencies, environments: Environments) -> list[str]:
    """The locked packages at fault whose newer releases the project's requirements allow."""
    locked, files = dependencies.locked(environments.interpreter.version), dependencies.files
    if not locked:
        return []
    if attempt.environment.error:
        suspects = named_in(attempt.environment.error, list(locked))
    else:
        suspects = suspect_libraries(attempt, environments.providers(attempt.environment))
    if not (suspects := [name for name in suspects if name in locked]):
        return []
    freed = replace(dependencies, files=files.updated(unlocked=[*files.project.unlocked, *suspects]))
    versions = resolved(freed, environments).versions
    return [name for name in suspects if versions.get(name, locked[name]) != locked[name]]
