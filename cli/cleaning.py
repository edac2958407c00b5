"""`sage clean`."""

import os
from contextlib import suppress
from pathlib import Path

from ..config import Config
from ..sandbox.cache_lock import cleaning_cache
from ..sandbox.locking import POETRY_CACHE
from ..sandbox.scratch import remove_tree, sweep_abandoned
from ..state.errors import InputError
from ..store.store import open_store

_AN_ENVIRONMENT = "[0-9a-f]" * 20


def clean_caches(models: bool) -> None:
    config = Config.load()
    with open_store(config) as store:
        if running := [row.result.run_id for row in store.listings() if row.result.status == "running"]:
            raise InputError(f"Run {running[0]} is using the caches; clean when it has ended.")
        store.database.compact()
    environments = config.cache / "environments"
    with cleaning_cache(config.cache):
        # The cache may be a folder of the user's, with environments of their own.
        folders = [*environments.glob(_AN_ENVIRONMENT), config.home / "endpoints"]
        folders += [config.cache / "readings", config.cache / POETRY_CACHE]
        if models:
            folders.append(config.cache / "models")
        size = sum(map(_size, folders))
        for folder in folders:
            remove_tree(folder)
        for lock in environments.glob(f"{_AN_ENVIRONMENT}.lock"):
            lock.unlink()
        with suppress(OSError):
            environments.rmdir()
    sweep_abandoned()
    print(f"Removed {size / 2**20:,.0f} MB of cached {'environments and models' if models else 'environments'}.")


def _size(folder: Path) -> int:
    return sum(Path(parent, name).lstat().st_size for parent, _, names in os.walk(folder) for name in names)
