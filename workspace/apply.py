"""Writing a repair into the user's own folder."""

import os
import shutil
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from ..state.paths import folders_of
from .delivery import write_durably
from .files import ProjectFiles
from .folders import names_of_one_file

_PENDING = ".sage-pending"


class ChangedMeanwhile(Exception):
    """The message lists the files that are no longer as SAGE read them."""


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
    with ExitStack() as undo:
        for number, path in enumerate(path for path in todo if path not in after):
            _set_aside(path, folder, folder / _PENDING / str(number), undo)
        _replace(bodies, hard_links, {(folder / path).resolve() for path in after.executable}, undo)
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


def _set_aside(path: str, folder: Path, aside: Path, undo: ExitStack) -> None:
    """The folders that this empties go too. The tested copy had none, and Python would import one."""
    _make_folder(aside.parent, undo)
    shutil.move(folder / path, aside)
    undo.callback(shutil.move, aside, folder / path)
    for name in folders_of(path):
        with suppress(OSError):  # it holds something else
            mode = (folder / name).stat().st_mode
            (folder / name).rmdir()
            undo.callback((folder / name).mkdir, mode)


def _make_folder(place: Path, undo: ExitStack) -> None:
    for missing in reversed([one for one in (place, *place.parents) if not one.exists()]):
        missing.mkdir()
        undo.callback(missing.rmdir)


def _replace(
    bodies: Mapping[Path, bytes], hard_links: list[list[Path]], executable: Collection[Path], undo: ExitStack
) -> None:
    for place, body in bodies.items():
        _make_folder(place.parent, undo)
        undo.callback(_pending(place).unlink, missing_ok=True)
        _stage(place, body, place in executable)
    for first, *others in hard_links:
        for other in others if first in bodies else ():
            _pending(other).unlink()
            _pending(other).hardlink_to(_pending(first))
    for place in bodies:
        undo.callback(_restore, place, _read(place))
        _pending(place).replace(place)


def _pending(place: Path) -> Path:
    return place.with_name(f".{place.name}{_PENDING}")


def _stage(place: Path, body: bytes, is_executable: bool = False) -> None:
    pending = _pending(place)
    pending.unlink(missing_ok=True)
    if not place.exists():
        write_durably(pending, body, 0o777 if is_executable else 0o666)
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
