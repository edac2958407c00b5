"""One stored run: its record, its lock, its model calls and its steps."""

import json
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..masking.mask import hidden
from ..state.call import Call
from ..state.errors import InputError
from ..state.options import Settings
from ..state.run import Result, RunState, Usage
from .blobs import Blobs
from .database import Database
from .migration import read_result, read_state


class Activity(BaseModel):
    """What a run is doing now, for a viewer in another process."""

    pid: int = 0
    node: str = ""
    since: float = 0
    note: str = ""
    text: str = ""
    error: str = ""


_COLUMNS = {Settings: "settings", Result: "result", Activity: "activity"}


@dataclass(frozen=True)
class Step:
    time: datetime
    state: RunState


class StoredRun:
    def __init__(self, database: Database, run_id: str) -> None:
        self.id = run_id
        self.database = database
        self.blobs = Blobs(database, run_id)

    def create(self, start: RunState, settings: Settings, result: Result, parent: str = "") -> None:
        """Record the request before the graph starts: a kill before the first checkpoint leaves nothing else."""
        title = " ".join(hidden(start.goal or settings.source_dir or "").split())[:300]
        now = time.time()
        texts = (result.model_dump_json(), settings.model_dump_json(), self.blobs.dumps(start.model_dump(mode="json")))
        sql = "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, '{}', ?, ?)"
        self.database.execute(sql, self.id, now, now, start.task, title, parent, *texts, holding=self.id)

    def exists(self) -> bool:
        return bool(self.database.query("SELECT 1 FROM runs WHERE id = ?", self.id))

    def _column(self, name: str) -> str:
        rows = self.database.query(f"SELECT {name} FROM runs WHERE id = ?", self.id)
        if not rows:
            raise InputError(f"Run {self.id} has been removed.")
        return str(rows[0][0])

    def save(self, value: Settings | Result | Activity) -> None:
        sql = f"UPDATE runs SET {_COLUMNS[type(value)]} = ?, updated = ? WHERE id = ?"
        self.database.execute(sql, value.model_dump_json(), time.time(), self.id, holding=self.id)

    def start(self) -> RunState:
        return read_state(self.blobs.loads(self._column("start")))

    def settings(self) -> Settings:
        return Settings.model_validate_json(self._column("settings"))

    def activity(self) -> Activity:
        return Activity.model_validate_json(self._column("activity"))

    def result(self) -> Result:
        """A run recorded as running whose lock is free has crashed."""
        result = read_result(self._column("result"))
        if result.status != "running" or self.is_active():
            return result
        result = read_result(self._column("result"))  # it may have ended in between
        crashed = {"status": "interrupted", "stop_reason": "interrupted"}
        return result.model_copy(update=crashed) if result.status == "running" else result

    @property
    def lock_path(self) -> Path:
        return self.database.lock_path(self.id)

    def locked(self, patience: float = 1) -> AbstractContextManager[None]:
        """LangGraph lets two processes run one thread; this does not. It is freed when its holder dies."""
        return self.database.sole_runner(self.id, f"Run {self.id}", patience)

    def is_active(self) -> bool:
        return self.database.is_locked(self.id)

    def find_call(self, step: int, index: int, request: str) -> Call | None:
        sql = "SELECT call FROM calls WHERE run_id = ? AND step = ? AND position = ? AND request = ?"
        rows = self.database.query(sql, self.id, step, index, request)
        return Call.model_validate(self.blobs.loads(rows[0][0])) if rows else None

    def record_call(self, call: Call) -> None:
        sql = """INSERT INTO calls VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (run_id, step, position, request) DO UPDATE SET call = excluded.call"""
        text = self.blobs.dumps(call.model_dump(mode="json"))
        self.database.execute(sql, self.id, call.step, call.index, call.request, text, holding=self.id)
        self.database.flush()  # it was paid for

    def calls(self) -> list[Call]:
        rows = self.database.query("SELECT call FROM calls WHERE run_id = ? ORDER BY step, position", self.id)
        return [Call.model_validate(self.blobs.loads(text)) for (text,) in rows]

    def usage(self) -> Usage:
        """From the journal, which also holds the calls of a step that did not finish."""
        usage = Usage()
        for call in self.calls():
            usage = usage.plus(call)
        return usage

    def add_step(self, state: RunState) -> None:
        """As the least checkpoint that LangGraph reads, so that the run can be forked, or resumed with a model."""
        checkpoint = {
            "v": 4,
            "id": str(uuid.uuid4()),
            "ts": datetime.now(UTC).isoformat(),
            "channel_values": state.model_dump(mode="json"),
            "channel_versions": {},
            "versions_seen": {},
        }
        self.add_checkpoint(checkpoint, {"source": "loop", "step": state.step, "parents": {}}, None)

    def add_checkpoint(self, checkpoint: Mapping[str, Any], metadata: Mapping[str, Any], parent: str | None) -> None:
        """Checkpoints are ordered as they were written. LangGraph's ids hold a time, but machines' clocks differ."""
        position = "(SELECT COALESCE(MAX(position), 0) + 1 FROM checkpoints WHERE run_id = ?)"
        sql = f"""INSERT INTO checkpoints VALUES (?, ?, {position}, ?, ?, ?)
            ON CONFLICT (run_id, id) DO UPDATE SET checkpoint = excluded.checkpoint, metadata = excluded.metadata"""
        values = (self.id, checkpoint["id"], self.id, parent, self.blobs.dumps(checkpoint), json.dumps(metadata))
        self.database.execute(sql, *values, holding=self.id)

    def copy_history(self, source: "StoredRun", last_step: int) -> None:
        select = "SELECT parent, checkpoint, metadata FROM checkpoints WHERE run_id = ? ORDER BY position"
        known: dict[str, Any] = {}
        for parent, text, metadata in self.database.query(select, source.id):
            checkpoint = self.blobs.loads(text, known)
            if checkpoint["channel_values"].get("step", 0) > last_step:
                break
            self.add_checkpoint(checkpoint, json.loads(metadata), parent)

    def _checkpoints(self, newest_first: bool = False) -> Iterator[dict[str, Any]]:
        # Read from the table, not through LangGraph: showing a run should not wait for that import.
        rows = self.database.query("SELECT checkpoint FROM checkpoints WHERE run_id = ? ORDER BY position", self.id)
        known: dict[str, Any] = {}
        for (text,) in reversed(rows) if newest_first else rows:
            checkpoint = self.blobs.loads(text, known)
            if "step" in checkpoint["channel_values"]:
                yield checkpoint

    def steps(self) -> list[Step]:
        """Step 0 is the request; step N is the state after the Nth node."""
        steps: dict[int, Step] = {}
        for checkpoint in self._checkpoints():
            state = read_state(checkpoint["channel_values"])
            steps.setdefault(state.step, Step(datetime.fromisoformat(checkpoint["ts"]), state))
        return list(steps.values())

    def state(self, step: int | None = None) -> RunState:
        """The state after a step, or the latest."""
        if step is None:
            latest = next(self._checkpoints(newest_first=True), None)
            return read_state(latest["channel_values"]) if latest else self.start()
        steps = self.steps()
        if not 0 <= step < len(steps):
            known = f"its steps are 0 to {len(steps) - 1}" if steps else "it has none yet"
            raise InputError(f"Run {self.id} has no step {step}: {known}.")
        return steps[step].state
