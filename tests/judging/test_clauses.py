"""Every clause needs a test that could have failed, and planted faults try those tests."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write
from support.acceptance import (
    CAP_FAULT,
    CAPPED,
    DAILY,
    DAILY_FAULT,
    EMPTY,
    GOAL,
    MISTAKEN,
    PROGRAM_IS_WRONG,
    RIGHT,
    SLIPPED,
    build_fine,
    mutants,
    roles,
    suite,
)
from support.scripted import code, edit, plan, repair

from sagecode.source.quotes import clauses_of

RATE, CAP = GOAL.split(", and ")
PLAN = plan() | {"clauses": [RATE, CAP]}
BOTH = mutants(DAILY_FAULT, CAP_FAULT)
UNDER_THE_CAP = "def test_under_the_cap(run):\n    assert run(4).stdout == '8\\n'\n"


def about(clauses, test):
    return test.replace(":\n", f':\n    """{clauses}"""\n', 1)


def clause_outcomes(ran):
    return [clause["outcome"] for clause in ran.json["clauses"]]


@pytest.mark.parametrize(
    ("goal", "quotes", "clauses"),
    [
        ("Add rows, and then sort them.", ["Add rows", "sort them."], ["Add rows", "sort them"]),
        ("Add rows but never sort them", ["Add rows", "sort them"], ["Add rows", "sort them", "but never"]),
        ("Add rows. Sort them.", ["add\nROWS", "Drop rows"], ["Add rows", "Sort them"]),
        ("1. Add rows\n2) Sort them\n- Save", ["Add rows", "Sort them", "Save"], ["Add rows", "Sort them", "Save"]),
        ("Wait for 10. Then stop", ["Wait for", "stop"], ["Wait for", "stop", "10. Then"]),
        ("On a, exit 2. On b, exit 2", ["On a", "exit 2", "On b", "exit 2"], ["On a", "exit 2", "On b", "exit 2"]),
        ("Add rows", ["", "Drop rows"], []),
    ],
)
def test_quotes_are_checked_and_what_they_leave_out_is_a_clause(goal, quotes, clauses):
    assert clauses_of(goal, quotes) == clauses


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 11), st.integers(1, 4)), min_size=1, max_size=6))
def test_no_word_of_the_goal_is_in_no_clause(spans):
    words = [f"word{number:02}" for number in range(12)]
    clauses = clauses_of(" ".join(words), [" ".join(words[start : start + size]) for start, size in spans])
    assert {word for clause in clauses for word in clause.split()} == set(words)


def test_a_right_draft_with_thorough_tests_is_tested_in_four_calls(sage, endpoint):
    tests = suite(about("Clause 1", DAILY), about("Clauses 1, 2", CAPPED))
    ran = build_fine(sage, endpoint, planner=PLAN | {"assumptions": ["Days are whole."]}, tester=tests, mutator=BOTH)
    assert (ran.code, ran.json["assurance"], ran.json["gaps"]) == (0, "tested", [])
    assert roles(endpoint) == ["planner", "tester", "coder", "mutator"]
    assert ran.json["mutants"] == {"tried": 2, "caught": 2, "survivors": []}
    assert ran.json["clauses"][1] == {"text": CAP, "checks": ["tests/test_fine.py::test_capped"], "outcome": "passed"}
    assert ran.json["assumptions"] == ["Days are whole."]
    assert "test_daily" not in endpoint.asked("mutator")[0].prompt
    assert Path("out/main.py").read_text().strip() == RIGHT


@pytest.mark.slow
def test_faults_are_planted_on_a_system_with_no_cpu_affinity(sage, endpoint, monkeypatch):
    monkeypatch.delattr("os.sched_getaffinity")  # as on macOS
    tests = suite(about("Clause 1", DAILY), about("Clauses 1, 2", CAPPED))
    ran = build_fine(sage, endpoint, "--no-isolation", planner=PLAN, tester=tests, mutator=BOTH)
    assert (ran.code, ran.json["mutants"]["caught"]) == (0, 2)


def test_a_survivor_goes_to_the_tester_whose_new_test_is_delivered(sage, endpoint):
    rounds = [suite(about("Clause 1", DAILY), about("Clause 2", UNDER_THE_CAP)), suite(about("Clause 2", CAPPED))]
    ran = build_fine(sage, endpoint, planner=PLAN, tester=rounds, mutator=BOTH)
    assert (ran.json["assurance"], ran.json["mutants"]["caught"]) == ("tested", 2)
    assert roles(endpoint)[3:] == ["mutator", "tester"]
    assert ", 11)" in endpoint.asked("tester")[1].prompt and "days * 3" not in endpoint.asked("tester")[1].prompt
    assert "test_capped" in Path("out/tests/test_fine_2.py").read_text()


def test_what_survives_the_second_round_is_a_gap(sage, endpoint):
    tests = suite(about("Clause 1", DAILY), about("Clause 2", UNDER_THE_CAP))
    ran = build_fine(sage, endpoint, planner=PLAN, tester=tests, mutator=BOTH)
    assert (ran.code, ran.json["assurance"], len(endpoint.asked("tester"))) == (0, "partial", 2)
    assert [survivor["where"] for survivor in ran.json["mutants"]["survivors"]] == ["main.py:3"]
    assert len(ran.json["gaps"]) == 1 and "main.py:3" in ran.json["gaps"][0]
    assert not Path("out/tests/test_fine_2.py").exists()


@pytest.mark.slow
def test_a_new_test_that_the_program_fails_is_disputed_and_repaired(sage, endpoint):
    rounds = [suite(about("Clause 1", DAILY)), suite(about("Clause 2", CAPPED))]
    mend = repair(edit("days * 2", "min(days * 2, 10)"))
    answers = {"mutator": [mutants(DAILY_FAULT), BOTH], "judge": PROGRAM_IS_WRONG, "feedback": mend}
    ran = build_fine(sage, endpoint, planner=PLAN, coder=code(SLIPPED), tester=rounds, **answers)
    assert (ran.code, clause_outcomes(ran), ran.json["mutants"]["caught"]) == (0, ["passed", "passed"], 2)
    assert "min(" in Path("out/main.py").read_text()


def test_a_clause_whose_only_test_could_not_have_failed_is_untested(sage, endpoint):
    tests = suite(about("Clause 1", DAILY), about("Clause 2", EMPTY))
    ran = build_fine(sage, endpoint, "--without", "mutants", planner=PLAN, tester=tests, mutator=BOTH)
    assert (ran.json["assurance"], clause_outcomes(ran)) == ("partial", ["passed", "untested"])
    assert CAP in ran.json["gaps"][0] and not endpoint.asked("mutator")


@pytest.mark.parametrize("reply", ["No.", mutants(), mutants((1, "absent", "x")), mutants((1, "min(", "min(("))])
def test_a_mutator_with_no_usable_fault_leaves_a_gap(sage, endpoint, reply):
    ran = build_fine(sage, endpoint, tester=suite(DAILY), mutator=reply)
    assert (ran.code, ran.json["assurance"], ran.json["mutants"]["tried"], len(ran.json["gaps"])) == (
        0,
        "partial",
        0,
        1,
    )


@pytest.mark.slow
def test_a_fault_that_never_ends_is_caught(sage, endpoint):
    ran = build_fine(
        sage, endpoint, tester=suite(DAILY), mutator=mutants((1, "import sys", "import sys\nwhile True: pass"))
    )
    assert (ran.json["assurance"], ran.json["mutants"]["caught"]) == ("tested", 1)


def test_a_test_that_fails_for_another_reason_catches_no_fault(sage, endpoint):
    state = "seen = []\n"
    once = about("Clause 1", DAILY).replace("(run)", "(run, request)")
    once += "    (request.config.invocation_params.dir / 'left').touch(exist_ok=False)\n    seen.append(1)\n"
    dependent = about("Clause 2", CAPPED) + "    assert seen\n"
    harmless = [(1, "import sys", "import os, sys"), (1, "import sys", "import re, sys"), (1, "else 3", "else 4")]
    faults = mutants(*harmless, (2, "import sys", "import abc, sys"))
    ran = build_fine(sage, endpoint, planner=PLAN, tester=suite(state, once, dependent), mutator=faults)
    assert (ran.json["assurance"], ran.json["mutants"]["tried"], ran.json["mutants"]["caught"]) == ("partial", 3, 0)


def test_a_small_model_gets_mechanical_faults(sage, endpoint):
    ran = build_fine(sage, endpoint, "--model", "coder:7b", tester=suite(DAILY), mutator=BOTH)
    assert roles(endpoint) == ["planner", "tester", "coder"]
    assert ran.json["assurance"] == "partial" and ran.json["mutants"]["caught"] > 0
    assert any("2, 11)" in survivor["change"] for survivor in ran.json["mutants"]["survivors"])


def test_without_evidence_it_is_delivered_and_exits_1(sage, endpoint):
    ran = build_fine(sage, endpoint, tester="No.")
    assert (ran.code, ran.json["assurance"], ran.json["stop_reason"]) == (1, "ran", "assurance_too_low")
    assert Path("out/main.py").exists() and not endpoint.asked("mutator")


def test_an_unsettled_test_fails_the_run_with_its_input_and_both_values(sage, endpoint):
    ran = build_fine(sage, endpoint, "--require", "ran", tester=suite(DAILY, MISTAKEN), mutator=mutants(DAILY_FAULT))
    assert (ran.code, ran.json["assurance"], ran.json["stop_reason"]) == (1, "none", "in_doubt")
    assert all(text in ran.json["unmet"][0] for text in ("run(1)", "'2\\n' == '3\\n'"))
    assert "test_mistaken" in Path("out/tests/test_fine.py").read_text()


def change(sage, endpoint, files, request, changed, tests, *flags, **planned):
    write(Path("shop"), files)
    endpoint.script(planner=plan(*changed) | planned, coder=code(changed), tester=suite(*tests))
    return sage("change", "shop", request, "--json", "--without", "integrity", *flags)


@pytest.mark.slow
@pytest.mark.parametrize(("docs", "outcome"), [({"CHANGELOG.md": "Capped.\n"}, "passed"), ({}, "untested")])
def test_a_clause_about_docs_is_checked_on_the_diff(sage, endpoint, docs, outcome):
    clauses, files = ["Cap the fine at 10", "update the changelog"], {"main.py": SLIPPED, "CHANGELOG.md": "First.\n"}
    tests = [about("Clause 1", CAPPED)]
    flags = ["--without", "mutants"]
    ran = change(
        sage, endpoint, files, " and ".join(clauses), {"main.py": RIGHT} | docs, tests, *flags, clauses=clauses
    )
    assert clause_outcomes(ran) == ["passed", outcome]
    assert (ran.json["assurance"] == "tested") == bool(docs)


@pytest.mark.slow
@pytest.mark.parametrize(("planned", "exit_code"), [(["main.py"], 0), (["main.py", "README.md"], 1)])
def test_a_test_of_the_code_does_not_show_that_a_document_was_written(sage, endpoint, planned, exit_code):
    clauses, readme = ["Cap the fine at 10", "say so in the README"], {"README.md": "Fines.\n"}
    write("shop", {"main.py": SLIPPED} | readme)
    endpoint.script(
        planner=plan(*planned) | {"clauses": clauses},
        coder=code({"main.py": RIGHT} | readme),
        tester=suite(about("Clauses 1, 2", CAPPED)),
        mutator=mutants((1, *CAP_FAULT[1:])),
    )
    ran = sage("change", "shop", " and ".join(clauses), "--json", "--without", "integrity")
    assert (ran.code, clause_outcomes(ran)) == (exit_code, ["passed", "untested"])
    assert "README" in (ran.json["unmet"] or ran.json["gaps"])[-1]


@pytest.mark.slow
@pytest.mark.parametrize("second", [[], [(2, ", 10)", ", most)")]], ids=["none", "one that only crashes"])
def test_a_clause_with_no_fault_to_try_its_tests_is_a_gap(sage, endpoint, second):
    faults = mutants(DAILY_FAULT, *second)
    tests = suite(about("Clause 1", DAILY), about("Clause 2", CAPPED))
    ran = build_fine(sage, endpoint, planner=PLAN, tester=tests, mutator=faults)
    assert (ran.json["assurance"], ran.json["mutants"]["tried"]) == ("partial", 1)
    assert ran.json["gaps"] == [
        f"No fault was planted to try the tests of this clause: {ran.json['clauses'][1]['text']}"
    ]


@pytest.mark.slow
def test_a_test_of_an_absence_counts_when_it_failed_before_the_change(sage, endpoint):
    test = "def test_quiet(run):\n    assert 'debug' not in run().stdout\n"
    files = {"main.py": f"print('debug')\n{RIGHT}"}
    ran = change(sage, endpoint, files, "Stop printing debug", {"main.py": RIGHT}, [test], "--without", "mutants")
    assert (ran.code, ran.json["assurance"]) == (0, "tested") and "test_quiet" in ran.json["diff"]


@pytest.mark.slow
@pytest.mark.parametrize(("before", "after", "code"), [(3, 0, 0), (0, 3, 1)])
def test_a_request_for_speed_is_shown_by_timing_both_versions(sage, endpoint, before, after, code):
    old, new = ({"main.py": f"import time\ntime.sleep({seconds})\n{RIGHT}"} for seconds in (before, after))
    quotes = {"keeps_behaviour": "faster", "asks_for_speed": "faster"}
    ran = change(sage, endpoint, old, "Make it faster", new, [DAILY], "--without", "mutants", **quotes)
    assert ran.code == code
    assert [check["outcome"] for check in ran.json["checks"] if check["name"] == "is faster"] == [
        ["passed", "failed"][code]
    ]


@pytest.mark.slow
def test_a_document_named_with_its_folder_speaks_for_no_other_there(sage, endpoint):
    clauses, docs = ["Cap the fine at 10", "update docs/fines.md"], {"docs/fines.md": "Two.", "docs/other.md": "Else."}
    changed, tests = {"main.py": RIGHT, "docs/fines.md": "Capped."}, [about("Clause 1", CAPPED)]
    endpoint.script(mutator=mutants((1, "in(days * 2, 10)", "in(days * 2, 11)")))
    ran = change(sage, endpoint, {"main.py": SLIPPED} | docs, " and ".join(clauses), changed, tests, clauses=clauses)
    assert (ran.json["assurance"], clause_outcomes(ran)) == ("tested", ["passed", "passed"])
