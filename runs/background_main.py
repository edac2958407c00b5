"""What runs inside a run's own process."""

import gc
import json
import os
import pickle
import signal
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..config import Config
from ..state.errors import InputError, sentence_for
from ..state.observer import Observer
from ..state.run import Result
from ..store.runs import Activity
from ..store.store import open_store
from ..workspace.delivery import write_files
from .background import Fork, Launch, Start
from .fast_start import starting_fast

if TYPE_CHECKING:
    from .runner import Runner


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
        with starting_fast():
            from .runner import Runner

            action, config = pickle.load(sys.stdin.buffer), Config.load()
            with open_store(config) as store:
                runner = Runner(config, store, announcer, asker=lambda state: None)
                result = _carry_out(action, runner, Path(announcer.uploads.name))
        announcer.answer(run_id=result.run_id)
    except (Exception, KeyboardInterrupt) as error:
        _report(error, announcer)
    gc.freeze()


def _carry_out(action: Launch, runner: "Runner", uploads: Path) -> Result:
    if isinstance(action, Start):
        write_files(action.uploads, {}, uploads)
        inputs = [*action.request.inputs, *(uploads / name for name in action.uploads)]
        return runner.start(replace(action.request, inputs=inputs), action.run_id)
    run = runner.store.find(action.run_id)
    if isinstance(action, Fork):
        return runner.fork(run, action.step, action.choices, action.output_dir)
    runner = replace(runner, reviewer=lambda state: action.decision, asker=lambda state: action.answers)
    return runner.resume(run, action.choices)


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
