"""What can honestly be said about the attempt that is delivered."""

import sys

from ..dependencies.programs import files_in_use, unfamiliar_packages
from ..diagnosis.failures import describe, where
from ..diagnosis.remedies import limit_flag
from ..diagnosis.suspects import looks_like_drift
from ..judging.history import lineage
from ..judging.oracle import check_of
from ..sandbox.tallies import REFUSED_BY_PYTEST
from ..state.attempt import Attempt, Execution
from ..state.run import RunState
from ..workspace.files import ProjectFiles
from ..workspace.handover import run_line

_OWN_FAULTS = ("NameError", "SyntaxError", "IndentationError", "TabError")


def shortfalls(attempt: Attempt, state: RunState, files: ProjectFiles) -> list[str]:
    if attempt.passed:
        return []
    if attempt.stage == "finished" and not attempt.rejected:
        return list(map(str, attempt.unmet))
    diagnosis = state.diagnosis(attempt.number)
    failure = diagnosis.failure if diagnosis else describe(attempt, files)
    place = f" ({where(failure)})" if failure.frames else ""
    remedy = failure.remedy or (limit_flag(failure) if failure.kind in ("timeout", "limit") else "")
    remedy = remedy or _way_on(attempt, state)
    has_report = bool(attempt.execution and attempt.execution.tests)
    unmet = [str(check.criterion) for check in attempt.unmet if has_report or check.criterion.kind != "tests"]
    return [f"{failure.summary}{place}" + f". {remedy}" * bool(remedy), *unmet]


def _way_on(attempt: Attempt, state: RunState) -> str:
    """For faults that no repair is allowed, or likely, to reach."""
    crash, seen = attempt.crash, attempt.observations
    advice = []
    if crash and crash.frames and crash.frames[-1].path in state.protected and crash.exception in _OWN_FAULTS:
        advice.append("That line is in the tests, which SAGE does not edit.")
    if crash and crash.exception == REFUSED_BY_PYTEST:
        advice.append("That is pytest's verdict on the tests themselves, which SAGE does not edit.")
    if crash and crash.message == "EOF when reading a line" and not state.command:
        line = run_line(attempt.project.entry_point, "")
        advice.append(f'If it is meant to ask, answer it, as in --command "echo ANSWER | {line}".')
    searched = [
        name
        for found in state.references
        if found.attempt == attempt.number and not found.bounds
        for name in found.libraries
    ]
    if searched and looks_like_drift(attempt) and not state.generated:
        advice.append(f"No older {searched[0]} got further.")
        advice.append("One with no wheel for this Python is tried only with --allow-build, or an older --python.")
    if seen.missing_name and seen.owner in sys.stdlib_module_names and not state.generated:
        advice.append("If an older Python has it, --python chooses one.")
    return " ".join(advice)


def caveats(attempt: Attempt, state: RunState) -> list[str]:
    found = unfamiliar_packages(attempt.project, state)
    found += [
        f"Not required, and not met: {check}."
        for check in attempt.checks
        if not check.met and not check.criterion.binding
    ]
    found += [
        f"This is a pin, not a migration: the code still needs {', '.join(step.repair.result.add_requirements)}."
        for step in lineage(attempt, state)
        if step.repair and step.repair.author == "pin"
    ]
    execution = attempt.execution
    if execution is None:
        return found
    if attempt.passed and not (execution.stdout.strip() or execution.stderr.strip() or execution.written):
        found.append("It printed nothing and wrote nothing, so little more than its exit code was checked.")
    if attempt.passed and "Traceback (most recent call last)" in execution.stderr + execution.stdout:
        found.append("It exits 0, but it prints a traceback.")
    if attempt.passed and execution.tests and execution.tests.skipped:
        skipped = f"{execution.tests.skipped} of the {execution.tests.collected} tests"
        found.append(f"{skipped} were skipped or expected to fail, so they confirm nothing.")
    if attempt.confirmation:
        found.append("It passed once and then failed when run again, so it is not dependable.")
    return found + execution.notes


def doubts_about_change(attempt: Attempt, files: ProjectFiles, state: RunState) -> list[str]:
    """That a project still works says nothing about whether it does what was asked."""
    if state.task != "change":
        return []
    before, after = state.attempt(1).execution, attempt.execution
    if not (before and after and attempt.passed) or _passes_a_new_check(attempt, before, state, files):
        return _unexercised(files, state)
    if (before.stdout, before.written) == (after.stdout, after.written):
        doubt = "It prints and writes just what it did before, so the request may not be met"
    else:
        doubt = "No check tells the changed project from the original, so the request may not be met"
    return [f"{doubt}. Read the diff, or give --expect-output or a test.", *_unexercised(files, state)]


def _passes_a_new_check(attempt: Attempt, before: Execution, state: RunState, files: ProjectFiles) -> bool:
    met = [check.criterion for check in attempt.checks if check.met and check.criterion.binding]
    if any(c.kind in ("output", "file") and not check_of(c, before, state, files.bodies.get).met for c in met):
        return True
    tests = attempt.execution.tests if attempt.execution else None
    return tests is not None and tests.passed > (before.tests.passed if before.tests else 0)


def _unexercised(files: ProjectFiles, state: RunState) -> list[str]:
    """The changed files that the verifying run is not seen to load."""
    changed = files.changed_from(ProjectFiles(state.attempt(1).project, files.bodies))
    in_use = set(files_in_use(files, state))
    idle = [path for path in changed if path in files.python and path not in in_use]
    return [f"Nothing that ran imports {', '.join(idle)} by name, so that code may be unchecked."] if idle else []


def confirmed_by(attempt: Attempt) -> list[str]:
    """Everything that held in this attempt, beyond exit code 0."""
    tests = attempt.execution.tests if attempt.execution else None
    passes = [f"passes {tests.passed} of {tests.collected} tests"] if tests else []
    met = [check.criterion for check in attempt.checks if check.met]
    said_better = {"tests", *["any-output"] * any(criterion.kind == "output" for criterion in met)}
    return passes + [str(criterion) for criterion in met if criterion.kind not in said_better]


def is_proven(attempt: Attempt) -> bool:
    """Whether anything checked the values that it computes."""
    return any(
        c.met and c.criterion.binding and c.criterion.kind in ("output", "tests", "reference") for c in attempt.checks
    )
