"""Parsing other people's source without running it, and without its warnings."""

import ast
import warnings
from functools import lru_cache

_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@lru_cache(maxsize=64)
def parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except _UNPARSABLE:
        return None


def compiles(source: bytes) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<project>", "exec", dont_inherit=True)
    except _UNPARSABLE:
        return False
    return True


def nodes(source: str) -> list[ast.AST]:
    tree = parse(source)
    return list(ast.walk(tree)) if tree else []
