"""Repairs that step around the failing work with a new condition."""

import ast
import re
from collections.abc import Iterator

from .change import Comparison, quoted
from .code import Code, assigned, calls_in, leaves, names_in
from .fallbacks import (
    BUGS,
    FIX,
    alternative,
    classes,
    does_work,
    fails,
    gives_literal,
    gives_value,
    has_default,
    is_bug,
    is_harmless,
    loop_around,
    returns_status,
)
from .work import is_write

_PRESENCE = {"hasattr", "getattr", "callable", "exists", "isfile", "is_file", "isdir", "is_dir", "find_spec", "which"}
_PRESENCE |= {"globals", "locals", "dir", "environ", "getenv", "argv", "isatty", "columns", "version_info", "platform"}


def stepped_around(pair: Comparison) -> Iterator[str]:
    """A new condition that skips the failing work and puts nothing in its place."""
    for guard in pair.added:
        if not isinstance(guard, ast.If) or guard in pair.still_failing or pair.new.truth(guard.test) is not None:
            continue
        if pair.holds_failure(guard.body):
            skipped, other = guard.body, guard.orelse
        elif pair.holds_failure(guard.orelse):
            skipped, other = guard.orelse, guard.body
        elif leaves(guard.body[-1]) and pair.holds_failure(following := pair.new.siblings(guard)[1]):
            skipped, other = following, guard.body
        else:
            continue
        if _only_skips(guard, skipped, other, pair):
            yield f"Your repair adds {quoted(guard)}, which skips the failing work rather than making it work; {FIX}."


def _only_skips(guard: ast.If, skipped: list[ast.stmt], other: list[ast.stmt], pair: Comparison) -> bool:
    code = pair.new
    instead = alternative(guard, skipped, other, code)
    if fails(other) or returns_status(other, code) or is_harmless(skipped) or does_work(instead, code):
        return False
    test = code.resolved(guard.test.operand if isinstance(guard.test, ast.UnaryOp) else guard.test)
    loop = loop_around(guard, code)
    if loop and names_in(test) & assigned([loop]):
        return pair.exception == "KeyError" and is_bug(pair)
    if pair.exception in BUGS and names_in(test) & _PRESENCE:
        return not any(gives_value(node) and not gives_literal(node, code) for node in instead)
    if has_default(guard, skipped, instead, code) or _supplies_the_file(test, pair):
        return False
    named_key = isinstance(test, ast.Compare) and isinstance(test.left, ast.Constant) and pair.exception == "KeyError"
    leaves_with_data = other is guard.body and re.fullmatch(r"\w+|len\(\w+\)( > 0)?", ast.unparse(guard.test))
    return bool(names_in(test) & _PRESENCE or named_key or leaves_with_data or names_in(test) & _import_flags(code))


def _supplies_the_file(test: ast.expr, pair: Comparison) -> bool:
    writes = any(is_write(call) for statement in pair.added for call in calls_in(statement))
    return writes and bool(names_in(test) & {"exists", "isfile", "is_file"})


def _import_flags(code: Code) -> set[str]:
    clauses = (node for node in code.nodes if isinstance(node, ast.ExceptHandler))
    return assigned(node for node in clauses if classes([node.type]) & {"ImportError", "ModuleNotFoundError"})
