"""`sage batch` on this machine."""

import json
import re
import signal
import threading
from pathlib import Path

import pytest
from support import contents, spawn, wait_for, write
from support.acceptance import CAPPED, DAILY, GOAL, RIGHT, suite
from support.scripted import Raw, code, plan

from sagecode.runs.batch.rows import read_sheet

GOALS = ['Print "é, €"; then stop', "Print 2"]
TABLE = 'Goal{0}Notes\r\n"Print ""é, €""; then stop"{0}mine\r\n{0}\r\nPrint 2{0}\r\n'


def echo(request):
    return code(f"print({re.search(r'Print (.+)', request.prompt)[1]})")


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("g.txt", f"# mine\n{GOALS[0]}\n\n  {GOALS[1]}".encode()),
        ("g.txt", "\n".join(GOALS).replace(" ", "\xa0").encode()),
        ("g.txt", "\r\n".join(GOALS).encode("utf-16")),
        ("g.txt", TABLE.format("\t").encode("utf-16")),
        (
            "g.jsonl",
            f"{json.dumps({'goal': GOALS[0], 'name': None})}\r\n\r\n{json.dumps(GOALS[1])}".encode("utf-8-sig"),
        ),
        ("g.json", json.dumps([{"goal": goal} for goal in GOALS], indent=2).encode()),
        ("g.csv", TABLE.format(",").encode("utf-8-sig")),
        ("g.CSV", f"sep=;\r\nMy goals;\r\n{TABLE.format(';')}".encode("cp1252")),
        ("g.csv", "\r".join(["goal", *GOALS]).encode()),
        ("g.csv", f"Goals\n{TABLE.format(',')}".replace("Notes", "Notes,Name").encode()),
        ("g.csv", f"Wins, goals, and points\n{TABLE.format(',')}".encode()),
        ("g.csv", f"```csv\n{TABLE.format(',')}```\n".encode()),
        ("g.txt", "\n".join(["```", *GOALS, "```"]).encode()),
        ("g.txt", json.dumps(GOALS, indent=2).encode()),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_goals(name, body):
    sheet = read_sheet(write(".", {name: body}) / name)
    assert ([row.goal for row in sheet.rows.values()], sheet.faults) == (GOALS, {})


@pytest.mark.parametrize(("name", "form"), [("g.txt", "{}"), ("g.csv", "{};"), ("g.jsonl", '{{"goal": "{}"}}')])
@pytest.mark.parametrize(
    ("encoding", "goals"),
    [
        ("cp1250", ["Wypisz średnią ocen uczniów", "Policz słowa w pliku"]),
        ("cp1250", ["Vypočítaj súčet čísel", "Zisti veľkosť súboru"]),
        ("cp1251", ["Выведи сумму чисел от 1 до 100", "Посчитай слова в файле"]),
        ("cp932", ["1から100までの合計を表示する", "ファイルの単語を数える"]),
        ("cp1252", ["Affiche la moyenne des élèves", "Calcula el número de días del año"]),
    ],
)
def test_a_file_in_a_windows_code_page_gives_its_goals(name, form, encoding, goals):
    header = ["goal;name"] if name == "g.csv" else []
    body = "\r\n".join([*header, *map(form.format, goals)]).encode(encoding)
    sheet = read_sheet(write(".", {name: body}) / name)
    assert [row.goal for row in sheet.rows.values()] == goals


def test_a_guessed_code_page_and_an_ignored_column_are_warned_of(sage, endpoint):
    endpoint.script(planner=plan(), coder=echo)
    ran = sage("batch", write(".", {"g.csv": "goal,notes\nPrint 'café',mine\n".encode("cp1252")}) / "g.csv")
    assert "which is a guess" in ran.err
    assert "'notes' is not a field" in ran.err


@pytest.mark.parametrize(
    "first",
    ["Print a league table with wins, goals, and points", "Goals, assists and points", "Print wins|goal|points"],
)
@pytest.mark.parametrize(("name", "form"), [("g.txt", "{}"), ("g.jsonl", '{{"goal": "{}"}}')])
def test_a_first_goal_is_not_taken_for_a_header(name, form, first):
    sheet = read_sheet(write(".", {name: "\n".join(map(form.format, [first, "Print 2"]))}) / name)
    assert ([row.goal for row in sheet.rows.values()], sheet.faults) == ([first, "Print 2"], {})


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("g.txt", "goal,notes\nPrint 1,mine", "Line 1 is taken for a goal"),
        ("g.csv", "Print 1\ngoal\nPrint 2", "what is above it is ignored"),
        ("g.csv", "goal,expect_output\nPrint 1,1\nTotal,1", "'Total' in row 3 is run as a goal"),
    ],
)
def test_a_line_that_could_be_read_otherwise_is_warned_of(name, text, said):
    (warning,) = read_sheet(write(".", {name: text}) / name).warnings
    assert said in warning


def test_a_repeated_key_keeps_both_values():
    line = '{"goal": "Print it", "expect_output": "a", "expect_output": "b"}'
    assert read_sheet(write(".", {"g.jsonl": line}) / "g.jsonl").rows[1].expect_output == ["a", "b"]


def test_an_expected_number_keeps_its_digits():
    sheet = read_sheet(write(".", {"g.jsonl": '{"goal": "Print it", "expect_output": [12.50, 3]}'}) / "g.jsonl")
    assert sheet.rows[1].expect_output == ["12.50", "3"]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("g.csv", "goal,name\nPrint 1,a\n,b\nPrint 3,../c\n", "row 3: it has no goal; row 4: name"),
        ("g.csv", "goal,name\nPrint 1, then 2,a\n", "row 2: it has a cell under no heading"),
        ("g.csv", 'goal,name\nPrint 1,a\n"Print 2,b\nPrint 3,c\n', "row 3: a quote is not closed"),
        ("g.csv", "goal,name\nPrint 1,a\nPrint 2,A\n", "row 3: another has the name 'A'"),
        ("g.csv", "goal,expect_ouput\nPrint 1,1\n", "did you mean expect_output"),
        ("g.csv", "goal,input\nPrint 1,\nPrint 2,gone.csv\n", "row 3: "),
        ("g.csv", "Print 1\n", 'a column named "goal"'),
        ("g.csv", "Print wins, goals, and points\nPrint a, b, c\n", 'a column named "goal"'),
        ("g.jsonl", '{"goal": "Print 1"}\n{"goal": "Print 2"\n3\n', "line 2: it is not JSON"),
        ("g.jsonl", '{"goal": "Print 1", "expect_file": "/etc/x"}', "line 1: expect_files"),
        ("g.txt", "\n# nothing\n", "holds no goals"),
        ("g.xlsx", "PK\x03\x04\x00\x00\x01", "Save a spreadsheet as CSV"),
    ],
)
def test_a_bad_row_is_named_before_anything_runs(sage, endpoint, name, text, said):
    write(".", {name: text})
    ran = sage("batch", name)
    assert ran.code == 2 and said in ran.err, ran.err
    assert not endpoint.seen and list(contents(".")) == [name]


@pytest.mark.slow
def test_each_row_gets_its_own_project_and_verdict(sage, endpoint):
    endpoint.script(planner=plan(), coder=echo)
    rows = "name,goal,input,expect output\nread,Print open('n.txt').read(),n.txt,seven\n,Print 1 + 1,,3\n,Print 5,,\n"
    write("work", {"goals.csv": rows, "n.txt": "seven"})
    arguments = ["batch", "work/goals.csv", "--jobs", 3, "--max-iterations", 1, "--without", "tests", "--json"]
    ran = sage(*arguments)
    runs = ran.json["runs"]
    assert ran.code == 1
    assert [(Path(run["output_dir"]).name, run["status"]) for run in runs] == [
        ("read", "verified"),
        ("002-print", "failed"),
        ("003-print", "verified"),
    ]
    assert list(map(json.loads, Path("goals-projects/results.jsonl").read_text().splitlines())) == runs
    assert sage("check", "goals-projects/read").code == 0
    assert sage(*arguments).json["runs"] == runs and len(endpoint.seen) == 6
    assert sage("batch", "work/goals.csv", "-o", "work").code == 2
    write("work", {"n.txt": "eight"})
    again = sage(*arguments).json["runs"]
    assert (again[0]["status"], again[1:]) == ("failed", runs[1:])


@pytest.mark.slow
def test_a_rows_project_comes_with_its_tests_and_its_assurance(sage, endpoint):
    endpoint.script(planner=plan(), tester=suite(DAILY, CAPPED), coder=code(RIGHT))
    arguments = ["batch", write(".", {"g.txt": GOAL}) / "g.txt", "--json"]
    (run,) = sage(*arguments).json["runs"]
    assert run["assurance"] == "tested"
    assert b"def test_capped" in contents(run["output_dir"])["tests/test_fine.py"]
    assert sage(*arguments).json["runs"] == [run]
    assert len(endpoint.seen) == 3


def test_a_batch_begun_by_the_first_release_keeps_its_run_ids(sage, endpoint):
    """The ids are those that commit 515c64e gave. An option that it lacked makes new runs only when it is given."""
    released = ["fba3714f73", "4df4427f5b", "62fa047166"]
    endpoint.script(planner=Raw(401, {"error": {"message": "Incorrect API key"}}))
    rows = "goal,input\nPrint 1,\nPrint 1,\nPrint 2,n.txt\n"
    write(".", {"out/.sage-batch": "0123456789abcdef", "g.csv": rows, "n.txt": "seven"})

    def run_ids(*flags):
        ran = sage("batch", "g.csv", "-o", "out", "--json", *flags, as_given=True)
        return [run["run_id"] for run in ran.json["runs"]]

    assert run_ids() == released
    assert set(run_ids("--candidates", 2)).isdisjoint(released)
    assert set(run_ids("--require", "tested")).isdisjoint(released)


def test_a_verdict_is_never_repeated_for_a_folder_that_was_edited(sage, endpoint):
    endpoint.script(planner=plan(), coder=code("open('log.txt', 'w').write('one')"))
    arguments = ["batch", write(".", {"g.txt": "Keep a log"}) / "g.txt", "--without", "tests", "--json"]
    first = sage(*arguments).json["runs"][0]
    write(first["output_dir"], {"log.txt": "from a later run", "notes.txt": "mine"})
    assert sage(*arguments).json["runs"] == [first]
    edited = contents(write(first["output_dir"], {"main.py": "broken("}))
    second = sage(*arguments).json["runs"][0]
    assert (sage("check", second["output_dir"]).code, contents(first["output_dir"])) == (0, edited)
    assert "was edited afterwards" in second["warnings"][-1]
    assert (sage(*arguments).json["runs"], len(endpoint.seen)) == ([second], 2)


@pytest.mark.parametrize("added", [{"csv.py": "raise SystemExit(1)"}, {"n.txt": "not a number"}])
def test_a_folder_whose_source_is_as_delivered_is_checked_again(sage, endpoint, added):
    counting = "import csv\nwith open('n.txt', 'a+') as n:\n    n.seek(0)\n    int(n.read() or 0)\n    n.write('1')"
    endpoint.script(planner=plan(), coder=code(counting))
    arguments = ["batch", write(".", {"g.txt": "Keep count"}) / "g.txt", "--without", "tests", "--json"]
    broken = write(sage(*arguments).json["runs"][0]["output_dir"], added)
    (again,) = sage(*arguments).json["runs"]
    assert (sage("check", broken).code, sage("check", again["output_dir"]).code) == (1, 0)
    assert f"{broken} was edited afterwards" in again["warnings"][-1]


def test_a_terminal_without_a_goals_characters_gets_them_spelled_out(sage, endpoint, monkeypatch):
    endpoint.script(planner=plan(), coder=echo)
    assert sage("batch", write(".", {"g.txt": "Print 'café'"}) / "g.txt").code == 0
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "caf\\xe9" in spawn("runs").communicate()[0]


@pytest.mark.slow
def test_an_outage_stops_the_batch_and_the_same_command_finishes_it(sage, endpoint):
    endpoint.script(planner=plan(), coder=[echo, Raw(401, {"error": {"message": "Incorrect API key"}})])
    write(".", {"goals.txt": "".join(f"Print {n}\n" for n in range(6))})
    ran = sage("batch", "goals.txt", "--json")
    assert (ran.code, [run["status"] for run in ran.json["runs"]]) == (3, ["verified", *["interrupted"] * 5])
    assert len(endpoint.asked("planner")) == 4
    endpoint.script(coder=echo)
    assert sage("batch", "goals.txt").code == 0
    assert len(endpoint.asked("planner")) == len(sage("runs", "--json").json["runs"]) == 6


@pytest.mark.slow
def test_calls_overlap_up_to_the_cap_and_no_further(sage, endpoint, either_store):
    pairs, lock, calls = threading.Barrier(2, timeout=60), threading.Lock(), {"now": 0, "most": 0}

    def planner(request):
        with lock:
            calls["now"] += 1
            calls["most"] = max(calls.values())
        pairs.wait()
        threading.Event().wait(0.3)  # time for a call too many to arrive
        with lock:
            calls["now"] -= 1
        return plan()

    endpoint.script(planner=planner, coder=echo)
    write(".", {"goals.txt": "Print 1\n" * 4})
    assert sage("batch", "goals.txt", "--jobs", 4, "--max-calls", 2).code == 0
    assert calls["most"] == 2


@pytest.mark.slow
def test_ctrl_c_leaves_every_run_resumable(sage, endpoint):
    release = threading.Event()
    endpoint.script(planner=plan(), coder=lambda request: release.wait(120) and echo(request))
    write(".", {"goals.txt": "Print 1\nPrint 2\nPrint 3\n"})
    process = spawn("batch", "goals.txt", "--jobs", 2, "--without", "mutants", "--require", "ran")
    wait_for(lambda: len(endpoint.asked("coder")) == 2)
    assert "already running" in sage("batch", "goals.txt").err
    process.send_signal(signal.SIGINT)
    assert "The same command goes on" in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    release.set()
    assert sage("batch", "goals.txt").code == 0
    assert len(endpoint.asked("planner")) == 3
