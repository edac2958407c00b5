"""The user approves, edits or rejects the plan and its tests."""

from typing import Literal

from langgraph.types import interrupt
from pydantic import BaseModel

from ..authoring.criteria import criteria_for
from ..authoring.plans import validated
from ..authoring.tester import edited_suite
from ..kinds.catalogue import KINDS
from ..state.replies import Plan
from ..state.run import RunState, Update
from ..state.suite import Suite
from .services import Services


class Decision(BaseModel):
    action: Literal["approve", "edit", "reject"]
    plan: Plan | None = None
    """The edited plan."""
    tests: dict[str, str] | None = None
    """The edited tests, all of them, by path."""


def review(state: RunState, services: Services) -> Update:
    """A node of its own, because an interrupted node starts again from its first line."""
    assert state.plan is not None
    question = {
        "plan": state.plan.model_dump(mode="json"),
        "tests": state.suite.files,
        "answer_with": '{"action": "approve|edit|reject", "plan": ..., "tests": ...}',
    }
    decision = Decision.model_validate(interrupt(question))
    if decision.action == "reject":
        return {"stop_reason": "plan_rejected"}
    plan = (
        state.plan if decision.plan is None else KINDS[decision.plan.kind].planned(validated(decision.plan, state.spec))
    )
    suite = state.suite if decision.tests is None else edited_suite(state.suite, decision.tests)
    is_used_otherwise = (plan.kind, plan.interface) != (state.plan.kind, state.plan.interface)
    if is_used_otherwise and suite.files == state.suite.files and state.spec.has_tester:
        suite = Suite(pending=True)  # they were written for the old interface
    update: Update = {"reviewed": True, "suite": suite}
    if decision.plan is not None:
        update |= services.stop_if_impossible(plan.kind) | {
            "plan": plan,
            "kind": plan.kind,
            "criteria": criteria_for(plan, state.goal, state.options, state.protected),
        }
    return update
