"""What the terminal says of a project that was used as its kind is used."""

import pytest
from support import write
from support.uses import REMEDY, Impossible, Leaving, builder

from sagecode.kinds.catalogue import KINDS


@pytest.fixture
def build(sage, endpoint, monkeypatch):
    return builder(sage, endpoint, monkeypatch)


def test_the_report_has_the_transcript_the_smoke_checks_and_the_kinds_usage(build, sage):
    ran = build(Leaving(["listens", "answers GET /items"], transcript="GET /items\n200 [red]\x1b[2J"))
    assert "The transcript:\n  GET /items\n  200 [red]\n" in ran.err
    assert "It printed" not in ran.err
    assert "  - it listens\n  - it answers GET /items\n" in ran.err
    assert "exits 0" not in ran.err
    assert "\n  serve main.py\n  # it listens\n" in ran.err
    assert "--expect-output" not in ran.err
    assert "--candidates" not in ran.err
    assert "main.py (kind: service)" in sage("show", ran.id).out
    assert "== transcript\nGET /items" in sage("show", ran.id, "--step", 4).out


def test_a_long_transcript_is_cut_to_its_end_and_many_checks_are_counted(build):
    routes = [f"GET /{number}/" for number in range(30)]
    report = build(Leaving([f"answers {route}" for route in routes], transcript="\n".join(routes))).err
    assert "The end of the transcript:\n  GET /5/\n" in report
    assert "  GET /29/\n" in report
    assert "  - it passes 30 smoke checks\n" in report
    assert "- it answers" not in report


def test_the_users_own_command_is_the_way_to_run_it(build):
    report = build(Leaving(["listens"]), "--command", "python main.py --port 9").err
    assert "python main.py --port 9" in report.partition("To run it:")[2]
    assert "serve main.py" not in report
    assert "It printed:\n  a log line" in report


def test_a_failed_smoke_check_is_told_once_with_the_flag_that_goes_on(build):
    ran = build(Leaving(["listens"], ["answers GET /items"]))
    progress, _, report = ran.err.partition(" Failed ")
    assert 'attempt 1: fails the check "answers GET /items"' in progress
    assert report.count("answers GET /items") == 1
    assert "it answered 500" in report
    assert f"sage resume {ran.id} --max-iterations 6" in report


def test_a_kind_that_cannot_run_here_stops_after_the_plan_with_its_remedy(build):
    ran = build(Impossible())
    progress, _, report = ran.err.partition(" Failed ")
    assert ran.json["stop_reason"] == "needs_permission"
    assert "main.py (kind: service); it cannot be run here" in progress
    assert f"  - {REMEDY}" in report
    assert "Written to" not in report


def test_a_folders_kind_is_named_when_it_is_read(sage, monkeypatch):
    monkeypatch.setitem(KINDS, "service", Leaving(["listens"]))
    ran = sage("fix", write("p", {"app.py": "print(1)"}), "--no-model", "--kind", "service")
    assert "app.py (kind: service)" in ran.err
    assert "- it listens" in ran.out
