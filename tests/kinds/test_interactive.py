import pytest
from support import write
from support.acceptance import gaps, outcomes, suite
from support.projects import build
from support.scripted import code, edit, plan, repair

QUIZ = """score = 0
for question, answer in [("2 + 2", "4"), ("3 * 3", "9")]:
    score += input(f"{question}? ") == answer
print(f"Score: {score}")
"""
TEST = "def test_scores(run):\n    assert 'Score: 1' in run(stdin='4\\n8\\n').stdout\n"
PLAN = plan() | {"kind": "interactive"}


@pytest.mark.slow
def test_a_right_quiz_is_tested_and_its_delivery_passes(sage, endpoint):
    endpoint.script(planner=PLAN, coder=code(QUIZ), tester=suite(TEST))
    ran = build(sage)
    assert ran.json["assurance"] == "tested", ran.err
    assert not endpoint.asked("feedback")
    assert sage("check", "out").code == 0


def test_a_quiz_that_answers_itself_is_repaired(sage, endpoint):
    asks, pretends = 'input(f"{question}? ")', '(input(f"{question}? ") if sys.stdin.isatty() else "4")'
    slipped = "import sys\n" + QUIZ.replace(asks, pretends)
    endpoint.script(planner=PLAN, coder=code(slipped), feedback=repair(edit(pretends, asks)))
    assert build(sage, "--without", "tests").code == 0
    assert "without reading the keyboard" in endpoint.asked("feedback")[0].prompt


@pytest.mark.parametrize(
    "source", [QUIZ, "while True:\n    try:\n        print(int(input('Number? ')))\n    except:\n        pass"]
)
def test_running_out_of_input_is_no_failure(sage, source):
    ran = sage("check", write("p", {"main.py": source}), "--json")
    assert ran.code == 0
    assert outcomes(ran, "smoke") == {"starts and asks": "passed"}
    assert '"echo ANSWER | python main.py"' in gaps(ran)


@pytest.mark.parametrize("before", ["pass", "input('Name? ')"])
def test_a_crash_that_is_not_the_end_of_input_names_its_line(sage, before):
    source = f"try:\n    {before}\nexcept EOFError:\n    pass\nprint({{}}['title'])\ninput('More? ')"
    assert "main.py:5" in sage("check", write("p", {"main.py": source}), "--json").json["unmet"][0]


def test_a_users_script_that_asks_only_sometimes_still_passes(sage):
    source = "import os\nif os.path.exists('report.txt'):\n    input('Overwrite? ')\nprint('done')"
    assert sage("check", write("p", {"main.py": source})).code == 0
