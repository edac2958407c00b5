"""Security risks in generated code are repaired when the budget allows, and otherwise reported."""

from pathlib import Path

import pytest
from support import write
from support.acceptance import gaps
from support.projects import build
from support.scripted import code, edit, plan, repair

RISKY = "import sys\ntext = ''.join(sys.argv[1:]) or '[1, 2]'\nprint(sum(eval(text)))"
SAFE = repair(edit("eval(text)", "__import__('json').loads(text)"))


def test_a_risk_is_repaired(sage, endpoint):
    endpoint.script(planner=plan(), coder=code(RISKY), feedback=SAFE)
    ran = build(sage, "--without", "tests", "--expect-output", "3")
    assert ran.json["assurance"] == "tested"
    assert ran.json["warnings"] == []
    assert "eval" not in Path("out/main.py").read_text()


@pytest.mark.parametrize("feedback", [repair(edit("eval(text)", "text")), repair(), "No."])
def test_a_repair_that_does_not_work_out_leaves_the_program_as_it_passed(sage, endpoint, feedback):
    endpoint.script(planner=plan(), coder=code(RISKY), feedback=feedback)
    ran = build(sage, "--without", "tests")
    assert ran.code == 0
    assert ran.json["iterations"] == 3
    assert Path("out/main.py").read_text().strip() == RISKY
    assert "A security risk remains, at main.py:3" in gaps(ran)


@pytest.mark.parametrize(
    ("line", "is_risky"),
    [
        ("db.execute(f'SELECT * FROM t WHERE a = {text}')  # noqa", True),
        ("os.system('ls ' + text)", True),
        ("subprocess.run(f'ls {text}', shell=True)", True),
        ("db.bind(('0.0.0.0', 80))", True),
        ("os.system('clear')", False),
        ("db.execute('SELECT * FROM t WHERE a = ?', [text])", False),
    ],
)
def test_with_no_budget_a_risk_is_reported(sage, endpoint, line, is_risky):
    endpoint.script(planner=plan(), coder=code(f"import os, subprocess\ndef use(db, text):\n    {line}\nprint(1)"))
    ran = build(sage, "--without", "tests", "--max-iterations", "1")
    assert ran.code == 0
    assert ("A security risk remains" in gaps(ran)) == is_risky


def test_a_users_own_risky_line_is_left_alone(sage, endpoint):
    endpoint.script(feedback=repair(edit("summ", "sum")))
    ran = sage("fix", write("p", {"main.py": "items = eval('[1]')\nprint(summ(items))"}), "--json")
    assert ran.json["warnings"] == []
    assert len(endpoint.asked("feedback")) == 1
