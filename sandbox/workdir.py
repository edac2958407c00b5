"""A fresh copy of the project going in, and the files that the program wrote coming out."""

import json
import os
import re
import stat
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..state.manual import Setting
from ..state.project import StoredFile, Tree
from ..state.stand_ins import StandIns
from ..state.text import storable

MAX_COLLECTED_BYTES = 200 * 2**20
MAX_COLLECTED_FILES = 2000
_CLUTTER = {"__pycache__", ".pytest_cache", ".hypothesis", ".mypy_cache", ".ruff_cache", ".git"}
_DEEPEST = 40


@dataclass(frozen=True)
class Program:
    files: Mapping[str, bytes]
    entry_point: str = ""
    command: str = ""
    """A shell command to run instead of the entry point."""
    executable: Collection[str] = ()
    symlinks: Mapping[str, str] = field(default_factory=dict)
    """Those of `files` that are links, each with the file that it leads to. Python imports from beside the latter."""
    read_only: Collection[str] = ()
    openable: Collection[str] = ()
    """Read-only files that can be opened for writing, and must stay as they are all the same."""
    python_path: Collection[str] = ()
    folders: Collection[str] = ()
    """Those that hold no file."""
    measure: Collection[str] = ()
    """Python files whose unexecuted lines are wanted."""
    views: Mapping[str, str] = field(default_factory=dict)
    """The Python that a notebook's line numbers refer to."""
    handed: Mapping[str, bytes] = field(default_factory=dict)
    """Files for the driver, which finds them among its reports."""
    seconds: float | None = None
    """Replaces the time limit of the settings."""
    seconds_per_test: float | None = None
    """A pytest test that runs longer fails, and the others go on."""
    pytest_options: str = ""
    driver: Sequence[str] = ()
    """A script of SAGE's, by its absolute path, and its arguments. It runs in place of the entry point or command."""
    variables: Mapping[str, str] = field(default_factory=dict)
    readable: Collection[Path] = ()
    installed: Mapping[str, bytes] = field(default_factory=dict)
    """The project's own metadata, and its commands under bin/. They lie outside its folder, and on the paths."""
    stand_ins: StandIns = field(default_factory=StandIns)
    """Their files lie among the project's, and are never collected."""
    settings: Sequence[Setting] = ()
    """Each gets its example. One that names PostgreSQL gets a database."""
    preparation: str = ""
    """A shell command that runs first, whatever comes of it."""
    watches_charts: bool = False
    has_users_tests: bool = False
    """Whether its command may run tests of the user's, which get time for as long as they make progress."""


@dataclass
class Workdir:
    path: Path
    program: Program
    notes: list[str] = field(default_factory=list)
    too_large: list[str] = field(default_factory=list)
    """Expected files that were written, and that `collect` had no room for."""
    # Every file starts with this time, so that any later one shows a write, even of the same bytes.
    _laid_out: int = field(default_factory=lambda: int(time.time()) - 60)

    def lay_out(self) -> None:
        self.path.mkdir()
        for name, body in self.program.files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if target := self._target_of(name):
                file.symlink_to(os.path.relpath(self.path / target, file.parent))
                continue
            file.write_bytes(body)
            mode = 0o755 if name in self.program.executable else 0o644
            is_locked = name in self.program.read_only and name not in self.program.openable
            file.chmod(mode & 0o555 if is_locked else mode)
            os.utime(file, (self._laid_out, self._laid_out))
        for name in self.program.folders:
            with suppress(FileExistsError, NotADirectoryError):  # a file has taken its name
                (self.path / name).mkdir(parents=True)
        for name, settings in self._dotenvs.items():
            with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (self.path / name).write_text("".join(map(_dotenv_line, settings.items())), encoding="utf-8")

    @property
    def _dotenvs(self) -> dict[str, dict[str, str]]:
        return {name: file for name, file in self.program.stand_ins.files.items() if name not in self.program.files}

    def _target_of(self, name: str) -> str | None:
        """What is read-only is laid out as a copy, whose every change shows."""
        files, target = self.program.files, self.program.symlinks.get(name)
        if target is None or name in self.program.read_only:
            return None
        return target if target in files and files[target] == files.get(name) else None

    def tampered(self) -> list[str]:
        """The read-only files that are no longer as they were."""
        files = self.program.files
        return [name for name in self.program.read_only if self.read(name, len(files[name]) + 1) != files[name]]

    def removed(self) -> list[str]:
        return [name for name in self.program.files if not os.path.lexists(self.path / name)][:MAX_COLLECTED_FILES]

    def read(self, name: str, limit: int) -> bytes | None:
        file = self.path / name
        return read_plain_file(file, limit) if os.path.realpath(file) == str(file) else None

    def collect(self, keep: Callable[[bytes], str], expected: Collection[str]) -> Tree:
        """Store what was written, as far as the limits go: expected files, those of expected folders, then the rest."""
        folders = tuple(f"{name}/" for name in expected)

        def priority(item: tuple[str, os.stat_result]) -> tuple[bool, bool, int, str]:
            name, status = item
            return name not in expected, not (name.startswith(folders) and status.st_size), status.st_size, name

        dotenvs = self._dotenvs
        found = sorted((item for item in self._written(self.path, "") if item[0] not in dotenvs), key=priority)
        tree: Tree = {}
        room = MAX_COLLECTED_BYTES
        for name, status in found[:MAX_COLLECTED_FILES]:
            if status.st_size > room:
                if name in expected or name.startswith(folders):
                    self.too_large.append(name)
            elif (body := self.read(name, status.st_size)) is not None:
                executable = bool(status.st_mode & 0o100)
                private = None if status.st_mode & 0o004 else status.st_mode & 0o770 | 0o400
                tree[name] = StoredFile(digest=keep(body), size=len(body), executable=executable, mode=private)
                room -= len(body)
        if left := [name for name, _ in found if name not in tree and name not in self.too_large]:
            self.notes.append(
                f"{len(left)} written files, such as {left[0]}, were not kept: they are unreadable, or past the limit "
                f"of {MAX_COLLECTED_FILES} files and {MAX_COLLECTED_BYTES >> 20} MB."
            )
        return dict(sorted(tree.items()))

    def _written(self, folder: Path, prefix: str) -> Iterator[tuple[str, os.stat_result]]:
        try:
            entries = list(os.scandir(folder))
        except OSError:
            return
        for entry in entries:
            name = prefix + entry.name
            if entry.name in _CLUTTER or storable(name) != name or (entry.is_symlink() and self._target_of(name)):
                continue
            if entry.is_dir(follow_symlinks=False) and name.count("/") < _DEEPEST:
                yield from self._written(Path(entry.path), f"{name}/")
            elif not entry.is_file(follow_symlinks=False):
                self.notes.append(f"The program left {name}, which is a link or a special file and was not kept.")
            else:
                status = entry.stat(follow_symlinks=False)
                if status.st_mtime != self._laid_out or name not in self.program.files:
                    yield name, status


def _dotenv_line(setting: tuple[str, str]) -> str:
    """With no more quoting than it needs, since readers of the format agree on little."""
    name, value = setting
    if re.fullmatch(r"[\w./:@,+=?${}*-]*", value):
        return f"{name}={value}\n"
    needs_double_quotes = re.search(r"['\n]|\$\{", value)
    return f"{name}={json.dumps(value, ensure_ascii=False)}\n" if needs_double_quotes else f"{name}='{value}'\n"


def read_plain_file(path: Path, limit: int) -> bytes | None:
    """Up to `limit` bytes of a file that a program could have swapped for a link, a pipe or a device."""
    try:
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            return file.read(limit) if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else None
    except OSError:
        return None
