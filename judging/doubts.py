"""What says that an attempt is wrong, or may well be, though it passed. Any of it fails the run."""

import ast
from collections.abc import Iterator

from ..source.testcases import case_name, cases_in
from ..state.attempt import Attempt
from ..state.history import History
from ..state.paths import file_of
from ..state.run import Delivery
from ..state.spec import Spec
from ..state.text import shorten, some_of
from ..workspace.files import ProjectFiles
from .assurance import is_proven, undecided
from .candidates import disagreement, is_agreed
from .clauses import documents_left_undone
from .differences import behaves_alike, is_unconfirmed
from .latent import displacing_output
from .layout import generated_tests
from .outputs import without
from .python2 import checks_a_number, shifted_lines


def doubts_about(attempt: Attempt, delivery: Delivery, files: ProjectFiles, spec: Spec, history: History) -> list[str]:
    found = list(_unsettled_tests(attempt, files, spec, history))
    if delivery.timings and not delivery.timings.is_faster:
        found.append(f"It was to be faster, but the same work {delivery.timings}, at best of three.")
    return [*found, *signs_of_a_fault(attempt, delivery, files, spec, history)] if spec.policy.finds_hazards else found


def signs_of_a_fault(
    attempt: Attempt, delivery: Delivery, files: ProjectFiles, spec: Spec, history: History
) -> Iterator[str]:
    """None is put to the loop, since a repair that only made the sign go away would pass."""
    yield from delivery.install_refusals
    original = history.attempt(1)
    if (
        not spec.job.change_is_given
        and is_unconfirmed(attempt, original, files, spec)
        and behaves_alike(attempt, original, spec)
    ):
        yield (
            "It prints and writes just what it did before, so the request may not be met. "
            "Give a --command that shows the difference, --expect-output or a test."
        )
    if undone := documents_left_undone(files, spec):
        yield f"The request names {some_of(undone, 5)}, and the plan was to change it, but it is as it was."
    if displacing := displacing_output(attempt, without(files, delivery.outdated)):
        yield f"Running it destroys files of its own, to write {some_of(displacing, 5)} in their place."
    if spec.missed_tools and attempt.tests and attempt.tests.skipped:
        yield (
            f"Tests were skipped, and SAGE could not install {some_of(spec.missed_tools, 5)}, which they may need. "
            "If its build needs the network or more time, pass --allow-build."
        )
    yield from _unconfirmed_arithmetic(attempt, delivery, files, spec, history)
    if is_proven(attempt, spec):
        return
    yield from attempt.remarks("doubt")
    if not delivery.varies and not is_agreed(attempt, history.drafts):
        yield from filter(None, [disagreement(attempt, history.drafts, spec, files.bodies, only_in_numbers=True)])


def _unconfirmed_arithmetic(
    attempt: Attempt, delivery: Delivery, files: ProjectFiles, spec: Spec, history: History
) -> Iterator[str]:
    places = []
    for path, lines in shifted_lines(attempt, files, spec, history).items():
        for line, what in lines.items():
            if delivery.shifts_unnoticed or not checks_a_number(attempt) or line in delivery.unexecuted.get(path, ()):
                places.append(f"{path}:{line} ({what})")
    if places:
        yield (
            f"It was Python 2, where 7 / 2 is 3, and nothing confirms what these now give: {some_of(places, 10)}. "
            "Give --expect-output with a number that it printed under Python 2, or a test."
        )


def _unsettled_tests(attempt: Attempt, files: ProjectFiles, spec: Spec, history: History) -> Iterator[str]:
    """As a question, with the test's own lines for the input."""
    checks, tests = {check.name: check for check in attempt.checks}, generated_tests(files, spec)
    for ruling in undecided(attempt, spec.suite, history):
        if ruling.about == "test":
            case = cases_in(tests.get(file_of(ruling.check), "")).get(case_name(ruling.check))
            does = f" The test does: {shorten('; '.join(map(ast.unparse, case.body)), 400)}" if case else ""
            yield (
                f"Which is right, the program or the generated test {ruling.check}?{does}\n"
                f"Its result: {checks[ruling.check].detail}\n{ruling.reason}"
            )
