"""A file as a list of its parts: functions, methods, and the statements between them."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from .syntax import parse

_PLAIN_BLOCK_LINES = 20


@dataclass(frozen=True)
class Part:
    name: str
    """Such as `Cart.total`. Empty for a statement that defines nothing."""
    lines: range
    kind: str = "statement"
    """Or function, class or import."""
    headers: tuple[int, ...] = ()
    """The first lines of the classes and conditions around it."""
    prose: range = range(0)
    """Its docstring, but for the opening and closing lines."""

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


@lru_cache(maxsize=256)
def parts_of(path: str, text: str) -> tuple[Part, ...]:
    """A class comes before its members. What does not parse as Python is cut into blocks."""
    tree = parse(text) if path.endswith((".py", ".pyi", ".ipynb")) else None
    if tree is not None:
        return tuple(_parts(tree.body, "", ()))
    end = text.count("\n") + 2
    starts = range(1, end, _PLAIN_BLOCK_LINES)
    return tuple(Part("", range(start, min(start + _PLAIN_BLOCK_LINES, end))) for start in starts)


def _parts(body: Sequence[ast.AST], prefix: str, headers: tuple[int, ...]) -> Iterator[Part]:
    for node in body:
        if not isinstance(node, ast.stmt | ast.ExceptHandler):
            continue
        first = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", []))])
        lines = range(first, (node.end_lineno or first) + 1)
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                yield Part(prefix + node.name, lines, "function", headers, _prose(node))
            case ast.ClassDef():
                yield Part(prefix + node.name, lines, "class", headers, _prose(node))
                yield from _parts(node.body, f"{prefix}{node.name}.", (*headers, node.lineno))
            case ast.Import() | ast.ImportFrom():
                yield from (Part(alias.asname or alias.name, lines, "import", headers) for alias in node.names)
            case ast.Assign(targets=[ast.Name(id=name), *_]) | ast.AnnAssign(target=ast.Name(id=name)):
                yield Part(prefix + name, lines, headers=headers)
            case ast.If() | ast.Try() | ast.ExceptHandler():
                yield Part("", lines, headers=headers)
                yield from _parts(list(ast.iter_child_nodes(node)), prefix, (*headers, node.lineno))
            case _:
                yield Part("", lines, headers=headers)


def _prose(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> range:
    first = node.body[0]
    return range(first.lineno + 2, first.end_lineno or 0) if ast.get_docstring(node) else range(0)


def part_at(parts: Sequence[Part], line: int) -> Part | None:
    """The function around a line, or else the outermost statement."""
    around = [part for part in parts if line in part.lines and part.kind != "class"]
    functions = [part for part in around if part.kind == "function"]
    return next(iter(functions or around), None)


def has_gaps(text: str) -> bool:
    """Whether it holds a mark that `only_lines` made."""
    return bool(re.search(r"^# \.\.\. lines \d+-\d+ left out", text, re.MULTILINE))


def only_lines(text: str, wanted: set[int]) -> str:
    """With a mark for each gap. A gap that is shorter than its mark is filled."""
    lines = text.rstrip("\n").split("\n")
    kept: list[str] = []
    previous = 0
    for number in [*sorted(number for number in wanted if 0 < number <= len(lines)), len(lines) + 1]:
        gap, mark = lines[previous : number - 1], f"# ... lines {previous + 1}-{number - 1} left out ..."
        kept += gap if len("\n".join(gap)) <= len(mark) else [mark]
        kept += [line[:400] for line in lines[number - 1 : number]]
        previous = number
    return "\n".join(kept)
