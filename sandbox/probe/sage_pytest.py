"""A pytest plugin that records each test's outcome and limits its time.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import signal
import threading
import traceback
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Iterator

import pytest

import sage_causes as causes
import sage_records as records

_SECONDS = float(os.environ.get("SAGE_SECONDS_PER_TEST", "0"))
_relative = lru_cache(maxsize=None)(records.relative)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Any:
    records.record_runner(None)
    if "SAGE_COVERAGE" in os.environ:
        early_config.known_args_namespace.no_cov = True  # pytest-cov would displace SAGE's tracer
    outcome = yield
    error = outcome.excinfo[1] if outcome.excinfo else None
    if records.depth == 0 and type(error).__name__ == "ConftestImportFailure":
        cause = error.__cause__ or error.__context__  # type: ignore[union-attr]
        path = records.relative(str(error.path))  # type: ignore[union-attr]
        records.record("failed", path, is_test=False, **causes.failure(cause or Exception(error), path))


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main() -> Any:
    outcome = yield
    if not outcome.excinfo:
        records.record_runner(int(outcome.get_result() or 0))


@pytest.hookimpl(hookwrapper=True)
def pytest_exception_interact() -> Iterator[None]:
    """pytest cancels faulthandler's timer here."""
    yield
    if records.PROBE:
        __import__("sage_probe").watch_for_a_hang()


def pytest_configure(config: Any) -> None:
    # An xdist worker is one level below its controller, which runs no test itself.
    outermost = 1 if hasattr(config, "workerinput") else 0
    if records.depth == outermost:
        config.pluginmanager.register(_Recorder())
        if _SECONDS:
            config.pluginmanager.register(_Timer())
    records.change_depth(1)
    config.add_cleanup(lambda: records.change_depth(-1))


class _Recorder:
    def __init__(self) -> None:
        self.outcome = "skipped"
        self.texts: dict[str, str] = {}
        self.before = _connections()
        self.has_no_fixture = False

    def pytest_sessionstart(self) -> None:
        records.record("session")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> Iterator[None]:
        """Some suites call os._exit after this, so as not to wait for their threads."""
        records.record_runner(int(exitstatus), own_depth=1)
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        report = (yield).get_result()
        error = _error_of(getattr(report, "call", None))
        missed, self.before = _missed_since(self.before), _connections()
        if report.skipped:
            records.record("skipped", _id_of(collector), False, missed, skipped_by=_who_skipped(error))
        elif report.failed:
            if isinstance(error, collector.CollectError) or type(error).__name__ == "ConftestImportFailure":
                error = error.__cause__ or error.__context__  # type: ignore[union-attr]
            records.record("failed", _id_of(collector), False, missed, **_failure(report, error, collector))
        elif isinstance(collector, pytest.File):
            records.record("session")  # which shows that a long collection makes progress

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Any:
        test_id = _id_of(item)
        records.skip_origin = ""
        records.record("began", test_id)
        interrupted = (yield).excinfo
        if not interrupted:
            records.record(self.outcome, test_id, True, _missed_since(self.before), **self.texts)
        if not self.has_no_fixture:  # a shared fixture fails once, for all its tests
            self.before = _connections()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Any:
        """Called for the setup, for each subtest, for the test itself and for the teardown."""
        raised = _error_of(call)  # pytest is about to replace a SkipTest
        report = (yield).get_result()
        if call.when == "setup":
            self.outcome, self.texts, self.has_no_fixture = "skipped", {}, report.failed
        if self.outcome == "failed":
            return
        if report.failed:
            self.outcome, self.texts = "failed", _failure(report, _error_of(call), item)
        elif hasattr(report, "wasxfail") and report.skipped:
            self.outcome, self.texts = "skipped", {}
        elif report.skipped:
            self.outcome, self.texts = "skipped", {"skipped_by": _who_skipped(raised) or records.skip_origin}
        elif call.when == "call":
            self.outcome, self.texts = "passed", {}


class _Timer:
    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        previous = signal.signal(signal.SIGALRM, _out_of_time)
        # It repeats, in case the program catches the failure and carries on.
        signal.setitimer(signal.ITIMER_REAL, _SECONDS, _SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)

    pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call


def _connections() -> Counter[str]:
    """The kernel's counts for the sandbox's own network. They cover every process, and errors that it catches."""
    counts: Counter[str] = Counter()
    if not _SECONDS:  # only acceptance tests have such a limit
        return counts
    with suppress(OSError), Path("/proc/net/snmp").open() as table:
        for names, values in zip(table, table):
            counts.update(dict(zip(names.split()[1:], map(int, values.split()[1:]))))
    return counts


def _missed_since(before: Counter[str]) -> str:
    """A name lookup goes to a UDP port with no listener. Refusals before a connection are a wait for a server."""
    if not _SECONDS:
        return ""
    new = _connections() - before
    if new["OutNoRoutes"] or new["NoPorts"]:
        return "outside"
    return "loopback" if new["AttemptFails"] and not new["PassiveOpens"] else ""


def _out_of_time(*_: object) -> None:
    pytest.fail(f"The test was stopped at its time limit of {_SECONDS:g} s.")


def _id_of(node: Any) -> str:
    """pytest's own ids depend on its rootdir."""
    names: list[str] = []
    for step in reversed(node.listchain()):
        if isinstance(step, pytest.File) or step.parent is None or type(step).__name__ in ("Dir", "Package"):
            break
        if step.name != "()":  # before pytest 7, a class's instance was a step
            names.insert(0, step.name)
    path = getattr(node, "path", None) or node.fspath
    return "::".join([_relative(str(path)), *names])


def _error_of(call: Any) -> BaseException | None:
    return call.excinfo.value if call and call.excinfo else None


def _who_skipped(error: BaseException | None) -> str:
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__ if error else None)]
    return records.who_skipped(reversed(frames))


def _failure(report: Any, error: BaseException | None, node: Any) -> dict[str, str]:
    trace = str(report.longrepr)
    texts = {"trace": trace, "message": trace, "output": report.capstdout + report.capstderr}
    if type(error).__name__ == "FixtureLookupError":
        texts["cause"] = f"fixture {getattr(error, 'argname', '')}"
    elif error is not None:
        texts.update(causes.failure(error, _id_of(node)))
    else:
        texts["cause"] = trace.strip().rpartition("\n")[2][:300]
    return texts
