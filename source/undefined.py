"""The names that pyflakes finds undefined in a file, without those that no run would meet."""

import ast
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from pyflakes.checker import Checker
from pyflakes.messages import UndefinedLocal, UndefinedName

from .imports import asks_for_the_platform
from .syntax import is_too_large

_OF_OTHER_HOSTS = ("get_ipython", "__IPYTHON__", "PythonFinalizationError")


class Undefined(NamedTuple):
    line: int
    name: str
    message: str
    function: str
    """The undecorated function at the top of the file that holds it, if one does."""


@lru_cache(maxsize=512)  # it is asked again for each attempt, and each cause
def undefined_names(text: str, path: str) -> list[Undefined]:
    if is_too_large(text):
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)  # pyflakes marks the nodes, so it gets a tree of its own
            messages = Checker(tree, path, builtins=_OF_OTHER_HOSTS).messages
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    faults = [message for message in messages if isinstance(message, UndefinedName | UndefinedLocal)]
    parts = (
        [inner for node in ast.walk(tree) for part in _idle_parts(node) for inner in ast.walk(part)] if faults else []
    )
    idle = {(part.lineno, part.col_offset) for part in parts if isinstance(part, ast.expr)}
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef) and not node.decorator_list]
    found = []
    for fault in faults:
        if (fault.lineno, fault.col) not in idle:
            holders = (node.name for node in functions if node.lineno <= fault.lineno <= (node.end_lineno or 0))
            message = fault.message % fault.message_args
            found.append(Undefined(fault.lineno, str(fault.message_args[0]), message, next(holders, "")))
    return sorted(found)


def _idle_parts(node: ast.AST) -> Iterator[ast.AST]:
    """Annotations, and the branches that are for another platform, or for none."""
    match node:
        case ast.If(test=test) | ast.IfExp(test=test) if asks_for_the_platform(test):
            yield node
        case ast.BoolOp(values=[first, *rest]) if asks_for_the_platform(first):
            yield from rest
        case ast.If(test=ast.Constant(value=False | 0), body=body):
            yield from body
        case ast.arg(annotation=ast.expr() as hint) | ast.AnnAssign(annotation=hint):
            yield hint
        case ast.FunctionDef(returns=ast.expr() as hint) | ast.AsyncFunctionDef(returns=ast.expr() as hint):
            yield hint
