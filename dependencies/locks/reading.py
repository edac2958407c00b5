"""What uv.lock, poetry.lock, pylock.toml and compiled files say. Nothing here touches the disk."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from packaging.markers import Marker
from packaging.utils import canonicalize_name
from packaging.version import Version

from ...state.errors import InputError
from ...state.requirements import name_of, parse_requirement, release_of
from ...state.sources import Source, split_revision
from ...state.text import decode, shorten, visible
from ..manifests.declarations import holds, is_optional
from ..manifests.formats import open_manifest
from ..manifests.precedence import compiled_locks

DEFAULT_INDEX = "default"
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


@dataclass(frozen=True)
class LockedPackage:
    name: str
    version: str
    index: str | None
    """None for a package that comes from a repository, a URL or a folder."""
    markers: Sequence[str] = ()
    """It is used where any of these holds, or everywhere if there is none."""
    is_folder: bool = False
    file_host: str | None = None
    """Where its files are, for a lock that names no index."""
    revision: str = ""
    commit: str = ""
    """For a git repository: the branch or tag that was asked for, and what that was when it was locked."""


@dataclass(frozen=True)
class Lock:
    path: str
    packages: Sequence[LockedPackage]
    paths: Sequence[str] = ()
    """The compiled requirements files that make it up, if it is such a lock."""

    @property
    def everything(self) -> list[str]:
        """As requirements, for a project that has nothing but its lock. A compiled file has its source."""
        if self.paths:
            return []
        wanted = [(package.name, " or ".join(package.markers)) for package in self.packages if not package.is_folder]
        return [f"{name}; {marker}" if marker else name for name, marker in wanted if not is_optional(marker)]

    def with_commit(self, source: Source) -> Source:
        """Unless the project has since asked for another branch or tag."""
        if source.location.startswith("git+"):
            asked = (source.package, split_revision(source.location)[1] or "HEAD")
            for package in self.packages:
                if (package.name, package.revision or "HEAD") == asked and _COMMIT.fullmatch(package.commit):
                    return source.model_copy(update={"commit": package.commit})
        return source

    def versions(self, python: str) -> dict[str, list[str]]:
        """For this Python and platform, the newest first. Extras that exclude each other can each lock a release."""
        found: dict[str, list[str]] = {}
        for package in self.packages:
            if package.index and (not package.markers or any(holds(Marker(one), python) for one in package.markers)):
                found.setdefault(package.name, []).append(package.version)
        return {name: sorted(versions, key=Version, reverse=True) for name, versions in found.items()}


def read_lock(files: Mapping[str, bytes]) -> Lock | None:
    """uv's and Poetry's own locks come first, because a pylock.toml beside one is exported from it."""
    paths = [path for path in _FORMATS if path in files and (path == "pylock.toml" or "pyproject.toml" in files)]
    if paths:
        return parse_lock(paths[0], decode(files[paths[0]], paths[0]))
    compiled = compiled_locks(files)
    return compiled_lock(files, list(compiled)) if compiled else None


def compiled_lock(files: Mapping[str, bytes], paths: Sequence[str]) -> Lock:
    """The first of them that pins a package decides."""
    packages: list[LockedPackage] = []
    for path in paths:
        decided = {package.name for package in packages}
        for fact in open_manifest(path, files[path]).manifest.facts:
            if fact.kind == "requirement" and release_of(fact.value) and name_of(fact.value) not in decided:
                marker = parse_requirement(fact.value).marker
                markers = [str(marker)] if marker else []
                packages.append(LockedPackage(name_of(fact.value), release_of(fact.value), DEFAULT_INDEX, markers))
    return Lock(paths[0], packages, paths)


def parse_lock(path: str, text: str) -> Lock:
    key, read_entry = _FORMATS[path]
    try:
        packages = [package for entry in tomllib.loads(text)[key] if (package := read_entry(entry))]
        for package in packages:
            parse_requirement(f"{package.name}=={Version(package.version)}" if package.index else package.name)
            for marker in package.markers:
                holds(Marker(marker), "3.0.0")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        raise InputError(
            f"{path} cannot be read ({shorten(visible(fault), 200)}); restore it, lock the project again, or delete it."
        ) from error
    return Lock(path, packages)


def _of_uv(entry: dict[str, Any]) -> LockedPackage | None:
    source = entry["source"]
    if "." in (source.get("editable"), source.get("virtual")):
        return None
    package = _package(entry, source.get("registry"), entry.get("resolution-markers", []))
    if "git" in source:
        url = urlsplit(source["git"])
        revisions = [value for key, value in parse_qsl(url.query) if key in ("rev", "tag", "branch")]
        return replace(package, revision="".join(revisions), commit=url.fragment)
    return replace(package, is_folder=bool(source.keys() & {"editable", "virtual", "directory"}))


def _of_poetry(entry: dict[str, Any]) -> LockedPackage:
    source, markers = entry.get("source"), entry.get("markers", [])
    index = source["url"] if source and source["type"] == "legacy" else None
    if isinstance(markers, dict):  # by group, and a group that has none needs the package everywhere
        markers = list(markers.values()) if markers.keys() >= set(entry.get("groups", [])) else []
    package = _package(entry, index if source else DEFAULT_INDEX, [markers] if isinstance(markers, str) else markers)
    if source and source["type"] == "git":
        return replace(package, revision=source.get("reference", ""), commit=str(source.get("resolved_reference")))
    return package


def _of_pylock(entry: dict[str, Any]) -> LockedPackage | None:
    if entry.get("directory", {}).get("path") in (".", ""):
        return None
    markers = [entry["marker"]] if "marker" in entry else []
    if vcs := entry.get("vcs"):
        package = _package(entry, None, markers)
        return replace(package, revision=vcs.get("requested-revision", ""), commit=str(vcs.get("commit-id")))
    if entry.keys() & {"directory", "archive"}:
        return _package(entry, None, markers)
    if "index" in entry:
        return _package(entry, entry["index"], markers)
    url = (entry.get("wheels") or [entry["sdist"]])[0].get("url")
    return replace(_package(entry, url, markers), file_host=urlsplit(url or "").hostname)


def _package(entry: dict[str, Any], index: str | None, markers: Sequence[str]) -> LockedPackage:
    return LockedPackage(
        canonicalize_name(entry["name"]), entry.get("version", ""), index and index.rstrip("/"), markers
    )


_FORMATS: dict[str, tuple[str, Callable[[dict[str, Any]], LockedPackage | None]]] = {
    "uv.lock": ("package", _of_uv),
    "poetry.lock": ("package", _of_poetry),
    "pylock.toml": ("packages", _of_pylock),
}
