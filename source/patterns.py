"""Matching the code patterns of a `Rewrite` against LibCST's tree."""

import dataclasses
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

import libcst as cst

_LAYOUT = re.compile(r"whitespace\w*|[lr](par|bracket|brace)|comma|semicolon|dot|equal|\w*colon")
_STRINGS = (cst.SimpleString, cst.ConcatenatedString)


def dotted(node: cst.CSTNode) -> str | None:
    if isinstance(node, cst.Attribute):
        return f"{head}.{node.attr.value}" if (head := dotted(node.value)) else None
    return node.value if isinstance(node, cst.Name) else None


def find_all(root: cst.CSTNode, kinds: type | tuple[type, ...]) -> list[Any]:
    """In the order of the text, and with `root` itself. `libcst.matchers` can do this, but is slow to load."""
    found = [root] if isinstance(root, kinds) else []
    for child in root.children:
        found += find_all(child, kinds)
    return found


def hole_name(node: cst.CSTNode) -> str | None:
    return node.value if isinstance(node, cst.Name) and re.fullmatch(r"_\d+", node.value) else None


def is_rest(argument: cst.Arg) -> bool:
    return argument.star == "*" and dotted(argument.value) == "_rest"


def absolute_name(node: cst.CSTNode) -> str | None:
    """Such as numpy.trapz, but not _0.append."""
    name = dotted(node)
    return name if name and not re.match(r"(_\d+|_rest|True|False|None)\b", name) else None


def positional(call: cst.Call) -> list[cst.Arg]:
    return [argument for argument in call.args if argument.keyword is None and argument.star != "**"]


def keywords(call: cst.Call) -> dict[str, cst.BaseExpression]:
    return {argument.keyword.value: argument.value for argument in call.args if argument.keyword}


def unnamed_keywords(pattern: cst.Call, call: cst.Call) -> list[cst.Arg]:
    """Those that the call has and the pattern does not mention."""
    named = keywords(pattern)
    return [arg for arg in call.args if arg.star == "**" or (arg.keyword and arg.keyword.value not in named)]


def _is_any_slice(pattern: cst.Subscript, node: cst.Subscript) -> bool:
    """A lone hole between brackets also stands for `1:2` or `1, 2`, which can only stay where they are."""
    first = pattern.slice[0].slice
    is_lone_hole = len(pattern.slice) == 1 and isinstance(first, cst.Index) and hole_name(first.value) is not None
    return is_lone_hole and (len(node.slice) > 1 or isinstance(node.slice[0].slice, cst.Slice))


class Match:
    """What the parts of a pattern stand for at one place. A call may have more keywords than the pattern names."""

    def __init__(self, meanings: Callable[[cst.CSTNode], Collection[str]]) -> None:
        self._meanings = meanings
        self.holes: dict[str, cst.BaseExpression] = {}
        self.calls: dict[cst.Call, cst.Call] = {}
        """For each call in the pattern, the call in the code."""
        self.rest: list[cst.Arg] = []
        self.names: list[cst.CSTNode] = []
        """Where the code spells the pattern's absolute names."""

    def fits(self, pattern: object, node: object) -> bool:
        if isinstance(pattern, cst.CSTNode):
            return isinstance(node, cst.CSTNode) and self._fits_node(pattern, node)
        if isinstance(pattern, list | tuple) and isinstance(node, list | tuple):
            return len(pattern) == len(node) and all(map(self.fits, pattern, node))
        return pattern == node

    def _fits_node(self, pattern: cst.CSTNode, node: cst.CSTNode) -> bool:
        if hole := hole_name(pattern):
            if not isinstance(node, cst.BaseExpression) or isinstance(node, cst.StarredElement):
                return False
            return self.holes.setdefault(hole, node).deep_equals(node)
        if name := absolute_name(pattern):
            self.names.append(node)
            return name in self._meanings(node)
        if isinstance(pattern, _STRINGS) and isinstance(node, _STRINGS):
            return pattern.evaluated_value == node.evaluated_value
        if isinstance(pattern, cst.Attribute) and isinstance(node, cst.Attribute):
            return pattern.attr.value == node.attr.value and self.fits(pattern.value, node.value)
        if isinstance(pattern, cst.Subscript) and isinstance(node, cst.Subscript) and _is_any_slice(pattern, node):
            return self.fits(pattern.value, node.value)
        if isinstance(pattern, cst.Call) and isinstance(node, cst.Call):
            return self._fits_call(pattern, node)
        fields = [field.name for field in dataclasses.fields(pattern) if not _LAYOUT.fullmatch(field.name)]
        return type(pattern) is type(node) and all(self.fits(getattr(pattern, f), getattr(node, f)) for f in fields)

    def _fits_call(self, pattern: cst.Call, call: cst.Call) -> bool:
        self.calls[pattern] = call
        fixed = [argument for argument in positional(pattern) if not is_rest(argument)]
        given: Sequence[cst.Arg] = positional(call)
        if any(map(is_rest, pattern.args)):
            given, self.rest = given[: len(fixed)], [*given[len(fixed) :], *unnamed_keywords(pattern, call)]
        return (
            self.fits(pattern.func, call.func)
            and self.fits(fixed, given)
            and all(self.fits(value, keywords(call).get(name)) for name, value in keywords(pattern).items())
        )
