"""A change, or the repair of a described bug, begins with a test that fails."""

from pathlib import Path

import pytest
from support import contents, write
from support.acceptance import PROGRAM_IS_WRONG, TEST_IS_WRONG, gaps, outcomes, roles, suite, warnings
from support.scripted import code, edit, plan, repair

FINES = "def fine(days):\n    return min(days * 2, 10)\n"
OLD_TESTS = (
    "from fines import fine\n\n\ndef test_daily():\n    assert fine(2) == 4\n\n\n"
    "def test_most():\n    assert fine(99) == 10\n"
)
LIBRARY = {"main.py": "from fines import fine\nprint(fine(3))\n", "fines.py": FINES, "tests/test_fines.py": OLD_TESTS}
BUG = "A book that comes back early earns money"
EARLY = suite("from fines import fine\n\ndef test_early():\n    assert fine(-2) == 0\n", path="tests/test_early.py")
RIGHT_FIX = repair(edit("days * 2", "max(days, 0) * 2", "fines.py"))
WRONG_FIX = repair(edit("days * 2", "abs(days) * 2", "fines.py"))
TWENTY = code({"fines.py": FINES.replace("10", "20")})
NEW_MOST = suite(
    "from fines import fine\n\ndef test_ten_days():\n    assert fine(10) == 20\n", path="tests/test_most.py"
)
UPDATE = code({"tests/test_fines.py": "from fines import fine\n\ndef test_most():\n    assert fine(99) == 20\n"})


@pytest.mark.slow
@pytest.mark.parametrize("flag", ["--bug", "--hint"])
def test_a_described_bug_is_reproduced_and_its_test_goes_into_the_diff(sage, endpoint, flag):
    endpoint.script(tester=EARLY, feedback=RIGHT_FIX)
    ran = sage("fix", write("p", LIBRARY), flag, BUG, "--apply", "--json")
    assert ran.json["assurance"] == "tested"
    assert roles(endpoint) == ["tester", "feedback", "reviewer"]
    assert "assert -4 == 0" in endpoint.asked("feedback")[0].prompt
    assert "+def test_early" in ran.json["diff"]
    assert ran.json["changed_files"] == ["fines.py", "tests/test_early.py"]
    assert outcomes(sage("check", "p", "--json"), "user")["test_early"] == "passed"


@pytest.mark.slow
@pytest.mark.parametrize("judge", [PROGRAM_IS_WRONG, "No idea."])
def test_a_wrong_fix_for_a_described_bug_is_not_applied(sage, endpoint, judge):
    before = contents(write("p", LIBRARY))
    endpoint.script(tester=EARLY, feedback=WRONG_FIX, judge=judge)
    ran = sage("fix", "p", "--bug", BUG, "--apply", "--max-iterations", "2")
    assert ran.code == 1
    assert contents("p") == before


@pytest.mark.slow
def test_a_repairs_own_regression_test_is_run_and_not_refused(sage, endpoint):
    own = edit("", "from fines import fine\ndef test_own():\n    assert fine(-1) == 0\n", "tests/test_own.py", "create")
    endpoint.script(feedback=repair(*RIGHT_FIX["edits"], own))
    ran = sage("fix", write("p", LIBRARY), "--bug", BUG, "--without", "tests", "--json")
    assert ran.json["assurance"] == "tested"
    assert "tests/test_own.py" in ran.json["changed_files"]


@pytest.mark.slow
def test_tests_that_pass_on_the_original_are_asked_for_again_and_prove_nothing(sage, endpoint):
    endpoint.script(tester=EARLY.replace("fine(-2) == 0", "fine(1) == 2"), feedback=WRONG_FIX)
    ran = sage("fix", write("p", LIBRARY), "--bug", BUG, "--json")
    assert roles(endpoint) == ["tester", "tester", "feedback", "reviewer"]
    assert (ran.code, ran.json["stop_reason"]) == (1, "in_doubt")
    assert "no test that fails on the project as it came" in warnings(ran)


@pytest.mark.slow
def test_a_described_bug_is_never_called_working_as_it_is(sage, endpoint):
    endpoint.script(tester=EARLY, feedback=repair(), judge=TEST_IS_WRONG)
    assert sage("fix", write("p", LIBRARY), "--bug", BUG).code == 1


@pytest.mark.parametrize("flags", [["--bug", " "], ["--bug", BUG, "--no-model"]])
def test_a_bug_needs_words_and_a_model(sage, flags):
    ran = sage("fix", write("p", LIBRARY), *flags)
    assert ran.code == 2
    assert "--bug needs" in ran.err


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--command", "pytest -q"]])
@pytest.mark.parametrize("broken", ["def test_broken():\n    assert False\n", "1 / 0"])
def test_tests_that_failed_before_are_the_baseline(sage, endpoint, broken, flags):
    write("p", LIBRARY | {"tests/test_broken.py": broken})
    draft = code({"fines.py": FINES.replace("days * 2", "max(days, 0) * 2")})
    endpoint.script(planner=plan("fines.py"), tester=EARLY, coder=draft)
    ran = sage("change", "p", "No fine below zero", "--json", *flags)
    assert ran.json["assurance"] == "partial"
    assert "tests/test_broken.py" in gaps(ran)


@pytest.mark.slow
def test_a_baseline_failure_does_not_hide_a_new_one(sage, endpoint):
    write("p", LIBRARY | {"tests/test_broken.py": "def test_broken():\n    assert False\n"})
    endpoint.script(planner=plan("fines.py"), tester=NEW_MOST, coder=TWENTY, judge=PROGRAM_IS_WRONG)
    ran = sage("change", "p", "Add a grace day", "--max-iterations", "1", "--json")
    assert ran.code == 1
    assert "tests/test_fines.py:9: assert fine(99) == 10" in ran.json["unmet"][0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tester", "asked"),
    [
        (f"{NEW_MOST}\n\n{UPDATE}", ["planner", "tester", "judge", "coder", "reviewer"]),
        (UPDATE, ["planner", "tester", "judge", "coder", "reviewer"]),
        ([NEW_MOST, UPDATE], ["planner", "tester", "coder", "reviewer", "judge", "tester"]),
    ],
)
def test_an_old_test_that_the_request_contradicts_is_updated(sage, endpoint, tester, asked):
    endpoint.script(planner=plan("fines.py", "tests/test_fines.py"), tester=tester, coder=TWENTY, judge=TEST_IS_WRONG)
    ran = sage("change", write("p", LIBRARY), "The maximum fine is now 20", "--apply", "--json")
    assert ran.json["assurance"] == "tested"
    assert roles(endpoint) == asked
    assert Path("p/tests/test_fines.py").read_text() == OLD_TESTS.replace("== 10", "== 20")
    assert "Your test tests/test_fines.py::test_most was updated" in warnings(ran)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tester", "judge"),
    [(f"{NEW_MOST}\n\n{UPDATE}", PROGRAM_IS_WRONG), (UPDATE, "No idea."), (NEW_MOST, TEST_IS_WRONG)],
)
def test_an_old_test_stays_unless_both_the_tester_and_the_judge_say_otherwise(sage, endpoint, tester, judge):
    endpoint.script(planner=plan("fines.py"), tester=tester, coder=TWENTY, judge=judge)
    ran = sage("change", write("p", LIBRARY), "The maximum fine is now 20", "-o", "out", "--max-iterations", "1")
    assert ran.code == 1
    assert Path("out/tests/test_fines.py").read_text() == OLD_TESTS


@pytest.mark.slow
@pytest.mark.parametrize(
    ("request_", "quote", "exit_code"),
    [("Use the latest style", "test", 1), ("Use the latest style", "", 1), ("Rename the tests", "Rename the tests", 0)],
)
def test_the_coder_edits_a_users_test_only_on_a_quote_from_the_request(sage, endpoint, request_, quote, exit_code):
    renamed = OLD_TESTS.replace("test_most", "test_limit")
    planner = plan("tests/test_fines.py") | {"edits_tests": quote}
    endpoint.script(planner=planner, coder=code({"tests/test_fines.py": renamed}))
    assert sage("change", write("p", LIBRARY), request_, "--apply").code == exit_code
    assert Path("p/tests/test_fines.py").read_text() == (OLD_TESTS if exit_code else renamed)


@pytest.mark.slow
def test_changed_lines_that_nothing_executed_are_named(sage, endpoint):
    draft = "def fine(days):\n    if days < 0:\n        return 0\n    if days > 365:\n        return 50\n"
    endpoint.script(planner=plan("fines.py"), tester=EARLY, coder=code({"fines.py": draft + FINES.partition("\n")[2]}))
    ran = sage("change", write("p", LIBRARY), "No fine below zero, and 50 after a year", "--json")
    assert "Nothing executed these changed lines, so they are unchecked: fines.py:5." in ran.json["gaps"]


@pytest.mark.slow
def test_a_project_with_no_tests_gets_what_its_new_ones_need(sage, endpoint):
    endpoint.script(tester=EARLY, feedback=RIGHT_FIX)
    write("p", {"main.py": LIBRARY["main.py"], "fines.py": FINES})
    assert sage("fix", "p", "--bug", BUG, "--apply").code == 0
    assert Path("p/requirements-test.txt").read_text() == "pytest\n"


@pytest.mark.slow
def test_a_program_that_crashes_still_has_a_baseline(sage, endpoint):
    crashing = {"main.py": "from fines import fine\nprint(fine(3) / fine(0))", "tests/test_broken.py": "1 / 0"}
    endpoint.script(tester=suite("def test_runs(run):\n    assert run().stdout == '3.0\\n'"))
    endpoint.script(feedback=repair(edit("fine(0)", "fine(1)")))
    ran = sage("fix", write("p", LIBRARY | crashing), "--bug", "It should compare with one day", "--json")
    assert ran.json["assurance"] == "partial"
    assert "tests/test_broken.py" in gaps(ran)


@pytest.mark.slow
def test_an_update_may_change_a_tests_parameters(sage, endpoint):
    old = (
        "import pytest\nfrom fines import fine\n\n@pytest.mark.parametrize('most', [10, 10.0])\ndef test_most(most):\n"
    )
    old += "    assert fine(99) == most\n"
    update = code({"tests/test_fines.py": old.replace("10, 10.0", "20")})
    endpoint.script(planner=plan("fines.py"), tester=update, coder=TWENTY, judge=TEST_IS_WRONG)
    ran = sage("change", write("p", LIBRARY | {"tests/test_fines.py": old}), "The maximum fine is now 20", "--json")
    assert ran.json["assurance"] == "tested"


@pytest.mark.slow
@pytest.mark.parametrize(("second", "exit_code"), [(UPDATE, 0), (UPDATE.replace("== 20", "> 0"), 1)])
def test_an_update_that_is_turned_down_gets_one_more_try(sage, endpoint, second, exit_code):
    tester = [UPDATE.replace("== 20", "> 0"), second]
    endpoint.script(planner=plan("fines.py"), tester=tester, coder=TWENTY, judge=[PROGRAM_IS_WRONG, TEST_IS_WRONG])
    ran = sage("change", write("p", LIBRARY), "The maximum fine is now 20", "--max-iterations", "1")
    assert ran.code == exit_code
    assert PROGRAM_IS_WRONG["reason"] in endpoint.asked("tester")[1].prompt
