"""What an upgrade may have broken unseen, because nothing runs it."""

from ..judging.monitor import Monitor
from ..judging.worlds import World
from ..source.coping import lines_for_type_checkers
from ..source.imports import imports_in
from ..state.attempt import Attempt
from ..state.paths import is_aside
from ..state.requirements import names_of
from ..state.text import counted, some_of
from ..workspace.files import ProjectFiles

_MOST_FILES, _MOST_LINES = 8, 6


def about_packages_that_never_loaded(
    best: Attempt, original: Attempt, files: ProjectFiles, monitor: Monitor
) -> list[str]:
    then, now = original.environment.versions, best.environment.versions
    moved = {name for name in names_of(best.project.requirements) if then.get(name) != now.get(name)}
    unloaded = never_loaded(moved, World(files, best.environment, monitor))
    moves = ", ".join(f"{name} {now[name]}" for name in unloaded)
    return [f"No run loaded these, so their new releases are unchecked: {moves}."] if unloaded else []


def never_loaded(packages: set[str], world: World) -> list[str]:
    """Such as the server that it is deployed with. One that has no module, such as a set of type stubs, cannot load."""
    ran = world.watched().execution if packages else None
    if not (ran and ran.loaded):
        return []
    providers = world.monitor.executor.environments.providers(world.environment)
    return sorted(packages.intersection(providers.values()).difference(map(providers.get, ran.loaded)))


def about_code_that_never_ran(best: Attempt, original: Attempt, files: ProjectFiles, monitor: Monitor) -> list[str]:
    then, now = original.environment, best.environment
    providers = monitor.executor.environments.providers(now)
    moved = {module for module, name in providers.items() if then.versions.get(name) != now.versions.get(name)}

    def is_affected(path: str) -> bool:
        imported = {found.module.partition(".")[0] for found in imports_in(files.text(path)) if not found.level}
        return then.python != now.python or bool(imported & moved)

    world = World(files, now, monitor)
    paths = list(filter(is_affected, world.paths))
    if not paths:
        return []
    measured = world.unexecuted()
    if measured is None or not World(files.of(original.project), then, monitor.as_needed_by(original)).watched().passed:
        return ["Which lines ran could not be measured, so the upgrade may have broken some unseen."]
    missed = {path: sorted(set(measured.get(path, ())) - lines_for_type_checkers(files.text(path))) for path in paths}
    most_first = sorted(
        (path for path in missed if missed[path]), key=lambda path: (is_aside(path), -len(missed[path]))
    )
    if not most_first:
        return []
    places = [f"{path}:{some_of(missed[path], _MOST_LINES).replace(', ', ',')}" for path in most_first[:_MOST_FILES]]
    more = [counted(len(most_first) - _MOST_FILES, "more file")] if most_first[_MOST_FILES:] else []
    return [f"These lines never ran, so the upgrade may have broken them unseen: {'; '.join(places + more)}."]
