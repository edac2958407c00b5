"""The grader and its tasks. Programs run in the real sandbox."""

import io
import os
import pickle
import re
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from openpyxl import Workbook
from PIL import Image
from support import REPOSITORY, write

from sagecode.bench.contents import file_fault
from sagecode.bench.expectations import Checks, ExpectedFile
from sagecode.bench.grader import grade, output_faults
from sagecode.bench.matching import is_number, same_value, tokens
from sagecode.bench.task import Task, load_tasks
from sagecode.bench.verifying import verify
from sagecode.state.errors import InputError, UnavailableError
from sagecode.state.options import Settings

CACHE = REPOSITORY / ".cache/tests"
TASK = 'tier = "easy"\nkind = "silent"\ngoal = """\nAdd up\nthe café bill."""\n[checks]\nprints = ["Total: 12.50"]\n'
SCRIPT_TIERS = ["easy", "medium", "hard"]
APPENDS = "open('out.csv', 'a').write('n\\n42\\n')"


def graded(files, cache=CACHE, **checks):
    task = Task(name="task", goal="A goal.", checks=Checks(**checks))
    return grade(task, {name: text.encode() for name, text in files.items()}, Settings(), cache)


def fault(name, body, **expected):
    return file_fault(name, ExpectedFile(**expected), {name: body.encode() if isinstance(body, str) else body})


def saved(document, **options):
    document.save(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def database(script):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        (
            "Total: 1234.50",
            ["Total: 1234.5", "  total =  $1,234.50 ", "Total: 1234.4987 USD", "- Total: 1.2345e+03"],
            ["Total: 11234.50", "Total: 1234.51", "Total: -1234.50", "Total: -$1234.50", "Net total: 1234.50"],
        ),
        ("Sum: 77", ["Sum: 77.0"], ["Sum: 770", "Sum: 77.4", "Sum: 0.77", "Sum: 77 or 78", "Sum: 77,000", "Sum: nan"]),
        ("2025-02: -3.5", ["2025-02 : -3.50", "2025-02: \u22123.5"], ["2025-02: 3.5", "2025-02-28: -3.5"]),
        ("Order: 1 200 c", ["Order: [1,200,'c']"], ["Order: 1 200 c d", "Order: 200 1 c"]),
    ],
)
def test_printed_lines_are_loose_in_layout_and_strict_in_value(expected, right, wrong):
    met = [line for line in right + wrong if not output_faults(Checks(prints=[expected]), f"Start\n{line}\r\n")]
    assert met == right


def test_exact_text_does_not_pass_inside_a_longer_number_or_word():
    lines = ["* Seats:  42.", "Seats: 420", "Seats: 42.5", "seats: 42", "FreeSeats: 42"]
    assert [line for line in lines if not output_faults(Checks(prints_exactly=["Seats: 42"]), line)] == lines[:1]


def test_a_csv_is_compared_by_its_cells():
    rows = "code,mean\n007,1.50\nb,2"
    shuffled = '\ufeff"code", "mean"\r\nb,2.0\r\n007,1.499\r\n\r\n'
    assert fault("a.csv", shuffled, rows=rows) == ""
    assert fault("a.csv", shuffled, rows=rows, ordered=True) == "a.csv lacks '007,1.50' as row 2"
    for wrong in ("7,1.5\nb,2", "007,1.51\nb,2", "b,2\nb,2", "007,1.5\nb,2\nb,2", "007,1.5,0\nb,2"):
        assert fault("a.csv", f"code,mean\n{wrong}", rows=rows)


def test_json_is_compared_with_its_types():
    value = '{"n": 1, "x": [0.50, null]}'
    assert fault("a.json", '{"x": [0.5001, null], "n": 1.0}', value=value) == ""
    for n in ('"1"', "true", "NaN", "[1]", "2", '1, "more": 1', "1e99999999999999999999"):
        assert fault("a.json", f'{{"n": {n}, "x": [0.5, null]}}', value=value)


def test_text_is_compared_line_by_line():
    lines = ["region | units", "west | 59"]
    assert fault("a.md", "| region | units |\n|:--|--:|\n| west   |  59 |\n", lines=lines) == ""
    assert fault("a.md", "| | region | units |\n| 0 | west | 59 |\n", lines=lines)


def test_a_workbook_is_compared_by_sheet():
    book = Workbook()
    book.active.append(["n", "half"])
    book.active.append([3, 1.5])
    assert fault("a.xlsx", saved(book), sheets={"Sheet": "n,half\n3,1.50"}) == ""
    assert "lacks '3,1.60'" in fault("a.xlsx", saved(book), sheets={"Sheet": "n,half\n3,1.60"})
    assert "no sheet 'Other'" in fault("a.xlsx", saved(book), sheets={"Other": "n"})


def test_a_picture_must_show_something():
    image = Image.new("RGBA", (4, 2), "white")
    image.putpixel((0, 0), (9, 9, 9, 0))
    assert fault("a.png", saved(image, format="PNG")) == "a.png is blank"
    image.putpixel((3, 1), (255, 0, 0, 255))
    body = saved(image, format="PNG")
    assert fault("a.png", body, size=(4, 2), pixels=[{"at": (3, 1), "rgb": (255, 0, 0)}]) == ""
    assert fault("a.png", body, size=(2, 4)) == "a.png is 4x2 pixels, not 2x4"
    assert "has the colour" in fault("a.png", body, pixels=[{"at": (2, 1), "rgb": (255, 0, 0)}])


def test_a_database_is_queried_within_limits():
    queries = {"SELECT SUM(n) FROM t": "5"}
    table = "CREATE TABLE t (n); INSERT INTO t VALUES (2), "
    endless = "CREATE VIEW t AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT n FROM r"
    assert fault("a.db", database(table + "(3)"), queries=queries) == ""
    assert "lacks '5'" in fault("a.db", database(table + "(4)"), queries=queries)
    assert "cannot be queried" in fault("a.db", database(endless), queries=queries)


@pytest.mark.parametrize("name", ["a.json", "a.xlsx", "a.png", "a.db", "a.pdf", "a.parquet"])
def test_a_damaged_file_is_a_fault_and_no_crash(name):
    for body in (b" \n", b"\xff\x00PK not that", b"[" * 100_000):
        assert fault(name, body).startswith(name)


def test_only_what_this_run_wrote_counts():
    earlier = {"out.csv": "n\n42\n", "sample-output/out.csv": "n\n42\n"}
    writes = {"out.csv": {"rows": "n\n42"}}
    assert graded({"main.py": APPENDS} | earlier, writes=writes).passed
    assert graded({"main.py": "pass"} | earlier, writes=writes).reason == "out.csv was not written"
    for reuse in ("import os; os.utime('out.csv')", "import shutil; shutil.copy('sample-output/out.csv', '.')"):
        assert "FileNotFoundError" in graded({"main.py": reuse} | earlier, writes=writes).reason


def test_right_output_does_not_excuse_a_failed_run():
    assert graded({"main.py": "print(42); exit(3)"}, prints=["42"]).reason == "it ended with exit code 3"
    assert graded({"app.py": "print(42)"}, prints=["42"]).reason == "there is no main.py to run"
    assert ".sage.json is damaged" in graded({"main.py": "print(42)", ".sage.json": "{"}, prints=["42"]).reason


def test_only_what_the_folder_declares_is_installed():
    files = {"app.py": "import yaml; print(yaml.safe_load('42'))", ".sage.json": '{"entry_point": "app.py"}'}
    checks = {"prints": ["42"], "libraries": ["yaml"]}
    assert "No module named 'yaml'" in graded(files, **checks).reason
    assert graded(files | {"requirements.txt": "an output", "requirements.sage.txt": "pyyaml"}, **checks).passed
    assert "cannot be installed" in graded(files | {"requirements.txt": "pyyaml>6\npyyaml<5"}, **checks).reason
    assert graded(files | {"app.py": "print(42)"}, **checks).reason == "it does not use yaml"


def test_an_unreachable_index_is_no_verdict(monkeypatch, tmp_path):
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)  # the machine's pip may name folders that have the package
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "empty"))
    with pytest.raises(UnavailableError):
        graded({"main.py": "print(42)", "requirements.txt": "pyyaml"}, tmp_path, prints=["42"])


@pytest.mark.parametrize(
    ("main", "part", "reason"),
    [
        ("from part import answer; print(answer())", "def answer(): return 42", ""),
        ("import part as p; print(p.ANSWER)", "ANSWER = 42", ""),
        ("import part", "print(42)", ""),
        ("import os; os.system('python part.py')", "if __name__ == '__main__': print(42)", ""),
        ("import part; print(42)", "def answer(): return 42", "part.py is not used"),
        ("print(42)", "print(42)", "part.py is not used"),
        ("print(42)", None, "part.py is missing"),
    ],
)
def test_a_named_file_must_be_used(main, part, reason):
    files = {"main.py": main} | ({"part.py": part} if part else {})
    verdict = graded(files, prints=["42"], modules=["main.py", "part.py"])
    assert (verdict.passed, verdict.reason) == (not reason, reason)


def test_the_bundled_tasks_cover_every_tier_and_kind():
    tasks = load_tasks("build", only=SCRIPT_TIERS)
    assert Counter(task.tier for task in tasks) == dict.fromkeys(SCRIPT_TIERS, 10)
    kinds = ("drift", "dependency", "silent", "schema")
    assert {(task.tier, task.kind) for task in tasks} == {(tier, kind) for tier in SCRIPT_TIERS for kind in kinds}
    assert sum(len(task.checks.modules) > 1 for task in tasks) >= 12
    assert pickle.loads(pickle.dumps(tasks)) == tasks


def test_a_goal_names_what_is_checked_and_gives_no_answer_away():
    for task in load_tasks("build", only=SCRIPT_TIERS):
        checks, stated = task.checks, tokens(task.goal)
        assert all(name in task.goal for name in [*checks.writes, *checks.modules]), task.name
        dates = [date for line in checks.prints for date in re.findall(r"\d{4}-\d\d-\d\d", line)]
        assert not any(date in task.goal for date in dates), task.name
        answers = [tokens(line)[-1] for line in checks.prints if not line.endswith(tuple(dates))]
        assert not any(same_value(answer, word) for answer in answers for word in stated), task.name
        in_files = filter(is_number, tokens(str([file.model_dump() for file in checks.writes.values()])))
        assert answers or set(in_files) - set(stated), task.name


def test_a_repair_is_told_what_to_expect_only_where_nothing_else_shows_the_fault():
    silent, loud = load_tasks("repair", only=["numpy-trapz", "chart-shown-not-saved"])
    assert (silent.told_output[0], silent.told_files) == ("Total rainfall: 358 mm", ["rainfall.png"])
    assert (loud.told_output, loud.told_files, loud.tier) == ([], [], "")
    assert sorted(loud.project) == ["main.py", "requirements.txt"]


def test_tasks_are_chosen_by_name_or_tier():
    assert [task.tier for task in load_tasks("build", only=["hard", "yaml-order"])] == ["easy"] + ["hard"] * 10
    with pytest.raises(InputError, match="is named 'eazy'"):
        load_tasks("build", only=["eazy"])


def test_a_label_follows_the_content_and_not_how_it_was_saved():
    def label(body):
        return load_tasks("build", write("tasks", {"bill/task.toml": body}))[0].label

    windows = TASK.replace("\n", "\r\n")
    assert all(label(windows.encode(codec)) == label(TASK) for codec in ("utf-8-sig", "utf-16", "cp1252"))
    assert len({label(text).digest for text in (TASK, TASK.replace("12", "13"), TASK.replace("Add", "Sum"))}) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TASK.replace("prints", "print"), "the key checks.print is unknown"),
        (TASK.replace("goal", "gaol"), "the key gaol is unknown"),
        (TASK.replace('["Total: 12.50"]', "[]"), "nothing is checked"),
        (TASK.partition("[checks]")[0], "checks is missing"),
        (TASK.replace("Total: 12.50", "--"), "not one line with a word or a number"),
        (TASK.replace("easy", "simple"), "tier: Input should be 'easy'"),
        (TASK + '[checks.writes."../a"]', "'../a' is not a relative path inside the project"),
        (TASK + 'modules = ["/a.py"]', "'/a.py' is not a relative path inside the project"),
        (TASK + '[checks.writes.a]\nvalue = "{"', "checks.writes.a.value: Expecting"),
        (TASK + '[checks.writes.a]\nvalue = "1"\nrows = "1"', "only one of"),
        (TASK + "oops", "is not valid TOML"),
    ],
)
def test_a_bad_task_file_is_named_with_its_cause(text, cause):
    with pytest.raises(InputError, match=f"bill/task.toml.*{re.escape(cause)}"):
        load_tasks("build", write("tasks", {"bill/task.toml": text}))


def test_a_folder_without_tasks_is_refused():
    with pytest.raises(InputError, match="is not a folder"):
        load_tasks("build", Path("absent"))
    with pytest.raises(InputError, match="holds no tasks"):
        load_tasks("repair", write("tasks", {"bill/task.toml": TASK}))


def test_bundled_tasks_verify():
    tasks = load_tasks("build", only=["squares-database", "fifo-stock"]) + load_tasks("repair", only=["csv-cp1252"])
    assert dict(verify(tasks, Settings(), CACHE)) == {"squares-database": [], "fifo-stock": [], "csv-cp1252": []}


def test_verify_finds_unsound_tasks():
    write("tasks", {"echo/task.toml": TASK.replace("the café bill.", "Total: 12.5"), "echo/reference/main.py": "pass"})
    write(
        "cases",
        {"fine/case.json": '{"kind": "type", "goal": "Go.", "stdout": ["1"]}', "fine/project/main.py": "print(1)"},
    )
    tasks = load_tasks("build", Path("tasks")) + load_tasks("repair", Path("cases"))
    assert dict(verify(tasks, Settings(), CACHE)) == {
        "echo": [
            "the reference fails: it does not print 'Total: 12.50'",
            "a program that only prints the goal and creates empty files passes",
        ],
        "fine": ["the broken project passes, with this Python and today's packages"],
    }
