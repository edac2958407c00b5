"""A goal becomes a plan."""

from ..services import Services
from ..state.run import RunState, Update


def planner(state: RunState, services: Services) -> Update:
    return state.job.plan(state, services)
