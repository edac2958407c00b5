"""Watches a program for crashes, warnings and hangs, without changing what it does."""

from __future__ import annotations

import faulthandler
import json
import os
import sys
import warnings
from contextlib import suppress
from os import getpid, times

import sage_records as records

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from types import FrameType

_MOST_WARNINGS = 40
_MOST_OWN_DEPRECATIONS = 5000
_MOST_ON_ONE_LINE = 8
_SECONDS_BETWEEN_RENEWALS = 0.2
_started = times().elapsed
_process = getpid()
_stack_report = -1


def install() -> None:
    global _stack_report
    _stack_report = os.open(f"{records.REPORTS}/stack", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    watch_for_a_hang()
    _watch_warnings()
    if records.PROBE["all_warnings"]:  # PYTHONWARNINGS would also stop test runners from setting their own filters
        warnings.simplefilter("always")


def record_crash(error: BaseException) -> None:
    """Only the first exception that nothing caught is recorded."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with suppress(BaseException), os.fdopen(os.open(f"{records.REPORTS}/crash.json", flags), "w") as report:
        json.dump(__import__("sage_causes").examine(error), report)


def watch_for_a_hang() -> None:
    """Has the stack written down just before the time limit."""
    limit = records.PROBE["seconds"]
    left = max(limit - 0.5, limit * 0.7) - (times().elapsed - _started)
    if left > 0:
        faulthandler.dump_traceback_later(left, file=_stack_report)


def note_progress() -> None:
    """The time limit has started again. A forked copy would wait for ever for the timer's thread, which it lacks."""
    global _started
    if times().elapsed - _started > _SECONDS_BETWEEN_RENEWALS and getpid() == _process:
        _started = times().elapsed
        watch_for_a_hang()


def _watch_warnings() -> None:
    # Unlike showwarning, this hook survives catch_warnings, which pytest wraps around every test.
    show = vars(warnings)["_showwarnmsg"]
    deprecations: dict[tuple[str, int], set[str]] = {}
    others: set[tuple[object, ...]] = set()

    def is_news(message: warnings.WarningMessage, place: tuple[str, int] | None) -> bool:
        """What an older release says of the project's own lines is never crowded out by the rest."""
        text = str(message.message)
        is_routine = issubclass(message.category, ResourceWarning)
        if place and records.PROBE["all_warnings"] and not is_routine and len(deprecations) < _MOST_OWN_DEPRECATIONS:
            said = deprecations.setdefault(place, set())
            if text in said or len(said) >= _MOST_ON_ONE_LINE:
                return False
            said.add(text)
            return True
        if (text, place) in others or len(others) >= _MOST_WARNINGS:
            return False
        others.add((text, place))
        return True

    def record(message: warnings.WarningMessage) -> None:
        with suppress(Exception):
            module, place = _origin(sys._getframe(1))
            if is_news(message, place):
                warning = {
                    "category": message.category.__name__,
                    "message": str(message.message)[:900],
                    "module": module,
                    "frame": {"path": place[0], "line": place[1]} if place else None,
                    "blames_the_project": records.is_own(message.filename),
                }
                records.append("warnings.jsonl", warning)
        show(message)

    vars(warnings)["_showwarnmsg"] = record


def _origin(frame: FrameType | None) -> tuple[str, tuple[str, int] | None]:
    """The library that warned, and the project's line. A warning's own follows its stacklevel, which is often wrong."""
    module = ""
    while frame is not None:
        path = frame.f_code.co_filename
        if "/site-packages/" in path:
            module = module or frame.f_globals["__name__"].partition(".")[0]
        elif records.is_own(path):
            return module, (records.relative(path), frame.f_lineno)
        frame = frame.f_back
    return module, None
