"""What a run showed: the one list of its checks, and how much they prove."""

from functools import partial
from typing import Literal, get_args

from ..kinds.catalogue import kind_of
from ..state.attempt import Attempt
from ..state.check import Check
from ..state.execution import Use
from ..state.history import History
from ..state.paths import function_of
from ..state.shown import Assurance, ReportedCheck
from ..state.spec import Spec
from ..state.suite import Ruling, Suite, repair_name
from ..state.text import shorten
from .candidates import is_agreed


def falls_short(assurance: Assurance, required: Assurance) -> bool:
    return get_args(Assurance).index(assurance) < get_args(Assurance).index(required)


def undecided(attempt: Attempt, suite: Suite, history: History) -> list[Ruling]:
    """Disputes about this attempt, or a repair that led to it, that nothing settled."""
    names = {check.name for check in attempt.checks if not check.met}
    names |= {repair_name(step) for step in history.lineage(attempt)}
    return [ruling for ruling in suite.standing_rulings if ruling.outcome == "undecided" and ruling.check in names]


def is_proven(attempt: Attempt, spec: Spec) -> bool:
    """A draft's own output under an older release is no standard for it."""
    met = [check for check in attempt.checks if check.met and check.criterion.binding]
    if any(check.needs_network for check in attempt.checks):  # the model's other tests leave that part unchecked
        met = [check for check in met if check.criterion.source == "user" or check.criterion.kind != "test"]
    matches_its_past = not spec.job.from_scratch and any(check.criterion.kind == "reference" for check in met)
    return matches_its_past or any(check.strength == "proof" for check in met)


def assurance_of(attempt: Attempt, has_gaps: bool, spec: Spec, history: History) -> Assurance:
    """For an attempt that passed. Tests that leave out a function or an example of the goal's show too little."""
    if is_proven(attempt, spec) and not kind_of(spec).untested(spec):
        return "partial" if has_gaps else "tested"
    return "agreed" if is_agreed(attempt, history.drafts) else "ran"


def reported_checks(attempt: Attempt, spec: Spec) -> list[ReportedCheck]:
    finished = attempt.stage == "finished"
    checks = [
        ReportedCheck(name=one.name, source="smoke", outcome="passed" if one.passed else "failed", reason=one.detail)
        for one in (attempt.use or Use()).checks
    ]
    has_run = not (attempt.execution and attempt.execution.is_left_to_the_tests)
    is_unexplained = not finished and not attempt.tests and all(check.outcome == "passed" for check in checks)
    if (has_run and not checks) or is_unexplained:
        checks.append(ReportedCheck(name="exits 0", source="smoke", outcome="passed" if finished else "failed"))
    for check in attempt.checks:
        is_only_a_hope = not check.criterion.binding and check.criterion.kind != "test"
        if not is_only_a_hope and not (check.criterion.kind in ("tests", "old test") and check.met):
            checks.append(_reported(check, spec.suite))
    listed = {check.name for check in checks}
    for test, outcome in attempt.tests.outcomes.items() if attempt.tests else ():
        if test not in listed:
            checks.append(_users_test(test, outcome, attempt, spec))
    for ruling in spec.suite.standing_rulings:
        if ruling.outcome == "withdrawn" and ruling.about in ("test", "expectation") and ruling.check not in listed:
            checks.append(
                ReportedCheck(name=ruling.check, source=ruling.source, outcome="withdrawn", reason=ruling.reason)
            )
    return checks


def _reported(check: Check, suite: Suite) -> ReportedCheck:
    reported = partial(ReportedCheck, name=check.name, source=check.criterion.source)
    ruling = suite.ruling(check.name)
    if ruling and ruling.outcome == "withdrawn" and ruling.check not in suite.updated:
        return reported(outcome="withdrawn", reason=ruling.reason)
    if check.strength == "empty" and check.criterion.source != "user":
        return reported(outcome="withdrawn", reason="A program that does nothing passes it too.")
    if check.needs_network:
        return reported(outcome="skipped", reason=check.detail)
    if check.met or check.skipped:
        return reported(outcome="passed" if check.met else "skipped")
    if ruling and ruling.outcome == "undecided":
        return reported(outcome="failed", reason=f"Undecided: {ruling.reason} {check.detail}".strip())
    return reported(outcome="failed", reason=check.detail)


def _users_test(
    test: str, outcome: Literal["passed", "failed", "skipped"], attempt: Attempt, spec: Spec
) -> ReportedCheck:
    ruling, reason = spec.suite.ruling(function_of(test)), ""
    if ruling and ruling.check in spec.suite.updated:
        reason = f"Updated for the request: {ruling.reason}"
    elif outcome == "failed" and attempt.passed:
        reason = "It failed before the change too."
    elif outcome == "failed" and attempt.tests:
        of_its_cause = (cause.crash.in_full for cause in attempt.causes if cause.crash and test in cause.tests)
        reason = shorten(attempt.tests.details.get(test) or next(of_its_cause, ""), 500)
    return ReportedCheck(name=test, source="user", outcome=outcome, reason=reason)
