"""Whether a program really used the source files and libraries that its goal names."""

import ast
from collections.abc import Mapping
from pathlib import PurePosixPath

from .expectations import Checks

WITNESS_FOLDER = ".grader"
_REPORT = f"{WITNESS_FOLDER}/seen.txt"
_WITNESS = b"""
import atexit, os, sys

folder = os.path.dirname(os.path.abspath(__file__))
project = os.path.dirname(folder) + os.sep

def note(how, names):
    with open(os.path.join(folder, "seen.txt"), "a", encoding="utf-8", errors="replace") as file:
        file.writelines(f"{how} {name}\\n" for name in names)

def watch(event, arguments):
    name = getattr(arguments[0], "co_filename", "") if event == "exec" else ""
    if name.endswith(".py") and os.path.abspath(name).startswith(project):
        caller = sys._getframe().f_back
        imported = caller is not None and "importlib" in caller.f_code.co_filename
        note("imported" if imported else "ran", [os.path.relpath(name, project)])

sys.addaudithook(watch)
atexit.register(lambda: note("loaded", list(sys.modules)))
"""


def witness_files(checks: Checks) -> dict[str, bytes]:
    """With WITNESS_FOLDER on Python's path, every process of the program lists what it ran and imported."""
    return {f"{WITNESS_FOLDER}/sitecustomize.py": _WITNESS} if checks.modules or checks.libraries else {}


def usage_faults(checks: Checks, files: Mapping[str, bytes], written: Mapping[str, bytes]) -> list[str]:
    seen = set(written.get(_REPORT, b"").decode(errors="replace").splitlines())
    sources = {path: files[path] for path in files if f"imported {path}" in seen or f"ran {path}" in seen}
    faults = [f"it does not use {library}" for library in checks.libraries if f"loaded {library}" not in seen]
    for module in checks.modules:
        if module not in files:
            faults.append(f"{module} is missing")
        elif f"ran {module}" not in seen and not (module in sources and _contributes(module, sources)):
            faults.append(f"{module} is not used")
    return faults


def _contributes(module: str, sources: Mapping[str, bytes]) -> bool:
    """Importing a file is not enough: it must do its work when imported, or another file must take a name from it."""
    try:
        trees = {path: ast.parse(body) for path, body in sources.items()}
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return True  # it ran, so on a Python with a newer grammar than this one
    own = trees.pop(module)
    defined = _defined_in(own)
    taken = {name for tree in trees.values() for name in _taken_by(tree, PurePosixPath(module).stem)}
    return any(map(_acts, own.body)) or bool(defined if "*" in taken else defined & taken)


def _acts(statement: ast.stmt) -> bool:
    is_call = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)
    return is_call or isinstance(statement, ast.With | ast.For)


def _taken_by(tree: ast.Module, module: str) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            names.add(node.attr)
        elif isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[-1] == module:
            names.update(alias.name for alias in node.names)
    return names


def _defined_in(tree: ast.Module) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names
