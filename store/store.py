"""The index of stored runs."""

import json
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ..config import Config
from ..state.errors import InputError
from ..state.run import Result
from .blobs import Blobs
from .database import Database
from .migration import read_result
from .runs import StoredRun


@dataclass(frozen=True)
class Listing:
    created: float
    task: str
    title: str
    parent: str
    result: Result


class Store:
    def __init__(self, home: Path, url: str | None = None) -> None:
        self.home = home
        self.database = Database(home, url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.database.close()

    def new_run(self, run_id: str | None = None) -> StoredRun:
        return StoredRun(self.database, run_id or secrets.token_hex(5))

    def find(self, prefix: str) -> StoredRun:
        sql = "SELECT id FROM runs WHERE substr(id, 1, ?) = ? ORDER BY id"
        ids = [run_id for (run_id,) in self.database.query(sql, len(prefix), prefix.lower())]
        if not ids or not prefix:
            raise InputError(f"There is no run {prefix!r}; `sage runs` lists them.")
        if len(ids) > 1:
            raise InputError(f"{prefix!r} matches {len(ids)} runs ({ids[0]}, {ids[1]}...); give more of the id.")
        return StoredRun(self.database, ids[0])

    def listings(self) -> list[Listing]:
        """Newest first."""
        rows = self.database.query("SELECT id, created, task, title, parent, result FROM runs ORDER BY created DESC")
        found = []
        for run_id, created, task, title, parent, text in rows:
            result = read_result(text)
            if result.status == "running":
                result = StoredRun(self.database, run_id).result()
            found.append(Listing(created, task, title, parent, result))
        return found

    def subjects(self) -> dict[str, str]:
        """By run, its whole goal and the name of its folder. A title has only the start of one of them."""
        found = {}
        for run_id, settings, start in self.database.query("SELECT id, settings, start FROM runs"):
            goal = Blobs(self.database, run_id).loads(json.dumps(json.loads(start)["goal"]))
            found[run_id] = f"{goal} {Path(json.loads(settings).get('source_dir') or '').name}"
        return found

    def latest_unfinished(self, or_failed: bool = False) -> StoredRun:
        results = [listing.result for listing in self.listings()]
        stopped = {"interrupted", "waiting", "failed"} if or_failed else {"interrupted", "waiting"}
        for wanted in (stopped, {"running"}):
            for result in results:
                if result.status in wanted:
                    return StoredRun(self.database, result.run_id)
        raise InputError("There is no unfinished run to resume; `sage runs` lists them all.")

    def remove(self, run: StoredRun) -> None:
        with run.locked():
            self.erase(run)

    def erase(self, run: StoredRun) -> None:
        """For the holder of the run's lock."""
        # Alone, or a body could be deleted just as another run finds it already stored.
        with self.database.transaction(holding=run.id, alone=True):
            self.database.execute("DELETE FROM runs WHERE id = ?", run.id)
            for table in ("calls", "checkpoints", "writes"):
                self.database.execute(f"DELETE FROM {table} WHERE run_id = ?", run.id)
            run.blobs.release()

    def share_files(self, source: StoredRun, target: StoredRun) -> None:
        """Let a fork keep its parent's files, even after the parent is removed."""
        sql = "INSERT INTO run_blobs SELECT ?, digest FROM run_blobs WHERE run_id = ? ON CONFLICT DO NOTHING"
        self.database.execute(sql, target.id, source.id, holding=target.id)


def open_store(config: Config) -> Store:
    return Store(config.home, config.database_url)
