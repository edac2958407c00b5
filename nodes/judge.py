"""Settle each open dispute: is the program wrong, or the check?"""

from ..authoring.judge import Judge
from ..judging.disputes import after_ruling, next_dispute
from ..state.run import RunState, Update
from .services import Services


def judge(state: RunState, services: Services) -> Update:
    strong = state.small_model and services.settings.strong_endpoint is not None
    absence = ""
    if not state.options.use_model:
        absence = "No model was there to judge."
    elif state.small_model and not strong and "judge" not in services.settings.role_models:
        absence = "The model is too small to judge."
    arbiter = Judge(services.caller, services.blobs, strong, absence)
    spec, history, warnings = state.spec, state.history, []
    while dispute := next_dispute(spec, history):
        ruling = arbiter.rule(dispute, spec, history)
        spec, history = after_ruling(ruling, spec, history)
        if arbiter.absence and not absence:
            warnings.append(arbiter.absence)
    return {
        "suite": spec.suite,
        "criteria": spec.criteria,
        "attempts": history.attempts,
        "diagnoses": history.diagnoses,
        "warnings": state.warned(*warnings),
    }
