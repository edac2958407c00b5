"""Runs in processes of their own, which outlive whoever started them."""

import json
import pickle
import signal
import subprocess
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from ..state.errors import InputError, UnavailableError
from ..state.jobs import JOBS
from ..store.runs import StoredRun
from ..threads import in_background
from .choices import Choices
from .requests import RunRequest
from .spawning import PROGRAM, spawn

if TYPE_CHECKING:  # which spares whoever starts a run the import of the loop
    from ..nodes.review import Decision

_COMMANDS_OF_ONE_RUN = (*JOBS, "resume", "fork")


@dataclass(frozen=True)
class Start:
    request: RunRequest
    uploads: dict[str, bytes] = field(default_factory=dict)
    """Further inputs, by plain file name."""
    run_id: str | None = None


@dataclass(frozen=True)
class Resume:
    run_id: str
    choices: Choices = field(default_factory=Choices)
    decision: "Decision | None" = None
    """For a plan that awaits review."""
    answers: list[str] | None = None
    """For questions that await them."""


@dataclass(frozen=True)
class Fork:
    run_id: str
    step: int
    choices: Choices
    output_dir: str


Launch = Start | Resume | Fork


class RunProcess:
    def __init__(self, action: Launch, spawned: subprocess.Popen[bytes] | None = None) -> None:
        self._process = spawned or spawn()
        assert self._process.stdin is not None
        with suppress(BrokenPipeError), self._process.stdin:  # `started` says that it has ended
            pickle.dump(action, self._process.stdin)
        self.was_interrupted = False
        self.ended: Future[int] = in_background(self._process.wait)
        self.started: Future[str] = in_background(lambda: _await_run_id(self._process))
        """The run's id once it is under way, or the SageError that kept it from starting."""

    def interrupt(self) -> None:
        """Once only, since a second signal would break into the recording of the first."""
        if not (self.ended.done() or self.was_interrupted):
            self.was_interrupted = True
            self._process.terminate()


def stop(run: StoredRun) -> None:
    """Interrupt a run as Ctrl-C does, if a process on this machine is that run's and no other's."""
    pid = run.activity().pid
    if not run.is_active():
        return
    with suppress(psutil.Error):
        if pid and _is_own_process(process := psutil.Process(pid), run):
            process.send_signal(signal.SIGINT)
            return
    if run.is_active():
        raise UnavailableError(
            f"Run {run.id} is only just starting, or belongs to a batch, a benchmark, another program or another "
            "machine; try again, or stop it where it was started."
        )


def _is_own_process(process: psutil.Process, run: StoredRun) -> bool:
    """A recorded pid may be from another machine, or by now another program's, so the open lock is the proof.

    A batch's worker and a caller of the Python API hold the lock too, but have other work that a signal would end.
    """
    words = process.cmdline()
    command = next((after for word, after in pairwise(words) if Path(word).name in ("sage", "sagecode.cli")), None)
    if command not in _COMMANDS_OF_ONE_RUN and words[-1:] != [PROGRAM]:
        return False
    return any(Path(file.path) == run.lock_path.resolve() for file in process.open_files())


def _await_run_id(process: subprocess.Popen[bytes]) -> str:
    assert process.stdout is not None
    try:
        with process.stdout:
            answer = json.loads(process.stdout.readline())
    except ValueError:
        raise UnavailableError("The run's process ended before it began; `sage doctor` checks the set-up.") from None
    if "run_id" in answer:
        return str(answer["run_id"])
    raise InputError(answer["error"]) if answer["bad_input"] else UnavailableError(answer["error"])
