"""What says that an attempt is wrong, or may well be, though it passed. Any of it fails the run."""

import ast
from collections.abc import Iterator

from ..source.testcases import case_name, cases_in
from ..state.attempt import Attempt
from ..state.history import History
from ..state.paths import file_of
from ..state.run import Delivery
from ..state.spec import Spec
from ..state.text import shorten
from ..workspace.files import ProjectFiles
from .assurance import undecided
from .layout import generated_tests


def doubts_about(attempt: Attempt, delivery: Delivery, files: ProjectFiles, spec: Spec, history: History) -> list[str]:
    found = list(_unsettled_tests(attempt, files, spec, history))
    if delivery.timings and not delivery.timings.is_faster:
        found.append(f"It was to be faster, but the same work {delivery.timings}, at best of three.")
    return found


def _unsettled_tests(attempt: Attempt, files: ProjectFiles, spec: Spec, history: History) -> Iterator[str]:
    """As a question, with the test's own lines for the input."""
    checks, tests = {check.name: check for check in attempt.checks}, generated_tests(files, spec)
    for ruling in undecided(attempt, spec.suite, history):
        if ruling.about == "test":
            case = cases_in(tests.get(file_of(ruling.check), "")).get(case_name(ruling.check))
            does = f" It does: {shorten('; '.join(map(ast.unparse, case.body)), 400)}" if case else ""
            yield (
                f"Which is right, the program or the generated test {ruling.check}?{does}\n"
                f"It gets: {checks[ruling.check].detail}\n{ruling.reason}"
            )
