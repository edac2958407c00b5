"""Whether a change to a test file leaves what it asserts."""

import ast
from collections import Counter

from .source import Source, dotted

_NOSE_ASSERTIONS = ("eq_", "ok_")


def keeps_its_assertions(old: str, new: str) -> bool:
    """No assertion goes, nor any value written in one."""
    was, now = _assertions(Source(old)), _assertions(Source(new))
    return len(now) >= len(was) and not _values(was) - _values(now)


def _assertions(source: Source) -> list[ast.AST]:
    found: list[ast.AST] = []
    for node in source.nodes:
        function = node.func if isinstance(node, ast.Call) else None
        name = function.attr if isinstance(function, ast.Attribute) else (function and dotted(function)) or ""
        if isinstance(node, ast.Assert) or name.startswith(("assert", "failIf", "failUnless", *_NOSE_ASSERTIONS)):
            found.append(node)
    return found


def _values(assertions: list[ast.AST]) -> Counter[str]:
    parts = (node for assertion in assertions for node in ast.walk(assertion))
    return Counter(repr(node.value) for node in parts if isinstance(node, ast.Constant))
