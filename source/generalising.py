"""From one repaired line to a `Rewrite` that holds the library's names and none of the project's."""

import ast
import builtins
import difflib
from copy import deepcopy
from dataclasses import dataclass, field

from ..state.lesson import Rewrite
from .source import Source, binding

_SIMPLE = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return)


class _ProjectSpecific(Exception):
    pass


def generalise(before: Source, after: Source, line: int, own_modules: set[str]) -> Rewrite | None:
    """The smallest change that turns the statement on `line` into its successor, when there is just one."""
    old = before.statement_at(line)
    new = _successor(old, before, after) if old else None
    if isinstance(old, ast.ImportFrom):
        return _moved_name(old, after)
    if old is None or new is None:
        return None
    abstraction = _Abstraction(own_modules)
    try:
        pair = _smallest_difference(abstraction.absolute(old, before), abstraction.absolute(new, after))
        return abstraction.rewrite(*pair) if pair else None
    except _ProjectSpecific:
        return None


def _successor(old: ast.stmt, before: Source, after: Source) -> ast.stmt | None:
    olds, news = (sorted(_statements(side), key=lambda n: n.lineno) for side in (before, after))
    if old not in olds:
        return None
    index = olds.index(old)
    was, now = ([ast.unparse(statement).partition("\n")[0] for statement in side] for side in (olds, news))
    for _, start, end, new_start, new_end in difflib.SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
        if start <= index < end and end - start == new_end - new_start:
            return news[new_start + index - start]
    return None


def _statements(source: Source) -> list[ast.stmt]:
    return [node for node in source.nodes if isinstance(node, ast.stmt) and node not in source.imports]


def _moved_name(statement: ast.ImportFrom, after: Source) -> Rewrite | None:
    moves = []
    for alias in statement.names:
        name, old = binding(statement, alias)
        if old not in after.aliases.values():
            renamed = [new for new in after.aliases.values() if new.rpartition(".")[0] == statement.module]
            fresh = [new for new in renamed if new not in (binding(statement, other)[1] for other in statement.names)]
            moves += [(old, new) for new in ([after.aliases[name]] if name in after.aliases else fresh)]
    library = (statement.module or "").partition(".")[0]
    within = len(moves) == 1 and not statement.level and moves[0][1].partition(".")[0] == library
    return Rewrite(before=moves[0][0], after=moves[0][1]) if within else None


def _smallest_difference(old: ast.AST, new: ast.AST) -> tuple[ast.AST, ast.AST] | None:
    """Descend while a single part differs. An argument's change is kept with its call, which gives it its meaning."""
    if _same(old, new):
        return None
    olds, news = ([c for c in ast.iter_child_nodes(side) if not isinstance(c, ast.stmt)] for side in (old, new))
    labels = [(type(side), getattr(side, "attr", None), getattr(side, "arg", None)) for side in (old, new)]
    differing = [pair for pair in zip(olds, news, strict=False) if ast.dump(pair[0]) != ast.dump(pair[1])]
    if labels[0] == labels[1] and len(olds) == len(news) and len(differing) == 1:
        inner = _smallest_difference(*differing[0])
        if inner and _names_an_api(inner[0]) and not (isinstance(old, ast.Call) and _is_wrapped(*inner)):
            return inner
    return old, new


def _same(first: ast.AST, second: ast.AST) -> bool:
    return ast.unparse(first) == ast.unparse(second)


def _names_an_api(node: ast.AST) -> bool:
    return isinstance(node, ast.Call | ast.Attribute | ast.Subscript) or (isinstance(node, ast.Name) and "." in node.id)


def _is_wrapped(old: ast.AST, new: ast.AST) -> bool:
    return any(isinstance(part, ast.expr) and _same(part, old) for part in ast.walk(new))


@dataclass
class _Abstraction:
    own_modules: set[str]
    library_names: set[str] = field(default_factory=set)
    holes: dict[str, str] = field(default_factory=dict)

    def absolute(self, node: ast.AST, source: Source) -> ast.AST:
        """A copy in which each name imported from a library is one `Name` that spells it in full."""
        name = source.qualified(node)
        if name and name.partition(".")[0] not in self.own_modules | {""}:
            self.library_names.add(name)
            return ast.Name(name)
        copy = deepcopy(node)
        for label, value in ast.iter_fields(node):
            if isinstance(value, ast.AST):
                setattr(copy, label, self.absolute(value, source))
            elif isinstance(value, list):
                setattr(copy, label, [self.absolute(v, source) if isinstance(v, ast.AST) else v for v in value])
        return copy

    def rewrite(self, old: ast.AST, new: ast.AST) -> Rewrite:
        if not all(isinstance(side, (ast.expr, *_SIMPLE)) for side in (old, new)):
            raise _ProjectSpecific
        if isinstance(old, ast.Call) and isinstance(new, ast.Call) and len(old.args) == len(new.args):
            untouched = set(map(ast.unparse, old.keywords)) & set(map(ast.unparse, new.keywords))
            for call in (old, new):
                call.keywords = [keyword for keyword in call.keywords if ast.unparse(keyword) not in untouched]
        parts = [{ast.unparse(part) for part in ast.walk(side) if isinstance(part, ast.expr)} for side in (old, new)]
        before = ast.unparse(self._with_holes(old, parts[0] & parts[1], may_open=True, is_root=True))
        return Rewrite(before=before, after=ast.unparse(self._with_holes(new, set(self.holes), may_open=False)))

    def _with_holes(self, node: ast.AST, shared: set[str], may_open: bool, is_root: bool = False) -> ast.AST:
        """What both sides have in common is the project's. So is any other name that is not a library's."""
        text = ast.unparse(node)
        is_library = isinstance(node, ast.Name) and (text in self.library_names or hasattr(builtins, text))
        is_flag = isinstance(node, ast.Constant) and isinstance(node.value, bool | None)
        if isinstance(node, ast.expr) and not isinstance(node, ast.Slice) and not (is_root or is_flag):
            if text in shared and not (is_library and text not in self.holes):
                return ast.Name(self.holes.setdefault(text, f"_{len(self.holes)}"))
            if isinstance(node, ast.Name) and not is_library:
                raise _ProjectSpecific
        for label, value in ast.iter_fields(node):
            if isinstance(value, ast.AST):
                setattr(node, label, self._with_holes(value, shared, may_open, is_root=may_open and label == "func"))
            elif isinstance(value, list):
                setattr(
                    node, label, [self._with_holes(v, shared, may_open) if isinstance(v, ast.AST) else v for v in value]
                )
        return node
