"""Fetching a package's source with uv, which runs none of it."""

import re
import shutil
import tomllib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs

from uv import find_uv_bin

from ..state.options import Isolation
from ..state.sources import split_revision
from .interpreter import Interpreter
from .invocation import Invocation, Limits
from .isolation import run_isolated
from .scratch import scratch_folder
from .search import Search
from .user_indexes import UserSettings, local_path
from .uv import Uv, certificates_in, complaint, connection_variables


class BuildFailed(Exception):
    """The message says why, in one line."""


@dataclass(frozen=True)
class Archive:
    name: str
    version: str
    """Empty where only a build will tell."""
    url: str
    hashes: Sequence[str]


def lacking_wheels(error: str) -> set[str]:
    """The packages that uv would have built."""
    return set(re.findall(r"Wheels are required for `([^`]+)`", error))


def archives_in(pylock: str, names: Collection[str]) -> list[Archive]:
    archives = []
    for package in tomllib.loads(pylock).get("packages", []):
        if package["name"] in names and (file := package.get("sdist")):
            url = file.get("url") or Path(file["path"]).as_uri()
            hashes = [f"{algorithm}:{digest}" for algorithm, digest in file.get("hashes", {}).items()]
            archives.append(Archive(package["name"], package["version"], url, hashes))
    return archives


def unpack(archive: Archive, uv: Uv, search: Search, python: Path, scratch: Path) -> Path:
    """uv has no command for this, but it checks and unpacks an archive before it refuses to build it."""
    arguments = ["install", "-r", "-", "--no-build", "--no-deps", "--verify-hashes", "--python", str(python)]
    arguments += ["--target", str(scratch / "target")]
    line = " --hash=".join([f"{archive.name} @ {archive.url}", *archive.hashes])
    error = complaint(uv.pip(arguments, line, search, unbuilding_cache=scratch / "cache"))
    unpacked = next((scratch / "cache").glob("sdists-*/*/*/*/src"), None)
    if unpacked is None or "Hash mismatch" in error:
        raise BuildFailed(" ".join(error.split()))
    return unpacked


def clone(name: str, address: str, user: UserSettings, python: Interpreter, isolation: Isolation, target: Path) -> None:
    """Inside the sandbox, where git has none of the user's keys or settings."""
    with scratch_folder() as scratch:
        (scratch / "wanted.in").write_text(f"{name} @ {address}", encoding="utf-8")
        arguments = ["compile", "wanted.in", "--no-build", "--no-deps", "--no-index", "--python", str(python.path)]
        variables = connection_variables(user, scratch)
        local = local_path(split_revision(address)[0])
        readable = [Path(find_uv_bin()), python.prefix, *certificates_in(variables)]
        invocation = Invocation(
            argv=[find_uv_bin(), "pip", *arguments, "--no-config", "--cache-dir", "cache"],
            workdir=scratch,
            scratch=scratch,
            readable=[*readable, local] if local and local.exists() else readable,
            env=variables | {"PATH": "/usr/local/bin:/usr/bin:/bin", "UV_NO_WRAP": "1"},
            limits=Limits(seconds=1200),
            network=True,
        )
        outcome = run_isolated(invocation, isolation)
        checkout = next(scratch.glob("cache/git-*/checkouts/*/*/.git"), None)
        if checkout is None:
            raise BuildFailed(" ".join(outcome.stderr.split()))
        shutil.copytree(checkout.parent, target, symlinks=True)


def subfolder(root: Path, address: str) -> Path:
    """The package's own folder, which a URL may name."""
    (inner, *_) = parse_qs(address.partition("#")[2]).get("subdirectory", ["."])
    folder = (root / inner).resolve()
    if not (folder.is_dir() and folder.is_relative_to(root.resolve())):
        raise BuildFailed(f"it has no folder {inner}")
    return folder
