"""What a failed attempt does not do, and what its owner can do about it."""

import sys
from collections.abc import Iterator

from ..sandbox.tallies import REFUSED_BY_PYTEST
from ..state.attempt import Attempt, Crash
from ..state.history import History
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from ..workspace.handover import run_line
from .failures import describe, where
from .remedies import limit_flag
from .suspects import looks_like_drift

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
    return [headline, *(str(criterion) for criterion in unmet if attempt.tests or criterion.kind != "tests")]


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
    if spec.generated:
        return
    if attempt.tests and attempt.tests.failures and spec.adds_tests:
        yield f'The program itself runs; --command "{spec.program_only().command}" judges it without its tests.'
    fruitless = [found for found in history.references if found.attempt == attempt.number and not found.releases]
    if fruitless and fruitless[0].libraries and looks_like_drift(attempt):
        yield f"No older {fruitless[0].libraries[0]} got further."
        yield "One with no wheel for this Python is tried only with --allow-build, or an older --python."
    if seen.missing_name and seen.owner in sys.stdlib_module_names:
        yield "If an older Python has it, --python chooses one."
