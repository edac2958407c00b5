"""Carry out the tool calls of the latest turn, for the node that waits for them."""

from dataclasses import replace

from ..services import Services
from ..state.run import RunState, Update
from ..tools.workbench import Workbench


def tools(state: RunState, services: Services) -> Update:
    assert state.conversation is not None
    *earlier, turn = state.conversation.turns
    assert turn.desk is not None
    monitor = services.monitor(state)
    if state.awaits_draft:
        monitor = replace(monitor, spec=monitor.spec.for_first_draft())
    bench = Workbench(turn.desk, services.blobs, monitor, services.mask_for(state))
    results = [bench.result_of(call) for call in turn.call.tool_calls]
    turn = turn.model_copy(update={"results": results, "desk": bench.desk})
    return {"conversation": state.conversation.model_copy(update={"turns": [*earlier, turn]})}
