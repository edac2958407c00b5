"""Review a model's repair, and settle each open dispute: is the program wrong, or the check?"""

from ..authoring.judge import Judge
from ..authoring.reviewer import reviewed
from ..judging.disputes import after_ruling, next_dispute
from ..services import Services
from ..state.run import RunState, Update


def judge(state: RunState, services: Services) -> Update:
    strong, absence = False, "No model was there to judge."
    if state.options.use_model:
        is_trusted = "judge" in services.settings.role_models or services.profile("judge").is_believed
        strong = not is_trusted and services.settings.strong_endpoint is not None
        absence = "" if is_trusted or strong else "The model is too small to judge."
    arbiter = Judge(services.caller, services.blobs, strong, absence)
    spec, history, warnings = state.spec, state.history, []
    while dispute := next_dispute(spec, history):
        if dispute.about == "repair" and dispute.attempt:
            ruling = reviewed(dispute.attempt, arbiter, spec, history)
        else:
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
