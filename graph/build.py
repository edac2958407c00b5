"""The loop, as a LangGraph."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import Any, Literal, get_args, get_origin, get_type_hints

from langchain_core.runnables import RunnableConfig
from langgraph.graph import START, StateGraph

from ..state.run import GraphInput, GraphOutput, RunState
from ..threads import in_background
from . import routes
from .steps import Provide, as_step
from .studio import served_services
from .wiring import LOOP, Route


def build(
    provide: Provide, input_schema: type[GraphInput | RunState] = RunState
) -> StateGraph[RunState, None, Any, GraphOutput]:
    loop = StateGraph(RunState, input_schema=input_schema, output_schema=GraphOutput)
    loop.add_conditional_edges(START, routes.at_start)
    for name, (node, then) in LOOP.items():
        loop.add_node(name, as_step(name, node, provide))
        if isinstance(then, str):
            loop.add_edge(name, then)
        elif name in get_args(routes.Asker):
            loop.add_conditional_edges(name, _or_to_the_tools(name, then), [*_targets(then), "tools"])
        else:
            loop.add_conditional_edges(name, then, _targets(then))
    return loop


def _or_to_the_tools(name: str, route: Route) -> Route:
    def after(state: RunState) -> str | Sequence[str]:
        return "tools" if routes.waits_for_tools(name, state) else route(state)

    return after


def _targets(route: Route) -> list[str]:
    """From its return type: a Literal, or a list of them."""
    returned = get_type_hints(route)["return"]
    return list(get_args(returned if get_origin(returned) is Literal else get_args(returned)[0]))


@contextmanager
def interruptible(config: RunnableConfig) -> Iterator[RunnableConfig]:
    """Parallel branches run in daemon threads. LangGraph's own pool would hold up Ctrl-C until a model has answered."""
    branches: list[Future[object]] = []

    def submit(work: Callable[..., object], *args: object, **options: object) -> Future[object]:
        own = {name: value for name, value in options.items() if not name.startswith("__")}
        branches.append(in_background(partial(copy_context().run, work, *args, **own)))
        return branches[-1]

    try:
        yield {**config, "configurable": config["configurable"] | {"__pregel_runner_submit": lambda: submit}}
    except Exception:
        wait(branches)  # the other's reply is paid for, and a resumed run will use it
        raise


# With no checkpointer, because the Studio server brings its own and refuses a graph that has one.
graph = build(served_services, GraphInput).compile(name="sage")
