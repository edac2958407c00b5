"""`sage change`: a narrow change to a project whose present behaviour is known."""

from dataclasses import replace
from functools import partial

from ..authoring.briefs import change_prompt
from ..authoring.changes import accepted_change, after_baseline, change_as_repair, remembered, still_expected
from ..authoring.criteria import criteria_for
from ..authoring.desks import as_it_came
from ..authoring.plans import schema_for
from ..judging.layout import folder_for_tests
from ..judging.timing import timed
from ..llm.request import ModelRequest
from ..services import Services
from ..state.attempt import Attempt
from ..state.paths import is_test_file
from ..state.replies import Plan
from ..state.run import Delivery, RunState, Update
from ..state.spec import Spec
from ..state.suite import Suite
from ..state.trust import RECORD_NAME
from ..workspace.files import ProjectFiles
from ..workspace.handover import read_record, renewed_companions, was_generated, with_dotenv_example
from .applying import applied
from .job import AfterBaseline, Job


class Change(Job):
    needs_words = True
    inherits_expectations = True
    only_repairs = False
    changes_behaviour = True
    plans_first_try = True
    excuses_old_failures = True
    heading = "Requested change"
    verb = "Change"

    def after_baseline(self, state: RunState) -> AfterBaseline | None:
        return "planner" if state.awaits_draft else None

    def fault_of_the_original(self, original: Attempt) -> str:
        return "the requested change has not been made"

    def plan(self, state: RunState, services: Services) -> Update:
        files = services.files(state.project)
        criteria, lapsed = remembered(state.attempt(1), state.criteria)
        spec = replace(state.spec, criteria=after_baseline(state.attempt(1), files, criteria))
        schema = schema_for(spec, ["interface", "edits_tests", "keeps_behaviour", "asks_for_speed", "replaces"])
        request = ModelRequest("planner", change_prompt(spec, files), schema, desk=as_it_came(files, spec))
        plan = services.caller.ask_and_accept(Plan, request, partial(accepted_change, spec=spec, files=files))
        plan = plan.model_copy(update={"kind": spec.kind, "examples": plan.examples if was_generated(files) else []})
        kept, warnings = still_expected(spec.criteria, plan, spec.goal)
        changes_code = not all(is_test_file(file.path) for file in plan.files)
        return {
            "plan": plan,
            "criteria": criteria_for(plan, spec.goal, spec.options, spec.protected, kept),
            "suite": Suite(pending=spec.has_tester and changes_code, folder=folder_for_tests(files)),
            "unchecked": list(dict.fromkeys([*state.unchecked, *lapsed])),
            "warnings": state.warned(*warnings),
        }

    def first_try(self, state: RunState, services: Services) -> Update:
        assert state.plan is not None
        repair = change_as_repair(state.plan, state.goal)
        return {"iterations": 1} | applied(repair, state.spec.for_first_draft(), state, services)

    def confirmed(self, best: Attempt, state: RunState, services: Services) -> Update:
        update = super().confirmed(best, state, services)
        if state.plan and state.plan.asks_for_speed and state.delivery and not best.live:
            timings = timed(best, services.files(best.project), state.plan.asks_for_speed, services.monitor(state))
            update["delivery"] = state.delivery.model_copy(update={"timings": timings})
        return update

    def companions(self, attempt: Attempt, delivery: Delivery, spec: Spec, files: ProjectFiles) -> dict[str, str]:
        if delivery.outdated is not None:  # SAGE generated the project
            return renewed_companions(attempt, delivery, spec, files)
        texts = with_dotenv_example({}, delivery, {*files, *spec.left_out})
        if RECORD_NAME in files and spec.options.command is None:
            texts[RECORD_NAME] = read_record(files[RECORD_NAME]).expecting(delivery.criteria).dumps()
        return texts


JOB = Change()
