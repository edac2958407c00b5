"""The loop builds on its best attempt, and rolls back a worse one."""

from pathlib import Path

import pytest
from support.projects import BROKEN, build
from support.scripted import code, edit, plan, repair, rewrite


@pytest.mark.parametrize(
    ("flags", "exit_code", "still_runs"),
    [(["--strategy", "paper", "--oracle", "criteria"], 1, False), (["--oracle", "criteria"], 1, True), ([], 0, True)],
)
def test_a_repair_for_a_missing_file_breaks_a_running_program_only_under_paper(
    sage, endpoint, flags, exit_code, still_runs
):
    breaking = [rewrite(f"print(6 * 7)\nopen('chart.txt', 'w').write(chart_{n})") for n in range(3)]
    endpoint.script(planner=plan(artifacts=["chart.txt"]), coder=code("print(6 * 7)"), feedback=breaking)
    assert build(sage, "--max-iterations", "3", *flags).code == exit_code
    Path("out/.sage.json").unlink()
    assert (sage("check", "out").code == 0) == still_runs


@pytest.mark.slow
def test_a_regression_is_rolled_back_and_the_next_prompt_says_what_it_broke(sage, endpoint):
    endpoint.script(
        planner=plan(),
        coder=code(BROKEN),
        feedback=[repair(edit("{'tea': 3}", "dict(tea)"), cause="Use dict"), repair(edit("'coffee'", "'tea'"))],
    )
    ran = build(sage)
    assert (ran.code, "rolled back to attempt 1" in ran.err) == (0, True)
    prompt = endpoint.asked("feedback")[1].prompt
    assert "Failure: KeyError: 'coffee'" in prompt
    assert "(Use dict) was rolled back, because it led to: NameError" in prompt
    assert "+prices = dict(tea)" in prompt


def test_a_different_later_error_is_progress(sage, endpoint):
    draft = "def a():\n    return [][0]\ndef b():\n    return {}['k']\nprint(b(), a())"
    endpoint.script(
        planner=plan(), coder=code(draft), feedback=[repair(edit("{}", "{'k': 1}")), repair(edit("[]", "[2]"))]
    )
    ran = build(sage, "--expect-output", "1 2")
    assert (ran.code, ran.json["iterations"], "rolled back" in ran.err) == (0, 3, False)
