"""What an older release shows about one of its names."""

from __future__ import annotations

import ast
import enum
import importlib.util
import inspect
import platform
import re
import sys
import warnings
from contextlib import suppress
from importlib import metadata
from types import ModuleType
from typing import Any

import sage_names as naming

_LITERALS = (bool, int, float, str, bytes, type(None))
_KINDS = {"KEYWORD_ONLY": "keyword", "VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}
_ABOUT_REMOVAL = re.compile(r"deprecat|will be removed", re.IGNORECASE)


def describe(name: str, distribution: str) -> dict[str, Any] | None:
    """None when it is not there either."""
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        value = naming.look_up(name)
    if value is naming.MISSING:
        return None
    parent, _, last = name.rpartition(".")
    owner = naming.look_up(parent) if parent else None
    source = "" if isinstance(value, ModuleType) else naming.source_of(value)
    said = [str(warning.message) for warning in warned if last in str(warning.message)]
    advice = list(dict.fromkeys(said + _advice_in(value, source)))[:4]
    return {
        "name": name,
        "release": _release(distribution),
        "sort": naming.sort_of(value),
        "is_member": isinstance(owner, type) and not _needs_no_instance(owner, last),
        "homes": _other_names(value, owner, name),
        "literal": literal(value),
        "advice": advice,
        "source": source,
        "uses": _uses(naming.code_of(value), source),
        "old_parameters": parameters(value),
    }


def _needs_no_instance(owner: type, name: str) -> bool:
    return isinstance(inspect.getattr_static(owner, name, None), (classmethod, staticmethod, enum.Enum))


def _release(distribution: str) -> str:
    if not distribution:
        return f"Python {platform.python_version()}"
    fields = metadata.metadata(distribution)
    return f"{fields['Name']} {fields['Version']}"


def literal(value: Any) -> str:
    if isinstance(value, enum.Enum):
        value = value.value
    return repr(value) if type(value) in _LITERALS else ""


def parameters(value: Any) -> list[dict[str, Any]] | None:
    """Of the code itself: a decorator that announces a change often shows the future signature."""
    try:
        signature = inspect.signature(naming.code_of(value))
    except (TypeError, ValueError):
        return None
    return [
        {"name": name, "kind": _KINDS.get(parameter.kind.name, "positional"), "default": _default(parameter)}
        for name, parameter in signature.parameters.items()
    ]


def _default(parameter: inspect.Parameter) -> str | None:
    value = parameter.default
    if value is parameter.empty:
        return None
    if type(value) in _LITERALS:
        return repr(value)
    return next(iter(naming.names_of(value)), "...") if naming.sort_of(value) != "value" else "..."


def _advice_in(value: Any, source: str) -> list[str]:
    """A shim warns only when it is called, but its words are in its code and its docstring."""
    texts = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and re.search("warn|deprecat", naming.dotted_name(node.func), re.IGNORECASE):
            parts = [part.value for part in ast.walk(node) if isinstance(part, ast.Constant)]
            if _ABOUT_REMOVAL.search(ast.dump(node)):
                texts.append(" ".join(part for part in parts if isinstance(part, str)))
    if naming.sort_of(value) != "value" or isinstance(value, property):
        paragraphs = (inspect.getdoc(value) or "").split("\n\n")
        texts += [paragraph for paragraph in paragraphs if _ABOUT_REMOVAL.search(paragraph)][:1]
    return [" ".join(text.split())[:500] for text in texts if text]


def _other_names(value: Any, owner: Any, name: str) -> list[str]:
    parent, _, last = name.rpartition(".")
    if isinstance(value, enum.Enum):
        return [f"{home}.{value.name}" for home in naming.names_of(type(value))]
    members = {known: inspect.getattr_static(owner, known, None) for known in dir(owner)}
    beside = [known for known, member in members.items() if member is value and known != last]
    if isinstance(value, (int, type(None))):  # small numbers are shared by constants that have nothing in common
        beside = [known for known in beside if known in _assigned_with(owner, last)]
    found = [f"{parent}.{known}" for known in beside]
    if literal(value) or isinstance(owner, type):
        return found
    found = naming.names_of(value) + found
    if hasattr(value, "__qualname__"):
        found.append(f"{naming.defining_module(value)}.{value.__qualname__}")
    if isinstance(value, type):
        found += [home for base in value.__bases__ if base.__name__ == last for home in naming.names_of(base)]
    return [home for home in dict.fromkeys(found) if home != name]


def _assigned_with(owner: Any, name: str) -> set[str]:
    """As in `NEW = OLD = 1` and `OLD = NEW`."""
    together: set[str] = set()
    for node in ast.walk(ast.parse(naming.source_of(owner))):
        if isinstance(node, ast.Assign):
            names = {naming.dotted_name(part) for part in (*node.targets, node.value)}
            if name in names:
                together |= names
    return together


def _uses(function: Any, source: str) -> dict[str, list[str]]:
    """For each chain of outside names in the source, the absolute names that it may go by."""
    if not inspect.isfunction(function):
        return {}
    nodes = list(ast.walk(ast.parse(source)))
    scope = dict(function.__globals__)
    with suppress(Exception):
        scope.update(inspect.getclosurevars(function).nonlocals)
    for name in function.__code__.co_varnames:
        scope.pop(name, None)
    scope.update(_imported_inside(nodes, function))
    uses = {}
    for chain in set(map(naming.dotted_name, nodes)):
        first, dot, rest = chain.partition(".")
        if first in scope:
            value = scope[first]
            homes = [] if literal(value) else naming.names_of(value)[:4]
            uses[chain] = [home + dot + rest for home in [*homes, f"{function.__module__}.{first}"]]
    return uses


def _imported_inside(nodes: list[ast.AST], function: Any) -> dict[str, Any]:
    imported = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                naming.look_up(alias.name)
                target = alias.name if alias.asname else alias.name.partition(".")[0]
                imported[alias.asname or target] = sys.modules.get(target, naming.MISSING)
        elif isinstance(node, ast.ImportFrom):
            package = function.__globals__.get("__package__")
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            imported.update(
                {alias.asname or alias.name: naming.look_up(f"{module}.{alias.name}") for alias in node.names}
            )
    return {name: value for name, value in imported.items() if value is not naming.MISSING}
