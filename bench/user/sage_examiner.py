"""Runs a task's hidden tests until one fails, and prints why. Its exit code is the verdict.

No code of the project runs in this process, and pytest reads nothing in the project's folder.
"""

from __future__ import annotations

import io
import os
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import pytest

_TESTS = Path(os.environ["SAGE_REPORTS"], "hidden_tests.py")


class _Verdict:
    def __init__(self) -> None:
        self.faults: list[str] = []

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            last_line = report.longreprtext.strip().rpartition("\n")[2]
            self.faults.append(f"the hidden tests cannot be loaded: {last_line}")

    def pytest_collection_finish(self) -> None:
        _TESTS.unlink()  # before any program starts

    def pytest_runtest_makereport(self, item: Any, call: Any) -> None:
        """A skipped test counts as failed, since it has shown nothing."""
        if call.excinfo is None:
            return
        lines = [line for frame, line in traceback.walk_tb(call.excinfo.tb) if frame.f_code.co_filename == str(_TESTS)]
        place = f"{item.name}, line {lines[0]}" if lines else item.name
        self.faults.append(f"it fails {place}: {str(call.excinfo.value) or call.excinfo.typename}")

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        """Also for pytest.exit(), whose reason then says more than the test that it ended."""
        if excinfo.errisinstance(pytest.exit.Exception):
            self.faults.insert(0, str(excinfo.value))


def main() -> int:
    os.environ.pop("PYTEST_ADDOPTS", None)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    options = ["-c", os.devnull, f"--rootdir={_TESTS.parent}", "--noconftest", "-p", "no:cacheprovider"]
    verdict = _Verdict()
    with redirect_stdout(io.StringIO()):
        arguments = [*options, "-p", "sage_fixtures", "-x", "-s", "--tb=line", str(_TESTS)]
        code = int(pytest.main(arguments, plugins=[verdict]))
    if verdict.faults:
        print(verdict.faults[0][:2000].encode(errors="replace").decode())
    return code or len(verdict.faults[:1])


if __name__ == "__main__":
    sys.exit(main())
