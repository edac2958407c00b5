"""Monitor: compile, run, apply the oracle and record an attempt."""

from ..judging.reach import reach_after
from ..judging.references import departure_from_reference
from ..judging.trial import try_project
from ..state.run import RunState, Update
from .services import Services


def validator(state: RunState, services: Services) -> Update:
    # `sage check` has no confirming run, so its one run must be uninstrumented.
    watched = state.options.uses("evidence") and state.task != "check"
    files = services.files(state.project)
    attempt = try_project(files, state.environment, state, services.executor, "on" if watched else "off")
    if state.repair:
        base = state.attempt(state.repair.base)
        attempt = attempt.model_copy(update={"reach": reach_after(base, attempt, services.files(base.project), files)})
    attempt = attempt.model_copy(update={"repair": state.repair})
    if state.task == "change" and state.awaits_draft:
        attempt = attempt.model_copy(update={"rejected": "the requested change has not been made"})
    else:
        attempt = departure_from_reference(attempt, state, services.blobs.get)
    return {"attempts": [*state.attempts, attempt], "repair": None}
