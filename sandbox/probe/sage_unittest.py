"""Records each test's outcome under unittest, whichever runner and result class are used."""

from __future__ import annotations

import functools
import os
import sys
import traceback
import unittest
from typing import Any, Callable

import sage_causes as causes
import sage_records as records

_EVENTS = (
    *("startTest", "stopTest", "addSuccess", "addError", "addFailure", "addSubTest"),
    *("addSkip", "addExpectedFailure", "addUnexpectedSuccess"),
)
_unloaded: set[str] = set()
"""The names by which the loader may call a module that is already recorded."""
_times_run: dict[str, int] = {}


def install() -> None:
    for kind in (unittest.TestSuite, unittest.TestCase):
        kind.run = _recorded(kind.run)  # type: ignore[method-assign]
    unittest.SkipTest.__init__ = _note_skip  # type: ignore[method-assign]
    vars(unittest.loader)["__import__"] = _import_tests
    unittest.TestProgram.__init__ = _with_its_ending(unittest.TestProgram.__init__)  # type: ignore[method-assign]


def _with_its_ending(main: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(main)
    def run_and_record(*arguments: Any, **options: Any) -> None:
        records.record_runner(None)
        try:
            main(*arguments, **options)
        except SystemExit as ending:
            records.record_runner(int(ending.code) if isinstance(ending.code, int) else int(ending.code is not None))
            raise
        records.record_runner(0)

    return run_and_record


def _note_skip(self: BaseException, *arguments: object) -> None:
    self.args = arguments
    records.skip_origin = records.who_skipped(frame for frame, _ in traceback.walk_stack(sys._getframe(1)))


def _import_tests(name: str) -> Any:
    """The loader keeps neither the exception nor the path of a file that it cannot load."""
    try:
        return __import__(name)
    except BaseException as error:
        path = _find_module(name)
        if path and records.depth == 0:
            _unloaded.update([name, name.rpartition(".")[2]])
            if isinstance(error, unittest.SkipTest):
                records.record("skipped", path, is_test=False, skipped_by=records.skip_origin)
            else:
                trace = traceback.format_exc()
                records.record("failed", path, is_test=False, trace=trace, **causes.failure(error, path))
                if isinstance(error, Exception) and not isinstance(error, ImportError):
                    # Given modules by name, the loader goes on to the next only after an ImportError.
                    raise ImportError(f"{name} does not load") from error
        raise


def _find_module(name: str) -> str:
    for folder in sys.path:
        for ending in (".py", "/__init__.py"):
            path = f"{folder or '.'}/{name.replace('.', '/')}{ending}"
            if os.access(path, os.F_OK):
                return records.relative(path)
    return ""


def _recorded(run: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(run)
    def run_and_record(self: Any, result: Any = None, *arguments: Any, **options: Any) -> Any:
        if records.depth or result is None:
            return run(self, result, *arguments, **options)
        records.record("session")
        recorder = _Recorder(result)
        before = {event: vars(result)[event] for event in _EVENTS if event in vars(result)}
        for event in _EVENTS:
            if hasattr(result, event):
                setattr(result, event, _both(getattr(recorder, event), getattr(result, event)))
        records.change_depth(1)
        try:
            return run(self, result, *arguments, **options)
        finally:
            records.change_depth(-1)
            for event in _EVENTS:
                vars(result).pop(event, None)
            vars(result).update(before)

    return run_and_record


def _both(first: Callable[..., None], second: Callable[..., Any]) -> Callable[..., Any]:
    def call_both(*arguments: Any, **options: Any) -> Any:
        first(*arguments)
        return second(*arguments, **options)

    return call_both


class _Recorder:
    """Has the methods of a TestResult."""

    def __init__(self, result: Any) -> None:
        self.result = result
        self.outcomes: dict[str, tuple[str, dict[str, str]]] = {}
        self.ids: dict[int, str] = {}

    def startTest(self, test: Any) -> None:
        records.skip_origin = ""
        if _is_test(test):
            records.record("began", self._id_of(test))

    def stopTest(self, test: Any) -> None:
        test_id = self.ids.pop(id(test), "")
        if test_id in self.outcomes:
            outcome, texts = self.outcomes.pop(test_id)
            records.record(outcome, test_id, True, **texts)
        records.skip_origin = ""

    def addSuccess(self, test: Any) -> None:
        self._note(test, "passed")

    def addError(self, test: Any, raised: Any) -> None:
        if not _is_test(test) and getattr(test, "_testMethodName", "") in _unloaded:
            return
        output = ""
        if getattr(self.result, "buffer", False) and hasattr(sys.stdout, "getvalue"):
            output = sys.stdout.getvalue() + sys.stderr.getvalue()  # type: ignore[union-attr]
        trace = unittest.TestResult()._exc_info_to_string(raised, test)  # type: ignore[attr-defined]
        self._note(test, "failed", trace=trace, output=output, **causes.failure(raised[1], self._id_of(test)))

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, raised: Any) -> None:
        if raised is None:
            self._note(test, "passed")
        else:
            self.addError(test, raised)

    def addSkip(self, test: Any, reason: str = "") -> None:
        if type(test).__name__ == "_SubTest":
            self._note(test.test_case, "passed")  # as under pytest
        else:
            self._note(test, "skipped", skipped_by=records.skip_origin)

    def addExpectedFailure(self, test: Any, raised: Any) -> None:
        self._note(test, "skipped")

    def addUnexpectedSuccess(self, test: Any) -> None:
        self._note(test, "failed", message="Unexpected success")

    def _id_of(self, test: Any) -> str:
        """Tests that a function or a loop makes may all have one name, and are numbered from the second on."""
        if not _is_test(test):
            return _id_of(test)
        if id(test) not in self.ids:
            name = _id_of(test)
            count = _times_run[name] = _times_run.get(name, 0) + 1
            self.ids[id(test)] = name if count == 1 else f"{name}[{count}]"
        return self.ids[id(test)]

    def _note(self, test: Any, outcome: str, **texts: str) -> None:
        test_id = self._id_of(test)
        if not _is_test(test):
            if getattr(test, "_testMethodName", "") not in _unloaded:
                records.record(outcome, test_id, False, **texts)
        elif test_id not in self.outcomes or self.outcomes[test_id][0] != "failed":
            self.outcomes[test_id] = outcome, texts


def _is_test(test: Any) -> bool:
    """unittest makes stand-ins for what it cannot load, and for the setup of a class or module."""
    return type(test).__module__ not in ("unittest.loader", "unittest.suite")


def _id_of(test: Any) -> str:
    kind = type(test)
    if kind.__module__ == "unittest.loader":
        return str(test._testMethodName)
    if kind.__module__ == "unittest.suite":
        owner = test.id().partition("(")[2].rstrip(")")  # as in "setUpClass (tests.test_shop.Prices)"
        module, _, name = owner.rpartition(".")
        return records.file_of(owner) or f"{records.file_of(module) or module}::{name}"
    if kind.__module__ == "doctest":
        return f"{records.relative(test._dt_test.filename or '.')}::{test.id()}"
    path = records.file_of(kind.__module__)
    if not path or path.startswith("/"):
        return str(test.id())
    return f"{path}::{kind.__name__}::{test._testMethodName}"
