"""A goal becomes a plan."""

from functools import partial

from ..authoring.briefs import change_prompt, planner_prompt
from ..authoring.changes import accepted_change, after_baseline
from ..authoring.plans import accepted_plan
from ..judging.criteria import criteria_for, expectations
from ..llm.request import ModelRequest
from ..state.replies import Plan
from ..state.run import RunState, Update
from .services import Services


def planner(state: RunState, services: Services) -> Update:
    """Plan a new project, or a narrow change to one whose present behaviour is known."""
    if state.task == "change":
        return _plan_change(state, services)
    users = expectations(state.options.expect_files, state.options.expect_output)
    request = ModelRequest("planner", planner_prompt(state.model_copy(update={"criteria": users})))
    plan = services.caller.ask_for(Plan, request, partial(accepted_plan, state=state))
    return {"plan": plan, "criteria": criteria_for(plan, state.goal, state.options, state.protected)}


def _plan_change(state: RunState, services: Services) -> Update:
    files = services.files(state.project)
    kept = after_baseline(state, files)
    state = state.model_copy(update=kept)
    request = ModelRequest("planner", change_prompt(state, files))
    plan = services.caller.ask_for(Plan, request, partial(accepted_change, state=state, files=files))
    return kept | {
        "plan": plan,
        "criteria": criteria_for(plan, state.goal, state.options, state.protected, state.criteria),
    }
