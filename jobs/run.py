"""`sage run`: a goal becomes a new project."""

from dataclasses import replace
from functools import partial

from ..authoring.briefs import planner_prompt
from ..authoring.criteria import criteria_for
from ..authoring.desks import as_it_came
from ..authoring.drafting import Drafter
from ..authoring.plans import accepted_plan, check_publishable, paths_inside, schema_for
from ..authoring.short_plans import ShortPlan, plan_from
from ..dependencies.base import Dependencies
from ..dependencies.generated import GeneratedDependencies
from ..dependencies.needs import likely_needed
from ..judging.criteria import users_expectations
from ..llm.caller import GaveUp, NoUsableReply, OutOfTokens
from ..llm.request import LARGEST_REPLY_CAP, USUAL_REPLY_CAP, ModelRequest
from ..repair.stalls import HOT
from ..services import Services
from ..state.attempt import Attempt
from ..state.paths import is_prose
from ..state.project import InputFile
from ..state.replies import Plan
from ..state.run import Delivery, RunState, Update
from ..state.spec import Spec
from ..state.suite import Suite
from ..state.text import storable
from ..workspace.files import ProjectFiles
from ..workspace.handover import new_companions
from ..workspace.preview.documents import text_of
from .job import Job


class Run(Job):
    from_scratch = True
    needs_words = True
    only_repairs = False

    def dependencies(self, files: ProjectFiles, spec: Spec) -> Dependencies:
        return GeneratedDependencies(files, spec)

    def plan(self, state: RunState, services: Services) -> Update:
        spec = replace(state.spec, criteria=users_expectations(state.options))
        plan = _ask_for_a_plan(spec, services.files(state.project), services)
        return {
            "plan": plan,
            "specification": _specification(plan, services.files(state.project), spec),
            "kind": plan.kind,
            "criteria": criteria_for(plan, spec.goal, spec.options, spec.protected),
            "suite": Suite(pending=spec.has_tester),
            "facts": services.facts(plan.requirements),
        } | services.stop_if_impossible(plan.kind)

    def first_try(self, state: RunState, services: Services) -> Update:
        if state.attempts:
            return _another_candidate(state, services)
        if stop := services.stop_if_impossible(state.kind):  # a run that stopped for it may have been resumed
            return stop
        drafter, given = Drafter(services.caller, state.spec), services.files(state.project)
        early = [] if services.profile("coder").shares_the_cores else likely_needed(given, state.spec)
        with services.executor.environments.preparing(early):
            project = drafter.draft(given)
        return {"project": project, "iterations": 1, "warnings": state.warned(*drafter.warnings)}

    def companions(self, attempt: Attempt, delivery: Delivery, spec: Spec, files: ProjectFiles) -> dict[str, str]:
        return new_companions(attempt, delivery, spec, files)


def _ask_for_a_plan(spec: Spec, given: ProjectFiles, services: Services) -> Plan:
    prompt = planner_prompt(spec)
    if spec.policy.tailors_prompts and services.profile("planner").gets_short_jobs:
        request = ModelRequest("planner", replace(prompt, instructions="short-planner"))
        return services.caller.ask_and_accept(ShortPlan, request, partial(plan_from, spec=spec))
    schema = schema_for(spec, ["kind", "interface", "needs_network", "parts", "specified_in"])
    request = ModelRequest("planner", prompt, schema, desk=as_it_came(given, spec))
    # Its clauses repeat the goal and any document that is too long for its preview.
    unseen = sum(len(text_of(given[one.path])) for one in spec.inputs if _is_long_document(one))
    request = replace(request, reply_cap=min(max(USUAL_REPLY_CAP, (len(spec.goal) + unseen) // 2), LARGEST_REPLY_CAP))

    def accepted(plan: Plan) -> Plan:
        check_publishable(plan, given, spec.goal)
        return accepted_plan(plan, replace(spec, specification=_specification(plan, given, spec)))

    return services.caller.ask_and_accept(Plan, request, accepted)


def _is_long_document(file: InputFile) -> bool:
    return "…" in file.preview and (is_prose(file.path) or file.path.lower().endswith((".pdf", ".txt")))


def _specification(plan: Plan, given: ProjectFiles, spec: Spec) -> str:
    named = [file.path for file in spec.inputs if file.path in paths_inside(plan.specified_in)]
    return storable("\n\n".join(text_of(given[path]) for path in named))


def _another_candidate(state: RunState, services: Services) -> Update:
    """Without a new draft the last one runs again, and counts as the copy that it is."""
    drafts = state.spare_drafts
    if not drafts:
        wanted = state.spec.most_drafts - len(state.attempts)
        try:
            drafts = Drafter(services.caller, state.spec, HOT).drafts(services.files(state.project), wanted)
        except (NoUsableReply, OutOfTokens, GaveUp):
            return {"warnings": state.warned("The coder gave fewer drafts than it was asked for.")}
    return {"project": drafts[0], "spare_drafts": drafts[1:]}


JOB = Run()
