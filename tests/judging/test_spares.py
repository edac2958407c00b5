"""A package that the plan or the goal names stays if the program needs it, imported or not."""

from pathlib import Path

import pytest
from support.projects import build
from support.scripted import code, plan

INDIRECT = "import importlib\nprint(importlib.import_module('tab' + 'ulate').tabulate([[1]]))"


@pytest.mark.slow
@pytest.mark.parametrize(("goal", "planned"), [("Show a table", ["six", "tabulate"]), ("Use tabulate and six", [])])
def test_what_is_needed_stays_and_what_is_not_goes(sage, endpoint, goal, planned):
    endpoint.script(planner=plan(requirements=planned), coder=code(INDIRECT))
    ran = build(sage, "--without", "tests", "--without", "rules", "--max-iterations", "1", goal=goal)
    assert ran.code == 0
    assert [line.partition("==")[0] for line in Path("out/requirements.txt").read_text().split()] == ["tabulate"]


def test_a_failure_that_no_package_mends_adds_none(sage, endpoint):
    endpoint.script(planner=plan(requirements=["six"]), coder=code("print(1 / 0)"))
    assert build(sage, "--without", "tests", "--max-iterations", "1").code == 1
    assert Path("out/requirements.txt").read_text() == ""
