"""Plan: choose one repair. What needs no model is tried first, and a version pin last."""

from ..authoring.briefs import feedback_prompt
from ..diagnosis.failures import describe
from ..judging.history import failed_tries, redraft_note
from ..judging.ranking import current
from ..llm.caller import NoUsableReply, OutOfTokens
from ..llm.request import ModelRequest
from ..repair.edits import with_real_paths
from ..repair.lesson_reuse import hints_from
from ..repair.proposals import fallback_pin, model_free_repair
from ..repair.stalls import HOT, Tactic, next_tactic
from ..state.attempt import Refusal, Repair
from ..state.diagnosis import Diagnosis
from ..state.replies import FeedbackResult
from ..state.run import RunState, StopReason, Update
from .services import Services


def feedback(state: RunState, services: Services) -> Update:
    lessons = [rated for rated in services.lessons.all() if rated.standing > 0] if state.options.uses("lessons") else []
    if repair := model_free_repair(state, services.blobs, lessons):
        return {"repair": repair}
    tactic = next_tactic(state, has_strong_model=services.settings.strong_endpoint is not None)
    stop: StopReason
    if not state.options.use_model:
        stop = "no_repair_found"
    elif state.out_of_iterations:
        stop = "max_iterations"
    elif tactic == "stop":
        stop = "stalled"
    else:
        try:
            hints = hints_from(lessons, current(state))
            return {"iterations": state.iterations + 1} | _ask_model(state, services, tactic, hints)
        except OutOfTokens:
            stop = "max_tokens"
    pin = fallback_pin(state, services.blobs)
    return {"repair": pin} if pin else {"stop_reason": stop}


def _ask_model(state: RunState, services: Services, tactic: Tactic, hints: list[str]) -> Update:
    base = current(state)
    files = services.files(base.project)
    # The project as it was before a requested change never went through the analyser.
    diagnosis = state.diagnosis(base.number) or Diagnosis(attempt=base.number, failure=describe(base, files))
    hot = tactic in ("wider", "hotter", "redraft")
    if tactic == "redraft":
        result = FeedbackResult(root_cause=redraft_note(state))
        strong = services.settings.strong_endpoint is not None
        return {"repair": Repair(origin="model", base=base.number, result=result, redraft=True, hot=hot, strong=strong)}
    advice = [*hints, *failed_tries(state, services.blobs)]
    prompt = feedback_prompt(state, base, diagnosis, files, advice, wide=tactic != "plain")
    request = ModelRequest("feedback", prompt, temperature=HOT if hot else None, strong=tactic == "stronger")
    try:
        result = services.caller.ask_for(FeedbackResult, request)
        result = with_real_paths(result, files, diagnosis.failure) if state.options.adaptive else result
    except NoUsableReply as error:
        refusal = Refusal(after=len(state.attempts), origin="model", repair=None, reason=str(error))
        return {"refusals": [*state.refusals, refusal]}
    author = services.caller.calls[-1].model
    return {
        "repair": Repair(origin="model", author=author, base=base.number, result=result, hot=hot, strong=request.strong)
    }
