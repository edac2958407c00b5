"""The plan that a tiny model is asked for: a third as long, and without the prose that it would get wrong."""

import keyword
from typing import Literal

from pydantic import BaseModel, Field

from ..source.quotes import has_words
from ..state.options import KindName
from ..state.replies import Plan, PlannedFile, SuccessCriteria
from ..state.spec import Spec
from .plans import accepted_plan

_MOST_FUNCTIONS = 12


class ShortPlan(BaseModel):
    """Its lists are bounded, since such a model may repeat itself without end."""

    kind: Literal[KindName, "functions"] = "script"
    files: list[str] = Field(max_length=12)
    requirements: list[str] = Field([], max_length=8)
    outputs: list[str] = Field([], max_length=8)
    functions: list[str] = Field([], max_length=_MOST_FUNCTIONS)
    prints: bool = False


def plan_from(short: ShortPlan, spec: Spec) -> Plan:
    """Raises ValueError."""
    plan = Plan(
        kind="script" if short.kind == "functions" else short.kind,
        files=[PlannedFile(path=path) for path in short.files],
        requirements=short.requirements,
        success_criteria=SuccessCriteria(artifacts=short.outputs),
    )
    plan = accepted_plan(plan, spec)
    # A full list may have been cut short, and the coder would never hear of the rest.
    lists_all = len(set(short.functions)) < _MOST_FUNCTIONS
    only_defines = short.kind == "functions" and lists_all and not (short.prints or short.outputs)
    is_one_module = only_defines and plan.kind == "script" and len(plan.files) == 1
    if not is_one_module or not _is_name(plan.entry_point.removesuffix(".py")) or spec.inputs or spec.command:
        return plan
    named = [name for name in dict.fromkeys(short.functions) if _is_name(name) and has_words(spec.goal, name)]
    return plan.model_copy(update={"functions": named})


def _is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)
