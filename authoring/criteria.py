"""Which of a plan's criteria bind."""

from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from ..judging.criteria import distinct, expectations
from ..state.attempt import Criterion
from ..state.options import Options
from ..state.replies import Plan
from . import goal as stated


def criteria_for(
    plan: Plan, goal: str, options: Options, inputs: Collection[str], kept: Iterable[Criterion] = ()
) -> list[Criterion]:
    """The user's expectations and those `kept` always bind; the oracle says how far the planner's do."""
    criteria = [*expectations(options.expect_files, options.expect_output), *kept]
    artifacts = [path for path in plan.success_criteria.artifacts if path not in inputs]
    markers = plan.success_criteria.stdout_markers
    # A command of the user's replaces `python <entry_point>`, which is what the goal and the plan describe.
    if options.chosen_oracle == "grounded" and not options.command:
        criteria += _grounded(artifacts, markers, goal, inputs)
    if options.chosen_oracle != "exit-code":
        criteria += expectations(artifacts, markers, binding=options.chosen_oracle == "criteria")
    return distinct(criteria)


def _grounded(artifacts: list[str], markers: list[str], goal: str, inputs: Collection[str]) -> list[Criterion]:
    quotes = stated.quoted_text(goal)
    files = [path for path in artifacts if stated.names_file(goal, path)]
    placed = {PurePosixPath(path).name for path in files}
    files += [path for path in stated.stated_outputs(goal) if path not in inputs and path not in placed]
    text = [m for m in markers if stated.is_literal(m) and any(m.strip() in quote for quote in quotes)]
    criteria = expectations(files, [*map(str.strip, text), *stated.stated_prints(goal)])
    if stated.asks_to_print(goal) and not any(criterion.kind == "output" for criterion in criteria):
        criteria.append(Criterion(kind="any-output"))
    return criteria
