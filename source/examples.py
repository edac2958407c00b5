"""Whether a generated test only repeats an example from the goal. Such a test is the user's word, not the model's."""

import ast
import builtins
import re

from .quotes import has_words
from .syntax import parse, top_statements
from .testcases import case_name, cases_in

_VALUE = re.compile(
    r"""(?<!\w)(?P<quote>["'])(?P<text>.*?)(?P=quote)|(?P<number>-?\d+(?:\.\d+)?)|(?P<word>\w+)|(?P<bracket>[][{}])"""
)
_CONSTANTS = ("true", "false", "none")
_LONGEST_CALL = 1000


def calls_in(goal: str, function: str) -> list[str]:
    """Those that it spells out with plain values, each once, as Python would write them."""
    calls = []
    for opening in re.finditer(rf"(?<![\w.]){re.escape(function)}\(", goal):
        rest = goal[opening.start() : opening.start() + _LONGEST_CALL]
        trees = (parse(rest[: closing.end()]) for closing in re.finditer(r"\)", rest))
        match next(filter(None, trees), None):
            case ast.Module([ast.Expr(ast.Call(ast.Name()) as call)]):
                if (arguments := _arguments(call)) and all(map(_is_literal, arguments)):
                    calls.append(ast.unparse(call))
    return list(dict.fromkeys(calls))


def calls_made(test: ast.AST) -> set[str]:
    """Written as `calls_in` writes them."""
    return {ast.unparse(node) for node in ast.walk(test) if isinstance(node, ast.Call)}


def is_error(name: str) -> bool:
    found = getattr(builtins, name, None)
    return isinstance(found, type) and issubclass(found, Exception) and name.endswith("Error")


def errors_in(goal: str) -> list[str]:
    return list(filter(is_error, dict.fromkeys(re.findall(r"\w+", goal))))


def expected_error(body: list[ast.stmt]) -> str:
    """The name of the error that a test of one call expects, if it expects one."""
    match body:
        case [ast.With([ast.withitem(ast.Call(ast.Attribute(attr="raises"), [ast.Name(error)]))])]:
            return error
    return ""


def is_example(test: str, source: str, goal: str) -> bool:
    """Its one call's arguments and result must follow each other in the goal, with no other value between them.

    A file that does not load counts too, if it has an example and imports nothing but what the goal names.
    """
    cases = cases_in(source)
    if not (name := case_name(test)):
        return _imports_only_what_it_names(source, goal) and any(_is_quoted(case.body, goal) for case in cases.values())
    return name in cases and _is_quoted(cases[name].body, goal)


def _imports_only_what_it_names(source: str, goal: str) -> bool:
    outside = [node for node in top_statements(source) if not isinstance(node, ast.FunctionDef)]
    imports = [node for node in outside if ast.unparse(node) != "import pytest"]
    match imports:
        case [ast.ImportFrom(names=names)]:
            return all(has_words(goal, name.name) for name in names)
    return False


def _is_quoted(body: list[ast.stmt], goal: str) -> bool:
    match body:
        case [ast.Assert(ast.Compare(ast.Call(ast.Name(function)) as call, [ast.Eq() | ast.Is()], [result]))]:
            literals, error = [*_arguments(call), _without_tolerance(result)], ""
        case [ast.With(body=[ast.Expr(ast.Call(ast.Name(function)) as call)])] if is_error(expected_error(body)):
            literals, error = _arguments(call), expected_error(body)
        case _:
            return False
    if not _arguments(call) or not all(map(_is_literal, literals)):
        return False
    wanted, given = _values(", ".join([*map(ast.unparse, literals), error]), function), _values(goal, function)
    # One value each is too little to go by, unless the function's name comes first.
    if len(wanted) <= 2:
        wanted.insert(0, function)
    return any(given[start : start + len(wanted)] == wanted for start in range(len(given)))


def _arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def _without_tolerance(result: ast.expr) -> ast.expr:
    match result:
        case ast.Call(ast.Attribute(attr="approx"), [value]):
            return value
    return result


def _is_literal(node: ast.expr) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError):
        return False
    return ast.unparse(node) != "()"


def _values(text: str, function: str) -> list[str | float]:
    """The function's name is among them, since it parts one example from the next."""
    values: list[str | float] = []
    for match in _VALUE.finditer(text):
        if match["quote"]:
            values.append(repr(match["text"]))
        elif match["number"]:
            values.append(float(match["number"]))
        elif match["word"] == function:
            is_signature = text[match.end() + 1 : match.end() + 2].isalpha()
            values.append("" if is_signature else function)
        elif match["bracket"] or match["word"].lower() in _CONSTANTS or is_error(match["word"]):
            values.append(match[0].lower())
    return values
