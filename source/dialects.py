"""Code that runs under Python 3 as it did under Python 2, but may mean something else there."""

import ast
import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from .source import Source, dotted

Division = ast.BinOp | ast.AugAssign

_NO_LONGER_CALLED = {"__cmp__", "__div__", "__getslice__", "__nonzero__", "__unicode__"}
_GIVE_INTEGERS = ("int", "len", "ord")
SHIFTED = ".shifted"
"""The ending of a file that a module leaves beside itself if Python 2's arithmetic gave it another value."""
_PYTHON_2_ARITHMETIC = f"""
def _noted_(old, new):
    if repr(old) != repr(new):
        __import__("pathlib").Path(__file__ + "{SHIFTED}").write_text("shifted")
    return old

def _divided_(left, right):
    return _noted_(left // right, left / right) if isinstance(left, int) and isinstance(right, int) else left / right

def _rounded_(number, *digits):
    from decimal import ROUND_HALF_UP, Decimal

    new = round(number, *digits)
    if not isinstance(number, (int, float)) or number - number != 0:
        return new
    unit = Decimal(1).scaleb(-sum(digits))
    return _noted_(type(new)((Decimal(number) / unit).to_integral_value(ROUND_HALF_UP) * unit), new)
"""


def divisions(source: Source) -> list[Division]:
    """Each `/` that rounded down if it was given integers, and that is not plainly given a float."""
    if source.aliases.get("division") == "__future__.division":
        return []
    found = [node for node in source.nodes if isinstance(node, Division) and isinstance(node.op, ast.Div)]
    return [node for node in found if not any(map(_is_float, _operands(node)))]


def is_of_integers(division: Division) -> bool:
    return all(map(_is_integer, _operands(division)))


def _operands(node: Division) -> tuple[ast.expr, ast.expr]:
    return (node.left, node.right) if isinstance(node, ast.BinOp) else (node.target, node.value)


def _is_float(node: ast.expr) -> bool:
    match node:
        case ast.Constant(float()) | ast.Call(ast.Name("float")):
            return True
        case ast.UnaryOp(operand=operand):
            return _is_float(operand)
    return isinstance(node, ast.BinOp) and any(map(_is_float, _operands(node)))


def _is_integer(node: ast.expr) -> bool:
    match node:
        case ast.Constant(int()):
            return True
        case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div() | ast.FloorDiv() | ast.Mod()):
            return is_of_integers(node)
    return isinstance(node, ast.Call) and dotted(node.func) in _GIVE_INTEGERS


def changed_meanings(text: str) -> list[tuple[int, str]]:
    """In a file as it was written for Python 2, or converted from it: each line, and what on it."""
    source = Source(text)
    found = {(node.lineno, "/") for node in divisions(source)}
    for node in source.nodes:
        match node:
            case ast.Call(ast.Name("round")):
                found.add((node.lineno, "round()"))
            case ast.FunctionDef(name=name) if name in _NO_LONGER_CALLED:
                found.add((node.lineno, name))
            case ast.Name("__metaclass__"):
                found.add((node.lineno, "__metaclass__"))
    return sorted(found)


def with_python_2_arithmetic(text: str) -> str:
    """To be run for a comparison. Its comments and layout are lost."""
    source = Source(text)
    shifted = {(node.lineno, node.col_offset, node.end_col_offset) for node in divisions(source)}

    class Emulation(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            self.generic_visit(node)
            if isinstance(node, ast.Call) and dotted(node.func) == "round" and not node.keywords:
                node.func = ast.Name("_rounded_")
            if isinstance(node, Division) and (node.lineno, node.col_offset, node.end_col_offset) in shifted:
                call = ast.Call(ast.Name("_divided_"), list(_operands(node)), [])
                return call if isinstance(node, ast.BinOp) else ast.Assign([node.target], call, lineno=node.lineno)
            return node

    tree = ast.parse(text)
    Emulation().visit(tree)
    futures = [place for place, node in enumerate(tree.body, 1) if getattr(node, "module", "") == "__future__"]
    start = max(futures, default=int(ast.get_docstring(tree) is not None))
    tree.body[start:start] = ast.parse(_PYTHON_2_ARITHMETIC).body
    return ast.unparse(tree)


@cache
def words_in_fixers() -> frozenset[str]:
    """Every word in the source of fissix's fixers. Reading it is far quicker than loading them."""
    folder = Path(str(distribution("fissix").locate_file("fissix/fixes")))
    return frozenset(word for path in folder.glob("*.py") for word in re.findall(r"\w+", path.read_text("utf-8")))
