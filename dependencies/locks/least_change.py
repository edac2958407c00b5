"""Resolving with the least change to releases that are already in use."""

from collections.abc import Sequence

from ...sandbox.environments import Environments
from ...sandbox.scratch import scratch_folder
from ...state.project import Environment
from ...state.requirements import name_of, names_of


def resolve_with_least_change(
    pins: Sequence[str], requirements: Sequence[str], constraints: Sequence[str], environments: Environments
) -> Environment:
    """Keeps each pin that rules out no requirement and holds back no required package that has none.

    uv's own preferences only guide the search, since under a cutoff date it misreads one that an index lists undated.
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
        elif group == list(pins) and 0 < len(likely := _preferred(pins, requirements, kept, environments)) < len(pins):
            groups += [[pin for pin in pins if pin not in likely], likely]
        elif len(group) > 1:
            groups += [group[len(group) // 2 :], group[: len(group) // 2]]
    return found


def _preferred(
    pins: Sequence[str], requirements: Sequence[str], constraints: Sequence[str], environments: Environments
) -> list[str]:
    """The pins that uv would keep."""
    with scratch_folder() as scratch:
        (scratch / "kept.txt").write_text("\n".join(pins), encoding="utf-8")
        found = environments.resolve(requirements, constraints, f"--output-file={scratch / 'kept.txt'}")
    return [pin for pin in pins if pin in found.pins or name_of(pin) not in found.versions]
