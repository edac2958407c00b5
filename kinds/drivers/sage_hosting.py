"""Runs a project in the driver's own process, as `python` would, where its screen and keyboard can be watched."""

from __future__ import annotations

import io
import os
import runpy
import sys
from contextlib import suppress
from pathlib import Path

import sage_smoke as smoke

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any, Callable, NoReturn

# Typer and Rich install hooks of their own, whose tracebacks diagnosis cannot read.
_EXCEPTHOOK = sys.excepthook


def host(arguments: list[str]) -> BaseException | None:
    """`arguments` are what follows `python`. Gives the exception that ended it, unless it ended with code 0."""
    try:
        if arguments[0] == "-m":
            sys.argv, sys.path[0] = arguments[1:], str(Path.cwd())
            runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
        else:
            script = Path(arguments[0]).resolve()
            sys.argv, sys.path[0] = list(arguments), str(script.parent)
            runpy.run_path(str(script), run_name="__main__")
    except SystemExit as ending:
        return ending if ending.code else None
    except BaseException as error:
        return error
    return None


def show(error: BaseException) -> None:
    """Its traceback, from the project's first frame on."""
    trace = error.__traceback__
    while trace and trace.tb_next and trace.tb_frame.f_globals.get("__name__") in (__name__, "runpy", "pkgutil"):
        trace = trace.tb_next
    _EXCEPTHOOK(type(error), error.with_traceback(trace), trace)


def fail_with(check: str, ending: BaseException) -> NoReturn:
    if isinstance(ending, SystemExit):
        smoke.fail(check, f"it exited with: {ending.code}")
    show(ending)
    smoke.fail(check, "it crashed")


def leave(code: int) -> NoReturn:
    """From any thread, and past any handler of the program's."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(ValueError):
            stream.flush()
    os._exit(code)


class _Screen(io.FileIO):
    on_write: Callable[[bytes], None]

    def write(self, data: Any) -> int:
        self.on_write(bytes(data))
        return super().write(data)


class _Keyboard(io.RawIOBase):
    name = "<stdin>"
    on_read: Callable[[], None]

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 0

    def readinto(self, buffer: Any) -> int:
        self.on_read()
        return 0


def watch_screen(on_write: Callable[[bytes], None]) -> None:
    for name, number, errors in (("stdout", 1, "surrogateescape"), ("stderr", 2, "backslashreplace")):
        screen = _Screen(number, "w", closefd=False)
        screen.on_write = on_write
        _replace_stream(name, io.TextIOWrapper(screen, "utf-8", errors, write_through=True))


def watch_keyboard(on_read: Callable[[], None]) -> None:
    """Nothing is typed: every read finds the end of the input."""
    keyboard = _Keyboard()
    keyboard.on_read = on_read
    _replace_stream("stdin", io.TextIOWrapper(io.BufferedReader(keyboard), "utf-8"))


def _replace_stream(name: str, stream: object) -> None:
    # The second reference keeps it open for a program that wraps its buffer anew.
    setattr(sys, name, stream)
    setattr(sys, f"__{name}__", stream)
