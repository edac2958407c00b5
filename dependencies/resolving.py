"""Asking the resolver which pins to move and how little, and libraries which extras they have."""

import re
from collections.abc import Sequence

from packaging.version import InvalidVersion, Version

from ..diagnosis.suspects import suspect_libraries
from ..sandbox.environments import Environments, optional_dependencies
from ..state.attempt import Attempt
from ..state.requirements import merged, name_of, parse_requirement, unpinned
from ..state.run import RunState
from ..workspace.files import ProjectFiles
from .programs import declared_by

_MOST_MOVES = 60


def named_in(text: str, requirements: Sequence[str]) -> list[str]:
    words = {re.sub(r"[-_.]+", "-", word).strip("-") for word in re.findall(r"[\w.-]+", text.lower())}
    return [requirement for requirement in requirements if name_of(requirement) in words]


def workable_requirements(
    attempt: Attempt, files: ProjectFiles, state: RunState, environments: Environments
) -> list[list[str]]:
    """Sets of requirements that are each worth trying, the least drastic first."""
    if not state.options.uses("rules"):
        return []
    if not attempt.environment.error:
        return [[name] for name in _wanted_extras(attempt, environments)]
    declared = declared_by(files, state)
    if state.generated or declared.unreadable:  # a generated project's pins are the goal's own
        return []
    requirements = attempt.project.requirements
    firsts = _pinned(named_in(attempt.environment.error, requirements))[:3]
    found = dict.fromkeys(tuple(_loosen(requirements, declared.constraints, first, environments)) for first in firsts)
    return sorted(
        (list(pins) for pins in found if pins), key=lambda pins: (_majors_crossed(pins, requirements), len(pins))
    )


def _wanted_extras(attempt: Attempt, environments: Environments) -> list[str]:
    """Packages that the error names, that are absent, and that a library on the stack lists as optional."""
    if attempt.crash is None or not attempt.environment.pins:
        return []
    said = " ".join([attempt.crash.exception, attempt.crash.message, *attempt.crash.causes])
    if not re.search("install|requir|missing|not found|available|Import|needs", said, re.IGNORECASE):
        return []
    libraries = suspect_libraries(attempt, environments.providers(attempt.environment))
    optional = optional_dependencies(environments.provide(attempt.environment), libraries)
    return named_in(said, sorted(optional - attempt.environment.versions.keys()))[:3]


def _majors_crossed(pins: list[str], requirements: list[str]) -> int:
    def majors(texts: list[str]) -> set[tuple[str, str]]:
        return {
            (name_of(t), bound.version.partition(".")[0]) for t in texts for bound in parse_requirement(t).specifier
        }

    return len(majors(pins) - majors(requirements))


def _pinned(requirements: Sequence[str]) -> list[str]:
    return [text for text in requirements if parse_requirement(text).specifier]


def _loosen(requirements: list[str], constraints: list[str], blamed: str, environments: Environments) -> list[str]:
    """Move each pin that the resolver blames to the nearest series with a wheel and, if blamed again, free it."""
    moved: list[str] = []
    for _ in range(_MOST_MOVES):
        nearest = None if name_of(blamed) in moved else _nearest_with_wheel(blamed, environments)
        moved.append(name_of(blamed))
        requirements = merged(requirements, [nearest or unpinned(blamed)], [])
        environment = environments.resolve(requirements, constraints)
        if not environment.error:
            return [
                f"{name}=={environment.versions[name]}" for name in sorted(set(moved) & environment.versions.keys())
            ]
        suspects = _pinned(named_in(environment.error, requirements))
        if not suspects:
            break
        blamed = max(suspects, key=lambda text: name_of(text) == moved[-1])
    return []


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
