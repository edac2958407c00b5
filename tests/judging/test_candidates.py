"""`--candidates`: independent drafts, picked by checks and then by agreement."""

from pathlib import Path

import pytest
from support.acceptance import (
    CAPPED,
    DAILY,
    MEND,
    MISTAKEN,
    RIGHT,
    SLIPPED,
    build_fine,
    outcomes,
    roles,
    suite,
    warnings,
)
from support.scripted import code, edit, repair

ALSO_RIGHT = "import sys\nlate = int((sys.argv[1:] or [3])[0])\nprint(10 if late > 5 else late + late)"
WRONG = "print(7)"


def draw(sage, endpoint, *drafts, flags=("--without", "tests"), **answers):
    return build_fine(sage, endpoint, "--candidates", "3", *flags, coder=list(map(code, drafts)), **answers)


@pytest.mark.parametrize("drafts", [(WRONG, RIGHT, ALSO_RIGHT), (RIGHT, WRONG, ALSO_RIGHT)])
def test_two_drafts_outvote_a_third(sage, endpoint, drafts):
    ran = draw(sage, endpoint, *drafts)
    assert ran.json["assurance"] == "agreed"
    assert Path("out/main.py").read_text().strip() == RIGHT
    assert ran.json["iterations"] == 1
    assert ran.json["warnings"] == []


def test_drawing_stops_once_two_agree(sage, endpoint):
    draw(sage, endpoint, RIGHT, ALSO_RIGHT, WRONG)
    assert len(endpoint.asked("coder")) == 2


@pytest.mark.slow
def test_a_tested_draft_needs_no_second(sage, endpoint):
    draw(sage, endpoint, RIGHT, WRONG, flags=(), tester=suite(DAILY))
    assert len(endpoint.asked("coder")) == 1


@pytest.mark.slow
def test_a_draft_that_passes_the_tests_beats_one_that_does_not(sage, endpoint):
    ran = draw(sage, endpoint, SLIPPED, RIGHT, flags=(), tester=suite(DAILY, CAPPED), feedback=MEND)
    assert ran.json["assurance"] == "tested"
    assert roles(endpoint) == ["planner", "tester", "coder", "coder"]


def test_copies_of_one_text_agree_on_nothing(sage, endpoint):
    assert draw(sage, endpoint, RIGHT, f'"""Fines."""\n# Again.\n{RIGHT}').json["assurance"] == "ran"


def test_drafts_that_give_no_result_agree_on_nothing(sage, endpoint):
    assert draw(sage, endpoint, "one = 1", "two = 2").json["assurance"] == "ran"


@pytest.mark.slow
def test_drafts_that_agree_against_a_test_withdraw_it(sage, endpoint):
    ran = draw(sage, endpoint, RIGHT, ALSO_RIGHT, flags=("--model", "small-3b"), tester=suite(MISTAKEN))
    assert outcomes(ran) == {"test_mistaken": "withdrawn"}
    assert ran.json["assurance"] == "agreed"


def test_disagreement_that_nothing_settles_is_reported_with_both_results(sage, endpoint):
    ran = draw(sage, endpoint, RIGHT, WRONG, "print(8)")
    assert (ran.code, ran.json["stop_reason"]) == (1, "in_doubt")
    assert "the output has '6' from attempt 1, which is delivered, and '7'" in ran.json["unmet"][0]


@pytest.mark.parametrize(
    "drafts",
    [("print('Sum 6')", "print('Total 6')"), [f"import time\nprint(time.time_ns() + {n})" for n in (1, 2)]],
    ids=["in a word", "by the clock"],
)
def test_drafts_may_differ_where_neither_need_be_wrong(sage, endpoint, drafts):
    ran = draw(sage, endpoint, *drafts)
    assert (ran.code, "The drafts disagree" in " ".join(ran.json["gaps"])) == (0, True)


@pytest.mark.slow
def test_the_draft_that_got_furthest_is_the_one_repaired(sage, endpoint):
    drafts = ["print({'a': 6}['b'])", "def broken(:", "def broken():"]
    ran = draw(sage, endpoint, *drafts, feedback=repair(edit("'b'", "'a'")))
    assert ran.code == 0
    assert "KeyError" in endpoint.asked("feedback")[0].prompt


def test_a_draw_with_no_usable_reply_loses_nothing(sage, endpoint):
    ran = build_fine(sage, endpoint, "--candidates", "2", "--without", "tests", coder=[code(RIGHT), "No."])
    assert ran.json["assurance"] == "ran"
    assert "fewer drafts" in warnings(ran)


def test_drafts_that_differ_in_a_number_are_reported_before_those_that_differ_in_a_word(sage, endpoint):
    ran = draw(sage, endpoint, "print('Sum 6')", "print('Total 6.0')", "print('Sum 7')")
    assert "'Sum 6' from attempt 1, which is delivered, and 'Sum 7' from attempt 3" in ran.json["unmet"][0]
