"""What a user's project held when SAGE took it, to tell later whether it is still what was tested."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..config import Config
from ..state.project import StoredFile, Tree, digest_of
from .folders import Selection
from .scripts import select_script

_STILL_BEING_WRITTEN = StoredFile(digest="", size=0)


def snapshot(selection: Selection, folder: Path) -> Tree:
    """No body is kept. A link that leads elsewhere is not followed."""
    tree = {name: _link(folder / name) for name in selection.left_out if (folder / name).is_symlink()}
    config, streams = Config.load(), list(_own_streams())
    stores = [place.resolve() for place in (config.home, config.cache) if folder in place.resolve().parents]
    for name, path in selection.files.items():
        status = path.stat()
        if any(os.path.samestat(status, stream) for stream in streams):
            tree[name] = _STILL_BEING_WRITTEN
        elif not any(map(path.is_relative_to, stores)):
            target = str(path.readlink()) if path.is_symlink() else ""
            digest = digest_of(path.read_bytes())
            tree[name] = StoredFile(digest=digest, size=0, mode=status.st_mode & 0o777, same_as=target)
    return tree


def changed_since(earlier: Tree, folder: Path, script: str) -> list[str]:
    """The files that were edited, added, removed, linked or given another mode."""
    if script:
        selection = select_script(folder / script)
    else:
        selection = Selection()
        selection.add_folder(folder)
    now = snapshot(selection, folder)
    sides = {name: (earlier.get(name), now.get(name)) for name in sorted({*earlier, *now})}
    return [name for name, (old, new) in sides.items() if old != new and _STILL_BEING_WRITTEN not in (old, new)]


def _link(path: Path) -> StoredFile:
    return StoredFile(digest="", size=0, same_as=os.fsencode(path.readlink()).hex(), is_symlink=True)


def _own_streams() -> Iterator[os.stat_result]:
    """A shell may send SAGE's output to a file in the project."""
    for descriptor in (1, 2):
        with suppress(OSError):
            yield os.fstat(descriptor)
