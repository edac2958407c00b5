"""When repairs stop helping, change something. Pure functions over the history."""

from typing import Literal

from ..judging.ranking import best, rank
from ..state.attempt import Attempt
from ..state.history import History
from ..state.spec import Spec

Tactic = Literal["plain", "wider", "hotter", "stronger", "redraft", "stop"]

HOT = 0.8


def stall_count(history: History) -> int:
    """How many of the model's repairs in a row have brought no progress."""
    count = 0
    for item in reversed(history.tries()):
        if isinstance(item, Attempt) and is_progress(item, history):
            break
        if item.origin == "model":
            count += 1
    return count


def is_progress(attempt: Attempt, history: History) -> bool:
    """It ranks higher than all before it, or as high with a failure not seen before, which rules out oscillation."""
    earlier = [other for other in history.attempts[: attempt.number - 1] if not other.passed]
    if attempt.rejected or attempt.lost or attempt.passed:  # the loop goes on after a pass only if it was disproved
        return False
    if all(other.rejected for other in earlier):
        return True
    if rank(attempt) != rank(best(earlier)):
        return rank(attempt) > rank(best(earlier))
    diagnosis = history.diagnosis(attempt.number)
    seen = {known.failure.signature for known in history.diagnoses if known.attempt < attempt.number}
    return attempt.origin == "model" and diagnosis is not None and diagnosis.failure.signature not in seen


def next_tactic(history: History, spec: Spec, iterations_since_steered: int, has_strong_model: bool) -> Tactic:
    if not spec.options.uses("stalls"):
        return "plain"
    ladder: list[Tactic] = ["plain", "wider", "stronger" if has_strong_model else "hotter"]
    if spec.generated:
        ladder.append("redraft")
    count = min(stall_count(history), iterations_since_steered)
    return ladder[count] if count < len(ladder) else "stop"
