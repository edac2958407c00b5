"""`poetry lock` with no plugin and no environment. Its arguments: build or no-build, and the releases to lock."""

import sys
from pathlib import Path

from cleo.io.null_io import NullIO
from poetry.core.packages.dependency import Dependency
from poetry.factory import Factory
from poetry.inspection import info
from poetry.installation.installer import Installer
from poetry.utils.env import NullEnv


def refuse_to_build(path: Path) -> None:
    """Poetry would pass over its own kind of error, and lock the package without its dependencies."""
    raise RuntimeError(f"Poetry must build {path.name} to lock it, which needs --allow-build")


def lock(pins: list[str]) -> None:
    poetry = Factory().create_poetry(Path.cwd(), disable_plugins=True)
    for pin in pins:
        poetry.package.add_dependency(Dependency.create_from_pep_508(pin))
    installer = Installer(NullIO(), NullEnv(), poetry.package, poetry.locker, poetry.pool, poetry.config)
    installer.lock(update=False).run()


if __name__ == "__main__":
    builds, *releases = sys.argv[1:]
    if builds != "build":
        info.get_pep517_metadata = refuse_to_build
    try:
        if releases:
            lock(releases)
        lock([])  # it keeps those releases, and gives each the groups and markers that the project does
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
