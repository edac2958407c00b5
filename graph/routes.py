"""Every branch of the loop, as a pure function of the state."""

from typing import Literal

from ..state.run import RunState


def at_start(state: RunState) -> Literal["planner", "intake"]:
    return "planner" if state.generated else "intake"


def after_planner(state: RunState) -> Literal["review", "coder", "confirm"]:
    if state.stop_reason:
        return "confirm"
    return "review" if state.options.review else "coder"


def after_review(state: RunState) -> Literal["coder", "confirm"]:
    return "confirm" if state.stop_reason else "coder"


def after_coder(state: RunState) -> Literal["sandbox", "feedback", "confirm"]:
    """A refused repair is never run."""
    if state.stop_reason:
        return "confirm"
    return "feedback" if state.refused else "sandbox"


def after_validator(state: RunState) -> Literal["confirm", "analyser", "planner"]:
    """Stop on success or when the budget is spent; otherwise repair. A change is planned once its baseline has run."""
    if state.awaits_draft:
        return "planner"
    return "confirm" if state.latest.passed or _nothing_left_to_try(state) else "analyser"


def after_analyser(state: RunState) -> Literal["feedback", "confirm"]:
    return "confirm" if state.stop_reason else "feedback"


def after_feedback(state: RunState) -> Literal["coder", "feedback", "confirm"]:
    """An unusable reply has cost an iteration, and leaves nothing to apply."""
    if state.stop_reason:
        return "confirm"
    return "feedback" if state.refused else "coder"


def after_confirm(state: RunState) -> Literal["analyser", "knowledge"]:
    """A pass that did not repeat is a failure like any other."""
    return "analyser" if state.delivery is None and not state.awaits_draft else "knowledge"


def _nothing_left_to_try(state: RunState) -> bool:
    """Repairs that need no model have a cap of their own, which feedback keeps."""
    uses = state.options.uses
    return state.out_of_iterations and not (uses("rules") or uses("lessons") or uses("older-releases"))


def reentry(state: RunState) -> str:
    """The node after which a stopped run goes on, once it has a larger budget, a hint or another model."""
    if state.repair is not None:
        return "feedback"
    if state.awaits_draft and state.plan is not None:
        return "planner"
    return "validator" if state.attempts else "__start__"
