"""Locks among the threads and processes of one machine. The system frees them when their holder dies."""

import fcntl
import os
import time
from contextlib import ExitStack, suppress
from pathlib import Path


def try_lock(path: Path, held: ExitStack) -> bool:
    """On success, `held` releases the lock and removes its file."""
    while True:
        with ExitStack() as attempt:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
            attempt.callback(os.close, descriptor)
            if _flock(descriptor, fcntl.LOCK_EX):
                if _is_still_at(path, descriptor):
                    attempt.callback(path.unlink, missing_ok=True)
                    held.push(attempt.pop_all())
                    return True
            elif not _flock(descriptor, fcntl.LOCK_SH):
                return False
        time.sleep(0.001)  # its holder has just left, or someone is only looking


def is_locked(path: Path) -> bool:
    """Looks with a shared lock, which `try_lock` tells from a holder's."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        return not _flock(file.fileno(), fcntl.LOCK_SH)
    return False


def _flock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _is_still_at(path: Path, descriptor: int) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    return False
