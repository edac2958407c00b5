"""Small edits to one file, made with LibCST at the nodes that `ast` found."""

import ast
from collections.abc import Callable, Collection
from typing import Any, cast

import libcst as cst

from . import reimporting
from .layout import keyword_argument, with_arguments
from .patterns import keywords
from .scopes import tree_of

_Change = Callable[[Any], cst.CSTNode | cst.FlattenSentinel[Any] | cst.RemovalSentinel]
_STATEMENTS = (cst.SimpleStatementLine, cst.BaseCompoundStatement)


def with_import(text: str, code: str) -> str:
    tree = tree_of(text)
    return reimporting.with_import(tree.module, code).code if tree else text


def without_unused_imports(text: str, module: str, exported: Collection[str] = ()) -> str:
    """Those of `module` and of what is inside it."""
    tree = tree_of(text) if module.partition(".")[0] in text else None
    if tree is None:
        return text
    used = [f"{name}." for name in map(tree.source.qualified, tree.source.nodes)]
    imports = reimporting.Imports(tree, exported)
    for binding in tree.bindings:
        needed_for = max(binding.target, module, key=len)
        is_used = binding.name in exported or any(name.startswith(f"{needed_for}.") for name in used)
        if f"{binding.path}.".startswith(f"{module}.") and not is_used:
            imports.drop(binding)
    return imports.applied(tree.module).code


def with_lines_before(text: str, statements: Collection[ast.stmt], line: str) -> str:
    def inserted(statement: cst.SimpleStatementLine) -> cst.FlattenSentinel[cst.BaseStatement]:
        new = cst.parse_statement(line).with_changes(leading_lines=statement.leading_lines)
        return cst.FlattenSentinel([new, statement.with_changes(leading_lines=[])])

    return _edited(text, statements, _STATEMENTS, inserted)


def without_statement(text: str, statement: ast.stmt) -> str:
    return _edited(text, [statement], cst.BaseSmallStatement, lambda _: cst.RemoveFromParent())


def with_keyword(text: str, call: ast.Call, name: str, value: str) -> str:
    """Added to the call, or in place of the value that it has."""

    def given(node: cst.Call) -> cst.CSTNode:
        if old := keywords(node).get(name):
            return cast(cst.Call, node.deep_replace(old, cst.parse_expression(value)))
        return with_arguments(node, [*node.args, keyword_argument(name, cst.parse_expression(value))])

    return _edited(text, [call], cst.Call, given)


def with_floor_division(text: str, divisions: Collection[ast.BinOp | ast.AugAssign]) -> str:
    def floored(node: cst.BinaryOperation | cst.AugAssign) -> cst.CSTNode:
        operator = cst.FloorDivideAssign if isinstance(node, cst.AugAssign) else cst.FloorDivide
        old = cast(cst.Divide, node.operator)
        return node.with_changes(operator=operator(old.whitespace_before, old.whitespace_after))

    return _edited(text, divisions, (cst.BinaryOperation, cst.AugAssign), floored)


def _edited(
    text: str, targets: Collection[ast.expr | ast.stmt], kinds: type | tuple[type, ...], change: _Change
) -> str:
    tree = tree_of(text)
    if tree is None:
        return text
    lines = text.split("\n")

    def position(line: int | None, byte: int | None) -> tuple[int, int]:
        """`ast` counts bytes, and LibCST characters."""
        assert line is not None
        return line, len(lines[line - 1].encode()[:byte].decode(errors="ignore"))

    spans = {(position(t.lineno, t.col_offset), position(t.end_lineno, t.end_col_offset)) for t in targets}
    starts = {start for start, _ in spans}
    span_of = tree.span

    class Editor(cst.CSTTransformer):
        def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> Any:
            if not isinstance(original_node, kinds):
                return updated_node
            start, end = span_of(original_node)
            is_a_target = (start, end) in spans or (isinstance(original_node, _STATEMENTS) and start in starts)
            return change(updated_node) if is_a_target else updated_node

    return tree.module.visit(Editor()).code
