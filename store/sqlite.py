"""The store as one private file."""

import os
import sqlite3
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from . import file_locks
from .schema import FORMAT_VERSION, table_definitions

FILE_NAME = "sage.db"


class Sqlite:
    Error = sqlite3.Error

    def __init__(self, home: Path) -> None:
        self._home = home
        self.location = str(home / FILE_NAME)
        self.lock_folder = home / "locks"

    def connect(self) -> None:
        if not (path := Path(self.location)).exists():
            path.touch(mode=0o600)
        self._connection = sqlite3.connect(path, timeout=60, check_same_thread=False, isolation_level=None)
        self.run("PRAGMA secure_delete = ON")
        # A commit outlasts a kill at once, and a power cut only after `flush`. Neither can damage the file.
        self.run("PRAGMA synchronous = NORMAL")

    def version(self) -> int:
        return int(self.run("PRAGMA user_version")[0][0])

    def create(self) -> None:
        # A folder that holds other things too is not SAGE's to close; the files in it are private either way.
        if all(entry.name.startswith(FILE_NAME) for entry in self._home.iterdir()):
            self._home.chmod(0o700)
        with ExitStack() as held:
            # SQLite does not wait its turn to change the journal mode.
            while not file_locks.try_lock(Path(f"{self.location}.lock"), held):
                time.sleep(0.01)
            if self.version() == 0:
                tables = table_definitions("BLOB")
                tables["run_blobs"] += " WITHOUT ROWID"
                self.run("PRAGMA journal_mode = WAL")
                script = ["BEGIN", *tables.values(), f"PRAGMA user_version = {FORMAT_VERSION}", "COMMIT"]
                self._connection.executescript(";".join(script))

    def run(self, sql: str, values: Sequence[object] = ()) -> Sequence[Any]:
        return self._connection.execute(sql, values).fetchall()

    def begin(self, alone: bool) -> None:
        self.run("BEGIN IMMEDIATE")

    def commit(self) -> None:
        self._connection.commit()

    def flush(self) -> None:
        with suppress(FileNotFoundError), Path(f"{self.location}-wal").open("rb") as log:
            os.fsync(log)

    def roll_back(self) -> None:
        with suppress(sqlite3.Error):
            self._connection.rollback()

    def try_lock(self, name: str, held: ExitStack) -> bool:
        return file_locks.try_lock(self.lock_folder / name, held)

    def has_lost(self, name: str) -> bool:
        """A file lock lasts as long as its process."""
        return False

    def is_locked(self, name: str) -> bool:
        return file_locks.is_locked(self.lock_folder / name)

    def check(self) -> None:
        if (verdict := self.run("PRAGMA quick_check")[0][0]) != "ok":
            raise sqlite3.DatabaseError(f"it is damaged: {verdict}")

    def compact(self) -> None:
        self.run("VACUUM")

    def close(self) -> None:
        self._connection.close()
