"""Tells which failures have one cause, and examines the first failure of each."""

from __future__ import annotations

import dis
import linecache
import re
import signal
import traceback
import warnings
from contextlib import suppress
from os import _exit, close, fork, kill, pipe, times, waitpid  # the failing test may have replaced them in os
from select import select
from types import TracebackType
from typing import Any

import sage_records as records

_SECONDS_FOR_ONE = 10
_SHARE_OF_THE_TIME_LIMIT = 0.25
_PARTICULARS = re.compile(r"""'[^']*'|"[^"]*"|<.*>|\S*/\S*|\d+""")
_examined: set[str] = set()
_seconds_spent = 0.0


def failure(error: BaseException, test_id: str) -> dict[str, str]:
    """The texts for a failed test's record."""
    texts = records.describe(error)
    with suppress(Exception):  # an exception's own methods may fail
        cause = texts["cause"] = _cause_of(_unwrapped(error), test_id.partition("::")[0])
        if records.PROBE and cause not in _examined and len(_examined) < records.MOST_CAUSES:
            _examined.add(cause)
            _examine_apart(error, cause)
    return texts


def examine(error: BaseException) -> dict[str, Any]:
    """The fields of `Examination` in probe_reports.py."""
    warnings.simplefilter("ignore")
    inner = _unwrapped(error)
    found: dict[str, Any] = {}
    if inner is not error:
        found["wrapped"] = "".join(traceback.format_exception(type(inner), inner, inner.__traceback__))[-30_000:]
    found["observations"] = __import__("sage_evidence").observe(inner)
    return found


def _examine_apart(error: BaseException, cause: str) -> None:
    """In a copy of the process, because looking imports modules and runs properties, which later tests would notice."""
    global _seconds_spent
    seconds = min(_SECONDS_FOR_ONE, records.PROBE["seconds"] * _SHARE_OF_THE_TIME_LIMIT - _seconds_spent)
    if seconds <= 0:
        return
    started = times().elapsed
    ended, held_by_the_copy = pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about forking with threads
        copy = fork()
    if copy == 0:
        try:
            records.append("examinations.jsonl", {"cause": cause, **examine(error)})
        finally:
            _exit(0)
    close(held_by_the_copy)
    try:
        select([ended], [], [], seconds)
    finally:
        close(ended)
        kill(copy, signal.SIGKILL)
        waitpid(copy, 0)
        _seconds_spent += times().elapsed - started


def _unwrapped(error: BaseException) -> BaseException:
    """What went wrong, where the project caught it and raised an exception of its own."""
    for _ in range(10):
        inner, steps = error.__cause__ or error.__context__, _steps(error)
        if inner is None or inner.__traceback__ is None or not steps or not _is_own_raise(steps[-1]):
            break
        error = inner
    return error


def _steps(error: BaseException) -> list[TracebackType]:
    steps, step = [], error.__traceback__
    while step is not None:
        steps.append(step)
        step = step.tb_next
    return steps


def _is_own_raise(step: TracebackType) -> bool:
    code = step.tb_frame.f_code
    return records.is_own(code.co_filename) and dis.opname[code.co_code[step.tb_lasti]] == "RAISE_VARARGS"


def _cause_of(error: BaseException, test_file: str) -> str:
    """Without line numbers, so that it outlasts an edit elsewhere in the file."""
    kind, said = type(error).__name__, str(error).partition("\n")[0][:300]
    own = [step for step in _steps(error) if records.is_own(step.tb_frame.f_code.co_filename)]
    code = own[-1].tb_frame.f_code if own else None
    missing = ""
    if isinstance(error, (AttributeError, ImportError, NameError)):
        missing = re.sub(r"^(type object )?'\w+'( object)?| \(.*", "", said)
    if code and records.relative(code.co_filename) != test_file:
        line = linecache.getline(code.co_filename, own[-1].tb_lineno).strip()
        return f"{kind} {missing} {records.relative(code.co_filename)} {code.co_name} {line}"
    # Each test has lines of its own, so they say nothing of what it shares with others.
    if isinstance(error, AssertionError):
        return f"{kind} {test_file}"
    return f"{kind} {missing or _PARTICULARS.sub('_', said)}"
