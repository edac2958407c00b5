"""Holding a library at an older release."""

from collections.abc import Iterator

from ...dependencies.programs import needed_by
from ...state.diagnosis import Reference
from ...state.requirements import name_of
from .case import Case, Proposal, requiring


def pin_for(reference: Reference) -> Proposal:
    return requiring(f"it needs an older release, and runs with {', '.join(reference.releases)}", reference.bounds)


def pin(case: Case) -> Iterator[Proposal]:
    """When one library trips over another, the project has no code to migrate."""
    failure, missing = case.diagnosis.failure, case.attempt.observations.missing_name
    if not case.crash.frames or case.crash.frames[-1].own:
        return
    fails_to_load = failure.source_line.startswith(("import ", "from ")) and not (
        missing and missing in failure.source_line
    )
    imported = set(map(name_of, needed_by(case.files, case.state)))
    for reference in case.state.references:
        is_indirect = imported.isdisjoint(map(name_of, reference.bounds))
        if reference.attempt == case.attempt.number and reference.bounds and (fails_to_load or is_indirect):
            yield pin_for(reference)
