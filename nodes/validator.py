"""Monitor: compile, run, apply the oracle and record an attempt."""

from ..judging.reach import reach_after
from ..judging.references import departure_from_reference
from ..state.run import RunState, Update
from .services import Services


def validator(state: RunState, services: Services) -> Update:
    # `sage check` has no confirming run, so its one run must be uninstrumented.
    watched = state.options.uses("evidence") and not state.spec.runs_once
    files = services.files(state.project)
    attempt = services.monitor(state).run(files, state.environment, "on" if watched else "off")
    if state.repair:
        base = state.attempt(state.repair.base)
        attempt = attempt.model_copy(update={"reach": reach_after(base, attempt, services.files(base.project), files)})
    attempt = attempt.model_copy(update={"repair": state.repair})
    if state.awaits_draft:
        attempt = attempt.model_copy(update={"rejected": "the requested change has not been made"})
    else:
        attempt = departure_from_reference(attempt, state.history, services.blobs.get)
    return {"attempts": [*state.attempts, attempt], "repair": None}
