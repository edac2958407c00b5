"""Runs in processes of their own, which outlive whoever started them."""

import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import psutil

from ..config import Config
from ..nodes.review import Decision
from ..state.errors import InputError, UnavailableError, sentence_for
from ..state.observer import Observer
from ..state.run import Result
from ..store.runs import Activity, StoredRun
from ..store.store import open_store
from ..threads import in_background
from ..workspace.delivery import write_files
from .requests import RunRequest
from .runner import Runner
from .steering import Steering

_PROGRAM = f"from {__name__} import main; main()"
_COMMANDS_OF_ONE_RUN = ("run", "check", "fix", "change", "upgrade", "resume", "fork")


@dataclass(frozen=True)
class Start:
    request: RunRequest
    uploads: dict[str, bytes] = field(default_factory=dict)
    """Further inputs, by plain file name."""


@dataclass(frozen=True)
class Resume:
    run_id: str
    steering: Steering = field(default_factory=Steering)
    decision: Decision | None = None
    """For a plan that awaits review."""


@dataclass(frozen=True)
class Fork:
    run_id: str
    step: int
    steering: Steering
    output_dir: str


Launch = Start | Resume | Fork


def launch(action: Launch) -> Future[str]:
    """Gives the run's id once it is under way, or the SageError that kept it from starting."""
    # -P keeps the working folder, which may hold a stranger's modules, off the import path.
    command = [sys.executable, "-P", "-c", _PROGRAM]
    with tempfile.TemporaryFile() as pickled:
        pickle.dump(action, pickled)
        pickled.seek(0)
        process = subprocess.Popen(
            command, stdin=pickled, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
        )
    in_background(process.wait)  # or it would stay a zombie
    return in_background(lambda: _await_run_id(process))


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
    if command not in _COMMANDS_OF_ONE_RUN and words[-1:] != [_PROGRAM]:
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


class _Announcer(Observer):
    """Answers the launcher once. By the first node, the record says that the run is running and names its process."""

    wants_text = True

    def __init__(self) -> None:
        self.run_id = ""
        self.uploads = tempfile.TemporaryDirectory(prefix="sage-uploads-")
        self._launcher = os.fdopen(os.dup(sys.stdout.fileno()), "w")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def began(self, run_id: str) -> None:
        self.run_id = run_id

    def started(self, node: str) -> None:
        self.answer(run_id=self.run_id)

    def answer(self, **fields: object) -> None:
        if not self._launcher.closed:
            self.uploads.cleanup()
            with suppress(BrokenPipeError), self._launcher:
                print(json.dumps(fields), file=self._launcher)


def main() -> None:
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, signal.default_int_handler)
    announcer = _Announcer()
    try:
        action, config = pickle.load(sys.stdin.buffer), Config.load()
        with open_store(config) as store:
            result = _carry_out(action, Runner(config, store, announcer), Path(announcer.uploads.name))
        announcer.answer(run_id=result.run_id)
    except (Exception, KeyboardInterrupt) as error:
        _report(error, announcer)


def _carry_out(action: Launch, runner: Runner, uploads: Path) -> Result:
    if isinstance(action, Start):
        write_files(action.uploads, (), uploads)
        inputs = [*action.request.inputs, *(uploads / name for name in action.uploads)]
        return runner.start(replace(action.request, inputs=inputs))
    run = runner.store.find(action.run_id)
    if isinstance(action, Fork):
        return runner.fork(run, action.step, action.steering, action.output_dir)
    return replace(runner, reviewer=lambda state: action.decision).resume(run, action.steering)


def _report(error: BaseException, announcer: _Announcer) -> None:
    """With no terminal to print to, the sentence goes to the launcher, or into the run's record once there is one."""
    sentence = sentence_for(error).replace(announcer.uploads.name + os.sep, "")
    if not announcer.run_id:
        announcer.answer(error=sentence, bad_input=isinstance(error, InputError))
        return
    if isinstance(error, Exception):
        with suppress(Exception), open_store(Config.load()) as store:
            run = store.find(announcer.run_id)
            with run.locked():
                run.save(Activity(error=sentence))
    announcer.answer(run_id=announcer.run_id)
