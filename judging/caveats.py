"""What to know before trusting the attempt that is delivered."""

from collections.abc import Iterator

from ..dependencies.needs import dependencies_of, unfamiliar_packages
from ..state.attempt import Attempt, Execution
from ..state.history import History
from ..state.options import Options
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .oracle import check_of


def caveats(attempt: Attempt, files: ProjectFiles, spec: Spec, history: History) -> list[str]:
    found = list(unfamiliar_packages(attempt.project, spec))
    for check in attempt.checks:
        if not check.met and not check.criterion.binding:
            found.append(f"Not required, and not met: {check}.")
    for step in history.lineage(attempt):
        if step.repair and step.repair.is_pin:
            pins = ", ".join(step.repair.result.add_requirements)
            found.append(f"This is a pin, not a migration: the code still needs {pins}.")
    if attempt.execution:
        if attempt.passed:
            found += _about_a_pass(attempt.execution)
        if attempt.confirmation:
            found.append("It passed once and then failed when run again, so it is not dependable.")
        found += attempt.execution.notes
    if spec.changes_behaviour:
        found += _about_a_change(attempt, history.attempt(1), files, spec)
    return found


def _about_a_pass(execution: Execution) -> Iterator[str]:
    if not (execution.stdout.strip() or execution.stderr.strip() or execution.written):
        yield "It printed nothing and wrote nothing, so little more than its exit code was checked."
    if "Traceback (most recent call last)" in execution.stderr + execution.stdout:
        yield "It exits 0, but it prints a traceback."
    if execution.tests and execution.tests.skipped:
        skipped = f"{execution.tests.skipped} of the {execution.tests.collected} tests"
        yield f"{skipped} were skipped or expected to fail, so they confirm nothing."


def _about_a_change(attempt: Attempt, original: Attempt, files: ProjectFiles, spec: Spec) -> Iterator[str]:
    """That a project still works says nothing about whether it does what was asked."""
    before, after = original.execution, attempt.execution
    if before and after and attempt.passed and not _passes_a_new_check(attempt, before, spec.options, files):
        if (before.stdout, before.written) == (after.stdout, after.written):
            doubt = "It prints and writes just what it did before"
        else:
            doubt = "No check tells the changed project from the original"
        yield f"{doubt}, so the request may not be met. Read the diff, or give --expect-output or a test."
    in_use = set(dependencies_of(files, spec).files_in_use())
    changed = files.changed_from(files.of(original.project))
    if idle := [path for path in changed if path in files.python and path not in in_use]:
        yield f"Nothing that ran imports {', '.join(idle)} by name, so that code may be unchecked."


def _passes_a_new_check(attempt: Attempt, before: Execution, options: Options, files: ProjectFiles) -> bool:
    for check in attempt.checks:
        is_expectation = check.criterion.binding and check.criterion.kind in ("output", "file")
        if is_expectation and check.met and not check_of(check.criterion, before, options, files.bodies.get).met:
            return True
    passed_before = before.tests.passed if before.tests else 0
    return attempt.tests is not None and attempt.tests.passed > passed_before
