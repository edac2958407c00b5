"""Keeping `sage clean` and the users of a cache apart, whichever store they belong to."""

import fcntl
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from ..state.errors import InputError


def using_cache(cache: Path) -> AbstractContextManager[None]:
    """Any number may use it at once. It waits for a cleaning to end."""
    return _locked(cache, fcntl.LOCK_SH)


def cleaning_cache(cache: Path) -> AbstractContextManager[None]:
    return _locked(cache, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def _locked(cache: Path, kind: int) -> Iterator[None]:
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "in-use.lock").open("a+b") as file:
        try:
            fcntl.flock(file, kind)
        except BlockingIOError:
            raise InputError("Another SAGE command is using the caches; clean when it has ended.") from None
        yield
