"""Code that is written to work with several releases, so that some of it is meant not to run."""

import ast
import re

from .imports import guards_imports
from .syntax import nodes

_ASKS_FOR_A_RELEASE = re.compile(r"(?i:version)|\b(has|get)attr\(|isinstance\(.*\bbytes\b|\b(HAS|IS|PY)[A-Z0-9_]+\b")


def copes(node: ast.AST) -> bool:
    if guards_imports(node):
        return True
    if isinstance(node, ast.If):
        return bool(_ASKS_FOR_A_RELEASE.search(ast.unparse(node.test)))
    handlers = node.handlers if isinstance(node, ast.Try) else []
    return any(handler.type and "AttributeError" in ast.unparse(handler.type) for handler in handlers)


def statements_around(text: str, line: int) -> list[ast.stmt]:
    """From the outermost to the innermost."""
    return [node for node in nodes(text) if isinstance(node, ast.stmt) and line in _lines_of(node)]


def lines_for_other_releases(text: str) -> set[int]:
    """With what follows an early exit from such a statement, and the functions that such lines call."""
    lines: set[int] = set()
    functions = [node for node in nodes(text) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    for node in nodes(text):
        if isinstance(node, ast.stmt) and copes(node):
            lines.update(_lines_of(node))
    for function in functions:
        exits = [node.lineno for node in ast.walk(function) if isinstance(node, ast.Return) and node.lineno in lines]
        lines.update(line for line in _lines_of(function) if exits and line > min(exits))
    called = {node.id for node in nodes(text) if isinstance(node, ast.Name) and node.lineno in lines}
    return lines.union(*(_lines_of(function) for function in functions if function.name in called))


def lines_for_type_checkers(text: str) -> set[int]:
    lines: set[int] = set()
    for node in nodes(text):
        if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
            lines.update(line for statement in node.body for line in _lines_of(statement))
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            lines.add(node.lineno)  # the `...` of an overload or a protocol
    return lines


def _lines_of(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)
