"""Every branch of the loop, as a pure function of the state."""

from collections.abc import Sequence
from typing import Literal, cast

from ..judging.candidates import wants_another
from ..judging.challenging import wants_a_challenge
from ..judging.disputes import next_hearing
from ..judging.hazards import wants_hardening
from ..judging.ranking import current
from ..state.run import RunState

Asker = Literal["planner", "tester", "coder", "judge", "challenger", "feedback"]
"""The nodes that ask a model. Each goes to the tools and back, for as long as its model calls any."""


def after_tools(state: RunState) -> Asker:
    assert state.conversation is not None
    return cast(Asker, state.conversation.node)


def waits_for_tools(node: str, state: RunState) -> bool:
    return state.conversation is not None and state.conversation.node == node


def at_start(state: RunState) -> Literal["planner", "intake"]:
    return "planner" if state.job.from_scratch else "intake"


def after_planner(state: RunState) -> Sequence[Literal["questions", "tester", "review", "coder", "confirm"]]:
    if state.stop_reason:
        return ["confirm"]
    return ["questions"] if state.awaits_answers else _once_planned(state)


def after_questions(state: RunState) -> Sequence[Literal["planner", "tester", "review", "coder"]]:
    """An answer that differs from the guess has done away with the plan."""
    return _once_planned(state) if state.plan else ["planner"]


def _once_planned(state: RunState) -> list[Literal["tester", "review", "coder"]]:
    if state.drafts_beside_the_tester:
        return ["tester", "coder"]
    return ["tester" if state.suite.pending else _towards_the_draft(state)]


def after_tester(
    state: RunState,
) -> Literal["judge", "review", "coder", "sandbox", "analyser", "challenger", "confirm"]:
    """A described bug now has a failing test, and goes on like any failure."""
    if state.stop_reason:
        return "confirm"
    if _is_in_dispute(state) and state.repair is None:
        return "judge"
    if state.awaits_draft:
        return _towards_the_draft(state)
    return "sandbox" if state.repair or not state.attempts else _stop_or_repair(state)


def after_review(state: RunState) -> Literal["tester", "coder", "confirm"]:
    if state.stop_reason:
        return "confirm"
    return "tester" if state.suite.pending else "coder"


def after_coder(state: RunState) -> list[Literal["sandbox", "tester", "feedback", "confirm"]]:
    """A refused repair is never run. A benchmark's arm is forked with a draft, and may still need its tests."""
    if state.stop_reason:
        return ["confirm"]
    if state.drafts_beside_the_tester:
        return []  # the tester's branch goes on for both
    if state.refused:
        return ["feedback"]
    return ["tester" if state.suite.pending else "sandbox"]


def after_validator(
    state: RunState,
) -> Literal["confirm", "analyser", "challenger", "judge", "coder", "planner", "tester", "upgrader", "deliver"]:
    """A change is planned, a described bug reproduced, or an upgrade begun, once the project as it came has run."""
    if len(state.attempts) == 1 and (node := state.job.after_baseline(state)):
        return node
    if state.suite.awaits_tester:
        return "tester"
    if wants_another(state.spec, state.history):
        return "coder"
    return "judge" if _is_in_dispute(state) else _stop_or_repair(state)


def after_upgrader(state: RunState) -> Literal["sandbox", "confirm"]:
    return "confirm" if state.stop_reason else "sandbox"


def after_judge(state: RunState) -> Literal["tester", "coder", "confirm", "analyser", "challenger"]:
    if state.suite.awaits_tester:
        return "tester"
    return "coder" if state.awaits_draft else _stop_or_repair(state)


def after_challenger(state: RunState) -> Literal["tester", "analyser", "confirm"]:
    return "tester" if state.challenge.turn == "tester" else _once_challenged(state)


def after_analyser(state: RunState) -> Literal["feedback", "confirm", "deliver"]:
    if not state.job.delivers:
        return "deliver"
    return "confirm" if state.stop_reason else "feedback"


def after_feedback(state: RunState) -> Literal["coder", "feedback", "judge", "confirm"]:
    """An unusable reply has cost an iteration, and leaves nothing to apply."""
    if state.stop_reason:
        return "confirm"
    if state.refused:
        return "judge" if state.suite.objections and _is_in_dispute(state) else "feedback"
    return "coder"


def after_confirm(
    state: RunState,
) -> Sequence[Literal["judge", "analyser", "confirm", "knowledge", "tester", "review", "coder"]]:
    """A pass that did not repeat is a failure like any other."""
    if state.kept and state.awaits_draft:
        return _once_planned(state)
    if state.delivery is not None or state.awaits_draft:
        return ["knowledge"]
    if _is_in_dispute(state):
        return ["judge"]
    return ["confirm" if current(state.attempts, state.options).passed else "analyser"]


def _towards_the_draft(state: RunState) -> Literal["review", "coder"]:
    return "review" if state.options.review and not state.reviewed else "coder"


def _is_in_dispute(state: RunState) -> bool:
    return bool(next_hearing(state.spec, state.history))


def _stop_or_repair(state: RunState) -> Literal["confirm", "analyser", "challenger"]:
    """The stopping rule: success, or a spent budget."""
    best = current(state.attempts, state.options)
    return "challenger" if wants_a_challenge(best, state.challenge, state.spec) else _once_challenged(state)


def _once_challenged(state: RunState) -> Literal["confirm", "analyser"]:
    best = current(state.attempts, state.options)
    if wants_hardening(best, state.spec, state.history) and not state.out_of_iterations:
        return "analyser"
    return "confirm" if best.passed or _nothing_left_to_try(state) else "analyser"


def _nothing_left_to_try(state: RunState) -> bool:
    """Repairs that need no model have a cap of their own, which feedback keeps."""
    return state.out_of_iterations and not state.options.policy.repairs_without_a_model


def reentry(state: RunState) -> str:
    """The node after which a stopped run goes on, once it has a larger budget, a hint or another model."""
    if state.repair is not None:
        return "feedback"
    if state.awaits_draft and state.plan is not None:
        return "planner"
    return "validator" if state.attempts else "__start__"
