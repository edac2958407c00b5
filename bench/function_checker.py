"""Runs hidden tests inside the sandbox, on the project's Python, so it imports nothing of SAGE.

The tests run in this process, and the graded function in a child that can only send values back. So the exit code,
which is the verdict, is out of the program's hands. A failure's reason is printed, and never quotes the tests.
"""

from __future__ import annotations

import builtins
import importlib
import io
import json
import os
import pickle
import random
import subprocess
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

_TESTS = "<hidden tests>"
_BASIC_TYPES: tuple[Any, ...] = (dict, list, tuple, set, frozenset, str, bytes, int, float, complex)
_PLAIN_DATA = {
    *(("builtins", kind.__name__) for kind in (*_BASIC_TYPES, bool, bytearray, range, iter)),
    ("collections", "deque"),
    ("decimal", "Decimal"),
    ("fractions", "Fraction"),
}


class _Sender(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A Counter goes as a dict, NumPy's numbers as Python's, and a generator as an iterator over its items."""
        if type(value).__module__ == "numpy" and getattr(value, "shape", None) == ():
            return type(value.item()), (value.item(),)
        for kind in _BASIC_TYPES:
            if isinstance(value, kind) and type(value) is not kind:
                return kind, (kind(value),)
        return (iter, (list(value),)) if isinstance(value, Iterator) else NotImplemented


class _Receiver(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """An object of the program's own class could claim to equal anything."""
        if (module, name) not in _PLAIN_DATA:
            _fail(f"its result is not plain data, and needs {module}.{name}")
        return super().find_class(module, name)


class _Function:
    """Stands in for the graded function."""

    def __init__(self, name: str) -> None:
        self.name = name
        command = [sys.executable, __file__, name]
        self.child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        error, message = self._reply()
        if error:
            _fail(f"`from main import {name}` crashed with {error}: {message}")

    def __call__(self, *arguments: object, **keywords: object) -> object:
        assert self.child.stdin
        with suppress(BrokenPipeError):
            self.child.stdin.write(pickle.dumps((arguments, keywords)))
            self.child.stdin.flush()
        error, value = self._reply()
        if error:
            raise _exception(error, value)
        return value

    def _reply(self) -> tuple[str, Any]:
        assert self.child.stdout
        try:
            error, value = _Receiver(self.child.stdout).load()
        except Exception:
            _fail(f"it ended before {self.name} gave a result")
        return error, value


def _exception(name: str, message: str) -> Exception:
    """Of the built-in type that the program raised, since a test may expect it."""
    kind = getattr(builtins, name, Exception)
    error: Exception = kind.__new__(kind) if isinstance(kind, type) and issubclass(kind, Exception) else Exception()
    error.args = (message,)
    vars(error)["of_the_program"] = f"{name}: {message}"
    return error


def _fail(reason: str) -> NoReturn:
    """By no exception, which a test could catch."""
    print(reason.encode(errors="replace").decode(), file=sys.__stdout__, flush=True)
    os._exit(1)


def _check() -> None:
    path = Path(__file__).with_name("tests.json")
    tests = json.loads(path.read_bytes())
    path.unlink()  # before the program starts
    function = _Function(tests["function"])
    random.seed(0)  # some tests draw their inputs, and one program must always get one grade
    scope: dict[str, Any] = {"__name__": "hidden_tests"}
    sys.stdout = sys.stderr  # what the tests print is no part of a reason
    try:
        exec(tests["helpers"], scope)
        scope[function.name] = function
        exec(compile(tests["source"], _TESTS, "exec"), scope)
        if "check" not in scope or scope["check"] is function:
            _fail("the hidden tests define no check(candidate)")
        scope["check"](function)
    except BaseException as error:
        _fail(_reason(error))
    function.child.kill()


def _reason(error: BaseException) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == _TESTS]
    if not lines:
        return f"the task's own code cannot be run: {type(error).__name__}: {error}"
    if crash := getattr(error, "of_the_program", ""):
        return f"at line {lines[-1]} of the hidden tests, it crashed with {crash}"
    return f"it fails the hidden tests at line {lines[-1]}"


def _serve(name: str) -> None:
    """What the program prints or reads is kept off the two pipes."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    sys.argv = ["main.py"]
    sys.path[:1] = [str(Path.cwd()), str(Path.cwd() / "src")]

    def send(error: str, value: object) -> None:
        whole = io.BytesIO()
        _Sender(whole).dump((error, value))
        replies.write(whole.getvalue())
        replies.flush()

    try:
        function = getattr(importlib.import_module("main"), name)
    except Exception as error:
        send(type(error).__name__, str(error))
        return
    send("", None)
    while True:
        arguments, keywords = pickle.load(requests)
        try:
            send("", function(*arguments, **keywords))
        except Exception as error:
            built_in = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
            send(built_in.__name__, str(error))


if __name__ == "__main__":
    if sys.argv[1:]:
        _serve(sys.argv[1])
    else:
        _check()
