"""The bubblewrap command line: a new root that holds only what the program may see."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..state.errors import UnavailableError
from .instructions import STATUS_FD
from .invocation import Invocation

_NOBODY = "65534"


def bubblewrap_command(invocation: Invocation) -> list[str]:
    """Up to the program's own command. bwrap reports on STATUS_FD whether that ever ran."""
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise UnavailableError("bwrap is not installed")
    return [
        str(Path(bwrap).absolute()),
        "--unshare-all",
        *(["--share-net"] if invocation.network else []),
        *(["--unshare-user", "--uid", _NOBODY] if invocation.never_as_root and os.geteuid() == 0 else []),
        *("--cap-drop", "ALL"),
        "--die-with-parent",
        "--new-session",
        *("--json-status-fd", str(STATUS_FD)),
        *("--proc", "/proc", "--dev", "/dev"),
        # On disk, since a tmpfs is memory that no process is charged for.
        # New each time, since an earlier program in this scratch folder may have left a link under any known name.
        *("--bind", tempfile.mkdtemp(prefix="private-", dir=invocation.scratch), "/tmp"),
        *("--bind", tempfile.mkdtemp(prefix="private-", dir=invocation.scratch), "/dev/shm"),
        *_mounts(invocation.readable, invocation.writable),
        *("--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"),
        *("--chdir", str(invocation.workdir)),
    ]


def _mounts(readable: Sequence[Path], writable: Sequence[Path]) -> Iterator[str]:
    """Each path at its real place, with the links that lead there. The deeper of two nested paths decides."""
    binds = {path.resolve(): "--ro-bind" for path in readable} | {path.resolve(): "--bind" for path in writable}
    for path in sorted(binds):
        yield from (binds[path], str(path), str(path))
    links = {link for path in (*readable, *writable) for link in _links_leading_to(path)}
    for link in sorted(links):
        if binds.keys().isdisjoint(link.parents):
            yield from ("--symlink", str(link.readlink()), str(link))


def _links_leading_to(path: Path) -> Iterator[Path]:
    for step in (path, *path.parents):
        if step.is_symlink():
            link = step.parent.resolve() / step.name
            yield link
            yield from _links_leading_to(link.parent / link.readlink())
