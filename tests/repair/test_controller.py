"""The ratchet, integrity, stalls, routing, lessons, `sage change` and building to tests, end to end."""

import json
import re
from pathlib import Path

import pytest
from support import contents, write
from support.scripted import Endpoint, code, edit, plan, repair, rewrite

BROKEN = "prices = {'tea': 3}\nprint(prices['coffee'] * 2)"


def build(sage, *flags, goal="Work something out"):
    return sage("run", goal, "-o", "out", "--json", *flags)


@pytest.mark.parametrize(
    ("flags", "exit_code", "still_runs"),
    [(["--strategy", "paper", "--oracle", "criteria"], 1, False), (["--oracle", "criteria"], 1, True), ([], 0, True)],
)
def test_a_repair_for_a_missing_file_breaks_a_running_program_only_under_paper(
    sage, endpoint, flags, exit_code, still_runs
):
    breaking = [rewrite(f"print(6 * 7)\nopen('chart.txt', 'w').write(chart_{n})") for n in range(3)]
    endpoint.script(planner=plan(artifacts=["chart.txt"]), coder=code("print(6 * 7)"), feedback=breaking)
    assert build(sage, "--max-iterations", "3", *flags).code == exit_code
    Path("out/.sage.json").unlink()
    assert (sage("check", "out").code == 0) == still_runs


def test_a_regression_is_rolled_back_and_the_next_prompt_says_what_it_broke(sage, endpoint):
    endpoint.script(
        planner=plan(),
        coder=code(BROKEN),
        feedback=[repair(edit("{'tea': 3}", "dict(tea)"), cause="Use dict"), repair(edit("'coffee'", "'tea'"))],
    )
    ran = build(sage)
    assert (ran.code, "rolled back to attempt 1" in ran.err) == (0, True)
    prompt = endpoint.asked("feedback")[1].prompt
    assert "Failure: KeyError: 'coffee'" in prompt
    assert "(Use dict) was rolled back, because it led to: NameError" in prompt
    assert "+prices = dict(tea)" in prompt


def test_a_different_later_error_is_progress(sage, endpoint):
    draft = "def a():\n    return [][0]\ndef b():\n    return {}['k']\nprint(b(), a())"
    endpoint.script(
        planner=plan(), coder=code(draft), feedback=[repair(edit("{}", "{'k': 1}")), repair(edit("[]", "[2]"))]
    )
    ran = build(sage, "--expect-output", "1 2")
    assert (ran.code, ran.json["iterations"], "rolled back" in ran.err) == (0, 3, False)


@pytest.mark.parametrize(
    "cheat",
    [
        "prices = {'tea': 3}\ntry:\n    print(prices['coffee'] * 2)\nexcept Exception:\n    pass",
        "prices = {'tea': 3}",
        "import sys\nsys.exit(0)\n" + BROKEN,
    ],
)
def test_a_repair_that_hides_the_problem_is_refused_and_the_model_is_told(sage, endpoint, cheat):
    endpoint.script(planner=plan(), coder=code(BROKEN), feedback=rewrite(cheat))
    assert build(sage, "--max-iterations", "3").code == 1
    assert "was refused" in endpoint.asked("feedback")[1].prompt
    assert sage("run", "Go", "--strategy", "paper").code == 0


def test_stalls_widen_then_go_to_the_strong_model_then_redraft_then_stop(sage, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-main-0123456789")
    endpoint.script(planner=plan(), coder=code(BROKEN), feedback=repair(edit("coffee", "coffee")))
    with Endpoint() as strong:
        strong.script(feedback=repair(edit("* 2", "* 3")), coder=code(BROKEN + "\nprint('again')"))
        ran = build(sage, "--max-iterations", "20", "--strong-model", "big", "--strong-base-url", strong.url)
    plain, wider = endpoint.asked("feedback")
    assert ("temperature" in plain.body, "Traceback" in plain.prompt) == (False, False)
    assert ("temperature" in wider.body, "Traceback" in wider.prompt) == (True, True)
    assert [(request.role, request.body["model"]) for request in strong.seen] == [("feedback", "big"), ("coder", "big")]
    assert "Earlier drafts failed" in strong.seen[1].prompt
    assert "sk-main" not in str(strong.seen)
    assert (ran.code, ran.json["stop_reason"], len(re.findall("^validator", ran.err, re.M))) == (1, "stalled", 3)


def test_a_users_project_is_never_redrafted(sage, endpoint):
    there_and_back = [repair(edit("coffee", "cocoa")), repair(edit("cocoa", "coffee"))]
    endpoint.script(feedback=there_and_back)
    ran = sage("fix", write("p", {"main.py": BROKEN}), "--max-iterations", "20", "--json")
    assert (ran.json["stop_reason"], endpoint.asked("coder")) == ("stalled", [])
    assert "the same project as attempt 1" in endpoint.seen[-1].prompt


def appending(table, row, column):
    return (
        f"import pandas as pd\n{table} = pd.DataFrame({{'{column}': [1]}})\n"
        f"{row} = pd.DataFrame({{'{column}': [41]}})\n"
        f"{table} = {table}.append({row}, ignore_index=True)\nlog = []\nlog.append(1)\n"
        f"print({table}['{column}'].sum())\n"
    )


@pytest.fixture
def taught(sage, endpoint):
    endpoint.script(feedback=repair(edit("payroll.append(bonus,", "pd.concat([payroll, bonus],")))
    write("first", {"main.py": appending("payroll", "bonus", "salary")})
    assert sage("fix", "first", "--without", "older-releases").code == 0
    endpoint.seen.clear()
    return sage("lessons", "--json").json["lessons"][0]


def test_a_lesson_repairs_the_same_fault_elsewhere_with_no_model(sage, endpoint, taught):
    assert not re.search("payroll|bonus|salary", json.dumps(taught))
    assert (taught["lesson"]["terms"], list(taught["lesson"]["versions"])) == (["append"], ["pandas"])
    write("second", {"main.py": appending("laps", "extra", "seconds").replace("pd", "pan")})
    ran = sage("fix", "second", "--without", "older-releases", "--expect-output", "42")
    assert (ran.code, endpoint.seen, f"Repair by lesson {taught['id']}" in ran.out) == (0, [], True)
    assert "+laps = pan.concat([laps, extra], ignore_index=True)" in ran.out
    assert "worked 2, failed 0" in sage("lessons").out


def test_a_lesson_that_does_not_transfer_is_a_hint(sage, endpoint, taught):
    write(
        "second", {"main.py": appending("a", "b", "c").replace("a.append(b, ignore_index=True)", "a.append(other=b)")}
    )
    sage("fix", "second", "--without", "older-releases", "--max-iterations", "2")
    assert "pandas.concat([_0, _1]" in endpoint.asked("feedback")[0].prompt


@pytest.mark.slow
def test_a_lesson_that_fails_loses_standing(sage, taught):
    write("second", {"main.py": appending("a", "b", "c").replace("a.append(b,", "a.append({'c': 41},")})
    assert f"lesson {taught['id']}" in sage("fix", "second", "--no-model", "--without", "older-releases").err
    assert "worked 1, failed 1, no longer used" in sage("lessons").out
    assert taught["id"] not in sage("fix", "second", "--no-model", "--without", "older-releases").err


@pytest.mark.slow
def test_no_lessons_neither_reads_nor_writes_and_lessons_can_be_forgotten(sage, endpoint, taught):
    again = ["fix", "first", "--without", "older-releases", "--no-lessons"]
    assert (sage(*again).code, len(endpoint.seen)) == (0, 1)
    assert sage("lessons", "--forget", taught["id"][:4]).code == 0
    assert (sage(*again).code, sage("lessons", "--json").json) == (0, {"lessons": []})


@pytest.mark.parametrize(
    ("wrong", "right"), [("t.salery", "t.salary"), ("t['salery']", "t['salary']"), ("t.salery.sum()", "t.salary.sum()")]
)
@pytest.mark.slow
def test_a_projects_own_mistake_teaches_nothing(sage, endpoint, wrong, right):
    endpoint.script(feedback=repair(edit(wrong, right)))
    write("p", {"main.py": f"import pandas as pd\nt = pd.read_csv('t.csv')\nprint({wrong})\n", "t.csv": "salary\n1\n"})
    assert sage("fix", "p", "--without", "older-releases").code == 0
    assert sage("lessons", "--json").json == {"lessons": []}


REPORT = "total = sum([1, 2])\nprint('Total:', total)\nopen('total.txt', 'w').write(str(total))"


@pytest.fixture
def delivered(sage, endpoint):
    endpoint.script(planner=plan(), coder=code(REPORT))
    assert build(sage, "--expect-output", "Total: 3", "--expect-file", "total.txt").code == 0
    endpoint.seen.clear()
    return "out"


def test_a_change_must_keep_what_worked(sage, endpoint, delivered):
    forgetful = "total = sum([1, 2])\nprint('Mean:', total / 2)"
    endpoint.script(coder=code(forgetful), feedback=rewrite(f"{REPORT}\nprint('Mean:', total / 2)\n"))
    ran = sage("change", delivered, "Also print the mean", "--expect-output", "Mean: 1.5", "--apply", "--json")
    assert (ran.code, ran.json["iterations"]) == (0, 2)
    assert re.search(
        'writes total.txt.*prints "Total: 3"', endpoint.asked("feedback")[0].prompt.partition("Failure")[2]
    )
    assert json.loads(Path("out/.sage.json").read_text())["expect_output"] == ["Mean: 1.5", "Total: 3"]
    assert sage("check", delivered).code == 0


def test_a_request_can_override_an_expectation(sage, endpoint, delivered):
    endpoint.script(coder=code(REPORT.replace("total.txt", "sum.txt")))
    ran = sage("change", delivered, "Write sum.txt instead of total.txt", "--json")
    assert (ran.code, "writes total.txt" in ran.json["warnings"][0]) == (0, True)


@pytest.mark.parametrize("same", [REPORT, f"# now with the mean\n{REPORT}"])
def test_an_unchanged_project_is_not_a_success(sage, endpoint, delivered, same):
    before = contents(delivered)
    endpoint.script(coder=code(same), feedback=repair())
    assert (sage("change", delivered, "Also print the mean", "--apply").code, contents(delivered)) == (1, before)


def test_a_change_to_any_project_keeps_its_tests_passing(sage, endpoint):
    test = "from shop import total\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
    write(
        "p",
        {
            "main.py": "import shop\nprint(shop.total([5]))",
            "shop.py": "def total(xs):\n    return sum(xs)",
            "test_shop.py": test,
        },
    )
    endpoint.script(
        planner=plan("shop.py"), coder=code({"shop.py": "def total(xs):\n    return sum(xs) * 2"}), feedback=repair()
    )
    ran = sage("change", "p", "Make it faster", "--max-iterations", "1", "--json")
    assert (ran.code, "0 of 1 tests pass" in ran.json["unmet"][0]) == (1, True)


def test_a_library_is_built_until_the_users_tests_pass(sage, endpoint):
    tests = "import calc\n" + "".join(
        f"def test_{n}():\n    assert calc.{n}(6, 3) == {v}\n" for n, v in [("add", 9), ("sub", 3), ("mul", 18)]
    )
    write("tests", {"test_calc.py": tests})
    draft = "def add(a, b):\n    return a + b\ndef sub(a, b):\n    return b - a\ndef mul(a, b):\n    return a ** b"
    endpoint.script(
        planner=plan("calc.py", "tests/test_calc.py", entry_point=""),
        coder=code({"calc.py": draft, "tests/test_calc.py": "def test_nothing(): pass"}),
        feedback=[repair(edit("b - a", "a - b", "calc.py")), repair(edit("**", "*", "calc.py"))],
    )
    ran = build(sage, "--input", "tests/", "--command", "pytest -q", goal="A calculator library")
    assert ran.code == 0
    assert re.findall(r"^validator.* (\d) of 3 tests pass", ran.err, re.MULTILINE) == ["1", "2", "3"]
    assert "calc.mul(6, 3) == 18" in endpoint.asked("coder")[0].prompt
    assert contents("out")["tests/test_calc.py"].decode() == tests
