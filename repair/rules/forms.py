"""Other ways to write a call: one that a message quotes, or that the old function's body shows."""

import ast
import builtins
from collections.abc import Sequence

from ...source.inlining import Bindings, Body
from ...source.source import dotted
from ...source.syntax import top_statements
from ...state.api import ApiChange
from .calls import Shape, expression


def forwarded_to(change: ApiChange) -> str | None:
    """The function that a shim hands all its arguments to, as they came."""
    parameters = change.old_parameters or []
    arguments = {parameter.name: expression(parameter.name) for parameter in parameters}
    if change.is_member and parameters:
        arguments[parameters[0].name] = expression("_0")
        parameters = parameters[1:]
    result = Body.of(change.source, change.uses).result(arguments)
    if not isinstance(result, ast.Call) or any(
        keyword.arg not in (None, dotted(keyword.value)) for keyword in result.keywords
    ):
        return None
    passed = [ast.unparse(argument).lstrip("*") for argument in result.args]
    names = [parameter.name for parameter in parameters]
    by_keyword = {dotted(keyword.value) for keyword in result.keywords}
    if passed == names[: len(passed)] and by_keyword == set(names[len(passed) :]):
        return dotted(result.func)
    return None


def inlined(change: ApiChange, shape: Shape | None) -> str | None:
    """For a call, or with no shape for a property."""
    parameters = change.old_parameters or []
    arguments = shape.bound(parameters) if shape else {parameter.name: expression("_0") for parameter in parameters}
    result = Body.of(change.source, change.uses).result(arguments)
    if result is None:
        return None
    # An argument that is left out or written twice would no longer be evaluated once.
    names = [node.id for node in ast.walk(result) if isinstance(node, ast.Name)]
    holes = shape.holes if shape else ["_0"]
    return ast.unparse(result) if all(names.count(hole) == 1 for hole in holes) else None


def quoted_form(text: str, holes: Sequence[str], names: dict[str, str], by_parameter: dict[str, str]) -> str | None:
    """Such as `len(reader.pages)`. Its variables are the old parameters of those names, and then the rest in order.

    `names` gives the absolute name of each word that is no variable.
    """
    statements = top_statements(text)
    statement = statements[0] if len(statements) == 1 else None
    if not isinstance(statement, ast.Expr) or not isinstance(statement.value, ast.Call | ast.Subscript | ast.BinOp):
        return None
    nodes = list(ast.walk(statement))
    called = {dotted(node.func) for node in nodes if isinstance(node, ast.Call)}
    words = sorted((node for node in nodes if isinstance(node, ast.Name)), key=lambda node: node.col_offset)
    spare = [hole for hole in holes if hole not in {by_parameter.get(word.id) for word in words}]
    arguments: Bindings = {}
    for word in dict.fromkeys(word.id for word in words):
        if word in by_parameter:
            arguments[word] = expression(by_parameter[word])
        elif word in names:
            if names[word].startswith("."):  # the project's own, by a relative import
                return None
            arguments[word] = expression(names[word])
        elif word in called and hasattr(builtins, word):
            continue
        elif spare and word not in called:
            arguments[word] = expression(spare.pop(0))
        else:
            return None
    form = None if spare else Body([], {}).written_out(statement.value, arguments)
    return ast.unparse(form) if form else None
