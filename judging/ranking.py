"""Which attempt is best. Pure functions over the history."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from ..state.attempt import Attempt, Stage
from ..state.run import RunState


class Rank(NamedTuple):
    """What an attempt achieved, the weightiest first."""

    passed: bool
    stage: int
    tests_passed: int
    criteria_met: int
    reach: int


def rank(attempt: Attempt) -> Rank:
    tests = attempt.execution.tests if attempt.execution else None
    finished = attempt.stage == "finished"
    met = sum(check.met for check in attempt.checks if check.criterion.binding and check.criterion.kind != "tests")
    # Tests that exit 0 because some of them vanished got no further than tests that fail.
    dodged = finished and any(check.criterion.kind in ("tests", "inputs") for check in attempt.unmet)
    return Rank(
        passed=attempt.passed,
        stage=get_args(Stage).index(attempt.stage) - dodged,
        tests_passed=tests.passed if tests else 0,
        criteria_met=met,
        reach=0 if finished else attempt.reach,
    )


def standing(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Those that may be delivered or built on: not rejected, and not a pass that a later run disproved."""
    disproved = {attempt.project.fingerprint for attempt in attempts if attempt.confirmation}
    kept = [a for a in attempts if not a.rejected and not (a.passed and a.project.fingerprint in disproved)]
    return kept or [attempt for attempt in attempts if not attempt.passed][:1]


def best(attempts: Sequence[Attempt]) -> Attempt:
    """Of equals the latest, though a guess by a rule or a lesson must do better than that to count."""
    return max(
        standing(attempts), key=lambda a: (rank(a), not a.repair or a.repair.origin in ("model", "user"), a.number)
    )


def current(state: RunState) -> Attempt:
    """The attempt to build on or deliver: the best under the ratchet, otherwise the last."""
    return best(state.attempts) if state.options.uses("ratchet") else standing(state.attempts)[-1]


def is_regression(attempt: Attempt, attempts: Sequence[Attempt]) -> bool:
    earlier = [other for other in attempts[: attempt.number - 1] if not other.passed]
    return bool(earlier) and not attempt.confirmation and rank(attempt) < rank(best(earlier))
