"""Watches a program for crashes, warnings and hangs, without changing what it does. Also a pytest plugin.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import faulthandler
import json
import os
import sys
import warnings
from contextlib import suppress

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from types import FrameType, TracebackType
    from typing import Any

_MOST_WARNINGS = 40


def _setting(name: str) -> Any:
    return json.loads(os.environ["SAGE_PROBE"])[name]


def _open_report(name: str, flags: int) -> int:
    return os.open(f"{_setting('reports')}/{name}", os.O_WRONLY | os.O_CREAT | flags)


def install() -> None:
    seconds = _setting("seconds")
    faulthandler.dump_traceback_later(max(seconds - 0.5, seconds * 0.7), file=_open_report("stack", os.O_APPEND))
    _watch_warnings()

    def on_crash(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        sys.__excepthook__(kind, error, trace)
        record_crash(error)

    sys.excepthook = on_crash


def pytest_exception_interact(call: Any) -> None:
    error = call.excinfo.value
    record_crash(error.__cause__ if type(error).__name__ == "CollectError" and error.__cause__ else error)


def pytest_load_initial_conftests() -> Any:
    """A conftest.py that cannot be imported ends pytest before any other hook is called."""
    outcome = yield
    if outcome.excinfo:
        error = outcome.excinfo[1]
        record_crash(error.__cause__ or error.__context__ or error)


# What pytest.hookimpl would set; this module also loads where there is no pytest.
vars(pytest_load_initial_conftests)["pytest_impl"] = {"hookwrapper": True}


def record_crash(error: BaseException) -> None:
    """Only the first crash is recorded, as only the first failing test is analysed."""
    with suppress(BaseException), os.fdopen(_open_report("crash.json", os.O_EXCL), "w") as report:
        warnings.simplefilter("ignore")
        json.dump(__import__("sage_evidence").observe(error, _setting("project")), report)


def _watch_warnings() -> None:
    # Unlike showwarning, this hook survives catch_warnings, which pytest wraps around every test.
    show = vars(warnings)["_showwarnmsg"]
    seen: set[str] = set()

    def record(message: warnings.WarningMessage) -> None:
        with suppress(Exception):
            line = json.dumps(_describe_warning(message, sys._getframe(1)))
            if line not in seen and len(seen) < _MOST_WARNINGS:
                seen.add(line)
                with os.fdopen(_open_report("warnings.jsonl", os.O_APPEND), "w") as report:
                    report.write(line + "\n")
        show(message)

    vars(warnings)["_showwarnmsg"] = record


def _describe_warning(message: warnings.WarningMessage, frame: FrameType | None) -> dict[str, object]:
    """A warning's own file and line follow its stacklevel, which libraries often get wrong; the stack does not."""
    project = _setting("project") + "/"
    module, place = "", None
    while frame is not None and place is None:
        path = os.path.realpath(frame.f_code.co_filename)
        if "/site-packages/" in path:
            module = module or frame.f_globals["__name__"].partition(".")[0]
        elif path.startswith(project) and not frame.f_code.co_filename.startswith("<"):
            place = {"path": path[len(project) :], "line": frame.f_lineno}
        frame = frame.f_back
    return {
        "category": message.category.__name__,
        "message": str(message.message)[:900],
        "module": module,
        "frame": place,
    }
