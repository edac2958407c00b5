"""Records how a Python process ends, since a shell line such as `a; b` or `a | b` does not pass that on."""

from __future__ import annotations

import atexit
import faulthandler
import os
import sys

import sage_records as records

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Callable

_KILLED = -1


def install() -> None:
    faulthandler.enable(os.open(f"{records.REPORTS}/fatal", os.O_WRONLY | os.O_CREAT | os.O_APPEND), all_threads=False)
    process = os.getpid()
    atexit.register(_record, process)
    # A process that is killed runs no hook, so this stands until a later line says otherwise.
    _append(exit_code=_KILLED)
    for name in ("_exit", "execv", "execve"):
        setattr(os, name, _noting_the_end(getattr(os, name), process))


def _noting_the_end(leave: Callable[..., object], process: int) -> Callable[..., object]:
    """For the functions that end or replace a process without its exit hooks."""

    def noted(first: object, *more: object, **named: object) -> object:
        if process == os.getpid():
            _append(exit_code=first % 256 if isinstance(first, int) and not more else 0)
        return leave(first, *more, **named)

    return noted


def _append(exit_code: int = 0, traceback: str = "") -> None:
    script = getattr(sys, "argv", None) and sys.argv[0]
    if script == "-m":  # Python has not found the module yet
        words = getattr(sys, "orig_argv", [])
        script = words[len(words) - len(sys.argv)] if words else ""
    ended = {"process": os.getpid(), "script": script or "", "exit_code": exit_code, "traceback": traceback}
    records.append("exits.jsonl", ended)


def _record(process: int) -> None:
    error, script = getattr(sys, "last_value", None), sys.argv[0] if sys.argv else ""
    if process != os.getpid():
        return
    if records.is_a_runner or not (error or records.is_own(script)):
        _append()
        return
    try:
        lines = __import__("traceback").format_exception(type(error), error, error.__traceback__) if error else []
        _append(traceback="".join(lines)[-20_000:])
        _write_exit_code_to(f"{records.REPORTS}/exit.{process}")
    except Exception:  # without ctypes or glibc, only an exception tells
        pass


def _write_exit_code_to(path: str) -> None:
    """Python tells no hook its exit code. The C library does, and fputc takes just the arguments that it gives."""
    import ctypes

    libc = ctypes.CDLL(None)
    libc.fopen.restype = ctypes.c_void_p
    if file := libc.fopen(os.fsencode(path), b"w"):
        libc.on_exit(libc.fputc, ctypes.c_void_p(file))
