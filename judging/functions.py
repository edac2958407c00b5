"""For a goal that asks only for functions. Their module exits 0 whatever it holds, so that shows nothing."""

import ast
from collections.abc import Iterator, Mapping

from ..source.source import Source, binding
from ..source.testcases import cases_in
from ..state.attempt import Check, Criterion, Execution
from ..state.spec import Spec
from ..state.text import shorten
from ..workspace.files import ProjectFiles
from .examples import calls_in


def defined(files: ProjectFiles, spec: Spec) -> list[Check]:
    """Only at the top level, where other code can import them."""
    if not spec.functions:
        return []
    module = files.project.entry_point
    source, names = Source(files.text(module) if module in files else ""), set()
    for statement in source.tree.body:
        match statement:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
            case ast.Assign() | ast.AnnAssign():
                names |= source.defined_names(statement)
            case ast.ImportFrom():
                names |= {binding(statement, alias)[0] for alias in statement.names}
    wanted = [Criterion(kind="function", subject=name, source="smoke") for name in spec.functions]
    return [Check(criterion=criterion, met=criterion.subject in names) for criterion in wanted]


def without_a_result(execution: Execution, spec: Spec) -> Iterator[Check]:
    """A tester may misjudge every value, but some call should give one. A file that it made up is its own fault."""
    if execution.tests is None:
        return
    outcomes, details = execution.tests.outcomes, execution.tests.details
    raised = {test: cause.crash.exception for cause in execution.causes if cause.crash for test in cause.tests}
    for function in spec.functions:
        # A file that does not load has one outcome, under its own name.
        tests = [test if test in outcomes else test.partition("::")[0] for test in _tests_of(function, spec)]
        gave_none = [test for test in tests if "assert None ==" in details.get(test, "")]
        crashed = [test for test in tests if raised.get(test, "AssertionError") != "AssertionError"]
        if tests and set(tests) == {*gave_none, *crashed}:
            lacks_a_file = any(raised.get(test) == "FileNotFoundError" for test in tests)
            criterion = Criterion(kind="result", subject=function, source="smoke", binding=not lacks_a_file)
            first = shorten(" ".join(details.get(tests[0], "").split()), 200)
            yield Check(criterion=criterion, met=False, detail=f"every call raised or gave None, as in {first}")


def untested(spec: Spec) -> list[str]:
    """The functions, and the calls that the goal spells out, that the tester's tests leave out."""
    made = {ast.unparse(call) for calls in _calls_by_test(spec.suite.files).values() for call in calls}
    missing = []
    for function in spec.functions if spec.suite.files else ():
        if _tests_of(function, spec):
            missing += [call for call in calls_in(spec.goal, function) if call not in made]
        else:
            missing.append(function)
    return missing


def _tests_of(function: str, spec: Spec) -> list[str]:
    by_test = _calls_by_test(spec.suite.files)
    return [test for test, calls in by_test.items() if any(ast.unparse(call.func) == function for call in calls)]


def _calls_by_test(files: Mapping[str, str]) -> dict[str, list[ast.Call]]:
    return {
        f"{path}::{name}": [node for node in ast.walk(case) if isinstance(node, ast.Call)]
        for path, text in files.items()
        for name, case in cases_in(text).items()
    }
