"""Writing a project to its output folder: all at once, and never over anything of the user's."""

import itertools
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ..state.errors import InputError
from ..state.project import StoredFile, Tree, digest_of
from ..state.spec import Spec
from .files import ProjectFiles
from .folders import belongs_to_a_tool
from .modes import ROOT, make_folder, modes_of, shut_out_by, write_durably


def check_output_folder(folder: Path) -> None:
    """Before any work is paid for."""
    try:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"The output folder {folder} is a file.")
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"The output folder {folder} is not empty, and is never overwritten; choose another.")
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        Path(tempfile.mkdtemp(prefix=".sage-", dir=nearest)).rmdir()
    except OSError as error:
        raise InputError(f"The output folder {folder} cannot be written: {error.strerror}.") from error


def name_for(goal: str) -> str:
    words = [word[:16] for word in re.findall(r"[a-z0-9]+", goal.lower()[:200]) if len(word) > 2 and word != "the"]
    return "-".join(words[:4]) or "project"


def folder_for(goal: str, parent: Path) -> Path:
    """A name that is not taken, from the goal's first words."""
    return next(folder for folder in _numbered(parent / name_for(goal)) if not os.path.lexists(folder))


def _numbered(folder: Path) -> Iterator[Path]:
    yield folder
    for number in itertools.count(2):
        yield folder.with_name(f"{folder.name}-{number}")


def tree_of(files: Mapping[str, bytes]) -> Tree:
    return {path: StoredFile(digest=digest_of(body), size=len(body)) for path, body in files.items()}


def deliver(files: ProjectFiles, spec: Spec, folder: Path, run_id: str, earlier: Tree | None = None) -> Path:
    """Safe to repeat after a crash. A folder that has gained other files is left alone, for one beside it."""
    ours = {(path, file.digest) for tree in (tree_of(files), earlier or {}) for path, file in tree.items()}
    staging_name = f".sage-{run_id}"
    target = folder
    if not _holds_only(folder, ours, staging_name):
        beside = _numbered(folder.with_name(f"{folder.name}-{run_id[:4]}"))
        target = next(place for place in beside if _holds_only(place, ours, staging_name))
    target.parent.mkdir(parents=True, exist_ok=True)
    in_place = target.exists() and not _can_be_replaced(target)
    staging = (target if in_place else target.parent) / staging_name
    shutil.rmtree(staging, ignore_errors=True)
    modes = modes_of(files, spec)
    try:
        staging.mkdir(0o700)
        write_files(files, modes, staging / "new")
        _make_links(files.symlinks, staging / "new")
        for name in spec.empty_folders:
            with suppress(FileExistsError, NotADirectoryError):  # a file has taken its name
                make_folder(name, modes, staging / "new")
        if ROOT in modes:
            (staging / "new").chmod(modes[ROOT])
            _close_to_outsiders(target, modes[ROOT])
        if in_place:
            _swap_contents(target, staging)
        else:
            _swap_folder(target, staging)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return target


def _close_to_outsiders(folder: Path, like: int) -> None:
    """An output folder that exists keeps its mode, except for those whom the project's own folder keeps out."""
    shut_out = shut_out_by(like)
    if folder.exists() and folder.stat().st_mode & shut_out:
        folder.chmod(folder.stat().st_mode & 0o7777 & ~shut_out)


def write_files(files: Mapping[str, bytes], modes: Mapping[str, int], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path, body in files.items():
        make_folder(path.rpartition("/")[0], modes, folder)
        write_durably(folder / path, body, modes.get(path))


def _make_links(symlinks: Mapping[str, str], folder: Path) -> None:
    for name, target in symlinks.items():
        link = folder / name
        link.unlink()
        link.symlink_to(os.path.relpath(folder / target, link.parent))


def still_holds(folder: Path, files: Mapping[str, bytes], but_for: Collection[str] = ()) -> bool:
    places = {path: folder / path for path in files if path not in but_for}
    return all(place.is_file() and place.read_bytes() == files[path] for path, place in places.items())


def holds_more(folder: Path, files: Collection[str]) -> bool:
    """Whether it has another file, apart from those of tools and environments."""
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not belongs_to_a_tool(Path(parent, name))]
        places = [Path(parent, name) for name in (*names, *folders)]
        others = [place for place in places if place.is_symlink() or not place.is_dir()]
        if any(place.relative_to(folder).as_posix() not in files and not belongs_to_a_tool(place) for place in others):
            return True
    return False


def _holds_only(folder: Path, ours: set[tuple[str, str]], staging_name: str) -> bool:
    if not folder.is_dir():
        return not os.path.lexists(folder)
    names = {path for path, _ in ours}
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if not {staging_name, "__pycache__"}.isdisjoint(name.split("/")) or (path.is_dir() and not path.is_symlink()):
            continue
        if name not in names or not path.is_file() or (name, digest_of(path.read_bytes())) not in ours:
            return False
    return True


def _can_be_replaced(folder: Path) -> bool:
    """Not a mount point, and not the folder that the user's shell is in."""
    return not folder.is_mount() and os.access(folder.parent, os.W_OK) and not Path.cwd().is_relative_to(folder)


def _swap_folder(target: Path, staging: Path) -> None:
    if target.exists():
        shutil.copymode(target, staging / "new")
        if any(target.iterdir()):
            target.rename(staging / "old")
    (staging / "new").replace(target)


def _swap_contents(target: Path, staging: Path) -> None:
    (staging / "old").mkdir()
    for entry in target.iterdir():
        if entry != staging:
            entry.rename(staging / "old" / entry.name)
    for entry in (staging / "new").iterdir():
        entry.rename(target / entry.name)
