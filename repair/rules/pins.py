"""Moving a library's pin or its lock, or holding the library at an older release."""

from collections.abc import Iterator

from ...state.diagnosis import Reference
from ...state.replies import FeedbackResult
from ...state.requirements import name_of, names_of
from .case import Case, Proposal, requiring


def pin_for(reference: Reference) -> Proposal:
    return requiring(f"it needs an older release, and runs with {', '.join(reference.releases)}", reference.bounds)


def newer_pin(case: Case) -> Iterator[Proposal]:
    """Raising an old pin goes forward, where a bound on its neighbour would go back."""
    for bound in case.diagnosis.raised_pins:
        yield requiring(f"the pinned release of {name_of(bound)} no longer works with its own dependencies", [bound])


def pin(case: Case) -> Iterator[Proposal]:
    """When one library trips over another, the project has no code to migrate."""
    failure, missing = case.diagnosis.failure, case.attempt.observations.missing_name
    if not case.crash.frames or case.crash.frames[-1].own:
        return
    asks_for_what_is_missing = missing and missing in failure.source_line
    fails_to_load = failure.source_line.startswith(("import ", "from ")) and not asks_for_what_is_missing
    imported = names_of(case.dependencies.imported())
    for reference in case.history.references:
        is_indirect = imported.isdisjoint(map(name_of, reference.bounds))
        if reference.attempt == case.attempt.number and reference.bounds and (fails_to_load or is_indirect):
            yield pin_for(reference)


def newer_than_the_lock(case: Case) -> Iterator[Proposal]:
    """Each package alone first, so that as little as possible moves."""
    behind = case.diagnosis.locked_behind
    for names in [*([name] for name in behind), behind] if behind else ():
        cause = f"it needs a newer release of {', '.join(names)} than its lock holds"
        yield Proposal(FeedbackResult(root_cause=cause), unlocks=names)
