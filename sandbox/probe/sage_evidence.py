"""What a crashed program can still tell: its variables, and the API that it really has."""

from __future__ import annotations

import ast
import difflib
import gc
import importlib
import inspect
import linecache
import os
import pkgutil
import re
import reprlib
import signal
import sys
import traceback
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import reduce
from pathlib import Path
from types import FrameType, FunctionType, ModuleType
from typing import Any, Iterator

import sage_records as records
from sage_names import dotted_name

_PATIENCE_SECONDS = 8
_CONTAINERS = (list, tuple, set, frozenset, dict)
_PLAIN = (str, bytes, int, float, complex, bool, type(None), *_CONTAINERS)
_SECRET_NAME = re.compile(r"secret|passw|api_?key|credential|auth|(access|api|bearer)_?token|^token$|environ", re.I)
_NEVER_IMPORTED = re.compile(r"^_|test|setup|example|demo|bench|distutils|f2py")


class _OutOfTime(BaseException):
    pass


def _give_up(*_: object) -> None:
    raise _OutOfTime


@contextmanager
def _silenced() -> Iterator[None]:
    """A module may print as it is imported, and that is not the program's output."""
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere), redirect_stderr(nowhere):
        try:
            for descriptor in saved:
                os.dup2(nowhere.fileno(), descriptor)
            yield
        finally:
            for descriptor, original in saved.items():
                os.dup2(original, descriptor)
                os.close(original)


def observe(error: BaseException) -> dict[str, Any]:
    """The fields of SAGE's `Observations`. Each source is tried alone, since any object may misbehave."""
    seen: dict[str, Any] = {"variables": {}, "modules": [], "api": [], "callees": []}
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(_PATIENCE_SECONDS)
    with suppress(_OutOfTime), _silenced():
        for look in (
            _missing_name,
            _libraries_on_the_stack,
            _libraries_behind_the_stack,
            _failing_statement,
            _refusing_function,
            _new_homes,
        ):
            with suppress(Exception):
                look(error, seen)
    signal.alarm(0)
    seen["modules"] = list(dict.fromkeys(name.partition(".")[0] for name in seen["modules"]))
    return seen


def _missing_name(error: BaseException, seen: dict[str, Any]) -> None:
    owner: object
    last = list(traceback.walk_tb(error.__traceback__))[-1][0]
    if isinstance(error, ModuleNotFoundError):
        parent, _, name = (error.name or "").rpartition(".")
        owner = sys.modules[parent]
    elif match := re.match(r"cannot import name '(\w+)' from (?:partially \w+ module )?'([\w.]+)'", str(error)):
        name, owner = match[1], sys.modules[match[2]]
    elif match := re.match(r"module '([\w.]+)' has no attribute '(\w+)'", str(error)):
        name, owner = match[2], sys.modules[match[1]]
    elif isinstance(error, AttributeError) and getattr(error, "name", None):
        name, owner = str(error.name), error.obj
    elif isinstance(error, AttributeError) and _is_module_getattr(last):
        name, owner = last.f_locals[last.f_code.co_varnames[0]], sys.modules[last.f_globals["__name__"]]
    else:
        return
    kind = owner if isinstance(owner, type) else type(owner)
    seen["missing_name"] = name
    seen["owner"] = owner.__name__ if isinstance(owner, ModuleType) else f"{kind.__module__}.{kind.__name__}"
    seen["modules"].append(seen["owner"])
    public = [known for known in dir(owner) if not known.startswith("_")]
    seen["near_names"] = difflib.get_close_matches(name, public, 4)


def _is_module_getattr(frame: FrameType) -> bool:
    """Where a library words its own error for a name that it removed."""
    return frame.f_code is getattr(frame.f_globals.get("__getattr__"), "__code__", None)


def _libraries_on_the_stack(error: BaseException, seen: dict[str, Any]) -> None:
    """Those below the project's last frame: the one that it called, then the innermost."""
    below: list[str] = []
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if _is_own(frame):
            below = []
        elif "/site-packages/" in frame.f_code.co_filename:
            below.append(frame.f_globals.get("__name__", ""))
    seen["modules"] += [*below[:1], *reversed(below), type(error).__module__]


def _libraries_behind_the_stack(error: BaseException, seen: dict[str, Any]) -> None:
    """When one library calls another wrongly, the call never begins, so the other has no frame."""
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    if _is_own(frame) or not isinstance(error, (TypeError, AttributeError)):
        return
    scope = {**frame.f_globals, **frame.f_locals}
    for name in (part.id for part in _parts_at(frame, line) if isinstance(part, ast.Name)):
        value = scope.get("self" if name == "super" else name)
        if isinstance(value, ModuleType):
            seen["modules"].append(value.__name__)
        elif name == "super":
            seen["modules"] += [kind.__module__ for kind in type(value).__mro__]
        elif callable(value):
            seen["modules"].append(value.__module__)


def _is_own(frame: FrameType) -> bool:
    name = frame.f_code.co_filename
    is_source = name.endswith((".py", ".ipynb"))
    return is_source and os.path.realpath(name).startswith(f"{records.PROJECT}/") and os.access(name, os.F_OK)


def _failing_statement(error: BaseException, seen: dict[str, Any]) -> None:
    frame, line = [place for place in traceback.walk_tb(error.__traceback__) if _is_own(place[0])][-1]
    scope = {**frame.f_globals, **frame.f_locals}
    for part in _parts_at(frame, line):
        with suppress(Exception):
            if isinstance(part, ast.Call) and len(seen["api"]) < 3:
                _describe_call(part, scope, seen)
            elif isinstance(part, (ast.Name, ast.Attribute)) and len(seen["variables"]) < 8:
                _describe_variable(dotted_name(part), scope, seen)


def _refusing_function(error: BaseException, seen: dict[str, Any]) -> None:
    """In a chain of calls no variable leads to the method, but Python names one that refuses its arguments."""
    name = str(error).partition("()")[0]
    if isinstance(error, TypeError) and "." in name and name.replace(".", "").isidentifier():
        functions = [found for found in gc.get_objects() if type(found) is FunctionType]
        seen["callees"] += sorted({f"{found.__module__}.{name}" for found in functions if found.__qualname__ == name})


def _parts_at(frame: FrameType, line: int) -> list[ast.AST]:
    source = "".join(linecache.getlines(frame.f_code.co_filename))
    if len(source) > 2**20:  # its tree would take much of the run's time and memory
        return []
    nodes = [node for node in ast.walk(ast.parse(source)) if _covers(node, line)]
    return list(dict.fromkeys(part for node in nodes for part in ast.walk(node)))


def _covers(node: ast.AST, line: int) -> bool:
    return isinstance(node, ast.expr) and node.lineno <= line <= (node.end_lineno or node.lineno)


def _look_up(dotted: str, scope: dict[str, Any]) -> Any:
    """Raises KeyError for anything but a chain of names, so nothing is called again."""
    first, *rest = dotted.split(".")
    return reduce(getattr, rest, scope[first])


def _describe_call(call: ast.Call, scope: dict[str, Any], seen: dict[str, Any]) -> None:
    name = dotted_name(call.func)
    function = _look_up(name, scope)
    seen["modules"].append(function.__module__ or "")
    if inspect.ismethod(function) and not isinstance(function.__self__, type):
        kind = type(function.__self__)
        seen["callees"].append(f"{kind.__module__}.{kind.__qualname__}.{function.__name__}")
    signature = inspect.signature(function)
    bare = [parameter.replace(annotation=inspect.Parameter.empty) for parameter in signature.parameters.values()]
    seen["api"].append(re.sub(r" at 0x\w+", "", f"{name}{inspect.Signature(bare)}")[:400])


def _describe_variable(name: str, scope: dict[str, Any], seen: dict[str, Any]) -> None:
    value = _look_up(name, scope)
    if isinstance(value, ModuleType):
        seen["modules"].append(value.__name__)
    elif not callable(value):
        seen["modules"].append(type(value).__module__)
        seen["variables"][name] = type(value).__name__ if _SECRET_NAME.search(name) else _summary(value)[:400]


def _summary(value: Any) -> str:
    kind = type(value).__name__
    if hasattr(value, "columns") and hasattr(value, "dtypes"):
        dtypes = list(value.dtypes)
        columns = ", ".join(f"{name!r}: {dtypes[n]}" for n, name in enumerate(list(value.columns)[:20]))
        index = [name for name in getattr(getattr(value, "index", None), "names", []) if name]
        return f"{kind} shape={value.shape} columns={{{columns}}}" + (f" index={index}" if index else "")
    if getattr(value, "shape", None):
        return f"{kind} shape={tuple(value.shape)} dtype={getattr(value, 'dtype', '?')}"
    if isinstance(value, _PLAIN) or hasattr(value, "dtype"):
        brief = reprlib.Repr()
        brief.maxlevel, brief.maxdict, brief.maxstring = 2, 10, 80
        return f"{kind} {brief.repr(value)}" + (f" len={len(value)}" if isinstance(value, _CONTAINERS) else "")
    return kind


def _new_homes(error: BaseException, seen: dict[str, Any]) -> None:
    """Public modules of the same library that have the missing name."""
    name, owner = seen["missing_name"], sys.modules[seen["owner"]]
    library = owner.__name__.partition(".")[0]
    if (getattr(owner, "__file__", "") or "").startswith(records.PROJECT):
        return
    candidates = sorted((module for module in sys.modules if module.partition(".")[0] == library), key=len)
    for package_name, package in {owner.__name__: owner, library: sys.modules[library]}.items():
        candidates += [info.name for info in pkgutil.iter_modules(getattr(package, "__path__", []), f"{package_name}.")]
    found = seen.setdefault("found_in", [])
    for module in dict.fromkeys(candidates):
        if len(found) < 4 and not any(_NEVER_IMPORTED.search(part) for part in module.split(".")):
            with suppress(Exception, SystemExit):
                if module != owner.__name__ and name in dir(importlib.import_module(module)):
                    home = _true_home(module, name)
                    if home not in found and not _only_imports_module(module, name):
                        found.append(home)


def _only_imports_module(module: str, name: str) -> bool:
    value = getattr(sys.modules[module], name)
    return isinstance(value, ModuleType) and value.__name__ != f"{module}.{name}"


def _true_home(module: str, name: str) -> str:
    """Most modules that have a name only import it for their own use."""
    value = getattr(sys.modules[module], name)
    parts = str(getattr(value, "__module__", "")).split(".")
    prefixes = (".".join(parts[:length]) for length in range(1, len(parts) + 1))
    public = (home for home in prefixes if not re.search(r"(^|\.)_", home))
    return next((home for home in public if getattr(sys.modules.get(home), name, None) is value), module)
