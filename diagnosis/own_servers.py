"""Telling a program that fails to reach its own server from one that needs a service of the user's machine."""

import re

from ..kinds.launching import opens_a_port
from ..source.imports import reachable
from ..state.execution import Execution
from ..workspace.files import ProjectFiles

_REFUSED = re.compile(r"ConnectionRefusedError|Connection refused")


def misses_its_own_server(execution: Execution, files: ProjectFiles) -> bool:
    """With no network, only a loopback address can refuse a connection. Any other is unreachable."""
    crash = execution.crash
    if not _REFUSED.search(crash.in_full if crash and crash.exception else execution.stdout + execution.stderr):
        return False
    roots = [frame.path for frame in crash.own_frames] if crash else []
    used = reachable(files, roots or [files.project.entry_point])
    # A server may also be started as a process, by its file's name.
    sources = "\n".join(map(files.text, used))
    started = [path for path in files.python if path.rpartition("/")[2] in sources]
    return any(opens_a_port(files.text(path)) for path in (*used, *started))
