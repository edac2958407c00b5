"""A call in the project, as a pattern with a hole for each argument."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...source.inlining import Bindings
from ...source.source import Source
from ...state.api import ApiChange, Parameter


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
        return self.calling(self.callee, self.positional)

    def calling(self, callee: str, positional: Sequence[str]) -> str:
        """Another call with the same keywords."""
        arguments = [*positional, *(f"{name}={hole}" for name, hole in self.keywords)]
        return f"{callee}({', '.join(arguments)})"

    @property
    def values(self) -> list[str]:
        """The positional holes, after that of a method's own object."""
        return ["_0", *self.positional] if self.callee.startswith("_0.") else list(self.positional)

    @property
    def holes(self) -> list[str]:
        return [*self.values, *(hole for _, hole in self.keywords)]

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


def calls_of(change: ApiChange, calls: Sequence[ast.Call], source: Source) -> Iterator[tuple[ast.Call, Shape]]:
    """Nothing in the source says of what class a method's object is, so there its own name decides."""
    last_name = change.name.removesuffix(".__init__").rpartition(".")[2]
    for call in calls:
        shape = Shape.of(call, source)
        if shape and (shape.callee == change.name or (change.is_member and shape.callee.endswith(f".{last_name}"))):
            yield call, shape
