"""A lock that has fallen behind the project."""

from collections.abc import Iterator

from ...state.replies import FeedbackResult
from .case import Case, Proposal


def newer_than_the_lock(case: Case) -> Iterator[Proposal]:
    """Each package alone first, so that as little as possible moves."""
    behind = case.diagnosis.locked_behind
    for names in [*([name] for name in behind), behind] if behind else ():
        cause = f"it needs a newer release of {', '.join(names)} than its lock holds"
        yield Proposal(FeedbackResult(root_cause=cause), unlocks=names)
