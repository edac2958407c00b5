"""What the inspector found, as short evidence for the model and the user."""

import ast
from collections.abc import Iterator, Sequence

from ..source.source import Source
from ..state.api import ApiChange, Parameter
from ..state.text import shorten

_LONGEST_SOURCE = 900


def told_of(changes: Sequence[ApiChange]) -> list[str]:
    gone = [change for change in changes if change.status == "gone"]
    altered = [change for change in changes if change.status == "kept" and _differences(change)]
    return [*(line for change in gone[:3] for line in _removal(change)), *map(_signatures, altered[:2])]


def _removal(change: ApiChange) -> Iterator[str]:
    fact = f"{change.name} is gone; it was a {change.sort} in {change.release}"
    yield f"{fact}, where it was the same as {' and '.join(change.homes)}." if change.homes else f"{fact}."
    if change.advice:
        yield f"That release says: {shorten(change.advice[0], 300)}"
    if change.source and not change.homes:
        yield f"Its source there:\n{shorten(_without_docstrings(change.source), _LONGEST_SOURCE)}"


def _without_docstrings(code: str) -> str:
    if not Source(code).tree.body:
        return ""
    tree = ast.parse(code)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) and ast.get_docstring(node):
            node.body = node.body[1:] or [ast.Pass()]
    return ast.unparse(tree)


def _differences(change: ApiChange) -> set[Parameter]:
    return set(change.old_parameters or []) ^ set(change.new_parameters or [])


def _signatures(change: ApiChange) -> str:
    before, after = (_signature(side or []) for side in (change.old_parameters, change.new_parameters))
    return f"In {change.release}, {change.name} took ({before}). Now it takes ({after})."


def _signature(parameters: Sequence[Parameter]) -> str:
    parts = [str(parameter) for parameter in parameters]
    kinds = [parameter.kind for parameter in parameters]
    if "keyword" in kinds and "*" not in kinds:
        parts.insert(kinds.index("keyword"), "*")
    return shorten(", ".join(parts), 300)
