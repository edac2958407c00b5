"""Execute: write the first draft, or apply one repair."""

from functools import partial

from ..authoring.changes import change_as_repair
from ..authoring.drafting import Drafter
from ..dependencies.needs import likely_needed
from ..llm.caller import NoUsableReply, OutOfTokens
from ..repair.edits import Refused, apply_repair
from ..repair.refusals import vet
from ..repair.stalls import HOT
from ..state.attempt import Repair
from ..state.run import RunState, Update
from ..state.spec import Spec
from .services import Services


def coder(state: RunState, services: Services) -> Update:
    """A repair is applied whole, or refused with a reason that the next prompt carries."""
    if state.repair is not None:
        return _apply(state.repair, state.spec, state, services)
    assert state.plan is not None
    if state.spec.plans_a_change:
        repair = change_as_repair(state.plan, state.goal)
        return {"iterations": 1} | _apply(repair, state.spec.for_first_draft(), state, services)
    if state.attempts:
        return _another_candidate(state, services)
    if stop := services.stop_if_impossible(state.kind):  # a run that stopped for it may have been resumed
        return stop
    drafter, given = Drafter(services.caller, state.spec), services.files(state.project)
    # Packages are installed while the model writes, unless the model is SAGE's own and needs the same cores.
    early = likely_needed(given, state.spec) if services.settings.endpoint.base_url else []
    with services.executor.environments.preparing(early):
        project = drafter.draft(given)
    return {"project": project, "iterations": 1, "warnings": state.warned(*drafter.warnings)}


def _apply(repair: Repair, spec: Spec, state: RunState, services: Services) -> Update:
    base, diagnosis = services.files(state.attempt(repair.base).project), state.diagnosis(repair.base)
    drafter = Drafter(services.caller, spec, HOT if repair.hot else None, repair.strong)
    failure = diagnosis.of(repair.cause).failure if diagnosis else None
    rewrite = partial(drafter.rewrite, failure=failure, cause=repair.result.root_cause)
    try:
        if repair.redraft:
            project = drafter.draft(base, [repair.result.root_cause])
        else:
            project = apply_repair(repair, base, spec, rewrite)
        vet(repair, services.files(project), spec, state.history)
    except (Refused, NoUsableReply) as error:
        return state.refusing(repair, str(error))
    return {"project": project, "repair": repair, "warnings": state.warned(*drafter.warnings)}


def _another_candidate(state: RunState, services: Services) -> Update:
    """Without a new draft the last one runs again, and counts as the copy that it is."""
    drafter = Drafter(services.caller, state.spec, HOT)
    try:
        return {"project": drafter.draft(services.files(state.project))}
    except (NoUsableReply, OutOfTokens):
        return {"warnings": state.warned("The coder gave fewer drafts than --candidates asks for.")}
