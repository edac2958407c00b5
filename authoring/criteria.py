"""Which of a plan's criteria bind."""

from collections.abc import Collection, Iterable

from ..judging.criteria import distinct, expectations, users_expectations
from ..kinds.catalogue import KINDS
from ..source.quotes import is_quoted, names_file
from ..state.check import Criterion
from ..state.options import Options
from ..state.replies import Plan

_TEMPLATE_SIGNS = set("<{")


def criteria_for(
    plan: Plan, goal: str, options: Options, inputs: Collection[str], kept: Iterable[Criterion] = ()
) -> list[Criterion]:
    """The user's expectations and those `kept` always bind; the oracle says how far the planner's do."""
    criteria = [*users_expectations(options), *kept]
    artifacts = [path for path in plan.success_criteria.artifacts if path not in inputs]
    markers = plan.success_criteria.stdout_markers
    # A command of the user's replaces `python <entry_point>`, which is what the goal and the plan describe.
    # So does the smoke check of a kind whose results come only from being used.
    if not KINDS[plan.kind].delivers_output:
        return distinct(criteria)
    if options.policy.oracle == "grounded" and not options.command:
        named = [path for path in artifacts if names_file(goal, path)]
        quoted = [text.strip() for text in markers if is_quoted(text, goal) and _TEMPLATE_SIGNS.isdisjoint(text)]
        criteria += expectations(named, quoted, "goal", disputable=options.policy.finds_tests)
    if options.policy.oracle != "exit-code":
        criteria += expectations(artifacts, markers, "goal", binding=options.policy.oracle == "criteria")
    return distinct(criteria)
