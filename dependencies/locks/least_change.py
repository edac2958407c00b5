"""Resolving with the least change to releases that are already in use."""

from collections.abc import Sequence

from ...sandbox.environments import Environments
from ...state.project import Environment
from ...state.requirements import names_of


def resolve_with_least_change(
    pins: Sequence[str], requirements: Sequence[str], constraints: Sequence[str], environments: Environments
) -> Environment:
    """Keeps each pin that rules out no requirement and holds back no required package that has none.

    uv's own preferences would do this, but under a cutoff date it misreads one that an index lists undated.
    """
    newest = environments.resolve(requirements, constraints)
    asked_for = names_of(requirements) - names_of(pins)
    unpinned = {name: version for name, version in newest.versions.items() if name in asked_for}
    found, kept, groups = newest, list(constraints), [list(pins)]
    while groups and not newest.error:
        group = groups.pop()
        tried = environments.resolve(requirements, [*kept, *group])
        if not tried.error and all(tried.versions.get(name, new) == new for name, new in unpinned.items()):
            found, kept = tried, [*kept, *group]
        elif len(group) > 1:
            groups += [group[len(group) // 2 :], group[: len(group) // 2]]
    return found
