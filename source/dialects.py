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


@cache
def words_in_fixers() -> frozenset[str]:
    """Every word in the source of fissix's fixers. Reading it is far quicker than loading them."""
    folder = Path(str(distribution("fissix").locate_file("fissix/fixes")))
    return frozenset(word for path in folder.glob("*.py") for word in re.findall(r"\w+", path.read_text("utf-8")))
