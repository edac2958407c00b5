"""Judging one execution against the criteria."""

import re
from collections.abc import Callable, Sequence
from unicodedata import normalize

from ..state.attempt import Attempt, Check, Criterion, Execution, TestCounts
from ..state.options import Options
from ..state.spec import Spec
from .file_formats import why_invalid

Read = Callable[[str], bytes]


def checks_for(execution: Execution, spec: Spec, earlier: Sequence[Attempt], read: Read) -> list[Check]:
    checks = [check_of(criterion, execution, spec.options, read) for criterion in spec.criteria]
    if spec.judged_by_tests or (execution.tests and not spec.generated):
        problem = _test_problem(execution.tests, earlier, counted="junit" not in spec.command.lower())
        if not problem and execution.exit_code == 0 and execution.tests and execution.tests.failures:
            problem = f"the command exits 0, but a test fails: {execution.tests.failures[0]}"
        checks.append(Check(criterion=Criterion(kind="tests"), met=not problem, detail=problem))
    if execution.tampered:
        changed = f"it changed {', '.join(execution.tampered[:5])}"
        checks.append(Check(criterion=Criterion(kind="inputs"), met=False, detail=changed))
    if spec.options.adaptive and re.search(r"^(Exception in thread |Process \S+-\d+:$)", execution.stderr, re.M):
        binding = spec.options.chosen_oracle != "exit-code"
        checks.append(Check(criterion=Criterion(kind="threads", binding=binding), met=False))
    return checks


def check_of(criterion: Criterion, execution: Execution, options: Options, read: Read) -> Check:
    if criterion.kind == "file":
        problem = _file_problem(criterion.subject, execution, read if options.uses("integrity") else None)
        return Check(criterion=criterion, met=not problem, detail=problem)
    if criterion.kind == "output":
        wanted, printed = (normalize("NFC", text) for text in (criterion.subject, execution.stdout))
        return Check(criterion=criterion, met=wanted in printed.replace("\r\n", "\n"))
    return Check(criterion=criterion, met=bool(execution.stdout.strip()))


def _file_problem(path: str, execution: Execution, read: Read | None) -> str:
    file = execution.written.get(path)
    if file is None:
        inside = any(name.startswith(f"{path}/") and found.size for name, found in execution.written.items())
        return "" if inside else "this run did not write it"
    if file.size == 0:
        return "it is empty"
    problem = why_invalid(path, read(file.digest)) if read else None
    return f"it {problem}" if problem else ""


def _test_problem(tests: TestCounts | None, earlier: Sequence[Attempt], counted: bool) -> str:
    """Passing by running fewer tests is not passing."""
    if tests is None:
        return "the tests left no report" if counted else "the command's own --junitxml hides the counts; drop it"
    counts = [attempt.tests for attempt in earlier if attempt.tests]
    most = max((before.collected for before in counts), default=0)
    fewest_skipped = min((before.skipped for before in counts if before.collected >= tests.collected), default=None)
    if tests.collected < most:
        return f"{tests.collected} tests were collected, down from {most}"
    if fewest_skipped is not None and tests.skipped > fewest_skipped:
        return f"{tests.skipped} tests were skipped, up from {fewest_skipped}"
    return "" if tests.passed or tests.failures else "no test ran"
