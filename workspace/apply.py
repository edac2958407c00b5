"""Writing a repair into the user's own folder."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from .delivery import write_durably
from .files import ProjectFiles

_PENDING = ".sage-pending"


class ChangedMeanwhile(Exception):
    """The message lists the files that are no longer as SAGE read them."""


def apply_changes(before: ProjectFiles, after: ProjectFiles, folder: Path) -> None:
    """Write every change or none. Safe to repeat after a crash: a file that is already repaired is no conflict."""
    todo = _places_to_write(before, after, folder)
    done: list[str] = []
    try:
        for path, place in todo.items():
            if path in after:
                _stage(place, after[path])
        for path, place in todo.items():
            done.append(path)
            if path in after:
                _pending(place).replace(place)
            else:
                (folder / path).unlink()
    except BaseException:
        for path in done:
            _restore(todo[path], before.get(path))
        raise
    finally:
        for place in todo.values():
            _pending(place).unlink(missing_ok=True)


def _places_to_write(before: ProjectFiles, after: ProjectFiles, folder: Path) -> dict[str, Path]:
    todo: dict[str, Path] = {}
    contents: dict[Path, bytes] = {}
    conflicts = []
    for path in after.changed_from(before):
        place = (folder / path).resolve()  # A link inside the project stays a link, and its target gets the change.
        if _read(place) == after.get(path):
            continue
        if _read(place) != before.get(path) or place.is_dir() or not place.is_relative_to(folder.resolve()):
            conflicts.append(path)
        elif path not in after:
            todo[path] = place
        elif place not in contents:
            todo[path], contents[place] = place, after[path]
        elif contents[place] != after[path]:  # two names for one file
            conflicts.append(path)
    if conflicts:
        raise ChangedMeanwhile(", ".join(conflicts))
    return todo


def _read(place: Path) -> bytes | None:
    return place.read_bytes() if place.is_file() else None


def _pending(place: Path) -> Path:
    return place.with_name(f".{place.name}{_PENDING}")


def _stage(place: Path, body: bytes) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    _pending(place).unlink(missing_ok=True)
    write_durably(_pending(place), body, 0o666)
    if place.exists():
        with suppress(PermissionError):  # only root may give a file to another user
            os.chown(_pending(place), place.stat().st_uid, place.stat().st_gid)
        shutil.copymode(place, _pending(place))


def _restore(place: Path, body: bytes | None) -> None:
    if body is None:
        place.unlink(missing_ok=True)
    elif _read(place) != body:
        _stage(place, body)
        _pending(place).replace(place)
