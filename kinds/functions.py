"""For a goal that asks only for functions. Their module exits 0 whatever it holds, so that shows nothing."""

import ast
from collections.abc import Iterator

from ..source.examples import calls_in, calls_made, errors_in, expected_error
from ..source.source import Source, binding
from ..source.testcases import Function, cases_in
from ..state.check import Check, Criterion
from ..state.execution import Execution, Use
from ..state.paths import file_of
from ..state.spec import Spec
from ..state.text import shorten
from ..workspace.files import ProjectFiles
from .kind import Kind, at_a_prompt


class Functions(Kind):
    def checks(self, files: ProjectFiles, spec: Spec) -> list[Check]:
        """That each is defined, at the top level, where other code can import them."""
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

    def checks_on_tests(self, execution: Execution, spec: Spec) -> Iterator[Check]:
        """A tester may misjudge every value, but some call should give one. A file that it made up is its own fault."""
        if execution.tests is None:
            return
        outcomes, details = execution.tests.outcomes, execution.tests.details
        raised = {test: cause.crash.exception for cause in execution.causes if cause.crash for test in cause.tests}
        for function in spec.functions:
            # A file that does not load has one outcome, under its own name.
            tests = [test if test in outcomes else file_of(test) for test in _tests_of_results(function, spec)]
            gave_none = [test for test in tests if "assert None ==" in details.get(test, "")]
            crashed = [test for test in tests if raised.get(test, "AssertionError") != "AssertionError"]
            if tests and set(tests) == {*gave_none, *crashed}:
                lacks_a_file = any(raised.get(test) == "FileNotFoundError" for test in tests)
                criterion = Criterion(kind="result", subject=function, source="smoke", binding=not lacks_a_file)
                first = shorten(" ".join(details.get(tests[0], "").splitlines()), 200)
                yield Check(criterion=criterion, met=False, detail=f"every call raised or gave None, as in {first}")

    def untested(self, spec: Spec) -> list[str]:
        """The functions, calls and errors that the goal names, and that the tester's tests leave out."""
        if not spec.suite.files:
            return []
        cases = _cases(spec).values()
        made = {call for case in cases for call in calls_made(case)}
        missing = []
        for function in spec.functions:
            if _tests_of_results(function, spec):
                missing += [call for call in calls_in(spec.goal, function) if call not in made]
            else:
                missing.append(function)
        expected = {expected_error(case.body) for case in cases}
        return missing + [error for error in errors_in(spec.goal) if error not in expected]

    def usage(self, files: ProjectFiles, use: Use | None) -> list[str]:
        return [at_a_prompt(files.project.entry_point)]


def _tests_of_results(function: str, spec: Spec) -> list[str]:
    return [
        test
        for test, case in _cases(spec).items()
        if not expected_error(case.body) and any(call.startswith(f"{function}(") for call in calls_made(case))
    ]


def _cases(spec: Spec) -> dict[str, Function]:
    files = spec.suite.files.items()
    return {f"{path}::{name}": case for path, text in files for name, case in cases_in(text).items()}
