"""`poetry lock` with no plugin and no environment.

Its arguments: build or no-build, the metadata of archives that are built already, and the releases to lock.
Given ranges in their place, it locks the newest release that it can in each.
"""

import json
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from cleo.io.null_io import NullIO
from packaging.utils import canonicalize_name
from poetry.core.packages.dependency import Dependency
from poetry.factory import Factory
from poetry.inspection import info
from poetry.installation.installer import Installer
from poetry.utils.env import NullEnv


class NeedsBuild(Exception):
    """Poetry would pass over its own kind of error, and lock the package without its dependencies."""


def known_metadata(built: list[dict], path: Path) -> info.PackageInfo:
    """Of an unpacked archive, from an earlier build or from the lock as it is."""
    name, _, version = path.name.rpartition("-")
    release = (canonicalize_name(name), version)
    for wheel in built:
        if (wheel["name"], wheel["version"]) == release:
            return info.PackageInfo(name=name, version=version, requires_dist=wheel["requires-dist"])
    for package in Factory().create_poetry(Path.cwd(), disable_plugins=True).locker.locked_repository().packages:
        if (package.name, package.pretty_version) == release:
            return info.PackageInfo.from_package(package)
    raise NeedsBuild(path.name)


def lock(pins: Sequence[str] = (), update: bool = False) -> None:
    poetry = Factory().create_poetry(Path.cwd(), disable_plugins=True)
    wanted = list(map(Dependency.create_from_pep_508, pins))
    for dependency in wanted:
        poetry.package.add_dependency(dependency)
    installer = Installer(NullIO(), NullEnv(), poetry.package, poetry.locker, poetry.pool, poetry.config)
    installer.whitelist([dependency.name for dependency in wanted if update]).lock(update=update).run()


if __name__ == "__main__":
    builds, metadata, *releases = sys.argv[1:]
    if builds != "build":
        info.get_pep517_metadata = partial(known_metadata, json.loads(metadata))
    try:
        are_ranges = any("<=" in text.partition(";")[0] for text in releases)
        if releases:
            lock(releases, update=are_ranges)
        if not are_ranges:
            lock()  # it keeps those releases, and gives each the groups and markers that the project does
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
