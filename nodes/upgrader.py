"""Record what a working project does, then raise its bounds."""

from ..dependencies.existing import ExistingDependencies
from ..diagnosis.failures import describe
from ..diagnosis.remedies import with_remedy
from ..judging.worlds import World
from ..repair.edits import Refused, apply_repair
from ..repair.proposals import no_model
from ..services import Services
from ..state.diagnosis import Diagnosis
from ..state.run import RunState, Update
from ..upgrading.baseline import recorded
from ..upgrading.planning import Planning


def upgrader(state: RunState, services: Services) -> Update:
    assert state.upgrade is not None
    original, spec = state.attempt(1).model_copy(update={"rejected": ""}), state.spec
    files = services.files(original.project)
    if not original.passed:
        failure = with_remedy(describe(original, files), original, files, spec, services.settings)
        return {"stop_reason": "does_not_work", "diagnoses": [Diagnosis(attempt=1, failure=failure)]}
    dependencies = ExistingDependencies(files, spec)
    planning = Planning(dependencies, original.environment, state.upgrade, services.executor.environments)
    if planning.target.error:
        return _giving_up(state, f"no releases of its requirements install together: {planning.target.error}")
    monitor = state.job.services_for_the_original(state, services).monitor(state).as_needed_by(original)
    planning = planning.without_blind_moves(World(files, original.environment, monitor))
    upgrade, repair = planning.planned(), planning.repair()
    if repair is None:
        return {"upgrade": upgrade, "stop_reason": "already_works"}
    reference = recorded(original, files, planning.target, monitor)
    if not reference.passed:
        return _giving_up(state, "it passed once and failed when run again, so nothing could be compared with it")
    try:
        project = apply_repair(repair, files, spec, no_model)
    except Refused as refusal:
        return _giving_up(state, str(refusal))
    attempts = [original.model_copy(update={"rejected": "it has not been upgraded"})]
    return {"upgrade": upgrade, "attempts": attempts, "references": [reference], "repair": repair, "project": project}


def _giving_up(state: RunState, reason: str) -> Update:
    original = state.attempt(1).model_copy(update={"rejected": f"it cannot be upgraded: {reason}"})
    return {"attempts": [original], "stop_reason": "no_repair_found"}
