"""Whether a change to a test file leaves what it asserts."""

import ast
import copy
from collections import Counter

from .source import Source, dotted

_NOSE_ASSERTIONS = ("eq_", "ok_")


def keeps_its_assertions(old: str, new: str, is_guess: bool) -> bool:
    """No assertion goes, nor any value written in one. A guess may only import a name that they do not use from
    another place."""
    before, after = Source(old), Source(new)
    was, now = _assertions(before), _assertions(after)
    if len(now) < len(was) or _values(was) - _values(now):
        return False
    if not is_guess:
        return True
    moved = {name for name, target in before.aliases.items() if after.aliases.get(name) != target}
    is_renamed = any(_last(before.aliases[name]) != _last(after.aliases.get(name, "")) for name in moved)
    asserted = {node.id for assertion in was for node in ast.walk(assertion) if isinstance(node, ast.Name)}
    return bool(moved) and not is_renamed and not moved & asserted and _code(old) == _code(new)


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


def _last(name: str) -> str:
    return name.rpartition(".")[2]


def _code(text: str) -> str:
    """Without its imports."""

    class WithoutImports(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST | None:
            return None if isinstance(node, ast.Import | ast.ImportFrom) else self.generic_visit(node)

    tree = WithoutImports().visit(copy.deepcopy(Source(text).tree))
    return ast.dump(tree) if tree else ""
