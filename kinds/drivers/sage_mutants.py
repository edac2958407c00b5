"""Plants each fault in turn, and runs its tests in a fork, so that pytest is imported once for them all."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import sys
import time
from pathlib import Path
from typing import Any

import pytest

REPORTS = Path(os.environ["SAGE_REPORTS"])
_PASSED, _FAILED = 0, 1
# Not all of a fault's tests can be loaded, which is also to notice it.
_NOT_LOADED = (2, 4)


def outcome_of(arguments: list[str], seconds: float) -> str:
    child = os.fork()
    if child == 0:
        os.setpgid(0, 0)
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 1)
        os.dup2(nowhere, 2)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        code = 3
        try:
            code = pytest.main(arguments)
        finally:
            os._exit(code)
    _, status = os.waitpid(child, 0)
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)  # a server that a test started
    if os.WIFSIGNALED(status) or os.WEXITSTATUS(status) in (_FAILED, *_NOT_LOADED):
        return "caught"
    return "survived" if os.WEXITSTATUS(status) == _PASSED else "not run"


def with_the_fault(fault: dict[str, Any], options: list[str], seconds: float) -> str:
    file = Path(fault["path"])
    right = file.read_bytes()
    file.write_bytes((REPORTS / fault["body"]).read_bytes())
    try:
        return outcome_of([*options, *fault["tests"]], seconds)
    finally:
        file.write_bytes(right)


def main() -> None:
    order = json.loads((REPORTS / "faults.json").read_text("utf-8"))
    options, seconds, deadline = order["options"], order["seconds"], time.monotonic() + order["seconds_for_all"]
    del sys.path[0]  # this script's folder, whose modules are not the project's
    # Tests that fail here with no fault planted would catch every one.
    if outcome_of([*options, order["faults"][0]["tests"][0]], seconds) != "survived":
        return
    for fault in order["faults"]:
        if time.monotonic() < deadline:
            print(fault["body"], with_the_fault(fault, options, seconds), flush=True)


if __name__ == "__main__":
    main()
