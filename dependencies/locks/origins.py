"""Where a lock's packages come from. One of the project's own is never swapped for the public one of its name."""

import tomllib
from urllib.parse import urlsplit

from ...sandbox.environments import Environments
from ...state.sources import PUBLIC_INDEX
from .reading import DEFAULT_INDEX, Lock


def out_of_reach(lock: Lock, environments: Environments) -> set[str]:
    """The packages that are locked to a repository, a URL, a folder, or an index that the run may not use."""
    sources = environments.sources
    usable = {DEFAULT_INDEX, PUBLIC_INDEX, *(_place(place.location) for place in sources.search().places)}
    others = [package for package in lock.packages if package.index is None or _place(package.index) not in usable]
    others = [package for package in others if not sources.of({package.name})]  # the resolver uses or refuses those
    if any(package.file_host for package in others):
        host = _file_host(environments)
        others = [package for package in others if package.file_host != host]
    return {package.name for package in others}


def users_address(index: str, environments: Environments) -> str | None:
    """Of an index that the run searches, unless it holds a login."""
    places = (place.location for place in environments.sources.search().indexes)
    return next((place for place in places if _place(place) == _place(index) and "@" not in place), None)


def _file_host(environments: Environments) -> str | None:
    """Where the user's index keeps its files, going by one that every index of public packages has."""
    arguments = ["compile", "-", "--no-build", "--format=pylock.toml", "--python", str(environments.interpreter.path)]
    packages = tomllib.loads(environments.uv.pip(arguments, "pip").stdout).get("packages")
    return urlsplit(packages[0]["wheels"][0].get("url", "")).hostname if packages else None


def _place(url: str) -> str:
    parts = urlsplit(url.removeprefix("file://"))
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")
