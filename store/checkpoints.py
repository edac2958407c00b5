"""LangGraph's checkpoints as plain JSON. No class is named or unpickled, so renaming code never strands a run."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    PendingWrite,
    get_checkpoint_id,
)
from langgraph.checkpoint.serde.types import INTERRUPT
from langgraph.types import Interrupt

from .migration import changes_to_update, migrated
from .runs import StoredRun


class Saver(BaseCheckpointSaver[int]):
    def __init__(self, run: StoredRun) -> None:
        super().__init__()
        self._run, self._database, self._blobs = run, run.database, run.blobs

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        run_id, wanted = self._run.id, get_checkpoint_id(config)
        select = "SELECT id, parent, checkpoint, metadata FROM checkpoints WHERE run_id = ?"
        if wanted:
            rows = self._database.query(f"{select} AND id = ?", run_id, wanted)
        else:
            rows = self._database.query(f"{select} ORDER BY position DESC LIMIT 1", run_id)
        if not rows:
            return None
        checkpoint_id, parent, text, metadata = rows[0]
        checkpoint = self._blobs.loads(text)
        select = "SELECT task_id, channel, value FROM writes WHERE run_id = ? AND checkpoint_id = ?"
        writes = self._database.query(f"{select} ORDER BY task_id, position", run_id, checkpoint_id)
        return CheckpointTuple(
            _config_at(run_id, checkpoint_id),
            checkpoint | {"channel_values": migrated(checkpoint["channel_values"])},
            json.loads(metadata),
            _config_at(run_id, parent) if parent else None,
            self._read_writes(writes, checkpoint["channel_values"]),
        )

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        self._run.add_checkpoint(checkpoint, metadata, get_checkpoint_id(config))
        return _config_at(self._run.id, checkpoint["id"])

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        run_id = self._run.id
        texts = [(channel, self._blobs.dumps(_as_json(channel, value))) for channel, value in writes]
        with self._database.transaction(holding=run_id):
            for index, (channel, text) in enumerate(texts):
                # A task's results are written once; its errors, interrupts and answers are replaced.
                action = "UPDATE SET value = excluded.value" if channel in WRITES_IDX_MAP else "NOTHING"
                sql = f"""INSERT INTO writes VALUES (?, ?, ?, ?, ?, ?)
                    ON CONFLICT (run_id, checkpoint_id, task_id, position) DO {action}"""
                position = WRITES_IDX_MAP.get(channel, index)
                self._database.execute(sql, run_id, get_checkpoint_id(config), task_id, position, channel, text)

    def _read_writes(self, rows: Sequence[tuple[str, str, str]], before: dict[str, Any]) -> list[PendingWrite]:
        writes = [(task_id, channel, self._read_value(channel, text)) for task_id, channel, text in rows]
        for task_id in [task_id for task_id, channel, _ in writes if channel == "node"]:
            changes = changes_to_update({channel: value for task, channel, value in writes if task == task_id}, before)
            writes = [
                (task, channel, value) for task, channel, value in writes if task != task_id or channel not in changes
            ]
            writes += [(task_id, channel, value) for channel, value in changes.items()]
        return writes

    def _read_value(self, channel: str, text: str) -> Any:
        value = self._blobs.loads(text)
        return [Interrupt(**item) for item in value] if channel == INTERRUPT else value


def _as_json(channel: str, value: Any) -> Any:
    if channel == INTERRUPT:
        return [{"id": item.id, "value": item.value} for item in value]
    return "error" if isinstance(value, BaseException) else value


def _config_at(run_id: str, checkpoint_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": run_id, "checkpoint_ns": "", "checkpoint_id": checkpoint_id}}


def thread(run_id: str) -> RunnableConfig:
    """Never add a checkpoint id: LangGraph takes that as a replay, and runs a finished node again."""
    return {"configurable": {"thread_id": run_id, "checkpoint_ns": ""}, "recursion_limit": 10_000}
