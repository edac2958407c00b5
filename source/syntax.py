"""Parsing other people's source without running it, and without its warnings."""

import ast
import warnings
from functools import lru_cache

LARGEST_SOURCE_MB = 1

_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def is_too_large(source: str | bytes) -> bool:
    """To be analysed. A syntax tree takes over a hundred times the memory of its text, and LibCST's far more."""
    return len(source) > LARGEST_SOURCE_MB * 2**20


@lru_cache(maxsize=64)
def parse(source: str) -> ast.Module | None:
    """None for what is not Python, or is too large."""
    if is_too_large(source):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except _UNPARSABLE:
        return None


def is_too_deep(source: str) -> bool:
    """For Python's own parser, which says so in three ways."""
    if is_too_large(source) or parse(source):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except _UNPARSABLE as error:
        return isinstance(error, RecursionError | MemoryError) or str(error).startswith("too many")
    return False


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


def top_statements(source: str) -> list[ast.stmt]:
    tree = parse(source)
    return tree.body if tree else []
