"""One file as LibCST reads it: where each node is, and what each name means there."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import libcst as cst
from libcst import metadata

from .patterns import dotted
from .source import Source
from .syntax import is_too_large

ImportStatement = cst.Import | cst.ImportFrom


@dataclass(frozen=True)
class Binding:
    """One name in one import statement."""

    statement: ImportStatement
    alias: cst.ImportAlias
    scope: metadata.Scope

    @property
    def path(self) -> str:
        """All that it imports, such as os.path."""
        if isinstance(self.statement, cst.Import):
            return self.alias.evaluated_name
        return f"{module_of(self.statement)}.{self.alias.evaluated_name}"

    @property
    def name(self) -> str:
        return self.alias.evaluated_alias or self.alias.evaluated_name.partition(".")[0]

    @property
    def target(self) -> str:
        """What `name` stands for."""
        return self.name if isinstance(self.statement, cst.Import) and not self.alias.asname else self.path


def module_of(statement: cst.ImportFrom) -> str:
    return "." * len(statement.relative) + ((statement.module and dotted(statement.module)) or "")


class Tree:
    def __init__(self, text: str) -> None:
        self.source = Source(text)
        self.module = cst.parse_module(text)
        self._wrapper = metadata.MetadataWrapper(self.module, unsafe_skip_copy=True)

    def span(self, node: cst.CSTNode) -> tuple[tuple[int, int], tuple[int, int]]:
        """The line and column of its start and of its end."""
        span = self._wrapper.resolve(metadata.PositionProvider)[node]
        return (span.start.line, span.start.column), (span.end.line, span.end.column)

    def lines(self, node: cst.CSTNode) -> range:
        start, end = self.span(node)
        return range(start[0], end[0] + 1)

    def scope(self, node: cst.CSTNode) -> metadata.Scope | None:
        return self._wrapper.resolve(metadata.ScopeProvider).get(node)

    @cached_property
    def bindings(self) -> list[Binding]:
        scopes = {scope for scope in self._wrapper.resolve(metadata.ScopeProvider).values() if scope}
        statements = {
            assignment.node: scope
            for scope in scopes
            for assignment in scope.assignments
            if isinstance(assignment, metadata.Assignment) and isinstance(assignment.node, ImportStatement)
        }
        return [
            Binding(statement, alias, statements[statement])
            for statement in sorted(statements, key=lambda statement: self.lines(statement).start)
            if isinstance(statement, ImportStatement) and not isinstance(statement.names, cst.ImportStar)
            for alias in statement.names
        ]

    def definitions(self, name: str, scope: metadata.Scope | None) -> list[cst.CSTNode]:
        """What gives `name` its value there. Nothing does for a builtin."""
        return [found.node for found in (scope[name] if scope else ()) if isinstance(found, metadata.Assignment)]

    def imports_of(self, name: str, scope: metadata.Scope | None) -> list[Binding]:
        definitions = self.definitions(name, scope)
        return [binding for binding in self.bindings if binding.name == name and binding.statement in definitions]

    def meanings(self, node: cst.CSTNode) -> set[str]:
        """The absolute names that a dotted name may stand for. A variable of the project's own has none."""
        first, dot, rest = (dotted(node) or "").partition(".")
        scope = self.scope(node)
        if first and not self.definitions(first, scope):
            return {first + dot + rest}
        return {binding.target + dot + rest for binding in self.imports_of(first, scope)}


@lru_cache(maxsize=32)
def tree_of(text: str) -> Tree | None:
    if is_too_large(text):
        return None
    try:
        return Tree(text)
    except (cst.ParserSyntaxError, cst.CSTValidationError, RecursionError):
        return None
