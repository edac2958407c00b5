"""Pick the best attempt, and run exactly those files again with no instrumentation."""

from ..dependencies.locks.updating import updated_locks
from ..dependencies.needs import dependencies_of
from ..judging.confirmation import run_again, unexecuted_changes, with_results
from ..judging.disputes import graded
from ..judging.outputs import outdated_output, outputs_of, without
from ..judging.python2 import shifted_lines, shifts_unnoticed
from ..judging.ranking import current
from ..services import Services
from ..state.attempt import Attempt
from ..state.run import Delivery, RunState, Update


def confirm(state: RunState, services: Services) -> Update:
    if state.awaits_draft:
        return {}
    best, monitor = current(state.attempts, state.options), services.monitor(state)
    files = services.files(best.project)
    if state.job.is_in_vain(best, state):
        delivery = Delivery(attempt=1, verified=False, criteria=state.criteria)
        return {"delivery": delivery, "stop_reason": state.stop_reason or "no_repair_found"}
    if not best.passed:
        delivery = Delivery(attempt=best.number, verified=False, criteria=state.criteria)
        if state.job.from_scratch or best.number > 1:
            outdated = outdated_output(files, monitor)
            outputs = outputs_of(best, without(files, outdated), state.spec)
            delivery = delivery.model_copy(update={"outputs": outputs, "outdated": outdated})
        return {"delivery": _with_lock(delivery, state, services), "stop_reason": state.stop_reason or "max_iterations"}
    again = run_again(best, files, monitor)
    if not again.clean.passed:
        same = {"repair": best.repair, "project": best.project, "edit_digest": best.edit_digest}
        failed = again.clean.model_copy(update={"confirmation": True, **same})
        return {"attempts": [*state.attempts, failed], "delivery": None}
    if again.failed_tests:
        flaky = graded(with_results(best, again.failed_tests), state.spec, state.history)
        return {"attempts": [flaky if one is best else one for one in state.attempts], "delivery": None}
    delivery = _with_lock(again.delivery, state, services)
    shifted = shifted_lines(best, files, state.spec, state.history)
    found = {
        "unexecuted": unexecuted_changes(best, files, monitor, shifted),
        "shifts_unnoticed": shifts_unnoticed(again.clean, files, shifted, monitor),
        "varies": _output(best) != _output(again.clean),
    }
    delivery = delivery.model_copy(update=found)
    state = state.model_copy(update={"delivery": delivery, "warnings": state.warned(*again.warnings)})
    return {"delivery": delivery, "warnings": state.warnings} | state.job.confirmed(best, state, services)


def _output(attempt: Attempt) -> object:
    return attempt.execution and attempt.execution.stdout, attempt.written


def _with_lock(delivery: Delivery, state: RunState, services: Services) -> Delivery:
    attempt, original = state.attempt(delivery.attempt), services.files(state.attempt(1).project)
    dependencies = dependencies_of(services.files(attempt.project), state.spec)
    update = updated_locks(dependencies, original, attempt.environment, services.executor.environments)
    return delivery.model_copy(
        update={
            "lock": update.texts,
            "lock_to_do": update.to_do,
            "install_refusals": update.refusals,
        }
    )
