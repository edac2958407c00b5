"""Matching the code patterns of a `Rewrite` against a file's syntax tree."""

import ast
import re

from .source import Source, dotted

Holes = dict[str, ast.expr]


def parse_pattern(text: str) -> ast.stmt:
    return ast.parse(text).body[0]


def is_hole(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and bool(re.fullmatch(r"_\d+", node.id))


def is_rest(node: ast.AST) -> bool:
    return isinstance(node, ast.Starred) and dotted(node.value) == "_rest"


def absolute_name(node: ast.AST) -> str | None:
    """Such as numpy.trapz, but not _0.append."""
    name = dotted(node)
    return name if name and not re.match(r"_(\d+|rest)\b", name) else None


def same(first: ast.AST, second: ast.AST) -> bool:
    return ast.unparse(first) == ast.unparse(second)


def matches(pattern: object, node: object, source: Source, holes: Holes) -> bool:
    """Fills in `holes`. A call matches even when it has more keywords than the pattern names."""
    if isinstance(pattern, ast.Name) and is_hole(pattern):
        usable = isinstance(node, ast.expr) and not isinstance(node, ast.Starred)
        return isinstance(node, ast.expr) and usable and same(holes.setdefault(pattern.id, node), node)
    if isinstance(pattern, ast.AST) and (name := absolute_name(pattern)):
        return isinstance(node, ast.AST) and (source.qualified(node) or dotted(node)) == name
    if type(pattern) is not type(node):
        return False
    if isinstance(pattern, ast.Call) and isinstance(node, ast.Call):
        return _matches_call(pattern, node, source, holes)
    if isinstance(pattern, ast.AST):
        fields = (field for field in pattern._fields if field not in ("ctx", "kind"))
        return all(matches(getattr(pattern, field), getattr(node, field), source, holes) for field in fields)
    if isinstance(pattern, list) and isinstance(node, list):
        return len(pattern) == len(node) and all(
            matches(*pair, source, holes) for pair in zip(pattern, node, strict=True)
        )
    return pattern == node


def _matches_call(pattern: ast.Call, call: ast.Call, source: Source, holes: Holes) -> bool:
    fixed = [argument for argument in pattern.args if not is_rest(argument)]
    given = call.args[: len(fixed)] if len(fixed) < len(pattern.args) else call.args
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    return (
        matches(pattern.func, call.func, source, holes)
        and matches(fixed, given, source, holes)
        and all(matches(keyword.value, keywords.get(keyword.arg), source, holes) for keyword in pattern.keywords)
    )
