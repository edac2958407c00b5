"""Review a model's repair, and settle each open dispute: is the program wrong, or the check?"""

from ..authoring.judge import Judge
from ..authoring.looking import looked_at
from ..authoring.reviewer import reviewed
from ..judging.disputes import after_ruling, next_hearing
from ..services import Services
from ..state.run import RunState, Update


def judge_for(state: RunState, services: Services) -> Judge:
    strong, absence = False, "No model was there to judge."
    if state.options.use_model:
        is_trusted = "judge" in services.settings.role_models or services.profile("judge").is_believed
        strong = not is_trusted and services.settings.strong_endpoint is not None
        absence = "" if is_trusted or strong else "The model is too small to judge."
    return Judge(services.caller, services.blobs, strong, absence)


def judge(state: RunState, services: Services) -> Update:
    arbiter = judge_for(state, services)
    spec, history, warnings, absence = state.spec, state.history, [], arbiter.absence
    while disputes := next_hearing(spec, history):
        if disputes[0].about == "repair" and disputes[0].attempt:
            rulings = [reviewed(disputes[0].attempt, arbiter, spec, history)]
        elif disputes[0].about == "pictures" and disputes[0].attempt:
            rulings = [looked_at(disputes[0].attempt, arbiter, spec)]
        else:
            rulings = arbiter.rule(disputes, spec, history)
        for ruling in rulings:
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
