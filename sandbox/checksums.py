"""Telling whether a cached environment is still as it was built."""

import base64
import csv
import hashlib
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

SEAL = ".installed"
"""An environment counts as built once it has this file. It holds two digests: of its files' stamps, and their bytes."""

_UNFINISHED = f"{SEAL}.part"


def seal(environment: Path) -> None:
    (environment / _UNFINISHED).write_text(f"{_stamps(environment)} {_contents(environment)}", encoding="ascii")
    (environment / _UNFINISHED).replace(environment / SEAL)


def looks_intact(environment: Path) -> bool:
    """Whether no file was added, removed or written. It reads none of them, so it is quick."""
    with suppress(OSError):
        return _sealed(environment)[:1] == [_stamps(environment)]
    return False


def is_intact(environment: Path) -> bool:
    """Whether every byte is the same."""
    with suppress(OSError):
        return _sealed(environment)[1:] == [_contents(environment)]
    return False


def damaged_in(folder: Path) -> tuple[list[Path], int]:
    """The damaged environments in a folder, and how many were read."""
    sealed = [path for path in sorted(folder.glob("*/")) if (path / SEAL).is_file() and _sealed(path)]
    return [path for path in sealed if not is_intact(path) and (path / SEAL).exists()], len(sealed)


def _sealed(environment: Path) -> list[str]:
    return (environment / SEAL).read_text("ascii", "replace").split()


def _stamps(environment: Path) -> str:
    lines = []
    for name, entry in _files(str(environment)):
        status = entry.stat(follow_symlinks=False)
        lines.append(f"{name} {status.st_size} {status.st_mtime_ns} {status.st_mode}")
    return _digest(lines)


def _contents(environment: Path) -> str:
    lines = []
    for name, entry in _files(str(environment)):
        content = Path(entry).readlink() if entry.is_symlink() else _checksum(entry.path)
        lines.append(f"{name} {content} {entry.stat(follow_symlinks=False).st_mode & 0o500}")
    return _digest(lines)


def _checksum(path: str) -> int:
    checksum = 0
    with Path(path).open("rb", buffering=0) as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _digest(lines: list[str]) -> str:
    return hashlib.sha256(os.fsencode("\n".join(sorted(lines)))).hexdigest()


def _files(folder: str, prefix: str = "") -> Iterator[tuple[str, os.DirEntry[str]]]:
    for entry in list(os.scandir(folder)):
        name = prefix + entry.name
        if entry.is_dir(follow_symlinks=False):
            yield from _files(entry.path, f"{name}/")
        elif name not in (SEAL, _UNFINISHED):
            yield name, entry


def unlike_their_wheels(packages: Path) -> list[str]:
    """The newly installed files that are missing, or differ from what their wheel's RECORD says."""
    hashes: dict[str, set[str]] = {}
    for record in packages.glob("*.dist-info/RECORD"):
        for row in csv.reader(record.read_text("utf-8", "replace").splitlines()):
            if len(row) == 3 and not row[0].startswith(("/", "..")) and not row[0].endswith((".pyc", "/")):
                # Two wheels may bring the same file, and either's version is right.
                hashes.setdefault(row[0], set()).add(row[1].rstrip("="))
    return [name for name, allowed in hashes.items() if not _has_one_of(packages / name, allowed)]


def _has_one_of(path: Path, hashes: set[str]) -> bool:
    if not path.is_file():
        return False
    if not all(text.startswith("sha256=") for text in hashes):
        return True
    with path.open("rb") as file:
        digest = base64.urlsafe_b64encode(hashlib.file_digest(file, "sha256").digest())
    return f"sha256={digest.decode().rstrip('=')}" in hashes
