"""Whether a failure may come from a lock or a pin that has fallen behind."""

from dataclasses import replace

from packaging.version import Version

from ..dependencies.base import Dependencies
from ..dependencies.bounds import raised
from ..dependencies.locks.installing import resolved
from ..dependencies.resolving import named_in
from ..judging.suspects import looks_like_drift, module_of, suspect_libraries
from ..sandbox.environments import Environments
from ..state.attempt import Attempt
from ..state.requirements import merged, name_of, parse_requirement
from .series import release_of
from .trials import fails_in_a_librarys_import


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


def raised_pins(attempt: Attempt, dependencies: Dependencies, environments: Environments) -> list[str]:
    """A pinned library fails on a newer release of what it depends on. Its own later releases have caught up."""
    crash, declared = attempt.crash, dependencies.declared
    if not (crash and crash.frames and (looks_like_drift(attempt) or fails_in_a_librarys_import(attempt))):
        return []
    providers, requirements = environments.providers(attempt.environment), attempt.project.requirements
    on_the_stack = {providers.get(module_of(frame)) for frame in crash.frames if not crash.frames[-1].own}
    bounds = []
    for text in declared.requirements:
        name, allowed = name_of(text), parse_requirement(text).specifier
        if name not in on_the_stack or name.startswith("pytest"):
            continue
        installed = Version(attempt.environment.versions[name])
        same_major = f"<{installed.major + 1}" if installed.major else f"<0.{installed.minor + 1}"
        newer = release_of(name, same_major, environments)
        if newer and newer > installed and newer not in allowed:
            bounds.append(raised(text, newer, newer))
    return [
        new for new in bounds if not environments.resolve(merged(requirements, [new], []), declared.constraints).error
    ]
