"""Whether changed requirements still resolve on every Python that the project declares."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from ...sandbox.environments import Environments
from ...state.text import shorten
from ...workspace.files import ProjectFiles
from ..base import Dependencies
from ..manifests import Declared, read_declared

_OLDEST_FOR_UV = 7


def range_faults(dependencies: Dependencies, original: ProjectFiles, environments: Environments) -> Iterator[str]:
    if not dependencies.declared.python or not dependencies.files.changed_from(original):
        return
    script = dependencies.files.project.entry_point or None
    now, before = (read_declared(files, script) for files in (dependencies.files, original))
    if now.requirements == before.requirements or not now.python:
        return
    for python in _older_pythons(now.python, environments.interpreter.version):
        error = _error(now, python, environments)
        if "satisfy Python" in error and not _error(
            replace(now, requirements=before.requirements), python, environments
        ):
            reason = shorten(" ".join((error.partition("cause: ")[2] or error).split()), 500)
            yield f"The new requirements do not install on Python {python}, which the project supports: {reason}"
            return


def poetrys_ceilings(dependencies: Dependencies, requirements: Sequence[str], environments: Environments) -> list[str]:
    """Constraints. Poetry locks one release for all of a project's Pythons, so none may need a later one."""
    declared, lock, python = dependencies.declared, dependencies.lock, environments.interpreter.version
    older = _older_pythons(declared.python, python) if declared.python and lock and lock.path == "poetry.lock" else []
    if lock is None or not older:
        return []
    newest = environments.resolve(requirements, declared.constraints).versions
    there = environments.resolve(requirements, declared.constraints, f"--python-version={older[0]}").versions
    locked = lock.versions(python)
    return [
        f"{name}<={max(map(Version, [version, *locked.get(name, [])])).public}"
        for name, version in there.items()
        if Version(version) < Version(newest.get(name, version))
    ]


def _older_pythons(declared: str, in_use: str) -> list[str]:
    """The oldest release of each older minor version in the range. No list says what the newer ones will need."""
    allowed, running = SpecifierSet(declared), Version(in_use)
    if running not in allowed:  # the user has chosen to leave it
        return []
    minors = ([f"3.{minor}.{patch}" for patch in range(30)] for minor in range(_OLDEST_FOR_UV, running.minor))
    return [python for releases in minors if (python := next(iter(allowed.filter(releases)), None))]


def _error(declared: Declared, python: str, environments: Environments) -> str:
    return environments.resolve(declared.requirements, declared.constraints, f"--python-version={python}").error
