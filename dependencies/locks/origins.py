"""Where a lock's packages come from. One of the project's own is never swapped for the public one of its name."""

import tomllib
from urllib.parse import urlsplit

from ...sandbox.environments import Environments
from .reading import DEFAULT_INDEX, Lock


def out_of_reach(lock: Lock, environments: Environments) -> set[str]:
    """The packages that are locked to a repository, a URL, a folder, or an index that the run may not use."""
    usable = {DEFAULT_INDEX, public_index(environments), *map(_place, _indexes(environments))}
    sources = environments.sources
    usable |= {_place(sources.address(source)) for source in sources.shared if not source.refusal}
    others = [package for package in lock.packages if package.index is None or _place(package.index) not in usable]
    others = [package for package in others if not sources.of({package.name})]  # the resolver uses or refuses those
    if any(package.file_host for package in others):
        host = _file_host(environments)
        others = [package for package in others if package.file_host != host]
    return {package.name for package in others}


def public_index(environments: Environments) -> str:
    unset = dict.fromkeys(("UV_DEFAULT_INDEX", "UV_INDEX_URL"), "")
    return _indexes(environments, "--no-config", **unset)[0]


def _indexes(environments: Environments, *flags: str, **variables: str) -> list[str]:
    """The default one first."""
    emitted = _compiled(environments, "", "--emit-index-url", "--emit-find-links", *flags, **variables)
    return [line.partition(" ")[2] for line in emitted.splitlines() if line.startswith("--")]


def _file_host(environments: Environments) -> str | None:
    """Where the user's index keeps its files, going by one that every index of public packages has."""
    packages = tomllib.loads(_compiled(environments, "pip", "--format=pylock.toml")).get("packages")
    return urlsplit(packages[0]["wheels"][0].get("url", "")).hostname if packages else None


def _compiled(environments: Environments, requirements: str, *flags: str, **variables: str) -> str:
    arguments = ["pip", "compile", "-", "--no-header", "--no-build", "--python", str(environments.interpreter.path)]
    return environments.uv.run([*arguments, *flags], requirements, **variables).stdout


def _place(url: str) -> str:
    parts = urlsplit(url.removeprefix("file://"))
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")
