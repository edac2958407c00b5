"""From a dotted name to an object, and from an object to the names that it is offered under."""

from __future__ import annotations

import ast
import importlib
import inspect
import sys
import textwrap
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any

MISSING: Any = object()


def look_up(dotted: str) -> Any:
    """Imports whatever is needed. A library may raise anything for a name that it has removed."""
    parent, _, name = dotted.rpartition(".")
    owner = look_up(parent) if parent else importlib.import_module("builtins")
    if owner is MISSING:
        return MISSING
    with suppress(Exception):
        return getattr(owner, name)
    if isinstance(owner, ModuleType):
        with suppress(Exception, SystemExit):
            return importlib.import_module(dotted)
    return MISSING


def exists(dotted: str) -> bool:
    return look_up(dotted) is not MISSING


def sort_of(value: Any) -> str:
    if isinstance(value, ModuleType):
        return "module"
    if isinstance(value, type):
        return "class"
    is_function = inspect.isroutine(value) or isinstance(value, partial)
    is_function = is_function or (callable(value) and hasattr(value, "__name__"))
    return "function" if is_function else "value"


def is_public(dotted: str) -> bool:
    return not any(part.startswith("_") for part in dotted.split("."))


def library_of(dotted: str) -> str:
    return dotted.partition(".")[0].lstrip("_")


def defining_module(value: Any) -> str:
    with suppress(Exception):
        return str(value.__module__ or "")
    return type(value).__module__


def loaded_modules() -> dict[str, ModuleType]:
    """Each under its own name only, and without SAGE's."""
    modules = {name: module for name, module in list(sys.modules.items()) if type(module) is ModuleType}
    return {name: module for name, module in modules.items() if not name.startswith(("sage_", "__main__"))}


def offers(module: ModuleType, name: str) -> bool:
    """Most modules that have a name only import it for their own use."""
    members = vars(module)
    if name in members.get("__all__", ()):
        return True
    origin = defining_module(members.get(name)).lstrip("_")
    return f"{origin}.".startswith(f"{module.__name__.lstrip('_')}.")


def names_of(value: Any) -> list[str]:
    """The best first: public, under its own name, in the library that defines it, and short."""
    if isinstance(value, ModuleType):
        return [value.__name__]
    found = []
    for module_name, module in loaded_modules().items():
        for name, member in list(vars(module).items()):
            if member is value and offers(module, name):
                found.append(name if module_name == "builtins" else f"{module_name}.{name}")
    own_name, library = getattr(value, "__name__", ""), library_of(defining_module(value))

    def demerits(name: str) -> tuple[bool, bool, bool, int]:
        is_foreign = "." in name and library_of(name) != library
        return not is_public(name), name.rpartition(".")[2] != own_name, is_foreign, name.count(".")

    return sorted(found, key=demerits)


def code_of(value: Any) -> Any:
    """What holds the code behind a property, a bound method or a decorator."""
    value = getattr(value, "fget", None) or getattr(value, "__func__", value)
    return inspect.unwrap(value) if sort_of(value) == "function" else value


def source_of(value: Any) -> str:
    with suppress(Exception):
        text = textwrap.dedent(inspect.getsource(code_of(value)))
        ast.parse(text)
        return text
    return ""


def dotted_name(node: ast.AST) -> str:
    """Empty for anything but a chain of names."""
    if isinstance(node, ast.Attribute):
        head = dotted_name(node.value)
        return f"{head}.{node.attr}" if head else ""
    return node.id if isinstance(node, ast.Name) else ""
