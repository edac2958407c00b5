"""The loop's nodes and edges, as data. graph/build.py makes the LangGraph of them, and `walk` follows them without."""

from collections.abc import Callable, Iterator, Sequence

from ..nodes.analyser import analyser
from ..nodes.challenger import challenger
from ..nodes.coder import coder
from ..nodes.confirm import confirm
from ..nodes.deliver import deliver
from ..nodes.feedback import feedback
from ..nodes.intake import intake
from ..nodes.judge import judge
from ..nodes.knowledge import knowledge
from ..nodes.planner import planner
from ..nodes.questions import questions
from ..nodes.review import review
from ..nodes.sandbox import sandbox
from ..nodes.tester import tester
from ..nodes.tools import tools
from ..nodes.upgrader import upgrader
from ..nodes.validator import validator
from ..state.run import RunState
from . import routes
from .steps import Node, Provide, as_step

END = "__end__"
Route = Callable[[RunState], str | Sequence[str]]

# Each node, and what follows it. Checkpoints hold these names, so they never change, whatever the functions are called.
LOOP: dict[str, tuple[Node, str | Route]] = {
    "planner": (planner, routes.after_planner),
    "questions": (questions, routes.after_questions),
    "tester": (tester, routes.after_tester),
    "review": (review, routes.after_review),
    "intake": (intake, "sandbox"),
    "upgrader": (upgrader, routes.after_upgrader),
    "coder": (coder, routes.after_coder),
    "sandbox": (sandbox, "validator"),
    "validator": (validator, routes.after_validator),
    "judge": (judge, routes.after_judge),
    "challenger": (challenger, routes.after_challenger),
    "analyser": (analyser, routes.after_analyser),
    "feedback": (feedback, routes.after_feedback),
    "confirm": (confirm, routes.after_confirm),
    "knowledge": (knowledge, "deliver"),
    "deliver": (deliver, END),
    "tools": (tools, routes.after_tools),
}


def walk(state: RunState, provide: Provide) -> Iterator[RunState]:
    """The state after each further step, for a run that needs no pauses or parallel branches."""
    while (name := _following(state)) != END:
        state = RunState.model_validate(dict(state) | as_step(name, LOOP[name][0], provide)(state))
        yield state


def _following(state: RunState) -> str:
    then = LOOP[state.node][1] if state.node else routes.at_start
    following = then if isinstance(then, str) else then(state)
    (name,) = [following] if isinstance(following, str) else following
    return name
