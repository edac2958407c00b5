"""A removed function's code with all that it needs: gathered in the older release, and put together in the new."""

from __future__ import annotations

import ast
import inspect
import symtable
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import sage_names as naming
else:
    import sage_names as naming

_MOST_LINES = 60
_MOST_DEFINITIONS = 20


def definitions_behind(function: Any) -> dict[str, dict[str, Any]]:
    """By name, the function first: the `code`, the names that it `needs`, and the `homes` to import it from instead."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    if not inspect.isfunction(function) or module is None:
        return {}
    text = naming.source_of(module)
    statements = {name: node for node in ast.parse(text).body for name in _defined_by(node)}
    found: dict[str, dict[str, Any]] = {}
    pending = [function.__name__]
    while pending and len(found) < _MOST_DEFINITIONS:
        name = pending.pop(0)
        if name in found or name not in vars(module):
            continue
        code = _without_its_warning(text, statements[name]) if name in statements else ""
        needs = sorted(_globals_in(code) & vars(module).keys() - {name})
        value = vars(module)[name]
        found[name] = {
            "code": code,
            "needs": needs,
            "homes": [] if naming.sort_of(value) == "value" else naming.names_of(value),
        }
        pending += needs
    return found


def _defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
        return [statement.name]
    if isinstance(statement, ast.Assign):
        return [target.id for target in statement.targets if isinstance(target, ast.Name)]
    return []


def _without_its_warning(text: str, definition: ast.stmt) -> str:
    """The copy is not deprecated."""
    decorators = getattr(definition, "decorator_list", [])
    first = min(node.lineno for node in (definition, *decorators))
    numbers = set(range(first, (definition.end_lineno or 0) + 1))
    calls = [node.value for node in getattr(definition, "body", []) if isinstance(node, ast.Expr)]
    warns = [call for call in calls if isinstance(call, ast.Call) and "warn" in naming.dotted_name(call.func)]
    for node in (*decorators, *warns):
        if "deprecat" in ast.dump(node).lower():
            numbers -= set(range(node.lineno, (node.end_lineno or 0) + 1))
    lines = text.split("\n")
    return "\n".join(lines[number - 1] for number in sorted(numbers))


def _globals_in(code: str) -> set[str]:
    names: set[str] = set()
    tables = [symtable.symtable(code, "copy", "exec")]
    while tables:
        table = tables.pop()
        names |= {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global() and symbol.is_referenced()}
        tables += table.get_children()
    return names


def standalone(definitions: dict[str, dict[str, Any]]) -> str:
    """Empty if it is long, or rests on something that is gone or private and cannot be copied too."""
    imports, copied = [], []
    seen: set[str] = set()

    def include(name: str) -> bool:
        if name in seen:
            return True
        seen.add(name)
        definition = definitions.get(name)
        if definition is None:
            return False
        for home in definition["homes"]:
            if naming.is_public(home) and naming.exists(home):
                imports.append(_import_line(home, name))
                return True
        if not definition["code"] or not all(map(include, definition["needs"])):
            return False
        copied.append(definition["code"])
        return True

    if not definitions or not include(next(iter(definitions))) or not copied:
        return ""
    code = "\n\n\n".join(copied)
    if code.count("\n") >= _MOST_LINES or any(map(_imports_relatively, ast.walk(ast.parse(code)))):
        return ""
    return "\n".join([*sorted(imports), code])


def _imports_relatively(node: ast.AST) -> bool:
    return isinstance(node, ast.ImportFrom) and node.level > 0


def _import_line(home: str, name: str) -> str:
    module, _, member = home.rpartition(".")
    line = f"from {module} import {member}" if module else f"import {member}"
    return line if member == name else f"{line} as {name}"
