"""Plan: choose one repair, from the first of the policy's repairers that has one."""

from contextlib import suppress

from ..judging.hazards import wants_hardening
from ..llm.caller import OutOfTokens
from ..llm.request import RequestRefused
from ..services import Services
from ..state.run import RunState, Update
from .repairers import REPAIRERS, Turn


def feedback(state: RunState, services: Services) -> Update:
    turn = Turn(state, services)
    if turn.base.passed:
        return _harden(turn)
    proposals = (REPAIRERS[name](turn) for name in state.options.policy.repairers)
    update = next(filter(None, proposals), None) or {"stop_reason": turn.stop_reason}
    return update | {"references": turn.state.references}


def _harden(turn: Turn) -> Update:
    """Whatever goes wrong here, the attempt that passed is still delivered."""
    state = turn.state
    if wants_hardening(turn.base, state.spec, state.history) and not state.out_of_iterations:
        with suppress(OutOfTokens, RequestRefused):
            return turn.ask_the_model("plain", [])
    return {"stop_reason": "verified"}
