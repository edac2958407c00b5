"""The tester's tests: what they catch, what they earn, and how they are delivered."""

import json
from pathlib import Path

import pytest
from support import contents, write
from support.acceptance import (
    CAPPED,
    DAILY,
    EMPTY,
    MEND,
    MISTAKEN,
    PATH,
    PROGRAM_IS_WRONG,
    RIGHT,
    SLIPPED,
    TEST_IS_WRONG,
    build_fine,
    outcomes,
    roles,
    suite,
    warnings,
)
from support.scripted import Raw, Reply, code, edit, plan, repair, rewrite

from sagecode.judging.acceptance import Acceptance


def test_a_right_draft_is_tested_for_one_more_call(sage, endpoint):
    ran = build_fine(sage, endpoint, tester=suite(DAILY, CAPPED))
    assert ran.code == 0
    assert ran.json["assurance"] == "tested"
    assert outcomes(ran) == {"test_daily": "passed", "test_capped": "passed"}
    assert roles(endpoint) == ["planner", "tester", "coder"]
    assert ran.json["warnings"] == []
    assert "**Tested.**" in Path("out/README.md").read_text()
    assert Path("out/requirements.txt").read_text() == ""


@pytest.mark.slow
def test_the_tester_and_the_coder_share_the_interface_and_nothing_else(sage, endpoint):
    build_fine(sage, endpoint, planner=plan() | {"interface": "main.py [DAYS]"}, tester=suite(DAILY))
    tester, coder = endpoint.asked("tester")[0].prompt, endpoint.asked("coder")[0].prompt
    assert "main.py [DAYS]" in tester
    assert "main.py [DAYS]" in coder
    assert "main.py [DAYS]" not in Path("out/README.md").read_text()
    assert "test_daily" not in coder


@pytest.mark.slow
def test_a_quiet_slip_is_caught_and_mended(sage, endpoint):
    ran = build_fine(
        sage, endpoint, tester=suite(DAILY, CAPPED), coder=code(SLIPPED), judge=PROGRAM_IS_WRONG, feedback=MEND
    )
    assert ran.json["assurance"] == "tested"
    assert Path("out/main.py").read_text().strip() == RIGHT
    assert roles(endpoint) == ["planner", "tester", "coder", "judge", "feedback", "reviewer"]
    assert "'18\\n' == '10\\n'" in endpoint.asked("feedback")[0].prompt
    assert "days * 2" not in endpoint.asked("judge")[0].prompt


@pytest.mark.slow
def test_a_slip_that_is_never_mended_fails_the_run(sage, endpoint):
    fruitless = [rewrite(f"{SLIPPED}\nunused = {number}") for number in range(3)]
    answers = {"tester": suite(DAILY, CAPPED), "coder": code(SLIPPED), "judge": PROGRAM_IS_WRONG, "feedback": fruitless}
    ran = build_fine(sage, endpoint, "--max-iterations", "3", **answers)
    assert ran.code == 1
    assert ran.json["assurance"] == "none"
    assert outcomes(ran)["test_capped"] == "failed"
    assert len(endpoint.asked("judge")) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "wrong",
    [
        MISTAKEN,
        "class TestIt:\n    def test_mistaken(self, absent):\n        pass\n",
        "def test_mistaken():\n    1 / 0\n",
    ],
)
def test_a_wrong_test_changes_nothing_and_is_not_delivered(sage, endpoint, wrong):
    ran = build_fine(sage, endpoint, tester=suite(DAILY, wrong, CAPPED), judge=TEST_IS_WRONG)
    assert ran.json["assurance"] == "tested"
    assert Path("out/main.py").read_text().strip() == RIGHT
    assert outcomes(ran)["test_mistaken"] == "withdrawn"
    assert TEST_IS_WRONG["reason"] in warnings(ran)
    assert Path("out", PATH).read_text() == f"{DAILY}\n\n{CAPPED}"


@pytest.mark.slow
def test_a_repair_never_sees_a_test_that_is_still_in_dispute(sage, endpoint):
    def judge(request):
        return TEST_IS_WRONG if "test_mistaken" in request.prompt else PROGRAM_IS_WRONG

    ran = build_fine(sage, endpoint, tester=suite(CAPPED, MISTAKEN), coder=code(SLIPPED), judge=judge, feedback=MEND)
    assert outcomes(ran) == {"test_capped": "passed", "test_mistaken": "withdrawn"}
    assert "test_mistaken" not in endpoint.asked("feedback")[0].prompt


@pytest.mark.slow
def test_a_file_that_does_not_load_is_withdrawn_whole(sage, endpoint):
    ran = build_fine(sage, endpoint, tester=suite("import made_up_package", DAILY), judge=TEST_IS_WRONG)
    assert ran.json["assurance"] == "ran"
    assert outcomes(ran) == {PATH: "withdrawn"}
    assert set(contents("out")) == {"main.py", "requirements.txt", "README.md", ".sage.json", ".gitignore"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "empty",
    [
        EMPTY,
        "def test_empty():\n    assert True\n",
        "from main import fine\n\ndef test_empty():\n    fine(3)\n",
        "import main\n\ndef test_empty():\n    assert main.fine(3) is not None\n",
    ],
)
def test_a_test_that_could_not_fail_earns_nothing(sage, endpoint, empty):
    draft = "def fine(days):\n    return days * 2\nprint(fine(3))"
    ran = build_fine(sage, endpoint, tester=suite(empty), coder=code(draft))
    assert (ran.code, ran.json["assurance"]) == (1, "ran")
    assert outcomes(ran) == {"test_empty": "withdrawn"}


@pytest.mark.slow
@pytest.mark.parametrize("judge", ["I cannot say.", Raw(400, {"error": "no"})])
def test_an_undecided_dispute_fails_the_run(sage, endpoint, judge):
    ran = build_fine(sage, endpoint, tester=suite(DAILY, MISTAKEN), judge=judge)
    assert (ran.code, ran.json["stop_reason"]) == (1, "in_doubt")
    assert outcomes(ran)["test_mistaken"] == "failed"
    assert "The judge gave no usable reply" in warnings(ran)
    assert "test_mistaken" in Path("out", PATH).read_text()


@pytest.mark.parametrize("reply", ["No.", suite("def test_it(:"), Raw(400, {"error": "no"})])
def test_the_run_goes_on_without_a_usable_tester(sage, endpoint, reply):
    ran = build_fine(sage, endpoint, tester=reply)
    assert ran.json["assurance"] == "ran"
    assert "The tester gave no usable reply" in warnings(ran)


@pytest.mark.slow
def test_a_small_models_failing_test_is_put_to_the_user_and_changes_no_program(sage, endpoint):
    answers = {"tester": suite(DAILY, MISTAKEN), "judge": PROGRAM_IS_WRONG, "feedback": rewrite("print(3)")}
    ran = build_fine(sage, endpoint, "--model", "qwen2.5-coder:3b", **answers)
    assert (ran.code, ran.json["stop_reason"]) == (1, "in_doubt")
    assert roles(endpoint) == ["planner", "tester", "coder"]


@pytest.mark.slow
def test_a_strong_model_judges_for_a_small_one(sage, endpoint):
    flags = ["--model", "tiny-1.7B", "--strong-model", "large"]
    ran = build_fine(sage, endpoint, *flags, tester=suite(DAILY, MISTAKEN), judge=TEST_IS_WRONG)
    assert ran.json["assurance"] == "tested"
    assert endpoint.asked("judge")[0].body["model"] == "large"


@pytest.mark.slow
@pytest.mark.parametrize("path", [PATH, "tests/conftest.py", "conftest.py"])
def test_no_repair_can_touch_a_test(sage, endpoint, path):
    cheat = repair(edit("", "collect_ignore_glob = ['*']", path, "create"))
    answers = {"tester": suite(CAPPED), "coder": code(SLIPPED), "judge": PROGRAM_IS_WRONG, "feedback": [cheat, MEND]}
    ran = build_fine(sage, endpoint, **answers)
    assert ran.json["assurance"] == "tested"
    assert "was refused" in endpoint.asked("feedback")[1].prompt


@pytest.mark.slow
def test_a_test_that_passed_is_not_disputed_when_a_repair_breaks_it(sage, endpoint):
    breaking = repair(edit("days * 2", "min(days * 3, 10)"))
    answers = {"judge": [PROGRAM_IS_WRONG, TEST_IS_WRONG], "feedback": [breaking, MEND]}
    ran = build_fine(sage, endpoint, tester=suite(DAILY, CAPPED), coder=code(SLIPPED), **answers)
    assert Path("out/main.py").read_text().strip() == RIGHT
    assert outcomes(ran) == {"test_daily": "passed", "test_capped": "passed"}
    assert f"it broke {PATH}::test_daily" in endpoint.asked("feedback")[1].prompt


@pytest.mark.slow
def test_the_coders_own_tests_are_run_and_bring_no_requirement(sage, endpoint):
    draft = code({"main.py": SLIPPED, "tests/test_own.py": f"import pytest\n\n{CAPPED}"})
    ran = build_fine(sage, endpoint, "--without", "tests", coder=draft, judge=PROGRAM_IS_WRONG, feedback=MEND)
    assert outcomes(ran) == {"test_capped": "passed"}
    assert ran.json["iterations"] == 2
    assert Path("out/requirements.txt").read_text() == ""


@pytest.mark.slow
def test_a_wrong_test_does_not_fail_a_command_that_runs_the_tests(sage, endpoint):
    ran = build_fine(sage, endpoint, "--command", "pytest -q", tester=suite(DAILY, MISTAKEN), judge=TEST_IS_WRONG)
    assert ran.json["assurance"] == "tested"
    assert sage("check", "out").code == 0


@pytest.mark.slow
def test_tests_given_as_inputs_are_run_and_never_disputed(sage, endpoint):
    test = "import subprocess, sys\n\ndef test_mine():\n"
    test += "    assert subprocess.check_output([sys.executable, 'main.py', '9']) == b'10\\n'\n"
    write("tests", {"test_mine.py": test, "conftest.py": "# mine\n"})
    answers = {"tester": suite(DAILY), "coder": code(SLIPPED), "judge": TEST_IS_WRONG, "feedback": MEND}
    ran = build_fine(sage, endpoint, "--input", "tests", **answers)
    assert outcomes(ran, "user") == {"test_mine": "passed"}
    assert endpoint.asked("judge") == []
    assert Path("out/tests/conftest.py").read_text() == "# mine\n"
    assert Path("out/tests/acceptance/test_fine.py").is_file()


@pytest.mark.slow
def test_a_test_that_hangs_or_ends_pytest_hides_no_other(sage, endpoint):
    hangs = "def test_hangs():\n    __import__('time').sleep(600)\n"
    exits = "def test_exits():\n    __import__('os')._exit(0)\n"
    tester = suite(hangs, DAILY, exits, CAPPED)
    ran = build_fine(sage, endpoint, "--timeout", "5", tester=tester, coder=code(SLIPPED))
    assert outcomes(ran) == {
        "test_hangs": "failed",
        "test_daily": "passed",
        "test_exits": "failed",
        "test_capped": "failed",
    }
    assert ran.json["stop_reason"] == "in_doubt"


@pytest.mark.slow
def test_the_delivered_tests_pass_under_plain_pytest_beside_the_delivered_output(sage, endpoint):
    draft = "open('log.txt', 'a').write('one')"
    test = "def test_log(run, workdir):\n    run()\n    assert (workdir / 'log.txt').read_text() == 'one'\n"
    assert build_fine(sage, endpoint, tester=suite(test), coder=code(draft)).json["assurance"] == "tested"
    assert Path("out/requirements-test.txt").read_text().startswith("-r requirements.txt\npytest==")
    assert "sagecode" not in Path("out/tests/conftest.py").read_text()
    plain = sage("check", "out", "--command", "env -u PYTHONPATH pytest", "--json")
    assert outcomes(plain, "user") == {"test_log": "passed"}


@pytest.mark.slow
def test_a_test_that_fails_on_the_delivered_files_goes_to_the_judge(sage, endpoint):
    leaning = "def test_leaning(run):\n    assert SEEN == [run(2).stdout] != ['']\n"
    withdrawn = "SEEN = []\n\ndef test_mistaken(run):\n    SEEN.append(run(2).stdout)\n    assert False\n"
    ran = build_fine(sage, endpoint, tester=suite(withdrawn, leaning, DAILY), judge=TEST_IS_WRONG)
    assert outcomes(ran) == {"test_mistaken": "withdrawn", "test_leaning": "withdrawn", "test_daily": "passed"}
    assert sage("check", "out").code == 0


@pytest.mark.parametrize(("required", "exit_code"), [("ran", 0), ("agreed", 1), ("tested", 1)])
def test_a_lower_assurance_than_required_exits_1(sage, endpoint, required, exit_code):
    ran = build_fine(sage, endpoint, "--require", required, "--without", "tests")
    assert ran.code == exit_code
    assert ran.json["assurance"] == "ran"
    assert sage("check", "out", "--require", required).code == exit_code
    assert sage("check", "out", "--require", required, "--expect-output", "6").code == 0


@pytest.mark.slow
def test_a_tester_that_the_budget_cut_off_is_asked_on_resuming(sage, endpoint):
    costly = Reply(json.dumps(plan()), usage=(500, 450))
    stopped = build_fine(sage, endpoint, "--max-tokens", "1000", planner=costly, tester=suite(DAILY))
    assert stopped.json["stop_reason"] == "max_tokens"
    assert sage("resume", stopped.id, "--max-tokens", "50000", "--json").json["assurance"] == "tested"


@pytest.mark.slow
def test_a_repair_on_a_line_that_holds_a_table_calls_no_judge(sage, endpoint):
    answers = {"coder": code("print({'two': 4}['too'])"), "feedback": repair(edit("'too'", "'two'"))}
    assert build_fine(sage, endpoint, tester=suite(DAILY), **answers).json["assurance"] == "tested"


@pytest.mark.slow
def test_delivered_tests_may_overwrite_their_copy_of_an_input(sage, endpoint):
    write(".", {"days.txt": "3"})
    test = (
        "def test_other(run, workdir):\n    (workdir / 'days.txt').write_text('5')\n    assert run().stdout == '5\\n'"
    )
    build_fine(sage, endpoint, "--input", "days.txt", tester=suite(test), coder=code("print(open('days.txt').read())"))
    assert outcomes(sage("check", "out", "--json"), "user") == {"test_other": "passed"}


@pytest.mark.slow
def test_the_program_that_does_nothing_runs_once_for_all_attempts(sage, endpoint, monkeypatch):
    programs, execute = [], Acceptance.execute

    def noting(acceptance, *arguments):
        programs.append(acceptance.files.text("main.py"))
        return execute(acceptance, *arguments)

    monkeypatch.setattr(Acceptance, "execute", noting)
    answers = {"coder": code(SLIPPED), "judge": PROGRAM_IS_WRONG, "feedback": MEND}
    ran = build_fine(sage, endpoint, tester=suite(DAILY, CAPPED, EMPTY), **answers)
    assert outcomes(ran) == {"test_daily": "passed", "test_capped": "passed", "test_empty": "withdrawn"}
    assert sorted("days" in program for program in programs) == [False, True, True, True]
