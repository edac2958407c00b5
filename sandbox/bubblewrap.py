"""The bubblewrap command line: a new root that holds only what the invocation may see."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..state.errors import UnavailableError
from .invocation import Invocation
from .system_paths import system_paths


def bubblewrap_command(invocation: Invocation, status_fd: int) -> list[str]:
    """bwrap reports on `status_fd` whether the command ever ran."""
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise UnavailableError("bwrap is not installed")
    return [
        str(Path(bwrap).absolute()),
        "--unshare-all",
        *(["--share-net"] if invocation.network else []),
        *("--cap-drop", "ALL"),
        "--die-with-parent",
        "--new-session",
        *("--json-status-fd", str(status_fd)),
        *("--proc", "/proc", "--dev", "/dev"),
        *_private_folders(invocation.scratch),
        *_mounts(invocation),
        *("--remount-ro", "/proc", "--remount-ro", "/dev", "--remount-ro", "/"),
        *("--chdir", str(invocation.workdir)),
        "--",
        *invocation.argv,
    ]


def _private_folders(scratch: Path) -> Iterator[str]:
    # On disk, since a tmpfs is memory that no process is charged for.
    # New each time, since an earlier invocation in this scratch folder may have left a link under any known name.
    for inside in ("/tmp", "/dev/shm"):
        yield from ("--bind", tempfile.mkdtemp(prefix="private-", dir=scratch), inside)


def _mounts(invocation: Invocation) -> Iterator[str]:
    """Each path at its real place, with the links that lead there. The deeper of two nested paths decides."""
    readable = [*system_paths(invocation.network), *invocation.readable]
    writable = [invocation.workdir, invocation.scratch, *invocation.writable]
    binds = {path.resolve(): "--ro-bind" for path in readable} | {path.resolve(): "--bind" for path in writable}
    for path in sorted(binds):
        yield from (binds[path], str(path), str(path))
    for link in sorted({link for path in (*readable, *writable) for link in _links_leading_to(path)}):
        if not binds.keys() & set(link.parents):
            yield from ("--symlink", str(link.readlink()), str(link))


def _links_leading_to(path: Path) -> Iterator[Path]:
    for step in (path, *path.parents):
        if step.is_symlink():
            link = step.parent.resolve() / step.name
            yield link
            yield from _links_leading_to(link.parent / link.readlink())
