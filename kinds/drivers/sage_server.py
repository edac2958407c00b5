"""A project's server process: starting it, finding its port, asking it, and ending it."""

from __future__ import annotations

import http.client
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import sage_smoke as smoke

_RAISED = smoke.REPORTS / "raised.txt"
_LONGEST_BODY = 5 * 2**20


class Reply(NamedTuple):
    status: int
    reason: str
    content_type: str
    location: str
    text: str


def import_tool(folder: str, name: str) -> Any:
    sys.path.insert(0, folder)
    return import_module(name)


class Server:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job = job
        # What remains of the time limit is for ending the server and reporting.
        self.deadline = time.monotonic() + max(job["seconds"] * 0.7, job["seconds"] - 10)
        self.psutil = import_tool(job["psutil"], "psutil")
        self.folder = Path(tempfile.mkdtemp())
        self.log = self.folder / "stderr"
        self.host, self.port = "127.0.0.1", _free_port()

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.5)

    @property
    def url(self) -> str:
        return f"http://[{self.host}]:{self.port}" if ":" in self.host else f"http://{self.host}:{self.port}"

    def start(self) -> None:
        shutil.copy(Path(__file__).with_name("sage_inside_server.py"), self.folder / "sitecustomize.py")
        python_path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(self.folder)]))
        variables = {**os.environ, **self.job["variables"], "PORT": str(self.port), "PYTHONPATH": python_path}
        if preparation := self.job["preparation"]:
            done = subprocess.run([sys.executable, *preparation], stderr=subprocess.PIPE, errors="replace")
            if done.returncode:
                smoke.fail(f"runs {' '.join(preparation)}", f"it ended with exit code {done.returncode}", done.stderr)
        command = [sys.executable, *(word.replace("{port}", str(self.port)) for word in self.job["arguments"])]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                command, env=variables, stdin=subprocess.DEVNULL, stderr=log, start_new_session=True
            )
        self._await_port()

    def _await_port(self) -> None:
        began, offered = time.monotonic(), self.port
        while not (addresses := self._addresses()):
            if self.process.poll() is not None:
                self.fail("listens", f"it ended with exit code {self.process.returncode}, and must serve until stopped")
            if time.monotonic() > self.deadline:
                self.fail("listens", f"it opened no port in {time.monotonic() - began:.0f} s")
            time.sleep(0.05)
        host, self.port = min(addresses, key=lambda address: (address.port != offered, address.port, ":" in address.ip))
        self.host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        smoke.passed("listens on PORT" if self.port == offered else f"listens on port {self.port}")

    def _family(self) -> list[Any]:
        """With its children, since a reloader serves from one."""
        with suppress(self.psutil.Error):
            if self.process.poll() is None:
                parent = self.psutil.Process(self.process.pid)
                return [parent, *parent.children(recursive=True)]
        return []

    def _addresses(self) -> list[Any]:
        found = []
        for member in self._family():
            with suppress(self.psutil.Error):
                found += [one.laddr for one in member.net_connections("tcp") if one.status == self.psutil.CONN_LISTEN]
        return found

    def is_up(self) -> bool:
        return any(address.port == self.port for address in self._addresses())

    def get(self, path: str) -> Reply:
        """It follows no redirect, so nothing but this server is asked."""
        with closing(http.client.HTTPConnection(self.host, self.port, timeout=self.seconds_left)) as connection:
            connection.request("GET", path, headers={"Accept": "*/*"})
            response = connection.getresponse()
            content_type, body = response.getheader("Content-Type", ""), b""
            if not content_type.startswith(("text/event-stream", "multipart/x-mixed-replace")):
                body = _body_of(response)
        location = response.getheader("Location", "")
        return Reply(response.status, response.reason, content_type, location, body.decode("utf-8", "replace"))

    def forget_exceptions(self) -> None:
        """Those that it survived are not the cause of a later failure."""
        _RAISED.unlink(missing_ok=True)
        (smoke.REPORTS / "crash.json").unlink(missing_ok=True)

    def stop(self) -> str:
        """Gives what it wrote to stderr."""
        family = self._family()
        with suppress(OSError):
            os.killpg(self.process.pid, signal.SIGTERM)
        self.psutil.wait_procs(family, timeout=4)
        with suppress(OSError):
            os.killpg(self.process.pid, signal.SIGKILL)
        return self.log.read_text("utf-8", "replace")

    def fail(self, name: str, detail: str, await_exception: bool = False) -> NoReturn:
        # An ASGI server logs the exception after it has replied.
        patience = time.monotonic() + 3
        while await_exception and not _RAISED.exists() and self.process.poll() is None and time.monotonic() < patience:
            time.sleep(0.05)
        has_crashed = bool(self.process.poll())
        raised = _RAISED.read_text("utf-8", "replace") if _RAISED.exists() else ""
        stderr = self.stop()
        if raised and not (has_crashed and "Traceback" in stderr):
            stderr = raised  # in the log, later lines would pass for part of its message
        smoke.fail(name, detail, stderr)


def _body_of(response: http.client.HTTPResponse) -> bytes:
    """As much as arrives in a few seconds, since a stream may never end."""
    body, patience = b"", time.monotonic() + 3
    while len(body) < _LONGEST_BODY and time.monotonic() < patience:
        part = response.read1(2**16)
        if not part and response.length:
            raise http.client.IncompleteRead(body, response.length)
        if not part:
            break
        body += part
    return body


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
