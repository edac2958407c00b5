"""Resolving with the least change to releases that are already in use."""

from collections.abc import Sequence

from ...sandbox.environments import Environments
from ...state.project import Environment
from ...state.requirements import name_of, names_of


def keeping(
    pins: Sequence[str], requirements: Sequence[str], constraints: Sequence[str], environments: Environments
) -> Environment:
    """Under a cutoff date, uv drops a preferred release that one of several indexes lists undated, or gives up.

    It takes the same release as a constraint, so each pin that was lost is tried as one.
    """
    found = environments.resolve(requirements, constraints, preferred=pins)
    preferred = pins
    if found.error:
        found, preferred = environments.resolve(requirements, constraints), []
    kept: list[str] = []
    for pin in pins:
        if name_of(pin) not in found.versions:
            continue
        if pin not in found.pins:
            others = [other for other in preferred if other not in (*kept, pin)]
            tried = environments.resolve(requirements, [*constraints, *kept, pin], preferred=others)
            free = (found.versions.keys() & tried.versions.keys()) - names_of(pins)
            if tried.error or any(tried.versions[name] != found.versions[name] for name in free):
                continue
            found = tried
        kept.append(pin)
    return found
