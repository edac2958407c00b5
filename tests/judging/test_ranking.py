"""The controller's pure functions, over arbitrary histories."""

from hypothesis import given, settings
from hypothesis import strategies as st

from sagecode.judging.ranking import best, is_regression, rank, standing
from sagecode.repair.stalls import next_tactic
from sagecode.state.attempt import Attempt, Check, Criterion, Execution, Refusal, Repair, TestCounts
from sagecode.state.project import Environment, Project
from sagecode.state.replies import FeedbackResult
from sagecode.state.run import RunState

STAGES = ["install", "compile", "run", "finished"]
OUTCOMES = st.tuples(st.sampled_from(STAGES), st.integers(0, 2), st.booleans(), st.integers(-2, 2), st.booleans())
seeded = settings(derandomize=True, deadline=None, database=None)


def attempt(number, stage, tests, met, reach, rejected):
    return Attempt(
        number=number,
        project=Project(files={"main.py": str(number)}),
        environment=Environment(),
        repair=Repair(origin="model", base=1, result=FeedbackResult(root_cause="")) if number > 1 else None,
        stage=stage,
        execution=Execution(exit_code=int(stage != "finished"), tests=TestCounts(passed=tests)),
        checks=[Check(criterion=Criterion(kind="output"), met=met)],
        reach=reach,
        rejected="no" * (rejected and number > 1),
    )


def history(outcomes):
    return [attempt(number, *outcome) for number, outcome in enumerate(outcomes, 1)]


@seeded
@given(st.lists(OUTCOMES, min_size=1, max_size=8))
def test_the_best_never_gets_worse_and_is_never_a_rejected_one(outcomes):
    attempts = history(outcomes)
    leaders = [best(attempts[:count]) for count in range(1, len(attempts) + 1)]
    assert [rank(leader) for leader in leaders] == sorted(rank(leader) for leader in leaders)
    assert not any(leader.rejected for leader in leaders)
    assert leaders[-1].passed == any(one.passed for one in attempts)
    assert STAGES.index(leaders[-1].stage) == max(STAGES.index(one.stage) for one in standing(attempts))
    assert not any(is_regression(one, attempts) for one, leader in zip(attempts, leaders, strict=True) if one is leader)


@seeded
@given(st.lists(OUTCOMES, min_size=1, max_size=6), st.booleans(), st.sampled_from(["run", "fix"]))
def test_fruitless_repairs_always_come_to_a_stop(outcomes, has_strong_model, task):
    state = RunState(task=task, attempts=history(outcomes), iterations=len(outcomes))
    tactics = []
    while (tactic := next_tactic(state, has_strong_model)) != "stop" and len(tactics) < 9:
        tactics.append(tactic)
        state.refusals.append(Refusal(after=len(outcomes), origin="model", repair=None, reason=""))
        state.iterations += 1
    assert len(tactics) == len(set(tactics)) <= 4
    assert ("redraft" not in tactics or task == "run") and ("stronger" not in tactics or has_strong_model)
