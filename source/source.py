"""What one Python file imports and defines, and which statement is on a line."""

import ast
import difflib

from ..state.text import split_lines
from .syntax import parse


def dotted(node: ast.AST) -> str | None:
    if isinstance(node, ast.Attribute):
        return f"{head}.{node.attr}" if (head := dotted(node.value)) else None
    return node.id if isinstance(node, ast.Name) else None


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tree = parse(text) or ast.Module([], [])
        self.nodes = list(ast.walk(self.tree))
        self.imports = [node for node in self.nodes if isinstance(node, ast.Import | ast.ImportFrom)]
        handlers = [node for node in self.nodes if isinstance(node, ast.ExceptHandler)]
        fallbacks = {node for handler in handlers for node in ast.walk(handler)}
        fallbacks_first = sorted(self.imports, key=lambda statement: statement not in fallbacks)
        self.aliases = dict(binding(statement, alias) for statement in fallbacks_first for alias in statement.names)
        """What each imported name stands for, such as numpy for np. An import in `try` outranks one in `except`."""

    def qualified(self, node: ast.AST) -> str | None:
        """The absolute name of something reached through an import."""
        first, dot, rest = (dotted(node) or "").partition(".")
        return self.aliases[first] + dot + rest if first in self.aliases else None

    def statement_at(self, line: int) -> ast.stmt | None:
        """The innermost one."""
        around = [n for n in self.nodes if isinstance(n, ast.stmt) and first_line(n) <= line <= (n.end_lineno or 0)]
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


def first_line(statement: ast.stmt) -> int:
    """With its decorators."""
    return min(part.lineno for part in (statement, *getattr(statement, "decorator_list", ())))


def binding(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> tuple[str, str]:
    """The name that an import binds, and what that name stands for."""
    if isinstance(statement, ast.ImportFrom):
        return alias.asname or alias.name, f"{'.' * statement.level}{statement.module or ''}.{alias.name}"
    top = alias.name.partition(".")[0]
    return (alias.asname, alias.name) if alias.asname else (top, top)


def changed_lines(old: str, new: str) -> set[int]:
    """The numbers in `new` of those that are new or changed, and not blank."""
    lines = split_lines(new)
    edits = difflib.SequenceMatcher(None, split_lines(old), lines).get_opcodes()
    changed = (index for kind, _, _, first, last in edits if kind != "equal" for index in range(first, last))
    return {index + 1 for index in changed if lines[index].strip()}


def changed_statements(old: str, new: str) -> set[int]:
    """The first line of each statement in `new` that has a new or changed line."""
    statements = map(Source(new).statement_at, changed_lines(old, new))
    return {statement.lineno for statement in statements if statement}


def lines_in_place_of(line: int, old: str, new: str) -> range:
    """The numbers in `new` of what a line of `old` has become, however it is indented now."""
    before, after = ([text.strip() for text in split_lines(side)] for side in (old, new))
    for kind, start, end, first, last in difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if start < line <= end:
            moved = line + first - start
            return range(moved, moved + 1) if kind == "equal" else range(first + 1, last + 1)
    return range(0)
