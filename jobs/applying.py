"""Applying one repair, which is also how a change makes its first try."""

from functools import partial

from ..authoring.drafting import Drafter
from ..llm.caller import GaveUp, NoUsableReply
from ..llm.request import MOST_CHOICES
from ..repair.edits import Refused, apply_repair
from ..repair.refusals import vet
from ..repair.stalls import HOT
from ..services import Services
from ..state.attempt import Repair
from ..state.replies import FeedbackResult, whole_files
from ..state.run import RunState, Update
from ..state.spec import Spec


def applied(repair: Repair, spec: Spec, state: RunState, services: Services) -> Update:
    """It is applied whole, or refused with a reason that the next prompt carries."""
    base, diagnosis = services.files(state.attempt(repair.base).project), state.diagnosis(repair.base)
    temperature = HOT if repair.hot else None
    drafter = Drafter(services.caller, spec, temperature, repair.strong, replacing=state.attempt(repair.base))
    failure = diagnosis.of(repair.cause).failure if diagnosis else None
    rewrite = partial(drafter.rewrite, failure=failure, cause=repair.result.root_cause, change=repair.result.edits)
    spares = state.spare_drafts
    try:
        if repair.redraft and drafter.profile.redrafts:
            project, *spares = spares or drafter.drafts(base, MOST_CHOICES)
        elif repair.redraft:
            project = drafter.draft(base, [repair.result.root_cause])
        else:
            project = apply_repair(repair, base, spec, rewrite)
            if more := {path: text for path, text in drafter.tool_edits.items() if project.files.get(path) != text}:
                result = FeedbackResult(root_cause="", edits=whole_files(more))
                project = apply_repair(repair.model_copy(update={"result": result}), base.of(project), spec, rewrite)
        vet(repair, services.files(project), spec, state.history)
    except (Refused, NoUsableReply, GaveUp) as error:
        return state.refusing(repair, str(error), isinstance(error, GaveUp)) | {"spare_drafts": spares}
    return {"project": project, "repair": repair, "spare_drafts": spares, "warnings": state.warned(*drafter.warnings)}
