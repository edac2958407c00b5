"""A call in the project, as a pattern with a hole for each argument."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from ...source.inlining import Bindings
from ...source.source import Source
from ...state.api import Parameter


def pattern_for(node: ast.AST, source: Source) -> str | None:
    """None for what a relative import brings, which is the project's own and has no absolute name."""
    if name := source.qualified(node):
        return None if name.startswith(".") else name
    return f"_0.{node.attr}" if isinstance(node, ast.Attribute) else None


def calls_at(source: Source, line: int) -> list[ast.Call]:
    return [node for node in source.parts_at(line) if isinstance(node, ast.Call) and pattern_for(node.func, source)]


def expression(code: str) -> ast.expr:
    return ast.parse(code, mode="eval").body


@dataclass(frozen=True)
class Shape:
    callee: str
    positional: tuple[str, ...]
    keywords: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, call: ast.Call, source: Source) -> "Shape | None":
        """None where `*` or `**` hides what is passed."""
        names = [keyword.arg for keyword in call.keywords if keyword.arg]
        if len(names) < len(call.keywords) or any(isinstance(argument, ast.Starred) for argument in call.args):
            return None
        count = len(call.args)
        holes = [f"_{number}" for number in range(1, count + len(names) + 1)]
        keywords = tuple(zip(names, holes[count:], strict=True))
        return cls(str(pattern_for(call.func, source)), tuple(holes[:count]), keywords)

    def __str__(self) -> str:
        arguments = [*self.positional, *(f"{name}={hole}" for name, hole in self.keywords)]
        return f"{self.callee}({', '.join(arguments)})"

    @property
    def holes(self) -> list[str]:
        """That of a method's own object comes first."""
        own = ["_0"] if self.callee.startswith("_0.") else []
        return [*own, *self.positional, *(hole for _, hole in self.keywords)]

    def given(self, parameters: Sequence[Parameter]) -> dict[str, str]:
        """The hole that each named parameter gets."""
        names = [parameter.name for parameter in parameters if parameter.kind == "positional"]
        values = ["_0", *self.positional] if names[:1] == ["self"] else self.positional
        return dict(zip(names, values, strict=False)) | dict(self.keywords)

    def bound(self, parameters: Sequence[Parameter]) -> Bindings:
        """With the defaults that can be written, and what `*args` and `**kwargs` collect."""
        given = self.given(parameters)
        known = {parameter.name for parameter in parameters}
        bindings: Bindings = {}
        for parameter in parameters:
            code = given.get(parameter.name, parameter.default)
            if parameter.kind == "*":
                code = f"({''.join(f'{hole}, ' for hole in self.positional if hole not in given.values())})"
            elif parameter.kind == "**":
                code = "{" + ", ".join(f"{name!r}: {hole}" for name, hole in self.keywords if name not in known) + "}"
            if code not in (None, "..."):
                bindings[parameter.name] = expression(code)
        return bindings
