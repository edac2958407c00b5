"""Reading an old function's body for what a call of it comes down to."""

import ast
import builtins
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass

from .source import dotted
from .syntax import top_statements

Bindings = dict[str, ast.expr]


class _NotSimple(Exception):
    pass


@dataclass(frozen=True)
class Body:
    statements: Sequence[ast.stmt]
    uses: Mapping[str, str]
    """The absolute name of each outside name that still exists."""

    @classmethod
    def of(cls, source: str, uses: Mapping[str, str]) -> "Body":
        definition = next(iter(top_statements(source)), None)
        return cls(definition.body if isinstance(definition, ast.FunctionDef) else [], uses)

    def result(self, arguments: Bindings) -> ast.expr | None:
        """As one expression in public names. None if it takes a loop, or a branch that these arguments leave open."""
        try:
            return self._follow(self.statements, dict(arguments))
        except _NotSimple:
            return None

    def written_out(self, node: ast.expr, arguments: Bindings) -> ast.expr | None:
        return Body([ast.Return(node)], self.uses).result(arguments)

    def assignments_when(self, parameter: str) -> Iterator[tuple[str, ast.expr]]:
        """What it assigns in a branch that tests this parameter, as in `if loader is None: loader = Full`."""
        for branch in (node for outer in self.statements for node in ast.walk(outer)):
            if isinstance(branch, ast.If) and parameter in map(dotted, ast.walk(branch.test)):
                for statement in branch.body:
                    if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
                        yield statement.targets[0].id, statement.value

    def _follow(self, statements: Sequence[ast.stmt], known: Bindings) -> ast.expr | None:
        for statement in statements:
            match statement:
                case _ if _does_no_work(statement):
                    continue
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    known[name] = self._substituted(value, known)
                case ast.Return(value=ast.expr() as value) | ast.Expr(value=ast.YieldFrom(value=value)):
                    return self._substituted(value, known)
                case ast.Expr(value=ast.Call() as value) if statement is self.statements[-1]:
                    return self._substituted(value, known)
                case ast.If(test=test, body=body, orelse=otherwise):
                    taken = body if _truth(self._substituted(test, known)) else otherwise
                    if result := self._follow(taken, known):
                        return result
                case _:
                    raise _NotSimple
        return None

    def _substituted(self, node: ast.expr, known: Bindings) -> ast.expr:
        substituted: ast.expr = _Substitution(known, self.uses).visit(deepcopy(node))
        return substituted


class _Substitution(ast.NodeTransformer):
    def __init__(self, known: Bindings, uses: Mapping[str, str]) -> None:
        self.known, self.uses = known, uses

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self.known:
            return self.known[node.id]
        return node if node.id not in self.uses and hasattr(builtins, node.id) else self._absolute(node.id)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        chain = dotted(node)
        if chain and chain.partition(".")[0] in self.uses.keys() - self.known.keys():
            return self._absolute(chain)
        if node.attr.startswith("_"):
            raise _NotSimple
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        """Spreads `*args` and `**kwargs` whose contents are known."""
        self.generic_visit(node)
        arguments: list[ast.expr] = []
        for argument in node.args:
            match argument:
                case ast.Starred(value=ast.Tuple(elts=values)):
                    arguments += values
                case _:
                    arguments.append(argument)
        keywords: list[ast.keyword] = []
        for keyword in node.keywords:
            match keyword:
                case ast.keyword(arg=None, value=ast.Dict(keys=keys, values=values)) if None not in keys:
                    keywords += [ast.keyword(vars(key)["value"], item) for key, item in zip(keys, values, strict=True)]
                case _:
                    keywords.append(keyword)
        return ast.Call(node.func, arguments, keywords)

    def _absolute(self, written: str) -> ast.expr:
        name = self.uses.get(written, "_")
        if any(part.startswith("_") or not part.isidentifier() for part in name.split(".")):
            raise _NotSimple
        return ast.parse(name, mode="eval").body


def _does_no_work(statement: ast.stmt) -> bool:
    """A docstring, an import, a warning, or a check that can only complain."""
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Pass() | ast.Assert() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Expr(value=ast.Call(func=callee)):
            name = ast.unparse(callee).lower()
            return "warn" in name or "deprecat" in name
        case ast.If(body=body, orelse=[]):
            return all(isinstance(inner, ast.Raise) or _does_no_work(inner) for inner in body)
    return False


def _truth(test: ast.expr) -> bool:
    match test:
        case ast.Constant(value=value):
            return bool(value)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return not _truth(operand)
        case ast.Compare(left=ast.Constant(value=left), ops=[operator], comparators=[ast.Constant(value=right)]):
            if isinstance(operator, ast.Is | ast.Eq | ast.IsNot | ast.NotEq):
                return (left == right) is isinstance(operator, ast.Is | ast.Eq)
    raise _NotSimple
