"""`sage clean`."""

import os
from pathlib import Path

from ..config import Config
from ..sandbox.scratch import remove_tree, sweep_abandoned
from ..state.errors import InputError
from ..store.store import open_store


def clean_caches(models: bool) -> None:
    config = Config.load()
    with open_store(config) as store:
        if running := [row.result.run_id for row in store.listings() if row.result.status == "running"]:
            raise InputError(f"Run {running[0]} is using the caches; clean when it has ended.")
        store.database.compact()
    environments = config.cache / "environments"
    folders = [environments, config.cache / "readings", config.home / "endpoints"]
    if models:
        folders.append(config.cache / "models")
    size = sum(map(_size, folders))
    # Without its markers, an environment that is only half removed does not count as built.
    for marker in ("*/.compiled", "*/.installed"):
        for path in environments.glob(marker):
            path.unlink()
    for folder in folders:
        remove_tree(folder)
    sweep_abandoned()
    print(f"Removed {size / 2**20:,.0f} MB of cached {'environments and models' if models else 'environments'}.")


def _size(folder: Path) -> int:
    return sum(Path(parent, name).lstat().st_size for parent, _, names in os.walk(folder) for name in names)
