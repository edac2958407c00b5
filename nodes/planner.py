"""A goal becomes a plan."""

from dataclasses import replace
from functools import partial

from ..authoring.briefs import change_prompt, planner_prompt
from ..authoring.changes import accepted_change, after_baseline
from ..authoring.criteria import criteria_for
from ..authoring.plans import accepted_plan
from ..judging.criteria import expectations
from ..llm.request import ModelRequest
from ..state.replies import Plan
from ..state.run import RunState, Update
from .services import Services


def planner(state: RunState, services: Services) -> Update:
    """Plan a new project, or a narrow change to one whose present behaviour is known."""
    if state.spec.changes_behaviour:
        return _plan_change(state, services)
    users = expectations(state.options.expect_files, state.options.expect_output)
    request = ModelRequest("planner", planner_prompt(replace(state.spec, criteria=users)))
    plan = services.caller.ask_for(Plan, request, partial(accepted_plan, spec=state.spec))
    return {"plan": plan, "criteria": criteria_for(plan, state.goal, state.options, state.protected)}


def _plan_change(state: RunState, services: Services) -> Update:
    files = services.files(state.project)
    spec, warnings = after_baseline(state.attempt(1), files, state.spec)
    request = ModelRequest("planner", change_prompt(spec, files))
    plan = services.caller.ask_for(Plan, request, partial(accepted_change, spec=spec, files=files))
    criteria = criteria_for(plan, spec.goal, spec.options, spec.protected, spec.criteria)
    return {"plan": plan, "criteria": criteria, "command": spec.command, "warnings": state.warned(*warnings)}
