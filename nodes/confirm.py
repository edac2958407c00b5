"""Pick the best attempt, and run exactly those files again with no instrumentation."""

from ..judging.confirmation import run_again
from ..judging.ranking import current
from ..state.run import Delivery, RunState, Update
from .services import Services


def confirm(state: RunState, services: Services) -> Update:
    if state.awaits_draft:
        return {}
    best = current(state.attempts, state.options)
    if not best.passed:
        outputs = best.written if state.generated else {}
        delivery = Delivery(attempt=best.number, verified=False, outputs=outputs, criteria=state.criteria)
        return {"delivery": delivery, "stop_reason": state.stop_reason or "max_iterations"}
    again = run_again(best, services.blobs, services.monitor(state))
    if not again.clean.passed:
        failed = again.clean.model_copy(update={"confirmation": True, "repair": best.repair})
        return {"attempts": [*state.attempts, failed], "delivery": None}
    delivery, warnings = again.delivery(best.number, state.criteria)
    reason = "already_works" if state.spec.only_repairs and best.number == 1 else "verified"
    return {"delivery": delivery, "stop_reason": reason, "warnings": state.warned(*warnings)}
