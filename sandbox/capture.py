"""Start a supervisor, capture its program's output, and always see it end."""

import importlib.util
import marshal
import os
import selectors
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO

from ..state.errors import UnavailableError
from .instructions import Instructions
from .invocation import Outcome

# The folder is loaded as a package of its own, which spares the supervisor `site` and the rest of SAGE.
_BOOTSTRAP = """\
import sys
package = sys.modules["sandbox"] = type(sys)("sandbox")
package.__path__ = sys.argv[1:2]
sys.path += sys.argv[2:]
from sandbox.supervisor import main
main()
"""
_CLEANUP_SECONDS = 0.9
_MOST_KEPT_WHOLE = 8 * 2**20
# Only what the supervisor's Python needs to start and to encode paths as SAGE does.
_INHERITED_VARIABLES = ("LD_LIBRARY_PATH", "LANG", "LC_ALL", "LC_CTYPE")


class Capture:
    """Output, kept within a fixed size however much a program writes."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._total = 0
        self._head = bytearray()
        self._tail = b""

    def add(self, data: bytes) -> None:
        self._total += len(data)
        self._head += data[: max(self._limit, _MOST_KEPT_WHOLE) - len(self._head)]
        self._tail = (self._tail + data)[self._limit // 2 - self._limit :]

    @property
    def truncated(self) -> bool:
        return self._total > self._limit

    def whole(self) -> str:
        """Empty if `text` has it all, or if there was too much."""
        return self._head.decode(errors="replace") if self._limit < self._total <= _MOST_KEPT_WHOLE else ""

    def text(self) -> str:
        if not self.truncated:
            return self._head.decode(errors="replace")
        gap = f"\n[{self._total - self._limit} bytes left out: over the output limit of {self._limit} bytes]\n"
        return (self._head[: self._limit // 2] + gap.encode() + self._tail).decode(errors="replace")


def run_and_capture(instructions: Instructions, output_bytes: int) -> Outcome:
    stdout, stderr = Capture(output_bytes), Capture(output_bytes)
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb", buffering=0) as reports:
        try:
            supervisor = _start(writer)
        finally:
            os.close(writer)
        assert supervisor.stdin and supervisor.stdout and supervisor.stderr
        try:
            with suppress(BrokenPipeError):
                supervisor.stdin.write(marshal.dumps(vars(instructions) | {"report_fd": writer}))
                supervisor.stdin.flush()
            report = _collect(reports, {supervisor.stdout: stdout, supervisor.stderr: stderr})
        finally:
            _stop(supervisor)
    started, exit_code, limit, seconds = marshal.loads(report) if report else (False, 1, None, 0)
    if not started:
        complaints = stderr.text().strip().splitlines()
        # If the supervisor was killed, stderr is the program's and says nothing about the sandbox.
        if not complaints or supervisor.returncode < 0:
            raise UnavailableError("its process was killed")
        raise UnavailableError(complaints[-1].rstrip("."))
    truncated = stdout.truncated or stderr.truncated
    return Outcome(exit_code, stdout.text(), stderr.text(), seconds, limit, truncated, stdout.whole())


def _start(report_fd: int) -> subprocess.Popen[bytes]:
    specs = map(importlib.util.find_spec, ("psutil", "sandlock"))
    libraries = [str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin]
    python = [sys.executable, "-I", "-S", "-X", f"utf8={sys.flags.utf8_mode}"]
    return subprocess.Popen(
        [*python, "-c", _BOOTSTRAP, str(Path(__file__).parent), *libraries],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        pass_fds=[report_fd],
        env={name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ},
        start_new_session=True,
    )


def _collect(reports: IO[bytes], captures: Mapping[IO[bytes], Capture]) -> bytes:
    """Read until the report comes. The end of the output proves nothing: a child may hold it open, or close it."""
    with selectors.DefaultSelector() as selector:
        selector.register(reports, selectors.EVENT_READ)
        for stream in captures:
            os.set_blocking(stream.fileno(), False)
            selector.register(stream, selectors.EVENT_READ)
        while True:
            ready = [key.fileobj for key, _ in selector.select()]
            for stream, capture in captures.items():
                with suppress(BlockingIOError):
                    data = os.read(stream.fileno(), 1 << 20)  # enough to empty a pipe
                    capture.add(data)
                    if stream in ready and not data:
                        selector.unregister(stream)
            if reports in ready:
                return reports.read(4096)


def _stop(supervisor: subprocess.Popen[bytes]) -> None:
    supervisor.terminate()
    for stream in filter(None, (supervisor.stdin, supervisor.stdout, supervisor.stderr)):
        with suppress(BrokenPipeError):
            stream.close()
    # A supervisor that needs longer finishes alone.
    with suppress(subprocess.TimeoutExpired):
        supervisor.wait(_CLEANUP_SECONDS)
