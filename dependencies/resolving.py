"""Asking the resolver which pins to move and how little."""

import re
from collections.abc import Sequence
from dataclasses import replace

from packaging.version import InvalidVersion, Version

from ..sandbox.archives import lacking_wheels
from ..sandbox.environments import Environments
from ..state.project import Environment
from ..state.requirements import merged, name_of, names_of, parse_requirement, unpinned
from .existing import ExistingDependencies

_MOST_MOVES = 60


def named_in(text: str, requirements: Sequence[str]) -> list[str]:
    words = {re.sub(r"[-_.]+", "-", word).strip("-") for word in re.findall(r"[\w.-]+", text.lower())}
    return [requirement for requirement in requirements if name_of(requirement) in words]


def uninstallable(dependencies: ExistingDependencies, environments: Environments) -> list[str]:
    """The tools that the project can do without, and that do not install even alone."""
    requirements, constraints = dependencies.settled().requirements, dependencies.declared.constraints
    found: list[str] = []
    while error := environments.resolve([text for text in requirements if text not in found], constraints).error:
        # The user's pip could build what SAGE could not, so that is no fault of the project's list.
        dispensable = dependencies.dispensable(also_in_main_list="no usable wheels" in error)
        suspects = [text for text in named_in(error, dispensable) if text not in found]
        failing = [text for text in suspects if environments.resolve([text], constraints).error]
        if not failing:
            break
        found += failing
    return found


def implied(dependencies: ExistingDependencies, environments: Environments) -> list[str]:
    """What the tests import and the program's own requirements bring. A bound on it is not for the tests alone."""
    guessed = names_of(dependencies.test_tools()) - names_of([*dependencies.vouched_for, "pytest"])
    if not guessed:
        return []
    program = ExistingDependencies(dependencies.files, replace(dependencies.spec, command=""))
    brought = environments.resolve(program.declared.requirements, program.declared.constraints).versions
    return sorted(guessed & brought.keys())


def loosened_pins(
    requirements: list[str], constraints: list[str], error: str, environments: Environments
) -> list[list[str]]:
    """Sets of pins under which requirements that do not install would, the least drastic first."""
    found = []
    for blamed in _pinned(named_in(error, requirements))[:3]:
        pins = _loosen(requirements, constraints, blamed, environments)
        if pins and pins not in found:
            found.append(pins)
    return sorted(found, key=lambda pins: (len(_majors(pins) - _majors(requirements)), len(pins)))


def _majors(requirements: list[str]) -> set[tuple[str, str]]:
    majors = set()
    for text in requirements:
        majors |= {(name_of(text), bound.version.partition(".")[0]) for bound in parse_requirement(text).specifier}
    return majors


def _pinned(requirements: Sequence[str]) -> list[str]:
    return [text for text in requirements if parse_requirement(text).specifier]


def _loosen(requirements: list[str], constraints: list[str], blamed: str, environments: Environments) -> list[str]:
    """Move each pin that the resolver blames to the nearest series with a wheel and, if blamed again, free it."""
    moved: list[str] = []
    for _ in range(_MOST_MOVES):
        nearest = None if name_of(blamed) in moved else _nearest_with_wheel(blamed, environments)
        moved.append(name_of(blamed))
        requirements = merged(requirements, [nearest or unpinned(blamed)], [])
        environment = _with_few_builds(requirements, constraints, environments)
        if not environment.error:
            return [
                f"{name}=={environment.versions[name]}" for name in sorted(set(moved) & environment.versions.keys())
            ]
        suspects = _pinned(named_in(environment.error, requirements))
        if not suspects:
            break
        blamed = max(suspects, key=lambda text: name_of(text) == moved[-1])
    return []


def _with_few_builds(requirements: list[str], constraints: list[str], environments: Environments) -> Environment:
    """Builds start only for a package that has no wheel in any release, since no move would help that."""
    environment = environments.resolve(requirements, constraints, "--resolution=highest")
    if any(environments.resolve([name], (), "--no-deps").error for name in lacking_wheels(environment.error)):
        return environments.resolve(requirements, constraints)
    return environment


def _nearest_with_wheel(requirement: str, environments: Environments) -> str | None:
    try:
        floor = min(Version(bound.version.removesuffix(".*")) for bound in parse_requirement(requirement).specifier)
    except InvalidVersion:
        return None
    name = name_of(requirement)
    lowest = environments.resolve([f"{name}>={floor.public}"], (), "--no-deps", "--resolution=lowest")
    if name not in lowest.versions:
        return None
    version = Version(lowest.versions[name])
    return f"{unpinned(requirement)}=={version.major}.{version.minor}.*"
