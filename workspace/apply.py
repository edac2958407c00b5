"""Writing a repair into the user's own folder."""

import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from ..state.paths import folders_of
from .files import ProjectFiles
from .folders import names_of_one_file
from .modes import write_durably

_PENDING = ".sage-pending"


class ChangedMeanwhile(Exception):
    """The message lists the files that are no longer as SAGE read them."""


def is_own_doing(path: str, before: ProjectFiles, after: ProjectFiles, folder: Path) -> bool:
    """Whether an interrupted `apply_changes` explains how this file is now."""
    is_written = before.get(path) != after.get(path) and _read(folder / path) == after.get(path)
    return is_written or any(part.endswith(_PENDING) for part in path.split("/"))


def apply_changes(before: ProjectFiles, after: ProjectFiles, folder: Path) -> None:
    """Write every change or none. Safe to repeat after a crash: a file that is already repaired is no conflict."""
    folder = folder.resolve()
    todo = [path for path in after.changed_from(before) if _read(folder / path) != after.get(path)]
    linked = names_of_one_file({path: folder / path for path in {*before, *after}})
    if conflicts := _conflicts(todo, linked, before, after, folder):
        raise ChangedMeanwhile(", ".join(conflicts))
    # A symbolic link stays a link, and its target gets the change.
    bodies = {(folder / path).resolve(): after[path] for path in todo if path in after}
    hard_links = [list(dict.fromkeys((folder / name).resolve() for name in names)) for names in linked]
    needed = {name for path in after for name in folders_of(path)}
    with ExitStack() as undo:
        for number, path in enumerate(path for path in todo if path not in after):
            _set_aside(path, folder, folder / _PENDING / str(number), needed, undo)
        _replace(bodies, hard_links, {(folder / path).resolve(): mode for path, mode in after.modes.items()}, undo)
        undo.pop_all()
    shutil.rmtree(folder / _PENDING, ignore_errors=True)


def _conflicts(
    todo: list[str], linked: list[list[str]], before: ProjectFiles, after: ProjectFiles, folder: Path
) -> list[str]:
    deleted = {folder / path for path in todo if path not in after}
    conflicts = set()
    for path in todo:
        place = (folder / path).resolve()
        in_the_way = [other for other in (*place.parents, *place.rglob("*")) if other.is_file()]
        if _read(place) != before.get(path) or not place.is_relative_to(folder) or set(in_the_way) - deleted:
            conflicts.add(path)
    for names in linked:
        if len({after.get(name) for name in names}) > 1:  # they were tested as separate files
            conflicts |= set(todo).intersection(names)
    return sorted(conflicts)


def _read(place: Path) -> bytes | None:
    return place.read_bytes() if place.is_file() else None


def _set_aside(path: str, folder: Path, aside: Path, needed: Collection[str], undo: ExitStack) -> None:
    """The folders that this empties go too. The tested copy had none, and Python would import one."""
    _make_folder(aside.parent, undo, 0o700)
    shutil.move(folder / path, aside)
    undo.callback(shutil.move, aside, folder / path)
    for name in folders_of(path):
        if name in needed:
            break
        with suppress(OSError):  # it holds something else
            mode = (folder / name).stat().st_mode
            (folder / name).rmdir()
            undo.callback((folder / name).mkdir, mode)


def _make_folder(place: Path, undo: ExitStack, mode: int = 0o777) -> None:
    for missing in reversed([one for one in (place, *place.parents) if not one.exists()]):
        missing.mkdir(mode)
        undo.callback(missing.rmdir)


def _replace(
    bodies: Mapping[Path, bytes], hard_links: list[list[Path]], modes: Mapping[Path, int], undo: ExitStack
) -> None:
    for place, body in bodies.items():
        _make_folder(place.parent, undo)
        undo.callback(_pending(place).unlink, missing_ok=True)
        _stage(place, body, modes.get(place))
    for first, *others in hard_links:
        for other in others if first in bodies else ():
            _pending(other).unlink()
            _pending(other).hardlink_to(_pending(first))
    for place in bodies:
        undo.callback(_restore, place, _read(place))
        _pending(place).replace(place)


def _pending(place: Path) -> Path:
    return place.with_name(f".{place.name}{_PENDING}")


def _stage(place: Path, body: bytes, mode: int | None = None) -> None:
    pending = _pending(place)
    pending.unlink(missing_ok=True)
    if not place.exists():
        write_durably(pending, body, mode)
        return
    write_durably(pending, body, 0o600)
    with suppress(PermissionError):  # only root may give a file to another user
        os.chown(pending, -1, place.stat().st_gid)
        os.chown(pending, place.stat().st_uid, -1)
    shutil.copystat(place, pending)  # with its extended attributes and access list
    os.utime(pending)


def _restore(place: Path, body: bytes | None) -> None:
    if body is None:
        place.unlink(missing_ok=True)
    elif _read(place) != body:
        _stage(place, body)
        _pending(place).replace(place)
