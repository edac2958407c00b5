"""SAGE's side of the supervisor: start it, collect the output, and always see it end."""

import contextlib
import importlib.util
import marshal
import os
import selectors
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from ..state.errors import UnavailableError
from .capture import Capture
from .invocation import Outcome

# The folder is loaded as a package of its own, which spares the helper `site` and the rest of SAGE.
_BOOTSTRAP = """\
import sys
package = sys.modules["sandbox"] = type(sys)("sandbox")
package.__path__ = sys.argv[1:2]
sys.path += sys.argv[2:]
from sandbox.supervisor import main
main()
"""
_CLEANUP_SECONDS = 0.9


def supervise(order: Mapping[str, object], output_bytes: int) -> Outcome:
    """Carry out a `supervisor.Order`."""
    stdout, stderr = Capture(output_bytes), Capture(output_bytes)
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb", buffering=0) as reports:
        try:
            helper = _start(writer)
        finally:
            os.close(writer)
        assert helper.stdin and helper.stdout and helper.stderr
        try:
            with contextlib.suppress(BrokenPipeError):
                helper.stdin.write(marshal.dumps({**order, "caller": os.getpid(), "report_fd": writer}))
                helper.stdin.flush()
            report = _collect(reports, {helper.stdout: stdout, helper.stderr: stderr})
        finally:
            _stop(helper)
    started, exit_code, limit, seconds = marshal.loads(report) if report else (False, 1, None, 0)
    if not started:
        # If the helper was killed, stderr is the program's and says nothing about the sandbox.
        last_words = stderr.text().strip().splitlines()[-1:] if helper.returncode >= 0 else []
        raise UnavailableError(last_words[0].rstrip(".") if last_words else "its process was killed")
    return Outcome(exit_code, stdout.text(), stderr.text(), seconds, limit, stdout.truncated or stderr.truncated)


def _start(report_fd: int) -> subprocess.Popen[bytes]:
    specs = map(importlib.util.find_spec, ("psutil", "sandlock"))
    libraries = [str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin]
    return subprocess.Popen(
        [
            sys.executable,
            "-I",
            "-S",
            "-X",
            f"utf8={sys.flags.utf8_mode}",
            "-c",
            _BOOTSTRAP,
            str(Path(__file__).parent),
            *libraries,
        ],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        pass_fds=[report_fd],
        # Only what this interpreter needs to start and to encode paths as SAGE does.
        env={
            name: os.environ[name] for name in ("LD_LIBRARY_PATH", "LANG", "LC_ALL", "LC_CTYPE") if name in os.environ
        },
        start_new_session=True,
    )


def _collect(reports: IO[bytes], captures: Mapping[IO[bytes], Capture]) -> bytes:
    """Read until the report comes. The end of the output proves nothing: a child may hold it open, or close it."""
    with selectors.DefaultSelector() as selector:
        selector.register(reports, selectors.EVENT_READ)
        for stream, capture in captures.items():
            os.set_blocking(stream.fileno(), False)
            selector.register(stream, selectors.EVENT_READ, capture)
        while True:
            ready = [key for key, _ in selector.select()]
            if any(key.fileobj is reports for key in ready):
                break
            for key in ready:
                if not _read_into(key.data, key.fd):
                    selector.unregister(key.fileobj)
    for stream, capture in captures.items():
        _read_into(capture, stream.fileno())
    return reports.read(4096)


def _read_into(capture: Capture, fd: int) -> bool:
    """Whether more may follow. One read of this size empties a pipe."""
    try:
        data = os.read(fd, 1 << 20)
    except BlockingIOError:
        return True
    capture.add(data)
    return bool(data)


def _stop(helper: subprocess.Popen[bytes]) -> None:
    helper.terminate()
    for stream in filter(None, (helper.stdin, helper.stdout, helper.stderr)):
        with contextlib.suppress(BrokenPipeError):
            stream.close()
    # A helper that needs longer finishes alone.
    with contextlib.suppress(subprocess.TimeoutExpired):
        helper.wait(_CLEANUP_SECONDS)
