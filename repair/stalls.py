"""When repairs stop helping, change something. Pure functions over the history."""

from collections import Counter
from typing import Literal

from ..judging.ranking import best, current, rank
from ..state.attempt import Attempt
from ..state.diagnosis import Diagnosis
from ..state.history import History
from ..state.spec import Spec

Tactic = Literal["plain", "wider", "stronger", "redraft", "stop"]

HOT = 0.8


def stall_count(history: History, cause: str | None = None) -> int:
    """How many of the model's repairs in a row have brought no progress: all of them, or those for one cause."""
    count = 0
    for item in reversed(history.tries()):
        if isinstance(item, Attempt) and is_progress(item, history):
            break
        # A reply that held no repair does not say what it was for.
        is_for_it = cause is None or item.repair is None or item.repair.cause in (cause, "")
        if item.origin == "model" and is_for_it:
            count += 1
    return count


def in_turn(diagnosis: Diagnosis, history: History) -> Diagnosis:
    """The model's next cause: of those that the sandbox does not explain, the one that it has failed on least."""
    tries = [item for item in history.tries() if item.origin == "model" and item.repair]
    in_vain = [item.repair for item in tries if not (isinstance(item, Attempt) and is_progress(item, history))]
    counts = Counter(repair.cause for repair in in_vain if repair)
    open_causes = [found for found in diagnosis.each if not found.failure.remedy] or diagnosis.each
    chosen = min(open_causes, key=lambda found: counts[found.cause])
    return chosen.model_copy(update={"others": [found for found in open_causes if found is not chosen]})


def is_progress(attempt: Attempt, history: History) -> bool:
    """It ranks higher than all before it, or as high with a failure not seen before, which rules out oscillation."""
    earlier = [other for other in history.attempts[: attempt.number - 1] if not other.passed]
    if attempt.rejected or attempt.lost or attempt.passed:  # the loop goes on after a pass only if it was disproved
        return False
    if attempt.origin == "user" or all(other.rejected for other in earlier):
        return True
    if rank(attempt) != rank(best(earlier)):
        return rank(attempt) > rank(best(earlier))
    diagnosis = history.diagnosis(attempt.number)
    if attempt.origin != "model" or diagnosis is None:
        return False
    known = [found for past in history.diagnoses if past.attempt < attempt.number for found in past.each]
    seen = {found.failure.signature for found in known}
    return any(found.failure.signature not in seen for found in diagnosis.each)


def next_tactic(history: History, spec: Spec, iterations_since_steered: int, has_strong_model: bool) -> Tactic:
    if not spec.policy.escalates:
        return "plain"
    ladder: list[Tactic] = ["plain", "wider", "stronger" if has_strong_model else "wider"]
    if spec.job.from_scratch:
        ladder.append("redraft")
    diagnosis = history.diagnosis(current(history.attempts, spec.options).number)
    # A draft that fails in many ways is better written again than mended cause by cause.
    cause = in_turn(diagnosis, history).cause if diagnosis and diagnosis.others and not spec.job.from_scratch else None
    count = min(stall_count(history, cause), iterations_since_steered)
    return ladder[count] if count < len(ladder) else "stop"
