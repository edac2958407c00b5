"""Execute: write the first draft, or apply one repair."""

from ..authoring.changes import change_as_repair
from ..authoring.drafting import Drafter
from ..dependencies.packages import is_well_known
from ..dependencies.programs import as_a_model_may_add
from ..llm.caller import NoUsableReply
from ..repair.edits import Refused, apply_repair
from ..repair.refusals import vet
from ..repair.stalls import HOT
from ..state.attempt import Refusal, Repair
from ..state.requirements import is_suggestible
from ..state.run import RunState, Update
from .services import Services


def coder(state: RunState, services: Services) -> Update:
    """A repair is applied whole, or refused with a reason that the next prompt carries."""
    if state.repair is not None:
        return _apply(state.repair, state, services)
    if state.task == "change":
        repair = change_as_repair(state)
        return {"iterations": 1} | _apply(repair, state.model_copy(update={"repair": repair}), services)
    drafter = Drafter(services.caller, state, services.blobs)
    with services.executor.environments.preparing(_likely_needed(state, services)):
        project = drafter.draft()
    return {"project": project, "iterations": 1, "warnings": state.warned(*drafter.warnings)}


def _likely_needed(state: RunState, services: Services) -> list[str]:
    """To install while the model writes, unless the model is SAGE's own and needs the same cores."""
    if not (state.plan and state.options.adaptive and services.settings.endpoint.base_url):
        return []
    planned = as_a_model_may_add(
        list(filter(is_suggestible, state.plan.requirements)), services.files(state.project), state
    )
    return list(filter(is_well_known, planned))


def _apply(repair: Repair, state: RunState, services: Services) -> Update:
    base = state.attempt(repair.base)
    drafter = Drafter(services.caller, state, services.blobs, HOT if repair.hot else None, repair.strong)
    try:
        if repair.redraft:
            project = drafter.draft([repair.result.root_cause])
        else:
            project = apply_repair(repair, base.project, state, services.blobs, drafter.rewrite)
        vet(repair, services.files(base.project), services.files(project), state)
    except (Refused, NoUsableReply) as error:
        refusal = Refusal(after=len(state.attempts), origin=repair.origin, repair=repair, reason=str(error))
        return {"repair": None, "refusals": [*state.refusals, refusal]}
    return {"project": project, "repair": repair, "warnings": state.warned(*drafter.warnings)}
