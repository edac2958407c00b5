"""Applying a `Rewrite` to one file with LibCST, which keeps every other character."""

import ast
from collections.abc import Collection
from functools import lru_cache
from typing import cast

import libcst as cst

from ..state.lesson import Rewrite
from .layout import fitted
from .patterns import Match, absolute_name, dotted
from .reimporting import Imports
from .scopes import Binding, Tree, tree_of
from .syntax import parse
from .templates import DoesNotFit, Template


@lru_cache(maxsize=512)
def transformed(text: str, rewrite: Rewrite, line: int | None = None, exported: frozenset[str] = frozenset()) -> str:
    """Everywhere, or in the statement on `line`. The `exported` names stay in the file for others to import."""
    tree = tree_of(text)
    if tree is None:
        return text
    before, after = _patterns(rewrite)
    imports = Imports(tree, exported)
    statement = tree.source.statement_at(line) if line else None
    if isinstance(statement, ast.Import | ast.ImportFrom):  # its uses have to follow it
        line = None
    old, new = absolute_name(before), absolute_name(after)
    if old and new and line is None:
        imports.follow(old, new)
    lines = _lines_naming(tree, before) if line is None else tree.source.own_lines(line)
    try:
        module = tree.module.visit(_Rewriter(tree, before, after, imports, lines))
        imports.drop_unused(module.code)
        result = imports.applied(module).code
    except (cst.CSTValidationError, RecursionError):
        return text
    return result if parse(result) else text


def _patterns(rewrite: Rewrite) -> tuple[cst.CSTNode, cst.CSTNode]:
    sides = (cast(cst.SimpleStatementLine, cst.parse_statement(side)) for side in (rewrite.before, rewrite.after))
    before, after = (side.body[0] for side in sides)
    if isinstance(before, cst.Expr) and isinstance(after, cst.Expr):
        return before.value, after.value
    return before, after


def _lines_naming(tree: Tree, pattern: cst.CSTNode) -> set[int]:
    """Only statements with one of these lines can match, and visiting the others takes most of the time."""
    while isinstance(pattern, cst.Expr | cst.Call):
        pattern = pattern.value if isinstance(pattern, cst.Expr) else pattern.func
    word = pattern.attr.value if isinstance(pattern, cst.Attribute) else absolute_name(pattern) or ""
    words = {word, *(name for name, target in tree.source.aliases.items() if target.endswith(word))}
    lines = enumerate(tree.source.text.split("\n"), 1)
    return {number for number, line in lines if any(word in line for word in words)}


class _Rewriter(cst.CSTTransformer):
    def __init__(
        self, tree: Tree, before: cst.CSTNode, after: cst.CSTNode, imports: Imports, lines: Collection[int]
    ) -> None:
        self._tree, self._before, self._after, self._imports, self._lines = tree, before, after, imports, lines
        self._parents: list[cst.CSTNode] = []
        self._current: dict[cst.CSTNode, cst.CSTNode] = {}

    def on_visit(self, node: cst.CSTNode) -> bool:
        self._parents.append(node)
        if isinstance(node, cst.SimpleStatementLine):
            return self._is_wanted(node)
        return not isinstance(node, cst.Import | cst.ImportFrom | cst.Global | cst.Nonlocal)

    def _is_wanted(self, node: cst.CSTNode) -> bool:
        return any(line in self._lines for line in self._tree.lines(node))

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        self._parents.pop()
        self._current[original_node] = updated_node
        parent = self._parents[-1] if self._parents else None
        is_label = any(original_node is getattr(parent, label, None) for label in ("attr", "keyword", "name"))
        if isinstance(original_node, cst.BaseExpression | cst.BaseSmallStatement) and not is_label:
            match = Match(self._tree.meanings)
            if match.fits(self._before, original_node) and self._is_wanted(original_node):
                self._current[original_node] = self._rewritten(original_node, match, parent)
        return cast(cst.CSTNodeT, self._current[original_node])

    def _rewritten(self, node: cst.CSTNode, match: Match, parent: cst.CSTNode | None) -> cst.CSTNode:
        is_assigned_to = isinstance(parent, cst.AssignTarget | cst.Del) or node is getattr(parent, "target", None)
        if is_assigned_to and not isinstance(self._after, cst.Attribute | cst.Subscript):
            return self._current[node]
        beside = self._import_behind(match)
        if beside and isinstance(node, cst.Name) and beside.alias in self._imports.local_names:
            return node.with_changes(value=self._imports.local_names[beside.alias])

        def spell(name: str, bare: bool) -> str:
            return self._imports.spelling(name, node, beside, bare)

        try:
            Template(match, self._current, lambda name, bare: name).result(self._before, self._after, node)
        except DoesNotFit:  # found out before any import is added for it
            return self._current[node]
        new = Template(match, self._current, spell).result(self._before, self._after, node)
        return fitted(new, parent) if isinstance(new, cst.BaseExpression) else new

    def _import_behind(self, match: Match) -> Binding | None:
        for node in match.names:
            for binding in self._tree.imports_of((dotted(node) or "").partition(".")[0], self._tree.scope(node)):
                return binding
        return None
