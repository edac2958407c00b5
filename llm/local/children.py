"""Child processes that never outlive SAGE. Both ends of the arrangement are here."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

from ...state.text import shorten, visible


@dataclass(frozen=True)
class Child:
    process: subprocess.Popen[bytes]
    log: IO[bytes]

    def messages(self) -> Iterator[Any]:
        """What the child passes to `Parent.send`, until it ends."""
        assert self.process.stdout
        return map(json.loads, self.process.stdout)

    def cause_of_death(self) -> str:
        code = self.process.wait()
        if code == -signal.SIGKILL:
            return "it was killed, most likely for lack of memory"
        if code == -signal.SIGILL:
            return "this processor lacks instructions that it needs"
        self.log.seek(0)
        lines = self.log.read().decode(errors="replace").strip().splitlines()
        if not lines:
            return f"it ended with status {code}"
        # llama.cpp names the cause in its first error, and Python in its last line.
        errors = [line.partition(" E ")[2] for line in lines if " E " in line]
        cause = errors[0] if errors else lines[-1]
        return shorten(visible(cause.rpartition("error loading model:")[2].strip(" .")), 300)


@contextmanager
def start(module: str, job: Mapping[str, object]) -> Iterator[Child]:
    """Run a module, given by its full name, which reads its job through `Parent`."""
    # -P keeps the user's working folder, which may hold a `random.py`, off the child's import path.
    command = [sys.executable, "-P", "-m", module]
    with tempfile.TemporaryFile() as log, _running(command, log) as process:
        # The guard's input closes however SAGE dies. A thread in the child would not do: a loading model holds the GIL.
        guard = ["/bin/sh", "-c", f"read line; kill -9 {process.pid}"]
        with _running(guard, log):
            assert process.stdin
            # The job may hold a key, and any user can read a command line.
            with suppress(BrokenPipeError):  # the caller finds the child dead, and asks why
                os.write(process.stdin.fileno(), json.dumps(job).encode() + b"\n")
            yield Child(process, log)


@contextmanager
def _running(command: list[str], log: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    """In its own session, so that Ctrl-C reaches only SAGE."""
    # OpenMP's threads otherwise spin so long for each other that one busy core makes a model several times slower.
    environment = {"GOMP_SPINCOUNT": "10000", **os.environ}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=environment, start_new_session=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()
            process.wait()


class Parent:
    """The child's view of SAGE."""

    def __init__(self) -> None:
        self.job: dict[str, Any] = json.loads(sys.stdin.buffer.readline())
        # Whatever a library prints goes to the log, so that the pipe carries only messages.
        self._pipe = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)

    def send(self, message: object) -> None:
        print(json.dumps(message), file=self._pipe, flush=True)
