"""The user approves, edits or rejects the plan and its tests."""

import re
from pathlib import PurePosixPath
from typing import Literal

from pydantic import BaseModel

from ..authoring.criteria import criteria_for
from ..authoring.plans import added_criteria, edited_plan
from ..authoring.tester import edited_suite
from ..services import Services
from ..state.options import Options
from ..state.replies import Plan, SuccessCriteria
from ..state.requirements import is_suggestible
from ..state.run import RunState, Update
from ..state.suite import Suite


class Decision(BaseModel):
    action: Literal["approve", "edit", "reject"]
    plan: Plan | None = None
    """The edited plan."""
    tests: dict[str, str] | None = None
    """The edited tests, all of them, by path."""


def review(state: RunState, services: Services) -> Update:
    """A node of its own, because an interrupted node starts again from its first line."""
    from langgraph.types import interrupt  # `sage check` loads every node, but no LangGraph

    assert state.plan is not None
    question = {
        "plan": state.plan.model_dump(mode="json"),
        "tests": state.suite.files,
        "answer_with": '{"action": "approve|edit|reject", "plan": ..., "tests": ...}',
    }
    decision = Decision.model_validate(interrupt(question))
    if decision.action == "reject":
        return {"stop_reason": "plan_rejected"}
    plan = state.plan if decision.plan is None else edited_plan(decision.plan, state.spec)
    suite = state.suite if decision.tests is None else edited_suite(state.suite, decision.tests)
    reworded = _reworded(plan, state.plan)
    are_outdated = bool(reworded) or _outdates_the_tests(plan, state.plan, suite)
    if are_outdated and suite.files == state.suite.files and state.spec.has_tester:
        suite = Suite(pending=True)
    update: Update = {"reviewed": True, "suite": suite, "hints": [*state.hints, *reworded]}
    if decision.plan is not None:
        options = _expecting(added_criteria(plan, state.plan), state.options)
        update |= services.stop_if_impossible(plan.kind) | {
            "plan": _with_interface_for_its_entry(plan, state.plan),
            "kind": plan.kind,
            "options": options,
            "reviewed_requirements": [
                text for text in plan.requirements if text not in state.plan.requirements and is_suggestible(text)
            ],
            "criteria": criteria_for(plan, state.goal, options, state.protected),
        }
    return update


def _reworded(edited: Plan, plan: Plan) -> list[str]:
    """What the user wrote into the plan. As hints, these words reach every role whole, the tester and the judge too."""
    planned = {plan.description, *(file.purpose for file in plan.files), ""}
    purposes = [f"The purpose of {file.path}: {file.purpose}" for file in edited.files if file.purpose not in planned]
    return purposes if edited.description in planned else [edited.description, *purposes]


def _outdates_the_tests(edited: Plan, plan: Plan, suite: Suite) -> bool:
    is_gone = plan.entry_point not in ("", *(file.path for file in edited.files))
    name = rf"\b{re.escape(PurePosixPath(plan.entry_point).stem)}\b"
    uses_the_old_name = is_gone and any(re.search(name, source) for source in suite.files.values())
    read_by_the_tester = {"kind", "interface", "clauses", "assumptions", "questions"}
    return uses_the_old_name or any(getattr(edited, name) != getattr(plan, name) for name in read_by_the_tester)


def _with_interface_for_its_entry(edited: Plan, plan: Plan) -> Plan:
    if not edited.entry_point or plan.entry_point in ("", *(file.path for file in edited.files)):
        return edited
    name = rf"(?<![\w/]){re.escape(plan.entry_point)}\b"
    return edited.model_copy(update={"interface": re.sub(name, lambda _: edited.entry_point, edited.interface)})


def _expecting(added: SuccessCriteria, options: Options) -> Options:
    """What the user adds binds as their other expectations do."""
    files, output = [*options.expect_files, *added.artifacts], [*options.expect_output, *added.stdout_markers]
    return options.model_copy(update={"expect_files": files, "expect_output": output})
