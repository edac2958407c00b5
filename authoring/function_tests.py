"""A tiny model as the tester. It cannot write a test file, but it can list calls of a function with their results."""

import ast
import builtins
from collections.abc import Sequence
from typing import TypeGuard

from ..llm.caller import Caller, NoUsableReply
from ..llm.prompt import Prompt, Section
from ..llm.request import ModelRequest
from ..source.syntax import parse
from ..state.spec import Spec
from ..state.suite import Suite
from .briefs import task_sections
from .tester import USUAL_PATH

_REPLY_CAP = 260
_MOST_TESTS = 8


def function_suite(caller: Caller, spec: Spec, folder: str) -> Suite:
    """Raises NoUsableReply."""
    assert spec.plan is not None
    ask = Section(f"Write the assert lines for {', '.join(spec.plan.functions)}.")
    prompt = Prompt("function-tester", (*task_sections(spec), ask))
    path = f"{folder}/{USUAL_PATH.rpartition('/')[2]}"
    cap = _REPLY_CAP * len(spec.plan.functions)
    call = caller.ask(ModelRequest("tester", prompt, wanted_files=(path,), longest_reply=cap))
    lines = call.reply.splitlines()
    source = suite_source(lines[:-1] if call.cut_off else lines, spec.plan.entry_point, spec.plan.functions)
    if not source:
        raise NoUsableReply("Its reply had no assert line.")
    return Suite(files={path: source}, folder=folder)


def suite_source(lines: Sequence[str], module_path: str, functions: Sequence[str]) -> str:
    """One test for each line that is an assertion about the functions. Empty if there is none."""
    trees = (parse(line.strip()) for line in lines)
    found = [tree.body[0] for tree in trees if tree and tree.body]
    assertions = [_assertion(statement) for statement in found if _is_about(statement, functions)]
    assertions = list(dict.fromkeys(assertions))[:_MOST_TESTS]
    if not assertions:
        return ""
    header = f"from {module_path.removesuffix('.py')} import {', '.join(functions)}"
    if any("pytest.approx(" in assertion for assertion in assertions):
        header = f"import pytest\n\n{header}"
    tests = [f"def test_case_{number}():\n    {assertion}" for number, assertion in enumerate(assertions, 1)]
    return "\n\n\n".join([header, *tests]) + "\n"


def _is_about(statement: ast.stmt, functions: Sequence[str]) -> TypeGuard[ast.Assert]:
    """One that needs a name from another line could never pass."""
    names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
    is_whole = names <= {*functions, *vars(builtins)}
    return isinstance(statement, ast.Assert) and is_whole and not names.isdisjoint(functions)


def _assertion(statement: ast.Assert) -> str:
    """A right program's float may differ from the goal's in its last digits."""
    match statement.test:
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
