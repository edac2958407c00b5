"""Run a program apart from the user's files, variables and network, within limits. See docs/sandbox.md."""

import dataclasses
import functools
import os
import re
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from ..state.errors import UnavailableError
from ..state.execution import Limit
from ..state.options import Isolation
from .bubblewrap import bubblewrap_command
from .capture import run_and_capture
from .instructions import Instructions
from .invocation import Invocation, Outcome
from .system_paths import system_paths

_MB = 1 << 20
_OUT_OF_MEMORY = re.compile(
    r"^[\s|]*[\w.]*MemoryError\b|^OSError: \[Errno 12\]"
    r"|std::bad_alloc|^memory allocation of \d+ bytes failed|DefaultCPUAllocator: can't allocate"
)
_FILE_TOO_LARGE = re.compile(r"\[Errno 27\] File too large|File too large \(os error 27\)")
_trying = threading.Lock()


def choose_isolation(preferred: Isolation | None = None) -> Isolation:
    """The preferred isolation, or else the best that works here. "none" is chosen only when it is asked for."""
    if preferred == "none":
        return preferred
    candidates: tuple[Isolation, ...] = (preferred,) if preferred else ("bubblewrap", "landlock")
    with _trying:
        for isolation in candidates:
            if _obstacle(isolation) is None:
                return isolation
    reasons = "; ".join(f"{isolation}: {_obstacle(isolation)}" for isolation in candidates)
    raise UnavailableError(
        f"Programs cannot be isolated on this machine ({reasons}). "
        "Pass --no-isolation to run them with access to your files and network."
    )


def run_isolated(invocation: Invocation, isolation: Isolation) -> Outcome:
    """Run the program to its end. However this call ends, none of the program's processes outlives it."""
    try:
        return _run(invocation, isolation)
    except (UnavailableError, OSError) as error:
        raise UnavailableError(f"The sandbox ({isolation}) could not run the program: {error}.") from error


@functools.cache
def _obstacle(isolation: Isolation) -> str | None:
    """Found by running a program, because AppArmor or a container can forbid what is installed."""
    if sys.platform != "linux":
        return "needs Linux"
    try:
        with tempfile.TemporaryDirectory(prefix="sage-probe-") as folder:
            outcome = _run(Invocation(["/bin/sh", "-c", "echo works"], Path(folder), Path(folder)), isolation)
    except (UnavailableError, OSError) as error:
        return str(error)
    if outcome.stdout == "works\n":
        return None
    return outcome.stderr.strip() or f"exit code {outcome.exit_code}"


def _run(invocation: Invocation, isolation: Isolation) -> Outcome:
    invocation = _with_all_paths(invocation)
    instructions = _instructions(invocation, isolation)
    began = time.time()
    outcome = run_and_capture(instructions, invocation.limits.output_bytes)
    limit = outcome.limit or _limit_met_by_program(instructions, outcome, began)
    if limit is None:
        return outcome
    return dataclasses.replace(outcome, limit=limit, exit_code=outcome.exit_code or 1)


def _with_all_paths(invocation: Invocation) -> Invocation:
    """Complete, absolute, and known to exist: a missing one fails in the same way under every isolation."""
    invocation.scratch.mkdir(parents=True, exist_ok=True)
    for path in (invocation.workdir, *invocation.readable, *invocation.writable):
        path.stat()
    return dataclasses.replace(
        invocation,
        workdir=invocation.workdir.absolute(),
        scratch=invocation.scratch.absolute(),
        readable=[path.absolute() for path in (*system_paths(invocation.network), *invocation.readable)],
        writable=[path.absolute() for path in (invocation.workdir, invocation.scratch, *invocation.writable)],
    )


def _instructions(invocation: Invocation, isolation: Isolation) -> Instructions:
    home = invocation.scratch / "home"
    home.mkdir(exist_ok=True)
    # A name of its own, which marks the program's processes where there is no /proc.
    tmpdir = tempfile.mkdtemp(prefix="", dir=invocation.scratch)
    argv = list(invocation.argv) if isolation == "none" else _through_env(invocation)
    if isolation == "bubblewrap":
        argv = [*bubblewrap_command(invocation), "--", *argv]
    return Instructions(
        isolation=isolation,
        argv=argv,
        env={**invocation.env, "HOME": str(home), "TMPDIR": tmpdir},
        workdir=str(invocation.workdir),
        scratch=str(invocation.scratch),
        readable=[str(path) for path in invocation.readable],
        writable=[str(path) for path in invocation.writable],
        network=invocation.network,
        seconds=invocation.limits.seconds,
        progress_file=str(invocation.limits.progress or ""),
        memory_bytes=invocation.limits.memory_mb * _MB,
        processes=invocation.limits.processes,
        # One byte over the limit, which tells a file that was cut off from one that just fits.
        file_bytes=invocation.limits.file_mb * _MB + 1,
        caller_pid=os.getpid(),
    )


def _through_env(invocation: Invocation) -> list[str]:
    """env drops the variables that bwrap and sh add, and makes a missing program exit with 127."""
    unset = [f"-u{name}" for name in ("PWD", "OLDPWD", "SHLVL", "_") if name not in invocation.env]
    # env would take a path with "=" in it for a variable.
    return list(invocation.argv) if "=" in invocation.argv[0] else ["/usr/bin/env", *unset, *invocation.argv]


def _limit_met_by_program(instructions: Instructions, outcome: Outcome, began: float) -> Limit | None:
    """The kernel refuses a write or a huge allocation with an error, and the program ends by itself."""
    last_lines = outcome.stderr.strip().splitlines()[-2:] if outcome.exit_code else []
    if any(map(_OUT_OF_MEMORY.search, last_lines)):
        return "memory"
    refused = outcome.exit_code == 128 + signal.SIGXFSZ or any(map(_FILE_TOO_LARGE.search, last_lines))
    return "file size" if refused or _left_a_cut_off_file(instructions, began) else None


def _left_a_cut_off_file(instructions: Instructions, began: float) -> bool:
    """A program that swallows the error would otherwise pass with half a file."""
    folders = list(instructions.writable)
    while folders:
        with suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                details = entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif details.st_size == instructions.file_bytes and details.st_ctime > began - 0.02:
                    return True
    return False
