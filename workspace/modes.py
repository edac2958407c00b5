"""Writing files and folders that are at no moment more open than the user's own."""

import os
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..state.paths import folders_of
from ..state.spec import Spec
from .files import ProjectFiles

ROOT = "./"
"""Among modes, the project's own folder. Every folder's name ends in a slash."""


def modes_of(files: ProjectFiles, spec: Spec) -> dict[str, int]:
    """What has none is new, and is left to the umask. A folder stays open to its owner, who must fill it."""
    return files.modes | {name: mode | 0o700 for name, mode in spec.folder_modes.items()}


def strictest(first: Mapping[str, int], second: Mapping[str, int]) -> dict[str, int]:
    return {name: first.get(name, 0o777) & second.get(name, 0o777) for name in (*first, *second)}


def shut_out_by(mode: int, needed: int = 0o111) -> int:
    """All the bits of the group, and of others, where `mode` denies them what is needed: by default, to enter."""
    return sum(bits for bits in (stat.S_IRWXG, stat.S_IRWXO) if not mode & bits & needed)


def mode_for_quoting(paths: Iterable[str], modes: Mapping[str, int]) -> int:
    """For a file that may hold lines of these: whoever cannot read one of them cannot read it."""
    allowed = 0o666 & ~shut_out_by(modes.get(ROOT, 0o777))
    for path in paths:
        allowed &= ~shut_out_by(modes.get(path, 0o666), needed=0o444)
        for folder in folders_of(path):
            allowed &= ~shut_out_by(modes.get(f"{folder}/", 0o777))
    return allowed


def narrow(descriptor: int, allowed: int) -> None:
    """Takes from an open file what `allowed` lacks. A terminal or a pipe is left alone."""
    mode = os.fstat(descriptor).st_mode
    if stat.S_ISREG(mode) and mode & 0o066 & ~allowed:
        os.fchmod(descriptor, mode & (0o700 | allowed))


def write_report(path: Path, body: bytes, allowed: int, replace: bool) -> None:
    flags = os.O_WRONLY | os.O_CREAT | (os.O_TRUNC if replace else os.O_EXCL)
    with os.fdopen(os.open(path, flags, allowed), "wb") as file:
        narrow(file.fileno(), allowed)
        file.write(body)


def write_durably(path: Path, body: bytes, mode: int | None) -> None:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else 0o600), "wb") as file:
        file.write(body)
        file.flush()
        if mode is not None:
            os.fchmod(file.fileno(), mode)
        os.fsync(file.fileno())


def make_folder(name: str, modes: Mapping[str, int], root: Path) -> None:
    """With those that it lies in. One that exists keeps its mode."""
    for folder in (*reversed(folders_of(name)), name.removesuffix("/")):
        if not (root / folder).is_dir():
            mode = modes.get(f"{folder}/")
            (root / folder).mkdir(0o777 if mode is None else 0o700)
            if mode is not None:
                (root / folder).chmod(mode)
