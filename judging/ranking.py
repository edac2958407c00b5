"""Which attempt is best. Pure functions over the history."""

from collections.abc import Sequence
from typing import NamedTuple, get_args

from ..state.attempt import Attempt, Stage
from ..state.options import Options


class Rank(NamedTuple):
    """What an attempt achieved, the weightiest first."""

    passed: bool
    stage: int
    tests_passed: int
    criteria_met: int
    reach: int


def rank(attempt: Attempt) -> Rank:
    finished = attempt.stage == "finished"
    stage = get_args(Stage).index(attempt.stage)
    # Tests that exit 0 because some of them vanished got no further than tests that fail.
    if finished and any(check.criterion.kind in ("tests", "inputs") for check in attempt.unmet):
        stage -= 1
    binding = [check for check in attempt.checks if check.criterion.binding and check.criterion.kind != "tests"]
    return Rank(
        passed=attempt.passed,
        stage=stage,
        tests_passed=attempt.tests.passed if attempt.tests else 0,
        criteria_met=sum(check.met for check in binding),
        reach=0 if finished else attempt.reach,
    )


def standing(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Those that may be delivered or built on: not rejected, and not a pass that a later run disproved."""
    disproved = {attempt.project.fingerprint for attempt in attempts if attempt.confirmation}
    kept = [a for a in attempts if not a.rejected and not (a.passed and a.project.fingerprint in disproved)]
    return kept or [attempt for attempt in attempts if not attempt.passed][:1]


def best(attempts: Sequence[Attempt]) -> Attempt:
    """Of equals the latest, though a guess by a rule or a lesson must do better than that to count."""
    return max(standing(attempts), key=lambda one: (rank(one), one.origin not in ("rule", "lesson"), one.number))


def current(attempts: Sequence[Attempt], options: Options) -> Attempt:
    """The attempt to build on or deliver: the best under the ratchet, otherwise the last."""
    return best(attempts) if options.uses("ratchet") else standing(attempts)[-1]


def is_regression(attempt: Attempt, attempts: Sequence[Attempt]) -> bool:
    earlier = [other for other in attempts[: attempt.number - 1] if not other.passed]
    return bool(earlier) and not attempt.confirmation and rank(attempt) < rank(best(earlier))
