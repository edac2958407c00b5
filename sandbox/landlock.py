"""Landlock and seccomp through sandlock. This runs in a child of the supervisor, never in SAGE's own process."""

import ctypes
import os
import signal
import tempfile

from sandlock import Sandbox  # type: ignore[import-untyped]

from .instructions import STATUS_FD, Instructions
from .landlock_guards import Guards, output_path

_CAPABILITY_VERSION_3 = 0x20080522
_DEVICES = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"]
# sandlock would gather all output in memory, so a shell first takes over the supervisor's pipes.
# It also says that confinement succeeded.
_PRELUDE = f'exec >{output_path(1)} 2>{output_path(2)}; printf started >{output_path(STATUS_FD)}; exec "$@"'


def run_confined(instructions: Instructions) -> int:
    """The program's exit code."""
    _drop_capabilities()
    shared_memory = tempfile.mkdtemp(prefix="shm-", dir=instructions.scratch)
    guards = Guards(instructions.writable, shared_memory, instructions.network)
    sandbox = Sandbox(
        # sandlock hides the processes outside the sandbox from /proc.
        fs_readable=[*instructions.readable, "/proc"],
        fs_writable=[*instructions.writable, *filter(os.path.exists, _DEVICES)],
        net_allow=["tcp://*:*", "udp://*:*"] if instructions.network else [],
        net_allow_bind=["*"] if instructions.network else [],
        cwd=instructions.workdir,
        clean_env=True,
        env=instructions.env,
    )
    result = sandbox.run_with_handlers(["/bin/sh", "-c", _PRELUDE, "sh", *instructions.argv], guards.handlers())
    if result.error:
        raise OSError("sandlock could not start; it needs Landlock ABI 6 (Linux 6.12) and seccomp")
    os.write(2, result.stderr)
    if result.exit_code >= 0:
        return int(result.exit_code)
    # sandlock gives every signal's number but SIGKILL's.
    return 128 + int(result.signal if result.signal > 0 else signal.SIGKILL)


def _drop_capabilities() -> None:
    """Root then obeys file modes. sandlock sets no_new_privs, so no later exec brings the capabilities back."""
    header, empty_sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None, use_errno=True).capset(header, empty_sets):
        raise OSError(ctypes.get_errno(), "Capabilities could not be dropped")
