"""Arbitrary histories of attempts, whose order of merit is known without asking SAGE's own ranking."""

from hypothesis import settings
from hypothesis import strategies as st

from sagecode.state.attempt import Attempt, Repair
from sagecode.state.check import Check, Criterion
from sagecode.state.execution import Execution, TestCounts
from sagecode.state.project import Environment, Project
from sagecode.state.replies import FeedbackResult

# From the worst to the best: the stage, tests passed, criteria met out of two, and how far it ran.
# Each gains in one respect, and most lose in the respects that count for less.
OUTCOMES = [
    ("install", 0, 0, 0),
    ("compile", 0, 0, 0),
    ("run", 0, 0, -1),
    ("run", 0, 0, 2),
    ("run", 0, 1, -2),
    ("run", 1, 0, -2),
    ("run", 2, 2, 2),
    ("finished", 0, 0, 0),
    ("finished", 0, 1, 0),
    ("finished", 2, 0, 0),
    ("finished", 0, 2, 0),
]
PASSING = len(OUTCOMES) - 1

seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)


def merit(attempt):
    """Its place in OUTCOMES."""
    met = sum(check.met for check in attempt.checks)
    return OUTCOMES.index((attempt.stage, attempt.execution.tests.passed, met, attempt.reach))


def attempt_with(merit, **fields):
    stage, tests, met, reach = OUTCOMES[merit]
    return Attempt(
        environment=Environment(),
        stage=stage,
        execution=Execution(exit_code=int(stage != "finished"), tests=TestCounts(passed=tests)),
        checks=[Check(criterion=Criterion(kind="output"), met=index < met) for index in range(2)],
        reach=reach,
        **fields,
    )


@st.composite
def histories(draw, origins=("model", "rule", "lesson")):
    """A draft and its repairs. A repair may be rejected, and a pass may be followed by a confirming run that fails."""
    any_merit = st.integers(0, PASSING) | st.just(PASSING)
    attempts = []
    for _ in range(draw(st.integers(1, 8))):
        number = len(attempts) + 1
        project = Project(files={"main.py": str(number)})
        repair, rejected = None, ""
        if attempts:
            origin = draw(st.sampled_from(origins))
            repair = Repair(origin=origin, base=1, result=FeedbackResult(root_cause=""))
            rejected = draw(st.sampled_from(["", "", "it changes the results"]))
        attempts.append(attempt_with(draw(any_merit), number=number, project=project, repair=repair, rejected=rejected))
        if attempts[-1].passed and draw(st.booleans()):
            failing = draw(st.integers(0, PASSING - 1))
            attempts.append(attempt_with(failing, number=number + 1, project=project, repair=repair, confirmation=True))
    return attempts
