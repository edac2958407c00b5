"""A model reads the goal, and only what it can quote binds."""

import pytest
from support.acceptance import TEST_IS_WRONG, outcomes
from support.projects import build
from support.scripted import code, plan

from sagecode.authoring.criteria import criteria_for
from sagecode.state.options import Options
from sagecode.state.replies import Plan


@pytest.mark.parametrize(
    ("goal", "artifacts", "markers", "binding"),
    [
        ("Plot y = x^2 and save it as plot.png.", ["plot.png", "extra.png"], [], ["plot.png"]),
        ("Speichere die Summe in out/summe.txt", ["out/summe.txt"], [], ["out/summe.txt"]),
        ("Write a program that reads data.csv", ["a.csv"], [], []),
        ('Add them up and print "All done."', [], ["All done.", "Add"], ["All done."]),
        ('Print "Total: <n>"', [], ["Total: <n>", "Total:"], ["Total:"]),
        ('For a missing file, print "No such file" to stderr', [], [], []),
    ],
)
def test_what_the_planner_lists_binds_if_the_goal_has_it(goal, artifacts, markers, binding):
    criteria = criteria_for(Plan(**plan(artifacts=artifacts, markers=markers)), goal, Options(), [])
    assert [criterion.subject for criterion in criteria if criterion.binding] == binding


def test_the_judge_withdraws_a_misreading_of_the_goal(sage, endpoint):
    endpoint.script(planner=plan(markers=["No such file"]), coder=code("print(3)"), judge=TEST_IS_WRONG)
    ran = build(sage, goal='Count the lines. For a missing file, print "No such file" to stderr')
    assert ran.code == 0
    assert outcomes(ran, "goal") == {'prints "No such file"': "withdrawn"}
    assert sage("check", "out").code == 0


def test_the_users_own_expectation_is_never_disputed(sage, endpoint):
    endpoint.script(planner=plan(markers=["Done"]), coder=code("print(3)"), judge=TEST_IS_WRONG)
    ran = build(sage, "--expect-output", "Done", "--max-iterations", "1", goal='Print "Done"')
    assert ran.code == 1
    assert endpoint.asked("judge") == []


def test_a_label_from_the_goal_is_no_test_of_a_value(sage, endpoint):
    endpoint.script(planner=plan(markers=["Total:"]), coder=code("print('Total:', 3)"))
    assert build(sage, goal='Print "Total:" and the sum').json["assurance"] == "ran"
    assert sage("check", "out", "--json").json["assurance"] == "ran"
