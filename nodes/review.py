"""The user approves, edits or rejects the plan."""

from typing import Literal

from langgraph.types import interrupt
from pydantic import BaseModel

from ..authoring.criteria import criteria_for
from ..authoring.plans import validated
from ..state.replies import Plan
from ..state.run import RunState, Update
from .services import Services


class Decision(BaseModel):
    action: Literal["approve", "edit", "reject"]
    plan: Plan | None = None
    """The edited plan."""


def review(state: RunState, services: Services) -> Update:
    """A node of its own, because an interrupted node starts again from its first line."""
    assert state.plan is not None
    question = {
        "plan": state.plan.model_dump(mode="json"),
        "answer_with": '{"action": "approve|edit|reject", "plan": ...}',
    }
    decision = Decision.model_validate(interrupt(question))
    if decision.action == "reject":
        return {"stop_reason": "plan_rejected"}
    if decision.plan is None:
        return {}
    plan = validated(decision.plan, state.spec)
    return {"plan": plan, "criteria": criteria_for(plan, state.goal, state.options, state.protected)}
