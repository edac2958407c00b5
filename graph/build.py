"""The loop."""

from typing import Any

from langgraph.graph import END, START, StateGraph

from ..nodes.analyser import analyser
from ..nodes.coder import coder
from ..nodes.confirm import confirm
from ..nodes.deliver import deliver
from ..nodes.feedback import feedback
from ..nodes.head_start import drafting_meanwhile
from ..nodes.intake import intake
from ..nodes.judge import judge
from ..nodes.knowledge import knowledge
from ..nodes.planner import planner
from ..nodes.review import review
from ..nodes.sandbox import installing_for_tests, sandbox
from ..nodes.services import Services
from ..nodes.tester import tester
from ..nodes.upgrader import upgrader
from ..nodes.validator import validator
from ..state.run import GraphInput, GraphOutput, RunState, Update
from . import routes
from .steps import Node, Provide, as_step
from .studio import served_services


def _tester(state: RunState, services: Services) -> Update:
    with installing_for_tests(state, services), drafting_meanwhile(state, services):
        return tester(state, services)


def _coder(state: RunState, services: Services) -> Update:
    with installing_for_tests(state, services):
        return coder(state, services)


# Checkpoints hold these names, so they never change, whatever the functions are called.
NODES: dict[str, Node] = {
    "planner": planner,
    "tester": _tester,
    "review": review,
    "intake": intake,
    "upgrader": upgrader,
    "coder": _coder,
    "sandbox": sandbox,
    "validator": validator,
    "judge": judge,
    "analyser": analyser,
    "feedback": feedback,
    "confirm": confirm,
    "knowledge": knowledge,
    "deliver": deliver,
}


def build(
    provide: Provide, input_schema: type[GraphInput | RunState] = RunState
) -> StateGraph[RunState, None, Any, GraphOutput]:
    loop = StateGraph(RunState, input_schema=input_schema, output_schema=GraphOutput)
    for name, node in NODES.items():
        loop.add_node(name, as_step(name, node, provide))
    loop.add_conditional_edges(START, routes.at_start)
    loop.add_conditional_edges("planner", routes.after_planner)
    loop.add_conditional_edges("tester", routes.after_tester)
    loop.add_conditional_edges("review", routes.after_review)
    loop.add_edge("intake", "sandbox")
    loop.add_conditional_edges("upgrader", routes.after_upgrader)
    loop.add_conditional_edges("coder", routes.after_coder)
    loop.add_edge("sandbox", "validator")
    loop.add_conditional_edges("validator", routes.after_validator)
    loop.add_conditional_edges("judge", routes.after_judge)
    loop.add_conditional_edges("analyser", routes.after_analyser)
    loop.add_conditional_edges("feedback", routes.after_feedback)
    loop.add_conditional_edges("confirm", routes.after_confirm)
    loop.add_edge("knowledge", "deliver")
    loop.add_edge("deliver", END)
    return loop


# With no checkpointer, because the Studio server brings its own and refuses a graph that has one.
graph = build(served_services, GraphInput).compile(name="sage")
