"""A long file in brief: where its functions and classes are, or only some of its lines."""

import ast
import re
from collections.abc import Iterator, Sequence

from .source import first_line
from .syntax import top_statements


def definitions(text: str) -> list[tuple[str, range]]:
    """Each with its lines. A class comes before its members, as in `Cart` and `Cart.total`."""
    return list(_definitions(top_statements(text), ""))


def _definitions(body: Sequence[ast.stmt], prefix: str) -> Iterator[tuple[str, range]]:
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield prefix + node.name, range(first_line(node), (node.end_lineno or 0) + 1)
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, f"{prefix}{node.name}.")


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
