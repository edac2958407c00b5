"""Plants each fault in turn, and runs its tests in a fork, so that pytest is imported once for them all."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import shutil
import signal
import stat
import sys
import time
from pathlib import Path
from typing import Any

import pytest

REPORTS = Path(os.environ["SAGE_REPORTS"])
_PASSED, _INTERNAL_ERROR = 0, 3


class Witness:
    """A pytest plugin. The test that started last is the one that failed, or never ended."""

    note = REPORTS / "last-test"

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.note.write_text(nodeid.partition("[")[0], "utf-8")


class Project:
    """The working folder, put back as it was after each run, since what one leaves behind could fail the next."""

    def __init__(self, options: list[str], seconds: float) -> None:
        self.options, self.seconds, self.copy = options, seconds, REPORTS / "as-it-was"
        shutil.copytree(".", self.copy, symlinks=True)
        self.times = self._times()

    def passes(self, tests: list[str]) -> bool:
        Witness.note.write_text(tests[0], "utf-8")
        child = os.fork()
        if child == 0:
            self._test(tests)
        _, status = os.waitpid(child, 0)
        with contextlib.suppress(OSError):
            os.killpg(child, signal.SIGKILL)  # a server that a test started
        self._restore()
        return status == _PASSED

    def _test(self, tests: list[str]) -> None:
        code = _INTERNAL_ERROR
        try:
            os.setpgid(0, 0)
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, 1)
            os.dup2(nowhere, 2)
            signal.setitimer(signal.ITIMER_REAL, self.seconds)
            code = pytest.main([*self.options, *tests], [Witness()])
        finally:
            os._exit(code)

    def _times(self) -> dict[Path, int]:
        """0 for a folder."""
        found = {path: path.lstat() for path in Path().rglob("*")}
        return {path: 0 if stat.S_ISDIR(status.st_mode) else status.st_mtime_ns for path, status in found.items()}

    def _restore(self) -> None:
        now = self._times()
        for path in sorted(now, reverse=True):
            if now[path] != self.times.get(path):
                (path.unlink if now[path] else path.rmdir)()
        for path in sorted(self.times):
            if not self.times[path]:
                path.mkdir(exist_ok=True)
            elif now.get(path) != self.times[path]:
                shutil.copy2(self.copy / path, path, follow_symlinks=False)


def main() -> None:
    order: dict[str, Any] = json.loads((REPORTS / "faults.json").read_text("utf-8"))
    project, deadline = Project(order["options"], order["seconds"]), time.monotonic() + order["seconds_for_all"]
    del sys.path[0]  # this script's folder, whose modules are not the project's

    @functools.lru_cache(maxsize=None)
    def passes_with_no_fault(test: str) -> bool:
        """One that needs another test to run before it would seem to catch every fault."""
        return project.passes([test])

    for fault in order["faults"]:
        if time.monotonic() > deadline:
            break
        Path(fault["path"]).write_bytes((REPORTS / fault["body"]).read_bytes())
        if project.passes(fault["tests"]):
            print(fault["body"], "survived", flush=True)
        elif passes_with_no_fault(Witness.note.read_text("utf-8")):
            print(fault["body"], "caught", flush=True)


if __name__ == "__main__":
    main()
