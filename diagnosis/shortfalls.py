"""What a failed attempt does not do, and what its owner can do about it."""

import sys
from collections.abc import Collection, Iterator

from ..judging.suspects import looks_like_drift
from ..sandbox.recorded_tests import MOST_CAUSES, REFUSED_BY_PYTEST
from ..state.attempt import Attempt
from ..state.diagnosis import Diagnosis
from ..state.execution import Crash
from ..state.history import History
from ..state.paths import is_whole_file
from ..state.spec import Spec
from ..state.text import counted
from ..workspace.files import ProjectFiles
from ..workspace.handover import run_line
from .failures import describe, headline_of, where
from .old_tests import needs_test_migration
from .remedies import limit_flag

_OWN_FAULTS = ("NameError", "SyntaxError", "IndentationError", "TabError")


def shortfalls(attempt: Attempt, files: ProjectFiles, spec: Spec, history: History) -> list[str]:
    if attempt.passed:
        return []
    if attempt.stage == "finished" and not attempt.rejected:
        return list(map(str, attempt.unmet))
    diagnosis = history.diagnosis(attempt.number)
    failure = diagnosis.failure if diagnosis else describe(attempt, files)
    headline = f"{failure.summary} ({where(failure)})" if failure.frames else failure.summary
    if advice := failure.remedy or limit_flag(attempt) or " ".join(_advice(attempt, spec, history)):
        headline += f". {advice}"
    unmet = [check.criterion for check in attempt.unmet]
    criteria = [str(criterion) for criterion in unmet if attempt.tests or criterion.kind != "tests"]
    return [headline, *_each_cause(attempt, files, diagnosis), *_about_old_tests(attempt, files, spec), *criteria]


def _each_cause(attempt: Attempt, files: ProjectFiles, diagnosis: Diagnosis | None) -> Iterator[str]:
    """Where the headline does not tell them all."""
    if len(attempt.causes) < 2 or attempt.rejected:
        return
    remedies = {found.cause: found.failure.remedy for found in diagnosis.others} if diagnosis else {}
    for cause in attempt.causes:
        if cause.tests:
            failure = describe(attempt.focused(cause.key), files)
            fault = headline_of(cause.crash) if cause.crash and cause.crash.exception else failure.summary
            line = f"{_affected(cause.tests)}: {fault}"
            if failure.frames:
                line += f" ({where(failure)})"
            yield f"{line}. {remedies[cause.key]}" if remedies.get(cause.key) else line
    listed = {test for cause in attempt.causes for test in cause.tests}
    if attempt.tests and len(attempt.causes) >= MOST_CAUSES and (rest := attempt.tests.having("failed") - listed):
        yield f"{_affected(rest)}: other causes"


def _affected(tests: Collection[str]) -> str:
    files = sum(map(is_whole_file, tests))
    parts = [counted(len(tests) - files, "test")] if len(tests) > files else []
    if files:
        parts.append(f"{counted(files, 'file')} of tests")
    return " and ".join(parts)


def _about_old_tests(attempt: Attempt, files: ProjectFiles, spec: Spec) -> Iterator[str]:
    if spec.options.migrate_tests or not spec.job.only_repairs:
        return
    views = [attempt, *(attempt.focused(cause.key) for cause in attempt.causes[1:])]
    if obsolete := dict.fromkeys(filter(None, (needs_test_migration(view, files) for view in views))):
        yield f"The tests themselves are out of date ({', '.join(obsolete)}). --migrate-tests lets rules migrate them."


def _advice(attempt: Attempt, spec: Spec, history: History) -> Iterator[str]:
    """For faults that no repair is allowed, or likely, to reach."""
    crash, seen = attempt.crash or Crash(), attempt.observations
    if crash.frames and crash.frames[-1].path in spec.protected and crash.exception in _OWN_FAULTS:
        yield "That line is in the tests, which SAGE does not edit."
    if crash.exception == REFUSED_BY_PYTEST:
        yield "That is pytest's verdict on the tests themselves, which SAGE does not edit."
    if crash.message == "EOF when reading a line" and not spec.command:
        line = run_line(attempt.project.entry_point, "")
        yield f'If it is meant to ask, answer it, as in --command "echo ANSWER | {line}".'
    if spec.job.from_scratch or spec.job.original_must_work:
        return
    if attempt.tests and attempt.tests.failures and spec.adds_tests:
        yield f'The program itself runs; --command "{spec.program_only().command}" judges it without its tests.'
    fruitless = [found for found in history.references if found.attempt == attempt.number and not found.releases]
    if fruitless and fruitless[0].libraries and looks_like_drift(attempt):
        yield f"No older {fruitless[0].libraries[0]} got further."
        yield "One with no wheel for this Python is tried only with --allow-build, or an older --python."
    if seen.missing_name and seen.owner in sys.stdlib_module_names:
        yield "If an older Python has it, --python chooses one."
