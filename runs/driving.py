"""A stored run in LangGraph, which takes a second to import."""

from collections.abc import Callable
from typing import Any

from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from ..graph.build import build, interruptible
from ..graph.steps import Provide
from ..graph.studio import served_services
from ..state.run import RunState
from ..store.checkpoints import Saver, thread
from ..store.runs import StoredRun


def drive(run: StoredRun, provide: Provide, ask: Callable[[RunState], dict[str, Any] | None]) -> RunState:
    """To its end, or to a pause at which `ask` gives no reply."""
    graph = _graph(run, provide)
    with interruptible(thread(run.id)) as config:
        snapshot = graph.get_state(config)
        if not snapshot.interrupts:
            start = None if snapshot.created_at else run.start().model_dump(mode="json")
            graph.invoke(start, config, durability="sync")
        while (snapshot := graph.get_state(config)).interrupts:
            state = RunState.model_validate(snapshot.values)
            state.status = "waiting"
            state.stop_reason = "awaiting_answers" if state.awaits_answers else "awaiting_review"
            if (reply := ask(state)) is None:
                return state
            graph.invoke(Command(resume=reply), config, durability="sync")
    return RunState.model_validate(snapshot.values)


def latest_state(run: StoredRun) -> RunState | None:
    """With what a node wrote just before a crash."""
    values = _graph(run).get_state(thread(run.id)).values
    return RunState.model_validate(values) if values else None


def go_on_from(state: RunState, run: StoredRun) -> None:
    """An early draft is asked for again, and comes from the journal unless the request has changed."""
    values = state.model_copy(update={"early_turns": []}).model_dump(mode="json")
    _graph(run).update_state(thread(run.id), values, as_node=state.node or "__start__")


def _graph(run: StoredRun, provide: Provide = served_services) -> CompiledStateGraph[RunState, None, Any, Any]:
    return build(provide).compile(Saver(run))
