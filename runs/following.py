"""Following a run that another process carries out, through the store."""

import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass

from ..state.text import visible
from ..store.runs import Activity, StoredRun
from .background import RunProcess
from .masked import MaskedRun
from .timeline import entry_for

_SECONDS_BETWEEN_LOOKS = 0.1


@dataclass(frozen=True)
class Progress:
    """A step that has finished, or a note that explains a wait."""

    run_id: str
    node: str
    message: str


def is_going(run: StoredRun, process: RunProcess | None) -> bool:
    """The process reads the user's files before its run is stored."""
    return (process is not None and not process.ended.done()) or run.is_active()


def follow(
    run: StoredRun, process: RunProcess | None, tell: Callable[[Progress], None] | None, enough: Callable[[], bool]
) -> None:
    """Returns when the run has stopped, or once `enough` says so."""
    told, seen = 0, Activity()
    while True:
        going = is_going(run, process)
        activity = run.activity() if run.exists() else seen
        if tell and (activity.since != seen.since or not going):
            for step in MaskedRun(run).steps() if run.exists() else ():
                if step.state.step > told:
                    told = step.state.step
                    tell(Progress(run.id, step.state.node, _line(entry_for(step.state).headline)))
        if tell and going and activity.note and activity.note != seen.note:
            tell(Progress(run.id, activity.node, _line(activity.note)))
        seen = activity
        if not going or enough():
            return
        if process and not process.ended.done():
            wait([process.ended], _SECONDS_BETWEEN_LOOKS)
        else:
            time.sleep(_SECONDS_BETWEEN_LOOKS)


def _line(text: str) -> str:
    return " ".join(visible(text).split())
