"""Clauses, planted faults, assumptions and gaps, as each front end tells them."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support.acceptance import CAP_FAULT, DAILY_FAULT, GOAL, build_fine, mutants, suite
from support.pages import html_of, opened
from support.scripted import plan

from sagecode.config import Config
from sagecode.serve.reporting import report_on
from sagecode.store.store import open_store

DAILY = 'def test_daily(run):\n    """Clause 1"""\n    assert run(2).stdout == "4\\n"\n'
ASSUMED = "Days are whole.\n# Tested\n<img src=x> \x1b[2J"


@pytest.mark.slow
def test_every_front_end_tells_each_finding_once(sage, endpoint):
    planned = plan() | {"clauses": GOAL.split(", and "), "assumptions": [ASSUMED]}
    flags = ("--junit", "junit.xml", "--summary", "summary.md", "--require", "partial")
    ran = build_fine(
        sage, endpoint, *flags, planner=planned, tester=suite(DAILY), mutator=mutants(DAILY_FAULT, CAP_FAULT)
    )
    assert (ran.code, ran.json["assurance"], len(ran.json["gaps"])) == (0, "partial", 2)
    junit, page = ElementTree.parse("junit.xml"), html_of(opened("run", run=ran.id))
    rendered = [MarkdownIt().render(Path(name).read_text()) for name in ("summary.md", "out/README.md")]
    headed = [ran.err.partition("It printed:")[2], page, *rendered]
    for told in (*headed, junit.findtext(".//system-out")):
        assert "1 of 2 clauses tested" in told and "at most 10" in told
        assert "The tests caught 1 of 2 planted faults; this one survives:" in told
        assert (told.count("Days are whole."), told.count("main.py:3:")) == (1, 1)
        assert "\x1b" not in told and (told is page or "\n# Tested" not in told)
    assert all("Partly tested" in told and "Verified" not in told for told in headed)
    assert "  passed    " in ran.err and ran.err.index("test_daily") < ran.err.index("  untested  at most 10")
    assert not any("<img" in html for html in (page, *rendered))
    assert junit.find(".//*[@name='at most 10']/skipped") is not None
    assert "Partly tested" in sage("runs").out and "Partly tested" in html_of(opened("history"))

    with open_store(Config.load()) as store:
        run = store.find(ran.id)
        report, step = report_on(run), next(one.state.step for one in run.steps() if one.state.node == "challenger")
    assert (report.clauses[0].outcome, report.next.startswith("Partly tested.")) == ("untested", True)
    assert "survived: main.py:3" in sage("show", ran.id, "--step", step).out
    assert ">survived<" in html_of(opened("run", run=ran.id, step=step))


@pytest.mark.slow
def test_a_missed_default_says_what_to_do_and_resume_takes_it(sage, endpoint):
    ran = build_fine(sage, endpoint, tester="No.")
    assert all(words in ran.json["unmet"][0] for words in ("is delivered", "--expect-output", "--require ran"))
    assert (ran.code, ran.err.count("--require ran")) == (1, 1)
    assert "“Required assurance”" in html_of(opened("run", run=ran.id))
    assert sage("resume", ran.id, "--require", "ran").code == 0
    assert sage("resume", ran.id, "--require", "partial").code == 1
