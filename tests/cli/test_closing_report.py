"""What the terminal says of what a run showed."""

import shutil
from pathlib import Path

import pytest
from support import REPOSITORY, write
from support.acceptance import (
    CAPPED,
    DAILY,
    GOAL,
    MISTAKEN,
    PROGRAM_IS_WRONG,
    RIGHT,
    SLIPPED,
    TEST_IS_WRONG,
    build_fine,
    suite,
)
from support.scripted import code, plan

from sagecode.config import Config
from sagecode.store.store import open_store


def closing(ran):
    """With --json the report follows the progress on stderr."""
    return ran.err.partition("It printed:")[2]


def test_ran_and_tested_differ_in_words_and_in_colour(sage, endpoint, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    tested = closing(build_fine(sage, endpoint, tester=suite(DAILY, CAPPED)))
    ran = sage("run", GOAL, "--without", "tests").out
    assert "\x1b[1;7;32m Tested " in tested
    assert "it passes 2 generated tests" in tested
    assert "pip install -r requirements-test.txt && pytest" in tested
    assert "For 'tested'" not in tested
    assert "\x1b[1;7;33m Runs, results unchecked " in ran
    assert "Nothing showed that its results are right" in ran
    assert "--candidates 3" in ran
    assert "pytest" not in ran.partition("To run it:")[2].partition("&&")[2]
    listed = sage("runs").out
    assert "\x1b[32mTested" in listed
    assert "\x1b[33mRuns, results unchecked" in listed


def test_drafts_that_agree_are_reported_as_agreed(sage, endpoint):
    drafts = [code(RIGHT), code("import sys\nlate = int((sys.argv + [3])[1])\nprint(10 if late > 5 else late + late)")]
    report = closing(build_fine(sage, endpoint, "--without", "tests", "--candidates", 3, coder=drafts))
    assert "Drafts agree, results unchecked" in report
    assert "--candidates" not in report


@pytest.mark.slow
def test_a_withdrawn_test_is_told_once_and_its_reason_stays_text(sage, endpoint):
    ruling = {"wrong": "test", "reason": "[red]One day\x1b[2J costs 2."}
    ran = build_fine(sage, endpoint, tester=suite(DAILY, MISTAKEN), judge=ruling)
    assert "withdrawn tests/test_fine.py::test_mistaken" in closing(ran)
    assert closing(ran).count("test_mistaken") == 1
    assert closing(ran).count("[red]One day\\x1b[2J costs 2.") == 1
    assert "\x1b" not in ran.said


@pytest.mark.slow
def test_an_undecided_test_is_told_once(sage, endpoint):
    report = closing(build_fine(sage, endpoint, tester=suite(DAILY, MISTAKEN)))
    assert " Failed " in report
    assert report.count("test_mistaken") == 1
    assert "Which is right, the program or" in report


def test_a_failed_run_names_the_failing_test_and_counts_the_passes(sage, endpoint):
    answers = {"tester": suite(DAILY, CAPPED), "coder": code(SLIPPED), "judge": PROGRAM_IS_WRONG}
    ran = build_fine(sage, endpoint, "--max-iterations", 1, **answers)
    assert " Failed " in closing(ran)
    assert closing(ran).count("tests/test_fine.py::test_capped") == 1
    assert "Checks that its best attempt passes: 1 generated" in closing(ran)

    timeline = sage("show", ran.id).out
    assert "wrote 2 tests in tests/test_fine.py" in timeline
    assert "tests/test_fine.py::test_capped stands" in timeline
    assert "def test_capped(run):" in sage("show", ran.id, "--step", 2).out
    assert "[for the judge]" in sage("show", ran.id, "--step", 5).out
    assert "== what was ruled on: tests/test_fine.py::test_capped" in sage("show", ran.id, "--step", 6).out


def test_a_pass_below_the_required_assurance_is_not_called_broken(sage, endpoint):
    ran = build_fine(sage, endpoint, "--without", "tests", "--require", "tested")
    assert ran.code == 1
    assert " Runs, results unchecked " in closing(ran) and "'tested' is required" in closing(ran)
    assert "The project is in" in closing(ran)
    assert " Failed " not in closing(ran)
    assert "Failed: only ran" in sage("runs").out
    assert "'agreed' is required" in sage("check", write("p", {"main.py": RIGHT}), "--require", "agreed").out


@pytest.mark.slow
def test_a_change_shows_its_new_test_and_the_users_test_that_was_updated(sage, endpoint):
    old = "from fines import fine\n\n\ndef test_most():\n    assert fine(30) == 10\n"
    source = "def fine(days):\n    return min(days * 2, 10)\n"
    write("p", {"fines.py": source, "main.py": "import fines\nprint(fines.fine(1))\n", "tests/test_old.py": old})
    new = "from fines import fine\n\n\ndef test_week():\n    assert fine(7) == 14\n"
    endpoint.script(
        planner=plan("fines.py"),
        tester=code({"tests/test_old.py": old.replace("10", "20"), "tests/test_new.py": new}),
        coder=code({"fines.py": source.replace("10", "20")}),
        judge=TEST_IS_WRONG,
    )
    ran = sage("change", "p", "The maximum fine is now 20")
    assert ran.code == 0
    assert "+def test_week():" in ran.out
    assert "! Your test was changed to fit the request: tests/test_old.py::test_most" in ran.out
    assert ran.out.count(TEST_IS_WRONG["reason"]) == 1
    assert "pytest tests/test_new.py tests/test_old.py" in ran.out
    patch = sage("export", sage("runs", "--json").json["runs"][0]["run_id"], "--format", "patch").out
    assert "+def test_week():" in patch
    assert "+    assert fine(30) == 20" in patch


def test_a_fix_stored_in_format_1_still_shows_its_diff(sage):
    shutil.copy(REPOSITORY / "tests/fixtures/format-1.db", Config.load().home / "sage.db")
    with open_store(Config.load()) as store:
        [fix] = [listing.result for listing in store.listings() if listing.task == "fix"]
    assert fix.diff == ""
    assert "+energy = np.trapezoid(" in sage("show", fix.run_id).out


@pytest.mark.slow
def test_a_batch_counts_its_grades(sage, endpoint):
    endpoint.script(planner=plan(), tester=suite(DAILY), coder=code(RIGHT))
    Path("goals.txt").write_text(GOAL)
    ran = sage("batch", "goals.txt")
    assert "] Tested " in ran.err
    assert "\nTested: 1.\n" in ran.out
