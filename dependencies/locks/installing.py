"""The environment of a project: exactly its locked releases, or as few others as its requirements force."""

from collections.abc import Iterator

from ...sandbox.environments import Environments
from ...state.errors import InputError
from ...state.project import Environment
from ...state.requirements import name_of, names_of, parse_requirement
from ..base import Dependencies
from ..manifests.declarations import holds
from ..resolving import named_in
from .ceilings import Ceilings
from .least_change import resolve_with_least_change
from .origins import out_of_reach


def environment_for(dependencies: Dependencies, environments: Environments) -> Environment:
    environment = resolved(dependencies, environments)
    return environment if environment.error else environments.installed(environment)


def resolved(dependencies: Dependencies, environments: Environments) -> Environment:
    """A package that the lock takes from somewhere that SAGE does not is an error, if the project needs it."""
    project, constraints, lock = dependencies.files.project, dependencies.declared.constraints, dependencies.lock
    ceilings = Ceilings(dependencies, project.requirements, environments, asks_poetry=bool(project.unlocked))
    if lock is None:
        return environments.resolve(project.requirements, [*constraints, *ceilings.reasons])
    python, barred = environments.interpreter.version, sorted(out_of_reach(lock, environments))
    constraints = [*constraints, *(f"{name}<0" for name in barred)]
    pins = [f"{name}=={version}" for name, version in dependencies.locked(python).items() if name not in barred]
    if project.unlocked or any(unlike_the_lock(dependencies, python)):
        constraints += ceilings.reasons
        environment = resolve_with_least_change(pins, project.requirements, constraints, environments)
    else:
        environment = environments.resolve(project.requirements, [*constraints, *pins])
        if environment.error and lock.paths and names_of(project.requirements) - names_of(pins):
            environment = resolve_with_least_change(pins, project.requirements, constraints, environments)
    if needed := named_in(environment.error, barred):
        error = (
            f"{lock.path} takes {needed[0]} from a repository, a URL, a folder or an index that your settings do not "
            "name, and SAGE does not install a public package in its place. For an index, set UV_INDEX to its address."
        )
        return Environment(python=python, error=error)
    return environment


def check_sources(dependencies: Dependencies, environments: Environments) -> None:
    """Raises InputError if the project as it came needs such a package, which no repair would mend."""
    if dependencies.lock and out_of_reach(dependencies.lock, environments):
        error = resolved(dependencies, environments).error
        if error.startswith(dependencies.lock.path):
            raise InputError(error)


def unlike_the_lock(dependencies: Dependencies, python: str) -> Iterator[str]:
    """The requirements that the lock has no fitting release for. A compiled file need not have every package."""
    is_partial = dependencies.lock is not None and bool(dependencies.lock.paths)
    declared, locked = dependencies.declared, dependencies.locked(python)
    overridden = names_of(declared.sourcing.overrides)
    for text in (*declared.requirements, *declared.constraints):
        requirement = parse_requirement(text)
        version = locked.get(name_of(text))
        may_be_absent = is_partial or text in declared.constraints
        fits = requirement.specifier.contains(version, prereleases=True) if version else may_be_absent
        if not fits and name_of(text) not in overridden and holds(requirement.marker, python):
            yield text
