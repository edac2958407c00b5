"""What happens around every node."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol

from ..llm.caller import AwaitsTools, GaveUp, NoUsableReply, OutOfTokens
from ..nodes.coder import early_draft
from ..services import Services
from ..state.conversation import Conversation
from ..state.profile import as_stored
from ..state.run import RunState, Update

Node = Callable[[RunState, Services], Update]
Provide = Callable[[RunState], AbstractContextManager[Services]]


class Step(Protocol):
    def __call__(self, state: RunState) -> Update: ...


def as_step(name: str, node: Node, provide: Provide) -> Step:
    """LangGraph saves whatever a node returns, unchecked. So each update is validated, then reduced to plain JSON."""

    def step(state: RunState) -> Update:
        if name == "coder" and state.drafts_beside_the_tester:
            with provide(state) as services:
                turns = early_draft(state, services)
            return {"early_turns": [turn.model_dump(mode="json") for turn in turns]}
        update = _fresh_start(state) if name == "planner" and state.job.from_scratch else {}
        state, began = state.model_copy(update=update), time.monotonic()
        with provide(state) as services, services.floor:
            services.observer.started(name)
            update |= {"refused": False, "by_user": "", "conversation": None} | _outcome(name, node, state, services)
            if name == "coder":
                update["early_turns"] = []
            calls = services.caller.calls
            warnings = [*update.get("warnings", state.warnings), *(text for call in calls for text in call.warnings)]
            update |= {"step": state.step + 1, "node": name}
            update["seconds"] = round(state.seconds + time.monotonic() - began, 3)
            if runs := services.executor.network_runs:
                update["network_runs"] = state.network_runs + sum(runs)
            if calls:
                update |= {"usage": services.caller.usage, "warnings": list(dict.fromkeys(warnings))}
                update |= as_stored(services.profile("tester"), services.profile("coder"))
            after = RunState.model_validate(dict(state) | update)
            services.observer.finished(services.mask_for(after).hide(after))
        return after.model_dump(mode="json", include=set(update))

    return step


def _outcome(name: str, node: Node, state: RunState, services: Services) -> Update:
    try:
        return node(state, services)
    except AwaitsTools:
        return {"conversation": Conversation(node=name, turns=services.caller.turns)}
    except GaveUp as reason:
        return {"stop_reason": "gave_up", "unmet": [f"The model gave up: {reason}"]}
    except OutOfTokens:
        return {"stop_reason": "max_tokens"}
    except NoUsableReply as error:
        return {"stop_reason": "no_usable_reply", "warnings": state.warned(str(error))}


def _fresh_start(state: RunState) -> Update:
    """In Studio, a second goal on one thread arrives on top of the first one's state."""
    start: Update = {"command": state.options.command or ""}
    return dict(RunState(goal=state.goal, options=state.options)) | start if state.plan or state.stop_reason else start
