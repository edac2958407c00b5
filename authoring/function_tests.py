"""A tiny model as the tester. It cannot write a test file, but it can list calls of a function with their results."""

import ast
import builtins
from collections.abc import Sequence
from typing import TypeGuard

from ..llm.caller import Caller, NoUsableReply
from ..llm.prompt import Prompt, Section
from ..llm.request import ModelRequest
from ..source.examples import calls_in, calls_made, errors_in, is_error
from ..source.syntax import top_statements
from ..state.spec import Spec
from ..state.suite import Suite
from .briefs import task_sections
from .tester import USUAL_PATH

_REPLY_CAP = 260


def function_suite(caller: Caller, spec: Spec, folder: str) -> Suite:
    """It often leaves out one of the goal's examples or errors, and is then asked for just those.

    Raises NoUsableReply.
    """
    assert spec.plan is not None
    path = f"{folder}/{USUAL_PATH.rpartition('/')[2]}"

    def ask(text: str, cap: int = _REPLY_CAP) -> list[ast.Assert]:
        prompt = Prompt("function-tester", (*task_sections(spec), Section(text)))
        call = caller.ask(ModelRequest("tester", prompt, wanted_files=(path,), longest_reply=cap))
        lines = call.reply.splitlines()
        whole_lines = lines[:-1] if call.cut_off else lines
        statements = [first for line in whole_lines for first in top_statements(line.strip())[:1]]
        return [statement for statement in statements if _is_about(statement, spec.functions)]

    assertions = [found for function in spec.functions for found in ask(f"Write the assert lines for {function}.")]
    made = {call for assertion in assertions for call in calls_made(assertion)}
    examples = [call for function in spec.functions for call in calls_in(spec.goal, function)]
    if missed := [call for call in examples if call not in made]:
        text = "\n".join(["Write one assert line for each of these calls, and no others:", *missed])
        more = ask(text, _REPLY_CAP + len(text))
        assertions = [*(assertion for assertion in more if not calls_made(assertion).isdisjoint(missed)), *assertions]
    for error in errors_in(spec.goal):
        if error not in map(_error, assertions):
            more = ask(f"Write only one or two assert lines, for calls that must raise. End each with == {error}")
            # The goal's own calls keep their results, since it may name an error only to forbid it. Guesses give way.
            raising = [found for found in more if _error(found) == error and calls_made(found).isdisjoint(examples)]
            overruled = {call for found in raising for call in calls_made(found)}
            assertions = [*(found for found in assertions if calls_made(found).isdisjoint(overruled)), *raising]
    if not assertions:
        raise NoUsableReply("Its reply had no assert line.")
    return Suite(files={path: _suite_source(assertions, spec.plan.entry_point, spec.functions)}, folder=folder)


def _error(assertion: ast.Assert) -> str:
    """This is how such a model says that a call raises."""
    match assertion.test:
        case ast.Compare(_, [ast.Eq() | ast.Is()], [ast.Name(name) | ast.Call(ast.Name(name))]) if is_error(name):
            return name
    return ""


def _suite_source(assertions: Sequence[ast.Assert], module_path: str, functions: Sequence[str]) -> str:
    lines = list(dict.fromkeys(map(_assertion, assertions)))
    header = f"from {module_path.removesuffix('.py')} import {', '.join(functions)}"
    if any("pytest." in line for line in lines):
        header = f"import pytest\n\n{header}"
    tests = [f"def test_case_{number}():\n    {line}" for number, line in enumerate(lines, 1)]
    return "\n\n\n".join([header, *tests]) + "\n"


def _is_about(statement: ast.stmt, functions: Sequence[str]) -> TypeGuard[ast.Assert]:
    """One that needs a name from another line could never pass."""
    names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
    is_whole = names <= {*functions, *vars(builtins)}
    return isinstance(statement, ast.Assert) and is_whole and not names.isdisjoint(functions)


def _assertion(statement: ast.Assert) -> str:
    """A right program's float may differ from the goal's in its last digits."""
    match statement.test:
        case ast.Compare(left) if error := _error(statement):
            return f"with pytest.raises({error}):\n        {ast.unparse(left)}"
        case ast.Compare(left, [ast.Eq()], [expected]) if _is_floats(expected):
            return f"assert {ast.unparse(left)} == pytest.approx({ast.unparse(expected)})"
    return f"assert {ast.unparse(statement.test)}"


def _is_floats(expected: ast.expr) -> bool:
    try:
        value = ast.literal_eval(expected)
    except (ValueError, TypeError):
        return False
    items = value if isinstance(value, list | tuple) else [value]
    return all(isinstance(item, int | float) for item in items) and any(isinstance(item, float) for item in items)
