"""Keeps a run's record current while it runs, for `sage runs` and for viewers in other processes."""

import os
import time

from ..state.observer import Observer
from ..state.options import Isolation
from ..state.run import Result, RunState
from ..store.runs import Activity, StoredRun
from .masked import MaskedRun

_SECONDS_BETWEEN_WRITES = 0.5


def result_of(state: RunState, run: StoredRun, isolation: Isolation) -> Result:
    """It is stored without secrets, so that a list of runs need not search each one's files."""
    fields = state.model_dump(include=set(Result.model_fields))
    result = Result(run_id=run.id, isolation=isolation, **fields, **state.usage.model_dump())
    return MaskedRun(run, state).mask.hide(result)


class Recorder(Observer):
    """Passes everything on to the caller's own observer."""

    def __init__(self, run: StoredRun, observer: Observer, isolation: Isolation) -> None:
        self._run, self._observer, self._isolation = run, observer, isolation
        self._activity = Activity(pid=os.getpid())
        self._written = 0.0
        self.wants_text = observer.wants_text

    def started(self, node: str) -> None:
        self._activity = Activity(pid=os.getpid(), node=node, since=time.time())
        self._run.save(self._activity)
        self._observer.started(node)

    def finished(self, state: RunState) -> None:
        # The run is over only once its last checkpoint is written.
        result = result_of(state, self._run, self._isolation)
        self._run.save(result.model_copy(update={"status": "running", "stop_reason": ""}))
        self._observer.finished(state)

    def note(self, text: str) -> None:
        self._activity.note = text
        self._run.save(self._activity)
        self._observer.note(text)

    def progress(self, label: str, done: int, total: int) -> None:
        self._activity.note = f"{label}: {done / max(total, 1):.0%}"
        self._save_now_and_then()
        self._observer.progress(label, done, total)

    def text(self, reply_so_far: str) -> None:
        self._activity.text = reply_so_far[-20_000:]
        self._save_now_and_then()
        self._observer.text(reply_so_far)

    def _save_now_and_then(self) -> None:
        if time.monotonic() - self._written > _SECONDS_BETWEEN_WRITES:
            self._written = time.monotonic()
            self._run.save(self._activity)
