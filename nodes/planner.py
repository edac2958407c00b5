"""A goal becomes a plan."""

from dataclasses import replace
from functools import partial

from ..authoring.briefs import change_prompt, planner_prompt
from ..authoring.changes import accepted_change, after_baseline, remembered, still_expected
from ..authoring.criteria import criteria_for
from ..authoring.plans import accepted_plan, schema_for
from ..authoring.short_plans import ShortPlan, plan_from
from ..judging.criteria import users_expectations
from ..judging.layout import folder_for_tests
from ..llm.request import ModelRequest
from ..state.paths import is_test_file
from ..state.replies import Plan
from ..state.run import RunState, Update
from ..state.spec import Spec
from ..state.suite import Suite
from .services import Services


def planner(state: RunState, services: Services) -> Update:
    """Plan a new project, or a narrow change to one whose present behaviour is known."""
    if state.spec.plans_a_change:
        return _plan_change(state, services)
    spec = replace(state.spec, criteria=users_expectations(state.options))
    plan = _plan_project(spec, services)
    criteria = criteria_for(plan, spec.goal, spec.options, spec.protected)
    update: Update = {"plan": plan, "kind": plan.kind, "criteria": criteria, "suite": Suite(pending=spec.has_tester)}
    return update | {"facts": services.facts(plan.requirements)} | services.stop_if_impossible(plan.kind)


def _plan_project(spec: Spec, services: Services) -> Plan:
    prompt = planner_prompt(spec)
    if spec.options.adaptive and services.caller.models.is_tiny("planner"):
        request = ModelRequest("planner", replace(prompt, instructions="short-planner"))
        return services.caller.ask_and_accept(ShortPlan, request, partial(plan_from, spec=spec))
    request = ModelRequest("planner", prompt, schema_for(spec))
    return services.caller.ask_and_accept(Plan, request, partial(accepted_plan, spec=spec))


def _plan_change(state: RunState, services: Services) -> Update:
    files = services.files(state.project)
    criteria, lapsed = remembered(state.attempt(1), state.criteria)
    spec = replace(state.spec, criteria=after_baseline(state.attempt(1), files, criteria))
    request = ModelRequest("planner", change_prompt(spec, files), schema_for(spec))
    plan = services.caller.ask_and_accept(Plan, request, partial(accepted_change, spec=spec, files=files))
    plan = plan.model_copy(update={"kind": spec.kind})
    kept, warnings = still_expected(spec.criteria, plan, spec.goal)
    changes_code = not all(is_test_file(file.path) for file in plan.files)
    return {
        "plan": plan,
        "criteria": criteria_for(plan, spec.goal, spec.options, spec.protected, kept),
        "suite": Suite(pending=spec.has_tester and changes_code, folder=folder_for_tests(files)),
        "warnings": state.warned(*lapsed, *warnings),
    }
