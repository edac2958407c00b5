"""A goal becomes a plan."""

from ..services import Services
from ..state.run import RunState, Update


def planner(state: RunState, services: Services) -> Update:
    update = state.job.plan(state, services)
    return update | {"plan": update["plan"].given(state.answers), "criteria_before_plan": state.criteria}
