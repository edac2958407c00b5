"""Which attempt is best. Pure functions over the history."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple, get_args

from ..state.attempt import Attempt, Stage
from ..state.options import Options
from ..state.paths import function_of


class Rank(NamedTuple):
    """What an attempt achieved, the weightiest first."""

    passed: bool
    stage: int
    tests_passed: int
    examples_met: int
    criteria_met: int
    safety: int
    agreement: int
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
        examples_met=sum(check.met and check.is_example for check in binding),
        criteria_met=sum(check.met for check in binding),
        safety=-len(attempt.hazards) if attempt.passed else 0,
        agreement=attempt.agreement if attempt.passed else 0,
        reach=0 if finished else attempt.reach,
    )


def standing(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Those that may be delivered or built on: not rejected, losing no check, and not disproved by a later run."""
    attempts = _since_the_user(attempts)
    disproved = {attempt.project.fingerprint for attempt in attempts if attempt.confirmation}
    kept = [attempt for attempt in attempts if not attempt.rejected and not attempt.lost]
    kept = [attempt for attempt in kept if not (attempt.passed and attempt.project.fingerprint in disproved)]
    return kept or [attempt for attempt in attempts if not attempt.passed][:1]


def _since_the_user(attempts: Sequence[Attempt]) -> Sequence[Attempt]:
    """The user's edit, or change of options, is never rolled back."""
    theirs = [attempt.number for attempt in attempts if attempt.origin == "user" and not attempt.confirmation]
    return [attempt for attempt in attempts if attempt.number >= theirs[-1]] if theirs else attempts


def best(attempts: Sequence[Attempt]) -> Attempt:
    """Of equals the latest repair or the first draft. A rule's or a lesson's guess must do better to count."""

    def merit(attempt: Attempt) -> tuple[Rank, bool, int]:
        order = -attempt.number if attempt.is_draft else attempt.number
        return rank(attempt), attempt.origin not in ("rule", "lesson"), order

    return max(standing(attempts), key=merit)


def current(attempts: Sequence[Attempt], options: Options) -> Attempt:
    """The attempt to build on or deliver: the best under the ratchet or among candidates, otherwise the last."""
    return best(attempts) if options.policy.keeps_best or attempts[-1].is_draft else standing(attempts)[-1]


def in_hand(attempts: Sequence[Attempt], options: Options) -> Attempt:
    """The attempt to explain: the latest or, of candidates, the one that was picked."""
    return current(attempts, options) if attempts[-1].is_draft else attempts[-1]


def lost_checks(base: Attempt, attempt: Attempt, excused: Collection[str]) -> list[str]:
    """Fixing two tests and breaking one is no gain. A test's parameters may be named anew in each run."""
    if attempt.passed:
        return []
    failed = attempt.tests.having("failed") if attempt.tests else set()
    fewer = Counter(map(function_of, base.passing)) - Counter(map(function_of, attempt.passing))
    lost = [name for name in base.passing - attempt.passing if name in failed or function_of(name) in fewer]
    return sorted(name for name in lost if function_of(name) not in excused)


def is_regression(attempt: Attempt, attempts: Sequence[Attempt]) -> bool:
    earlier = [other for other in attempts[: attempt.number - 1] if not other.passed]
    if not earlier or attempt.confirmation or attempt.is_draft or attempt.origin == "user":
        return False
    return bool(attempt.lost) or rank(attempt) < rank(best(earlier))
