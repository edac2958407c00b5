"""When repairs stop helping, change something. Pure functions over the history."""

from typing import Literal

from ..judging.history import tries
from ..judging.ranking import best, rank
from ..state.attempt import Attempt, Refusal
from ..state.run import RunState

Tactic = Literal["plain", "wider", "hotter", "stronger", "redraft", "stop"]

HOT = 0.8


def stall_count(state: RunState) -> int:
    """How many of the model's repairs in a row have brought no progress."""
    count = 0
    for item in reversed(tries(state)):
        if isinstance(item, Attempt) and is_progress(item, state):
            break
        origin = item.origin if isinstance(item, Refusal) else item.repair and item.repair.origin
        count += origin == "model"
    return min(count, state.iterations - state.steered_at)


def is_progress(attempt: Attempt, state: RunState) -> bool:
    """It ranks higher than all before it, or as high with a failure not seen before, which rules out oscillation."""
    earlier = [other for other in state.attempts[: attempt.number - 1] if not other.passed]
    if attempt.rejected or attempt.passed:  # the loop goes on after a pass only when confirm disproved it
        return False
    if all(other.rejected for other in earlier):
        return True
    if rank(attempt) != rank(best(earlier)):
        return rank(attempt) > rank(best(earlier))
    diagnosis = state.diagnosis(attempt.number)
    seen = {known.failure.signature for known in state.diagnoses if known.attempt < attempt.number}
    by_model = attempt.repair is not None and attempt.repair.origin == "model"
    return by_model and diagnosis is not None and diagnosis.failure.signature not in seen


def next_tactic(state: RunState, has_strong_model: bool) -> Tactic:
    if not state.options.uses("stalls"):
        return "plain"
    ladder: list[Tactic] = ["plain", "wider", "stronger" if has_strong_model else "hotter"]
    if state.generated:
        ladder.append("redraft")
    count = stall_count(state)
    return ladder[count] if count < len(ladder) else "stop"
