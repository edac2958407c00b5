"""One Python file, edited at the positions of its syntax tree so that every other character stays."""

import ast
import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

from ..state.text import split_lines
from .syntax import parse

Positioned = ast.expr | ast.stmt | ast.keyword | ast.alias


@dataclass(frozen=True, order=True)
class Splice:
    start: int
    end: int
    text: str


def dotted(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute):
        return f"{head}.{node.attr}" if (head := dotted(node.value)) else None
    return node.id if isinstance(node, ast.Name) else None


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tree = parse(text) or ast.Module([], [])
        self.nodes = list(ast.walk(self.tree))
        self._lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self.imports = [node for node in self.nodes if isinstance(node, ast.Import | ast.ImportFrom)]
        self.aliases = dict(binding(statement, alias) for statement in self.imports for alias in statement.names)
        """What each imported name stands for, such as numpy for np."""

    def qualified(self, node: ast.AST) -> str | None:
        """The absolute name of something reached through an import."""
        first, dot, rest = (dotted(node) or "").partition(".")
        return self.aliases[first] + dot + rest if first in self.aliases else None

    def span(self, node: Positioned) -> tuple[int, int]:
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno or 0, node.end_col_offset or 0)

    def _offset(self, line: int, byte: int) -> int:
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:byte].decode())

    def segment(self, node: Positioned) -> str:
        return self.text[slice(*self.span(node))]

    def replacing(self, node: Positioned, text: str) -> Splice:
        return Splice(*self.span(node), text)

    def indent(self, statement: ast.stmt) -> str:
        line = self._lines[statement.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def inserting_before(self, statement: ast.stmt, line: str) -> Splice:
        first = min([statement.lineno, *(node.lineno for node in getattr(statement, "decorator_list", []))])
        return Splice(self._starts[first - 1], self._starts[first - 1], f"{self.indent(statement)}{line}\n")

    def removing(self, statement: ast.stmt) -> Splice:
        """At the top level its lines go. Elsewhere it may be a block's only statement."""
        start, end = self._starts[statement.lineno - 1], self._starts[statement.end_lineno or 0]
        alone = statement in self.tree.body and ";" not in self.text[start:end]
        return Splice(start, end, "") if alone else self.replacing(statement, "pass")

    def importing(self, line: str) -> Splice:
        """After the docstring and the imports that open the file."""
        body = self.tree.body[bool(ast.get_docstring(self.tree)) :]
        opening = next((n for n, statement in enumerate(body) if statement not in self.imports), len(body))
        if opening == 0:
            gap = "\n\n" if isinstance(body[0], ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) else ""
            return self.inserting_before(body[0], line + gap)
        position = self._starts[body[opening - 1].end_lineno or 0] - 1
        return Splice(position, position, f"\n{line}")

    def statement_at(self, line: int) -> ast.stmt | None:
        """The innermost one."""
        around = [n for n in self.nodes if isinstance(n, ast.stmt) and n.lineno <= line <= (n.end_lineno or 0)]
        return around[-1] if around else None

    def parts_at(self, line: int) -> list[ast.AST]:
        """The nodes of the statement on that line, without the statements inside it."""
        statement = self.statement_at(line)
        heads = ast.iter_child_nodes(statement) if statement else ()
        return [node for head in heads if not isinstance(head, ast.stmt | ast.excepthandler) for node in ast.walk(head)]

    def own_lines(self, line: int) -> set[int]:
        """The lines of the statement on that line, without those of the statements inside it."""
        parts = [part for part in self.parts_at(line) if isinstance(part, ast.expr | ast.alias)]
        return {line}.union(*(range(part.lineno, (part.end_lineno or 0) + 1) for part in parts))

    def defined_names(self, within: ast.AST | None = None) -> set[str]:
        names = set()
        for node in ast.walk(within) if within else self.nodes:
            match node:
                case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                    names.add(name)
                case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                    names.add(name)
                case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                    names.add(name)
        return names

    def spliced(self, splices: Iterable[Splice]) -> str:
        """Of two that overlap, the earlier or outer one is made."""
        parts, position = [], 0
        for splice in sorted(set(splices), key=lambda s: (s.start, s.end > s.start, -s.end, s.text)):
            if splice.start >= position:
                parts += [self.text[position : splice.start], splice.text]
                position = splice.end
        return "".join([*parts, self.text[position:]])


def binding(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> tuple[str, str]:
    """The name that an import binds, and what that name stands for."""
    if isinstance(statement, ast.ImportFrom):
        return alias.asname or alias.name, f"{'.' * statement.level}{statement.module or ''}.{alias.name}"
    top = alias.name.partition(".")[0]
    return (alias.asname, alias.name) if alias.asname else (top, top)


def changed_statements(old: str, new: str) -> set[int]:
    """The first line of each statement in `new` that has a new or changed line."""
    source, lines = Source(new), split_lines(new)
    starts = set()
    for kind, _, _, first, last in difflib.SequenceMatcher(None, split_lines(old), lines).get_opcodes():
        for number in range(first + 1, last + 1):
            if kind != "equal" and lines[number - 1].strip() and (statement := source.statement_at(number)):
                starts.add(statement.lineno)
    return starts
