"""Reading and editing the tests of a plan that awaits review."""

import os
import pty
from contextlib import suppress
from pathlib import Path

import pytest
from support import spawn, write
from support.acceptance import CAPPED, DAILY, GOAL, MISTAKEN, PATH, RIGHT, build_fine, outcomes, suite
from support.scripted import code, plan


@pytest.fixture
def waiting(sage, endpoint):
    return build_fine(sage, endpoint, "--review", tester=suite(DAILY))


def test_a_waiting_run_shows_its_tests_and_no_empty_field(waiting):
    assert DAILY in waiting.err
    assert '"entry_point": "main.py"' in waiting.err
    assert "needs_network" not in waiting.err


@pytest.mark.slow
def test_exported_tests_are_edited_and_handed_back(sage, waiting):
    sage("export", waiting.id, "-o", "review")
    file = Path("review", PATH)
    file.write_text(f"{file.read_text()}\n\n{CAPPED}")
    ran = sage("resume", waiting.id, "--tests", "review/tests", "--json")
    assert outcomes(ran) == {"test_daily": "passed"}
    assert outcomes(ran, "user") == {"test_capped": "passed"}


@pytest.mark.parametrize(
    ("given", "sentence"),
    [
        ("nowhere", "cannot be read"),
        ("other", "holds no file named like"),
        ("other/notes.py", "must be named like tests/test_totals.py"),
        ("test_broken.py", "has a syntax error"),
    ],
)
def test_unusable_tests_are_refused_and_the_run_still_waits(sage, waiting, given, sentence):
    write(".", {"other/notes.py": DAILY, "test_broken.py": "def test_("})
    ran = sage("resume", waiting.id, "--tests", given)
    assert ran.code == 2
    assert sentence in ran.err
    assert sage("show", waiting.id, "--json").json["status"] == "waiting"


@pytest.mark.slow
def test_the_tests_and_then_the_plan_are_edited_at_a_terminal(endpoint, monkeypatch):
    monkeypatch.setenv("VISUAL", "sed -i.old s/run(1)/run(2)/;s/3/4/")
    endpoint.script(planner=plan(), tester=suite(MISTAKEN), coder=code(RIGHT))
    ours, theirs = pty.openpty()
    process = spawn("run", GOAL, "--review", "-o", "out", stdin=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, b"t\ne\na\n")
    with suppress(OSError):  # how a terminal reports that its other end has closed
        while os.read(ours, 4096):
            pass
    os.close(ours)
    assert "it passes 1 test of yours" in process.communicate()[0]
    assert "run(2).stdout == '4" in Path("out", PATH).read_text()
