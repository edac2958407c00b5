"""Bringing every lock along, so that installing from it gives the releases that were verified."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from email.message import Message
from functools import partial

from ...sandbox.environments import Environments
from ...sandbox.locking import CannotLock, NeedsBuild, NoSolution
from ...state.project import Environment
from ...state.text import shorten
from ...workspace.files import ProjectFiles
from ..base import Dependencies
from ..manifests.compiled_from import LISTS, Compiled, Header, compiled_files
from ..manifests.walk import Walk, walked
from .dynamic_metadata import MetadataOf
from .pip_compile import FrozenList, HashedList, ListBeside, PipCompile
from .poetry_lock import PoetryLock
from .python_range import list_faults, range_faults
from .tool import LockTool
from .uv_lock import Pylock, UvExport, UvLock

_Opener = Callable[[Dependencies, ProjectFiles, Environment, Environments], LockTool]


@dataclass(frozen=True)
class LockUpdate:
    texts: dict[str, str] = field(default_factory=dict)
    to_do: list[str] = field(default_factory=list)
    """What the user must run, where SAGE could not."""
    refusals: list[str] = field(default_factory=list)
    """Why the user's own installer will not install what was verified."""


def updated_locks(
    dependencies: Dependencies,
    original: ProjectFiles,
    verified: Environment,
    environments: Environments,
    metadata_of: MetadataOf,
) -> LockUpdate:
    """Every lock gives the `verified` releases, whatever else the requirements allow. Nothing else in it moves."""
    update = LockUpdate()
    if verified.error:
        return update
    environments = environments.on(verified.python)
    for opener in _tools(dependencies, original, metadata_of):
        so_far = replace(dependencies, files=dependencies.files.with_text(update.texts))
        tool = opener(so_far, original, verified, environments)
        follows_another = so_far.files.project != dependencies.files.project  # whose moves it may lack
        if tool.is_due() or (follows_another and tool.moved()):
            _lock_again(tool, update)
        else:
            _note_staleness(tool, update)
    if environments.sources.sourcing.locked_above and "pyproject.toml" in dependencies.files.changed_from(original):
        update.to_do.append("The workspace's uv.lock is outside the project. Run `uv lock` before you install from it.")
    if not update.refusals and not {"uv.lock", "poetry.lock"} & update.texts.keys():
        update.refusals.extend(range_faults(dependencies, original, environments))
    if not update.refusals:
        result = replace(dependencies, files=dependencies.files.with_text(update.texts))
        update.refusals.extend(list_faults(result, original, environments))
    return update


def stale_locks(dependencies: Dependencies, verified: Environment, environments: Environments) -> LockUpdate:
    """What is amiss with the locks as they are. Nothing is locked."""
    update = LockUpdate()
    for opener in [] if verified.error else _tools(dependencies, dependencies.files, lambda _: Message()):
        _note_staleness(opener(dependencies, dependencies.files, verified, environments.on(verified.python)), update)
    return update


def _tools(dependencies: Dependencies, original: ProjectFiles, metadata_of: MetadataOf) -> Iterator[_Opener]:
    """Each comes after those that it is made from."""
    files, declared = dependencies.files, dependencies.declared
    compiled = compiled_files(files)
    if dependencies.lock:
        has_uv_lock = "uv.lock" in files and "pyproject.toml" in files
        if has_uv_lock:
            yield partial(UvLock, "uv.lock", metadata_of=metadata_of)
        elif dependencies.lock.path == "poetry.lock":
            yield partial(PoetryLock, "poetry.lock")
        if "pylock.toml" in files:
            yield partial(UvExport if has_uv_lock else Pylock, "pylock.toml")
        for path in filter(original.__contains__, compiled):
            if has_uv_lock and compiled[path].header.tool == "uv export":
                yield partial(UvExport, path)
            elif path in dependencies.lock.paths or set(compiled[path].sources) & set(declared.sources):
                yield partial(PipCompile, path, compiled=compiled[path])
        yield from _lists_beside(dependencies.lock.paths, compiled, original)
    for path in dict.fromkeys(reversed([*declared.sources, *declared.also_listed])):
        if path not in compiled and path in original and path.endswith(".txt"):
            tool = HashedList if walked(original, path).sourcing().hashes else FrozenList
            yield partial(tool, path, compiled=Compiled(Header.of(""), [path]))


def _lists_beside(locks: Sequence[str], compiled: Mapping[str, Compiled], files: ProjectFiles) -> Iterator[_Opener]:
    """Where one list includes a lock and others, they must all agree. Each comes after those that it includes."""
    parts = {}
    for path in Walk(files).matching(LISTS):
        walk = walked(files, path)
        parts[path] = set(filter(walk.has_visited, compiled))
    joined = {part for together in parts.values() if not together.isdisjoint(locks) for part in together}
    for path in sorted(joined.difference(locks), key=lambda path: (len(parts[path]), path)):
        yield partial(ListBeside, path, compiled=compiled[path])


def _lock_again(tool: LockTool, update: LockUpdate) -> None:
    try:
        if (text := _with_builds(tool)) != tool.files.text(tool.path):
            update.texts[tool.path] = text
    except NoSolution as error:
        update.refusals.append(f"`{' '.join(tool.command()[:2])}` fails on the result: {shorten(str(error), 600)}")
    except CannotLock as error:
        moved, is_stale = tool.moved(), bool(tool.staleness())
        reason = shorten(" ".join(str(error).split()), 300).rstrip(".")
        advice = f"SAGE could not update {tool.path}: {reason}. Before you install from it, run "
        command = shlex.join(tool.command())
        unnamed = [pin for pin in moved if pin not in command]
        advice += f"`{command}`." + (f" What was verified is {', '.join(unnamed)}." if unnamed else "")
        came_so = is_stale and not tool.is_asked_otherwise and not tool.files.project.unlocked
        misleads = (moved and not came_so) or (is_stale and tool.staleness_stops_an_install)
        (update.refusals if misleads else update.to_do).append(advice)


def _with_builds(tool: LockTool) -> str:
    """An archive that the run did not need, and that its tool cannot read, is built with no network."""
    built: set[str] = set()
    while True:
        try:
            return tool.locked_again()
        except NeedsBuild as error:
            if error.pin in built or tool.environments.resolve([error.pin]).error:
                raise
            built.add(error.pin)


def _note_staleness(tool: LockTool, update: LockUpdate) -> None:
    if reason := tool.staleness():
        sentence = f"{tool.path} is out of date: {reason}. Run `{shlex.join(tool.command())}`."
        (update.refusals if tool.staleness_stops_an_install else update.to_do).append(sentence)
