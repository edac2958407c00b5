"""A check that may itself be wrong binds until it is ruled on. Pure functions over the history."""

from dataclasses import dataclass, replace
from typing import Literal

from ..state.attempt import Attempt
from ..state.check import Check, CheckSource, Criterion
from ..state.history import History
from ..state.paths import file_of, function_of
from ..state.spec import Spec
from ..state.suite import MOST_PICTURES_SHOWN, Ruling, Suite, pictures_name, repair_name
from .ranking import current, in_hand

_MOST_HEARD_AT_ONCE = 40


@dataclass(frozen=True)
class Dispute:
    about: Literal["test", "expectation", "old test", "earlier test", "repair", "pictures"]
    check: str
    evidence: str = ""
    attempt: Attempt | None = None
    """None for an update that the tester proposes before any code is written."""
    source: CheckSource = "generated"


def next_hearing(spec: Spec, history: History) -> list[Dispute]:
    """What is ruled on next: all the old tests in dispute, or any one other thing."""
    if proposed := [test for test in spec.suite.proposals if spec.suite.ruling(test) is None]:
        return [Dispute("old test", test, source="user") for test in proposed]
    if not history.attempts or spec.suite.awaits_tester:
        return []
    kept = current(history.attempts, spec.options)
    step = None if kept.rejected else first_unreviewed(kept, spec.suite, history)
    review = [Dispute("repair", repair_name(step), attempt=step)] if step else []
    if review and not spec.job.change_is_given:  # where nothing is repaired, a failing test says more
        return review
    for attempt in (in_hand(history.attempts, spec.options), kept):
        if not attempt.rejected and (disputes := _broken_tests(attempt, spec, history) or _failed_check(attempt)):
            return disputes
    if review and kept.passed:
        return review
    if kept.passed and kept.pictures and spec.has_tester and spec.suite.ruling(pictures_name(kept)) is None:
        return [Dispute("pictures", pictures_name(kept), attempt=kept)]
    return []


def first_unreviewed(attempt: Attempt, suite: Suite, history: History) -> Attempt | None:
    """Of the repairs that it holds. One that is rolled back is reviewed only if the run comes back to it."""
    due = (step for step in history.lineage(attempt) if step.edit_digest or step.signs)
    return next((step for step in due if suite.ruling(repair_name(step)) is None), None)


def _broken_tests(attempt: Attempt, spec: Spec, history: History) -> list[Dispute]:
    """Once the program is found wrong it is repaired first, which may mend the other failures too."""
    if spec.job.change_is_given:
        unheard = [check for check in attempt.checks if check.disputed and check.criterion.kind == "old test"]
        return [
            Dispute("earlier test", one.name, one.evidence, attempt, "user") for one in unheard[:_MOST_HEARD_AT_ONCE]
        ]
    if not (spec.job.changes_behaviour and spec.has_tester and attempt.tests):
        return []
    passed = history.attempt(1).baseline.having("passed")
    worked = {*passed, *map(file_of, passed)}  # a file that no longer loads fails under its own name
    broken = {function_of(test): detail for test, detail in attempt.tests.details.items() if test in worked}
    heard = {one.check: one.outcome for one in spec.suite.rulings if one.evidence or one.outcome == "withdrawn"}
    if any(heard.get(test) == "upheld" for test in broken):
        return []
    return [
        Dispute("old test", test, broken[test] or "It failed.", attempt, "user") for test in broken if test not in heard
    ]


def _failed_check(attempt: Attempt) -> list[Dispute]:
    if attempt.lost or any(check.criterion.kind == "test" and not check.disputed for check in attempt.unmet):
        return []
    for check in attempt.checks:
        if check.disputed:
            about: Literal["test", "expectation"] = "test" if check.criterion.kind == "test" else "expectation"
            return [Dispute(about, check.name, check.evidence or check.detail, attempt, check.criterion.source)]
    return []


def graded(attempt: Attempt, spec: Spec, history: History) -> Attempt:
    """Its checks as the rulings so far leave them."""
    is_original = spec.job.changes_behaviour and attempt.number == 1
    kept = _passed_earlier(attempt, spec, history)
    checks = []
    for check in attempt.checks:
        ruling = spec.suite.ruling(check.name)
        if not check.criterion.disputable:
            checks.append(check)
        elif check.criterion.kind == "test":
            checks.append(_graded_test(check, spec.suite, is_settled=is_original or check.name in kept))
        elif ruling is None or ruling.outcome != "withdrawn":
            is_open = attempt.stage == "finished" and not check.met and ruling is None and check.name not in kept
            checks.append(check.model_copy(update={"disputed": is_open}))
    checks = [check for check in checks if check.criterion.kind != "looks"] + _as_it_looks(attempt, spec.suite)
    attempt = attempt.model_copy(update={"checks": checks, "rejected": "" if is_original else attempt.rejected})
    if is_original and (fault := spec.job.fault_of_the_original(attempt)):
        return attempt.model_copy(update={"rejected": fault})
    return with_review(attempt, spec.suite, history)


def _as_it_looks(attempt: Attempt, suite: Suite) -> list[Check]:
    ruling = suite.ruling(pictures_name(attempt)) if attempt.pictures else None
    if ruling is None or ruling.outcome == "undecided":
        return []
    criterion = Criterion(kind="looks", subject=", ".join(list(attempt.pictures)[:MOST_PICTURES_SHOWN]))
    return [Check(criterion=criterion, met=ruling.outcome == "withdrawn", detail=ruling.reason)]


def with_review(attempt: Attempt, suite: Suite, history: History) -> Attempt:
    """Rejected if it holds an unsound repair, be that its own or one that it is built on."""
    for step in history.lineage(attempt):
        ruling = suite.ruling(repair_name(step))
        if ruling and ruling.outcome == "upheld":
            return attempt.model_copy(update={"rejected": ruling.reason})
    return attempt


def _graded_test(check: Check, suite: Suite, is_settled: bool) -> Check:
    """An upheld test that now fails in another way goes to the judge again: it may be wrong further on."""
    ruling = suite.ruling(check.name)
    outcome = ruling.outcome if ruling else None
    if outcome == "withdrawn":
        binding = False
    elif is_settled or check.met or outcome == "upheld":
        binding = True
    else:
        binding = outcome is None and not check.skipped
    was_heard = any((one.check, one.evidence) == (check.name, check.evidence) for one in suite.rulings)
    is_final = is_settled or (ruling is not None and ruling.by == "user")
    disputed = binding and not (check.met or check.skipped or is_final or was_heard)
    criterion = check.criterion.model_copy(update={"binding": binding})
    return check.model_copy(update={"criterion": criterion, "disputed": disputed})


def _passed_earlier(attempt: Attempt, spec: Spec, history: History) -> set[str]:
    """What a program once passed is no longer open to dispute, unless a change may contradict it."""
    if not spec.tester.is_believed:
        return set()
    ancestors = history.lineage(attempt)[:-1]
    kept = [step.passing for step in ancestors if not (spec.job.changes_behaviour and step.number == 1)]
    return set().union(*kept)


def after_ruling(ruling: Ruling, spec: Spec, history: History) -> tuple[Spec, History]:
    """Every attempt is graded again, and a diagnosis that names a check that no longer binds is dropped."""
    criteria = spec.criteria
    if ruling.about == "expectation" and ruling.outcome == "withdrawn":
        criteria = [criterion for criterion in criteria if str(criterion) != ruling.check]
    spec = replace(spec, suite=spec.suite.with_ruling(ruling), criteria=criteria)
    attempts = [graded(attempt, spec, history) for attempt in history.attempts]
    eased = {new.number for old, new in zip(history.attempts, attempts, strict=True) if len(new.unmet) < len(old.unmet)}
    diagnoses = [diagnosis for diagnosis in history.diagnoses if diagnosis.attempt not in eased]
    return spec, replace(history, attempts=attempts, diagnoses=diagnoses)
