"""Execute: write the first draft, or apply one repair."""

from functools import partial

from ..authoring.changes import change_as_repair
from ..authoring.drafting import Drafter
from ..dependencies.needs import likely_needed
from ..llm.caller import NoUsableReply, OutOfTokens
from ..llm.request import MOST_CHOICES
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
    temperature = HOT if repair.hot else None
    drafter = Drafter(services.caller, spec, temperature, repair.strong, replacing=state.attempt(repair.base))
    failure = diagnosis.of(repair.cause).failure if diagnosis else None
    rewrite = partial(drafter.rewrite, failure=failure, cause=repair.result.root_cause)
    spares = state.spare_drafts
    try:
        if repair.redraft and state.tiny_model and not repair.strong:
            wanted = min(state.options.max_iterations - state.iterations + 1, _drafts_at_once(state))
            project, *spares = spares or drafter.drafts(base, wanted)
        elif repair.redraft:
            project = drafter.draft(base, [repair.result.root_cause])
        else:
            project = apply_repair(repair, base, spec, rewrite)
        vet(repair, services.files(project), spec, state.history)
    except (Refused, NoUsableReply) as error:
        return state.refusing(repair, str(error)) | {"spare_drafts": spares}
    return {"project": project, "repair": repair, "spare_drafts": spares, "warnings": state.warned(*drafter.warnings)}


def _another_candidate(state: RunState, services: Services) -> Update:
    """Without a new draft the last one runs again, and counts as the copy that it is."""
    drafts = state.spare_drafts
    if not drafts:
        wanted = min(state.spec.most_drafts - len(state.attempts), _drafts_at_once(state))
        try:
            drafts = Drafter(services.caller, state.spec, HOT).drafts(services.files(state.project), wanted)
        except (NoUsableReply, OutOfTokens):
            return {"warnings": state.warned("The coder gave fewer drafts than it was asked for.")}
    return {"project": drafts[0], "spare_drafts": drafts[1:]}


def _drafts_at_once(state: RunState) -> int:
    """A batch is cheaper by the draft, but all of it must be waited for, and a whole program is long for a CPU."""
    is_long = state.tiny_model and not state.spec.functions
    return 2 if is_long else MOST_CHOICES
