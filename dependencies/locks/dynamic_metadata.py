"""uv builds a package to learn what its pyproject.toml leaves to the backend, and no build may have the network.

So uv locks a copy that says what a build with no network has shown, and the lock is then made to say "dynamic" again.
"""

import posixpath
import re
import tomllib
from collections.abc import Callable, Mapping
from email.message import Message
from typing import Any

import tomlkit
from packaging.utils import canonicalize_name

from ...sandbox.locking import CannotLock
from ..distribution import NO_VERSION, PYPROJECT
from ..manifests.requires_dist import split_extra
from ..manifests.toml_entries import as_list, at, load

MetadataOf = Callable[[str], Message]
"""What the backend says of the package in a folder. The project's own is ""."""

_LOCKED = ("version", "dependencies", "optional-dependencies")


def with_metadata_written(texts: Mapping[str, str], metadata_of: MetadataOf) -> tuple[dict[str, str], set[str]]:
    """The manifests, and the packages whose version the lock does not hold. Raises CannotLock."""
    packages = tomllib.loads(texts["uv.lock"])["package"]
    folders = {"."} | {one["source"].get(key) for one in packages for key in ("editable", "virtual", "directory")}
    written, unversioned = dict(texts), set()
    for folder in filter(None, folders):
        path = posixpath.normpath(f"{folder}/{PYPROJECT}")
        document = load(texts.get(path, ""))
        project = at(document, ("project",))
        if not set(as_list(at(project, ("dynamic",)))).intersection(_LOCKED):
            continue
        metadata, name = metadata_of(posixpath.dirname(path)), str(canonicalize_name(project["name"]))
        if not metadata.get("Version"):
            raise CannotLock(f"{name} does not build with no network, and only a build says what it requires")
        if "version" in project["dynamic"]:
            if metadata["Version"] == NO_VERSION and _is_needed_by_a_release(name, packages):
                raise CannotLock(f"{name} takes its version from git, and other packages ask for one")
            unversioned.add(name)
        _write_into(project, metadata)
        written[path] = tomlkit.dumps(document)  # type: ignore[arg-type]
    return written, unversioned


def without_versions(lock: str, names: set[str]) -> str:
    for name in names:
        lock = re.sub(rf'(?m)^(name = "{re.escape(name)}"\n)version = .*\n(?=source = \{{ (?!registry))', r"\1", lock)
    return lock


def _write_into(project: dict[str, Any], metadata: Message) -> None:
    lists: dict[str, list[str]] = {str(extra): [] for extra in ("", *metadata.get_all("Provides-Extra", []))}
    for extra, text in map(split_extra, metadata.get_all("Requires-Dist", [])):
        lists.setdefault(extra, []).append(text)
    values = dict(zip(_LOCKED, (metadata["Version"], lists.pop(""), lists), strict=True))
    project |= {key: value for key, value in values.items() if key in project["dynamic"]}
    project["dynamic"] = [key for key in project["dynamic"] if key not in values]


def _is_needed_by_a_release(name: str, packages: list[dict[str, Any]]) -> bool:
    releases = [package for package in packages if "registry" in package["source"]]
    return any(needed["name"] == name for package in releases for needed in package.get("dependencies", []))
