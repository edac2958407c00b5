"""Judging one execution against the criteria."""

import re
from collections.abc import Callable, Sequence
from unicodedata import normalize

from ..state.attempt import Attempt, Check, Criterion, Execution, TestCounts
from ..state.paths import is_test_file
from ..state.run import RunState
from ..workspace.files import ProjectFiles
from .file_formats import why_invalid

Read = Callable[[str], bytes]


def runs_tests(command: str) -> bool:
    return bool(re.search(r"(?:^|[\s/;&|])(pytest|py\.test|unittest)(?:\s|$)", command))


def belongs_to_the_tests(path: str, files: ProjectFiles) -> bool:
    """A package may have a module named tests.py that checks nothing, and is part of what is tested."""
    folder, _, name = path.rpartition("/")
    if name in ("test.py", "tests.py") and path in files and folder and not is_test_file(f"{folder}/_"):
        return bool(re.search(r"assert|unittest|pytest|doctest|TestCase", files.text(path)))
    return is_test_file(path)


def judged_by_tests(state: RunState) -> bool:
    """Also when a script or a Makefile starts them, which only shows once they have run."""
    first = state.attempts[0].execution if state.attempts and not state.generated else None
    return runs_tests(state.command) or bool(first and first.tests)


def checks_for(execution: Execution, state: RunState, read: Read) -> list[Check]:
    checks = [check_of(criterion, execution, state, read) for criterion in state.criteria]
    if judged_by_tests(state) or (execution.tests and not state.generated):
        problem = _test_problem(execution.tests, state.attempts, counted="junit" not in state.command.lower())
        if not problem and execution.exit_code == 0 and execution.tests and execution.tests.failures:
            problem = f"the command exits 0, but a test fails: {execution.tests.failures[0]}"
        checks.append(Check(criterion=Criterion(kind="tests"), met=not problem, detail=problem))
    if execution.tampered:
        changed = f"it changed {', '.join(execution.tampered[:5])}"
        checks.append(Check(criterion=Criterion(kind="inputs"), met=False, detail=changed))
    if state.options.adaptive and re.search(r"^(Exception in thread |Process \S+-\d+:$)", execution.stderr, re.M):
        binding = state.options.chosen_oracle != "exit-code"
        checks.append(Check(criterion=Criterion(kind="threads", binding=binding), met=False))
    return checks


def check_of(criterion: Criterion, execution: Execution, state: RunState, read: Read) -> Check:
    if criterion.kind == "file":
        problem = _file_problem(criterion.subject, execution, read if state.options.uses("integrity") else None)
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
    counts = [attempt.execution.tests for attempt in earlier if attempt.execution and attempt.execution.tests]
    most = max((before.collected for before in counts), default=0)
    fewest_skipped = min((before.skipped for before in counts if before.collected >= tests.collected), default=None)
    if tests.collected < most:
        return f"{tests.collected} tests were collected, down from {most}"
    if fewest_skipped is not None and tests.skipped > fewest_skipped:
        return f"{tests.skipped} tests were skipped, up from {fewest_skipped}"
    return "" if tests.passed or tests.failures else "no test ran"
