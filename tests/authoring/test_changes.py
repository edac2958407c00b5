"""`sage change`: what must still hold after a change."""

import json
import re
from pathlib import Path

import pytest
from support import contents, write
from support.acceptance import PROGRAM_IS_WRONG, TEST_IS_WRONG, gaps, warnings
from support.projects import build
from support.scripted import code, plan, repair, rewrite

REPORT = "total = sum([1, 2])\nprint('Total:', total)\nopen('total.txt', 'w').write(str(total))"


@pytest.fixture
def delivered(sage, endpoint):
    endpoint.script(planner=plan(), coder=code(REPORT))
    assert build(sage, "--expect-output", "Total: 3", "--expect-file", "total.txt").code == 0
    endpoint.seen.clear()
    return "out"


def test_a_change_must_keep_what_worked(sage, endpoint, delivered):
    forgetful = "total = sum([1, 2])\nprint('Mean:', total / 2)"
    endpoint.script(coder=code(forgetful), feedback=rewrite(f"{REPORT}\nprint('Mean:', total / 2)\n"))
    ran = sage("change", delivered, "Also print the mean", "--expect-output", "Mean: 1.5", "--apply", "--json")
    assert (ran.code, ran.json["iterations"]) == (0, 2)
    assert re.search(
        'writes total.txt.*prints "Total: 3"', endpoint.asked("feedback")[0].prompt.partition("Failure")[2]
    )
    assert json.loads(Path("out/.sage.json").read_text())["expect_output"] == ["Mean: 1.5", "Total: 3"]
    assert sage("check", delivered).code == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("said", "judge"), [({"replaces": ["total.txt"]}, "No idea."), ({}, {"wrong": "test", "reason": "It is replaced."})]
)
def test_a_request_can_override_an_expectation(sage, endpoint, delivered, said, judge):
    endpoint.script(planner=plan() | said, coder=code(REPORT.replace("total.txt", "sum.txt")), judge=judge)
    ran = sage("change", delivered, "Write sum.txt instead of total.txt", "--apply", "--json")
    assert ran.code == 0
    assert "writes total.txt" in warnings(ran)
    assert json.loads(Path("out/.sage.json").read_text())["expect_files"] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("request_", "judge"),
    [
        ("Also print the mean, and don't forget to write total.txt", PROGRAM_IS_WRONG),
        ("Also print the mean, and don't forget to write total.txt", "No idea."),
        ("Also print the mean", TEST_IS_WRONG),
    ],
)
def test_an_expectation_that_the_request_does_not_override_binds(sage, endpoint, delivered, request_, judge):
    endpoint.script(coder=code("print('Total:', sum([1, 2]))\nprint('Mean:', 3 / 2)"), judge=judge)
    ran = sage("change", delivered, request_, "--max-iterations", "1", "--json")
    assert ran.json["unmet"] == ["writes total.txt (this run did not write it)"]


@pytest.mark.slow
def test_comments_are_a_change_when_the_request_asks_for_no_more(sage, endpoint, delivered):
    endpoint.script(planner=plan() | {"keeps_behaviour": "add comments"}, coder=code(f"# Adds up.\n{REPORT}"))
    assert sage("change", delivered, "Please add comments").code == 0


@pytest.mark.parametrize("same", [REPORT, f"# now with the mean\n{REPORT}"])
def test_an_unchanged_project_is_not_a_success(sage, endpoint, delivered, same):
    before = contents(delivered)
    endpoint.script(coder=code(same), feedback=repair())
    assert (sage("change", delivered, "Also print the mean", "--apply").code, contents(delivered)) == (1, before)


@pytest.mark.slow
def test_a_change_to_any_project_keeps_its_tests_passing(sage, endpoint):
    test = "from shop import total\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
    write(
        "p",
        {
            "main.py": "import shop\nprint(shop.total([5]))",
            "shop.py": "def total(xs):\n    return sum(xs)",
            "test_shop.py": test,
        },
    )
    endpoint.script(
        planner=plan("shop.py"), coder=code({"shop.py": "def total(xs):\n    return sum(xs) * 2"}), feedback=repair()
    )
    ran = sage("change", "p", "Make it faster", "--max-iterations", "1", "--json")
    assert (ran.code, "0 of 1 tests pass" in ran.json["unmet"][0]) == (1, True)


OWN = "import argparse\nargparse.ArgumentParser().parse_args()\nprint('Total:', sum([1, 2]))\n"
FORGETFUL = "print('Mean:', sum([1, 2]) / 2)"


@pytest.mark.slow
@pytest.mark.parametrize("destination", [["--apply"], ["-o", "fixed"]])
def test_what_a_fix_expected_binds_the_next_change(sage, endpoint, destination):
    endpoint.script(feedback=rewrite(OWN))
    write("p", {"main.py": OWN.replace("[1, 2]", "[1]")})
    folder = sage("fix", "p", "--expect-output", "Total: 3", *destination, "--json").json["output_dir"]
    endpoint.script(planner=plan(), coder=code(FORGETFUL))
    change = ["change", folder, "Also print the mean", "--without", "tests", "--max-iterations", "1", "--json"]
    assert sage(*change).json["unmet"] == ['prints "Total: 3"']
    endpoint.script(coder=code(OWN + FORGETFUL))
    assert sage(*change, "--apply").json["assurance"] == "ran"
    endpoint.script(coder=code(FORGETFUL))
    assert sage(*change).json["unmet"] == ['prints "Total: 3"']
    write(folder, {"main.py": "print('Another project')"})
    ran = sage(*change)
    assert (ran.code, 'before this change: it prints "Total: 3"' in gaps(ran)) == (0, True)


@pytest.mark.slow
def test_an_expectation_taken_out_of_the_record_stays_out(sage, endpoint, delivered):
    record = Path(delivered, ".sage.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"expect_output": []}))
    endpoint.script(coder=code(REPORT.replace("Total", "Sum")))
    assert sage("change", delivered, "Use another word", "--without", "tests").code == 0
