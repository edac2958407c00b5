"""What the user is asked: the planner's questions, and which is right when a test is unsettled."""

import os
import pty
import shlex
from contextlib import suppress
from pathlib import Path

import pytest
from support import spawn, wait_for, write
from support.acceptance import (
    CAPPED,
    DAILY,
    GOAL,
    MEND,
    MISTAKEN,
    PATH,
    RIGHT,
    SLIPPED,
    TEST_IS_WRONG,
    build_fine,
    outcomes,
    roles,
    suite,
)
from support.scripted import code, plan

import sagecode

LATE = "Do weekends count? I count every day."
COIN = "Which currency? I print none."
ASKING = plan() | {"questions": [LATE, COIN]}


def at_terminal(typed, *arguments):
    ours, theirs = pty.openpty()
    process = spawn(*arguments, stdin=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, typed)
    with suppress(OSError):  # how a terminal reports that its other end has closed
        while os.read(ours, 4096):
            pass
    os.close(ours)
    process.communicate()
    return process.returncode


def latest(sage):
    return next(iter(sage("runs", "--json").json["runs"]), {})


def test_unattended_a_guess_is_a_gap_and_an_assumption(sage, endpoint):
    ran = build_fine(sage, endpoint, planner=ASKING, tester=suite(DAILY))
    assert (ran.code, ran.json["assurance"], ran.json["assumptions"]) == (0, "partial", [LATE, COIN])
    assert [LATE in gap for gap in ran.json["gaps"]] == [True, False]
    assert ran.err.count(LATE) == 1


@pytest.mark.slow
def test_an_answer_reaches_every_role_and_nothing_is_asked_again(sage, endpoint):
    again = plan() | {"questions": ["Do weekends count? I skip them.", "Is a day whole? I take it so."]}
    endpoint.script(planner=[ASKING, again], tester=suite(DAILY), coder=code(RIGHT))
    assert at_terminal(b"Only Sundays do\n\n", "run", GOAL, "--without", "mutants") == 0
    assert sorted(roles(endpoint)) == ["coder", "planner", "planner", "tester"]
    assert all("Only Sundays do" in request.prompt for request in endpoint.seen[1:])
    result = latest(sage)
    assert result["assumptions"] == [COIN, again["questions"][1]]
    assert len(result["gaps"]) == 1 and "Is a day whole?" in result["gaps"][0]


@pytest.mark.slow
def test_a_run_killed_at_its_questions_asks_again_and_accepted_guesses_are_no_gap(sage, endpoint):
    endpoint.script(planner=ASKING, tester=suite(DAILY), coder=code(RIGHT))
    ours, theirs = pty.openpty()
    process = spawn("run", GOAL, "--without", "mutants", stdin=theirs, stderr=theirs)
    os.close(theirs)
    said = b""
    while b"Your answer" not in said:
        said += os.read(ours, 4096)
    process.kill()
    process.communicate()
    os.close(ours)
    wait_for(lambda: latest(sage)["stop_reason"] == "awaiting_answers")
    assert roles(endpoint) == ["planner"]
    assert at_terminal(b"\n\n", "resume") == 0
    result = latest(sage)
    assert (result["assurance"], result["assumptions"], result["gaps"]) == ("tested", [LATE, COIN], [])
    assert roles(endpoint) == ["planner", "tester", "coder"]


@pytest.mark.slow
def test_a_change_that_waits_for_answers_goes_on_unattended_with_a_gap(sage, endpoint):
    endpoint.script(planner=plan() | {"questions": [LATE]}, tester=suite(CAPPED), coder=code(RIGHT))
    folder = write("p", {"main.py": SLIPPED})
    assert at_terminal(b"\x04", "change", folder, "Cap it at 10", "--without", "mutants", "--without", "integrity") == 3
    result = sagecode.resume()
    assert (result.assurance, result.assumptions, len(result.gaps)) == ("partial", [LATE], 1)


@pytest.mark.slow
def test_an_edited_plan_keeps_what_it_leaves_out_and_its_clauses_cover_the_goal(sage, endpoint):
    planned = ASKING | {"assumptions": ["Days are whole."]}
    waiting = build_fine(sage, endpoint, "--review", planner=planned, tester=suite(DAILY))
    write(".", {"plan.json": '{"files": [{"path": "main.py"}], "entry_point": "main.py", "clauses": ["at most 10"]}'})
    ran = sage("resume", waiting.id, "--plan", "plan.json", "--json")
    assert ran.json["assumptions"] == ["Days are whole.", LATE, COIN]
    assert [clause["text"] for clause in ran.json["clauses"]] == ["at most 10", GOAL.removesuffix(" at most 10")]
    assert "Clause 1: at most 10" in endpoint.asked("tester")[1].prompt


@pytest.mark.slow
def test_the_command_in_the_message_drops_a_test_that_the_user_finds_wrong(sage, endpoint):
    doubted = build_fine(sage, endpoint, tester=suite(DAILY, MISTAKEN))
    readme = Path("out/README.md").read_text()
    assert "**Failed.**" in readme and "passed its checks" not in readme
    assert sage("resume", doubted.id, "--right", "test_daily=test").code == 2
    command = next(line for line in doubted.err.splitlines() if line.endswith("--right program"))
    ran = sage(*shlex.split(command.partition(": sage ")[2]), "--json")
    assert (ran.code, outcomes(ran)) == (0, {"test_daily": "passed", "test_mistaken": "withdrawn"})
    assert "test_mistaken" not in Path("out", PATH).read_text()
    assert "you ruled" in sage("show", ran.id).out


@pytest.mark.slow
def test_at_a_terminal_a_test_that_the_user_upholds_is_repaired_at_once(sage, endpoint):
    endpoint.script(planner=plan(), tester=suite(DAILY, CAPPED), coder=code(SLIPPED), feedback=MEND)
    assert at_terminal(b"t\n", "run", GOAL, "-o", "out", "--without", "mutants", "--without", "integrity") == 0
    assert Path("out/main.py").read_text().strip() == RIGHT
    assert "The user found the test right." in endpoint.asked("feedback")[0].prompt


@pytest.mark.slow
def test_another_judge_hears_an_undecided_test(sage, endpoint):
    doubted = build_fine(sage, endpoint, "--model", "coder:7b", tester=suite(DAILY, MISTAKEN), judge=TEST_IS_WRONG)
    assert (doubted.json["stop_reason"], endpoint.asked("judge")) == ("in_doubt", [])
    ran = sage("resume", doubted.id, "--judge-model", "large", "--json")
    assert (ran.code, outcomes(ran)["test_mistaken"]) == (0, "withdrawn")
    assert [request.body["model"] for request in endpoint.asked("judge")] == ["large"]
