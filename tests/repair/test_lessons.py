"""What one repair teaches, and how another project gains from it."""

import json
import re

import pytest
from support import write
from support.scripted import edit, repair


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


@pytest.mark.slow
def test_a_lesson_repairs_the_same_fault_elsewhere_with_no_model(sage, endpoint, taught):
    assert not re.search("payroll|bonus|salary", json.dumps(taught))
    assert (taught["lesson"]["terms"], list(taught["lesson"]["versions"])) == (["append"], ["pandas"])
    write("second", {"main.py": appending("laps", "extra", "seconds").replace("pd", "pan")})
    ran = sage("fix", "second", "--without", "older-releases", "--expect-output", "42")
    assert (ran.code, endpoint.seen, f"Repair by lesson {taught['id']}" in ran.out) == (0, [], True)
    assert "+laps = pan.concat([laps, extra], ignore_index=True)" in ran.out
    assert "worked 2, failed 0" in sage("lessons").out


@pytest.mark.slow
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
    assert (sage(*again).code, len(endpoint.asked("feedback"))) == (0, 1)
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
