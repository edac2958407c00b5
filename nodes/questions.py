"""The user answers the planner's questions, once, before any test or code."""

from ..services import Services
from ..state.run import RunState, Update


def questions(state: RunState, services: Services) -> Update:
    """An empty answer accepts the guess. With no answers at all nobody was there, and the guesses stay gaps."""
    from langgraph.types import interrupt  # `sage check` loads every node, but no LangGraph

    assert state.plan is not None
    given = interrupt({"questions": state.plan.questions, "answer_with": '{"answers": [...]}'})["answers"]
    answers = dict(zip(state.plan.questions, given, strict=False))
    update: Update = {"may_ask": False, "answers": answers}
    if not any(answers.values()):
        return update | {"plan": state.plan.given(answers)}
    hints = [f'To "{question}" I answer: {answer or "Yes."}' for question, answer in answers.items()]
    return update | {"plan": None, "criteria": state.criteria_before_plan, "hints": [*state.hints, *hints]}
