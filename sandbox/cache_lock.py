"""Keeping `sage clean` and the users of a cache apart, whichever store they belong to."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..state.errors import InputError


@contextmanager
def using_cache(cache: Path) -> Iterator[None]:
    """Any number may use it at once. It waits for a cleaning to end."""
    with _locked(cache, fcntl.LOCK_SH):
        yield


@contextmanager
def cleaning_cache(cache: Path) -> Iterator[None]:
    with _locked(cache, fcntl.LOCK_EX | fcntl.LOCK_NB):
        yield


@contextmanager
def _locked(cache: Path, kind: int) -> Iterator[None]:
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "in-use.lock").open("a+b") as file:
        try:
            fcntl.flock(file, kind)
        except BlockingIOError:
            raise InputError("Another SAGE command is using the caches; clean when it has ended.") from None
        yield
