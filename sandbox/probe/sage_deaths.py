"""Records how a Python process ends, since a shell line such as `a; b` or `a | b` does not pass that on."""

from __future__ import annotations

import atexit
import faulthandler
import os
import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from . import sage_records as records
else:
    import sage_records as records


def install() -> None:
    faulthandler.enable(os.open(f"{records.REPORTS}/fatal", os.O_WRONLY | os.O_CREAT | os.O_APPEND), all_threads=False)
    atexit.register(_record, os.getpid())


def _record(process: int) -> None:
    error, script = getattr(sys, "last_value", None), sys.argv[0] if sys.argv else ""
    if records.is_a_runner or process != os.getpid() or not (error or records.is_own(script)):
        return
    try:
        lines = __import__("traceback").format_exception(type(error), error, error.__traceback__) if error else []
        records.append("exits.jsonl", {"process": process, "script": script, "traceback": "".join(lines)[-20_000:]})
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
