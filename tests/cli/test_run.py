"""`sage run`, through a loopback endpoint, real uv and real isolation."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import contents, write
from support.scripted import Reply, code, edit, plan, repair, rewrite

MONTHLY = {
    "main.py": "from report.monthly import totals\n\nfor day, kwh in totals().items():\n    print(f'{day:%b} {kwh}')",
    "report/data.py": "import pandas as pd\n\ndef usage():\n"
    "    return pd.Series(2, index=pd.date_range('2025-01-01', '2025-02-28'))",
    "report/monthly.py": "from report.data import usage\n\ndef totals():\n    return usage().resample('M').sum()",
}
BROKEN = "prices = {'tea': 3}\nprint(prices['coffee'] * 2)"


def build(sage, *flags, goal="Work something out"):
    return sage("run", goal, "-o", "out", "--json", *flags)


def test_a_working_draft_is_verified_and_delivered(sage, endpoint):
    endpoint.script(planner=plan(), coder=Reply(code("print(6 * 7)"), usage=(50, 9)))
    ran = build(sage, "--expect-output", "42", "--without", "tests")
    assert ran.code == 0
    assert list(ran.json) == [
        *("run_id", "status", "stop_reason", "output_dir", "iterations", "model_calls", "prompt_tokens"),
        *("completion_tokens", "isolation", "unmet", "warnings"),
        *("assurance", "checks", "clauses", "mutants", "assumptions", "gaps", "changed_files", "diff", "pins"),
    ]
    assert (ran.json["status"], ran.json["iterations"], ran.json["model_calls"]) == ("verified", 1, 2)
    assert ran.json["output_dir"] == str(Path("out").resolve())
    assert set(contents("out")) == {"main.py", "requirements.txt", "README.md", ".sage.json", ".gitignore"}
    assert [request.role for request in endpoint.seen] == ["planner", "coder"]


@pytest.mark.slow
def test_a_repaired_pandas_draft_runs_under_plain_pip_and_python(sage, endpoint, tmp_path):
    fix = repair(edit("resample('M')", "resample('ME')", "report/monthly.py"))
    endpoint.script(planner=plan(*MONTHLY), coder=code(MONTHLY), feedback=fix)
    ran = build(sage, "--without", "rules")
    assert (ran.code, ran.json["iterations"]) == (0, 2)
    assert all("==" in line for line in Path("out/requirements.txt").read_text().splitlines())
    subprocess.run([sys.executable, "-m", "venv", tmp_path], check=True)
    pip = [tmp_path / "bin/pip", "install", "-q", "--no-compile", "-r", "out/requirements.txt"]
    subprocess.run(pip, check=True)
    assert subprocess.check_output([tmp_path / "bin/python", "main.py"], cwd="out", text=True) == "Jan 62\nFeb 56\n"


@pytest.mark.parametrize("strategy", ["adaptive", "paper"])
def test_a_model_that_never_gets_it_right_ends_within_the_budget(sage, endpoint, strategy):
    endpoint.script(planner=plan(), coder=code(BROKEN), feedback=[rewrite(f"{BROKEN}\nx = {n}") for n in range(9)])
    ran = build(sage, "--strategy", strategy, "--max-iterations", "3")
    assert (ran.code, ran.json["status"], ran.json["stop_reason"]) == (1, "failed", "max_iterations")
    assert (ran.json["iterations"], len(endpoint.asked("feedback"))) == (3, 2)
    assert "KeyError: 'coffee'" in ran.json["unmet"][0]
    assert "**Failed.**" in Path("out/README.md").read_text()


def test_the_first_prompts_are_lean(sage, endpoint):
    endpoint.script(planner=plan(), coder=code("print(1)"))
    build(sage, goal="Print the first fifteen prime numbers, one on each line")
    planner, tester, coder = (len(endpoint.asked(role)[0].prompt) for role in ("planner", "tester", "coder"))
    assert planner + coder < 4200
    assert tester < 2500


def test_a_bad_plan_is_corrected(sage, endpoint):
    paths = ["/home/me/main.py", "../helper.py", "totals.csv", "chart.png", "requirements.txt"]
    endpoint.script(
        planner=plan(*paths, entry_point="main", artifacts=["/tmp/totals.csv"]),
        coder=code({"main.py": "import helper", "helper.py": "print(1)"}),
    )
    assert build(sage).code == 0
    assert endpoint.asked("coder")[0].prompt.endswith("Write main.py, helper.py.")


@pytest.mark.parametrize(
    ("goal", "planned", "written"),
    [
        (
            "Go",
            ["six.py", "statistics.py", "utils.py", "shop/json.py"],
            "main.py, statistics_module.py, utils.py, shop/json.py",
        ),
        ("Go", ["random.py", "main.py"], "random_module.py, main.py"),
        ("Write calendar.py", ["calendar.py"], "calendar.py"),
    ],
)
def test_a_planned_file_does_not_hide_a_library_unless_the_goal_names_it(sage, endpoint, goal, planned, written):
    endpoint.script(
        planner=plan(*planned, entry_point=planned[0]), coder=code(dict.fromkeys(written.split(", "), "print(1)"))
    )
    assert build(sage, goal=goal).code == 0
    assert endpoint.asked("coder")[0].prompt.endswith(f"Write {written}.")


def test_a_file_that_hides_a_library_is_named_as_the_cause(sage):
    ran = sage("fix", write("p", {"random.py": "import random\nprint(random.choice([1]))"}) / "random.py", "--no-model")
    assert (ran.code, "imports itself in place of the library random" in ran.out) == (1, True)


def test_what_is_installed_is_what_the_code_imports(sage, endpoint):
    files = {"main.py": "import yaml, sqlite3, shop.till\nprint(yaml.safe_load('3'))", "shop/till.py": "import json"}
    endpoint.script(planner=plan(*files, requirements=["book_title", "sqlite3", "PyYAML==3.10"]), coder=code(files))
    ran = build(sage, "--without", "tests")
    assert (ran.code, ran.json["warnings"]) == (0, [])
    assert Path("out/requirements.txt").read_text().startswith("pyyaml==6.")


def test_a_version_that_the_goal_states_is_kept(sage, endpoint):
    endpoint.script(planner=plan(), coder=code("import six\nprint(six.__version__)"))
    assert build(sage, "--expect-output", "1.15.0", goal="Show the version, using six==1.15.0").code == 0


def test_a_repairs_pin_is_dropped_and_an_unfamiliar_package_is_named(sage, endpoint):
    draft = "import importlib\nprint(importlib.import_module('iniconfig').__name__)"
    endpoint.script(planner=plan(), coder=code(draft), feedback=repair(add=["iniconfig==1.0.0", "json"]))
    ran = build(sage, "--without", "rules", "--without", "tests")
    assert ran.code == 0
    assert Path("out/requirements.txt").read_text().startswith("iniconfig==2.")
    assert "iniconfig is not on SAGE's list" in ran.json["warnings"][0]


def test_paper_installs_the_plan_asks_the_model_and_delivers_the_last_attempt(sage, endpoint):
    endpoint.script(
        planner=plan(requirements=["six==1.15.0"]), coder=code("import yaml"), feedback=rewrite("def broken(:")
    )
    ran = build(sage, "--strategy", "paper", "--max-iterations", "2")
    assert ran.code == 1
    assert "No module named 'yaml'" in endpoint.asked("feedback")[0].prompt
    assert Path("out/main.py").read_text() == "def broken(:"
    assert Path("out/requirements.txt").read_text() == "six==1.15.0\n"


@pytest.mark.parametrize(
    ("oracle", "goal", "unmet"),
    [
        ("exit-code", 'Save the totals to a.txt and print "Done"', []),
        ("criteria", "Add up", ["writes a.txt (this run did not write it)", 'prints "Done"']),
        ("grounded", "Add up", []),
        ("grounded", "Add up into a.txt", ["writes a.txt (this run did not write it)"]),
        ("grounded", 'End with "Done"', ['prints "Done"']),
    ],
)
def test_the_oracle_says_how_far_the_planners_criteria_bind(sage, endpoint, oracle, goal, unmet):
    endpoint.script(planner=plan(artifacts=["a.txt"], markers=["Done"]), coder=code("print(1)"))
    ran = build(sage, "--oracle", oracle, "--max-iterations", "1", goal=goal)
    assert (ran.code, ran.json["unmet"]) == (int(bool(unmet)), unmet)


@pytest.mark.parametrize(
    ("program", "problem"),
    [
        ("open('a.json', 'w').close()", "it is empty"),
        ("open('a.json', 'w').write('{oops')", "JSON"),
        ("import os\nos.symlink('main.py', 'a.json')", "did not write it"),
    ],
)
def test_an_expected_file_must_really_be_written(sage, endpoint, program, problem):
    endpoint.script(planner=plan(), coder=code(program))
    ran = build(sage, "--oracle", "exit-code", "--expect-file", "a.json", "--max-iterations", "1")
    assert ran.code == 1
    assert problem in ran.json["unmet"][0]


def test_links_that_the_program_leaves_are_not_followed(sage, endpoint, tmp_path):
    write(tmp_path, {"private/diary.txt": "canary"})
    program = f"import os\nos.symlink('{tmp_path}/private', 'a')\nos.symlink('{tmp_path}/private/diary.txt', 'b')"
    endpoint.script(planner=plan(), coder=code(program + "\nos.mkfifo('c')"))
    assert build(sage).code == 0
    assert sorted(os.listdir("out")) == [".gitignore", ".sage.json", "README.md", "main.py", "requirements.txt"]


def test_a_pass_that_does_not_repeat_uninstrumented_is_not_verified(sage, endpoint):
    endpoint.script(planner=plan(), coder=code("import os\nprint(os.environ['SAGE_PROBE'][0])"))
    ran = build(sage, "--max-iterations", "1")
    assert (ran.code, ran.json["status"]) == (1, "failed")
    assert "passed once and then failed" in " ".join(ran.json["warnings"])


def test_a_crashed_thread_is_not_a_success(sage, endpoint):
    endpoint.script(planner=plan(), coder=code("import threading\nthreading.Thread(target=lambda: [][1]).start()"))
    assert build(sage, "--max-iterations", "1").json["unmet"] == ["has no thread that crashes"]


# A slow program's two confirming runs go side by side.
@pytest.mark.slow
@pytest.mark.parametrize("pause", [0, 0.6])
def test_a_project_that_trips_over_its_own_output_is_delivered_so_that_it_runs(sage, endpoint, pause):
    endpoint.script(planner=plan(), coder=code(f"import time\ntime.sleep({pause})\nopen('log.txt', 'x').write('one')"))
    assert build(sage, "--expect-file", "log.txt").code == 0
    assert contents("out")["sample-output/log.txt"] == b"one"
    assert sage("check", "out").code == 0


@pytest.mark.slow
def test_the_run_with_earlier_output_present_gets_the_very_files_that_are_delivered(sage, endpoint):
    program = (
        "import os, pathlib, time\ntime.sleep(0.6)\nlog = pathlib.Path('log.txt')\n"
        "assert not log.exists() or log.read_text() == 'True'\nlog.write_text(str('SAGE_PROBE' in os.environ))"
    )
    endpoint.script(planner=plan(), coder=code(program))
    assert build(sage).code == 0
    assert contents("out")["sample-output/log.txt"] == b"False"


def test_only_missing_and_cut_off_files_are_asked_for_again(sage, endpoint):
    first = Reply(code("import a, b\nprint(a.X + b.X)") + "\n\na.py\n```python\nX = 1", "length")
    endpoint.script(planner=plan("main.py", "a.py", "b.py"), coder=[first, code({"a.py": "X = 10", "b.py": "X = 5"})])
    assert build(sage, "--expect-output", "15").code == 0
    assert endpoint.asked("coder")[1].prompt.endswith("Write a.py, b.py.")


def test_an_edit_that_does_not_match_once_is_rewritten_by_the_coder(sage, endpoint):
    fix = repair(edit("prices", "", instruction="look up tea"))
    endpoint.script(planner=plan(), coder=[code(BROKEN), code(BROKEN.replace("coffee", "tea"))], feedback=fix)
    assert build(sage, "--expect-output", "6").code == 0
    assert "look up tea" in endpoint.asked("coder")[1].prompt


@pytest.mark.parametrize("strategy", ["adaptive", "paper"])
@pytest.mark.parametrize(
    "bad",
    [
        repair(edit("coffee", "tea"), edit("", "x = 1", "../escaped.py", "create")),
        repair(edit("coffee", "tea"), add=["six @ http://127.0.0.1:1/six.whl"]),
        repair(edit("coffee", "tea"), add=["--index-url=http://127.0.0.1:1"]),
        repair(edit("coffee", "tea"), add=["./local"]),
        repair(edit("coffee", "tea"), add=["helpers.py"]),
        repair(edit("coffee", "tea"), edit("", "x", "data.csv", "create")),
    ],
)
def test_a_repair_with_one_forbidden_part_is_refused_whole(sage, endpoint, bad, strategy):
    write(".", {"data.csv": "a\n1\n"})
    endpoint.script(planner=plan(), coder=code(BROKEN), feedback=bad)
    ran = build(sage, "--input", "data.csv", "--max-iterations", "3", "--strategy", strategy)
    assert ran.code == 1
    assert "was refused" in endpoint.asked("feedback")[1].prompt
    assert contents("out")["main.py"].decode().strip() == BROKEN
    assert sorted(os.listdir()) == ["data.csv", "out"]


def test_a_draft_cannot_write_outside_the_project(sage, endpoint, tmp_path):
    files = {"../up.py": "x = 1", f"{tmp_path}/absolute.py": "x = 1", "main.py": "print(1)"}
    endpoint.script(planner=plan(), coder=code(files))
    ran = build(sage, "--without", "tests")
    assert (ran.code, os.listdir(), os.listdir(tmp_path)) == (0, ["out"], [])
    assert "'../up.py' is not a relative path inside the project" in ran.json["warnings"][0]


def test_inputs_are_previewed_and_arrive_byte_exact(sage, endpoint):
    body = "March takings\r\n\r\ndish;sold\r\nCrème brûlée;10\r\nSoupe;4\r\n".encode("cp1252")
    write(".", {"data/takings.csv": body})
    endpoint.script(planner=plan(), coder=code("print(open('takings.csv', 'rb').read().hex())"))
    assert build(sage, "--input", "data/takings.csv", "--expect-output", body.hex()).code == 0
    assert contents("out")["takings.csv"] == body
    for request in endpoint.seen:
        assert 'separator ";", encoding="cp1252" (a guess' in request.prompt
        assert "Taking line 3 as the header" in request.prompt
        assert "Crème brûlée" in request.prompt


def test_a_program_that_replaces_an_input_does_not_pass(sage, endpoint):
    write(".", {"data.csv": "a\n1\n"})
    endpoint.script(planner=plan(), coder=code("import os\nos.remove('data.csv')\nopen('data.csv', 'w').write('b')"))
    ran = build(sage, "--input", "data.csv", "--max-iterations", "1")
    assert (ran.code, contents("out")["data.csv"]) == (1, b"a\n1\n")
    assert "it changed data.csv" in ran.json["unmet"][0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["  "], "goal is empty"),
        (["x" * 100_001], "over 100 KB"),
        (["-f", "huge.txt"], "over 100 KB"),
        (["-f", "absent.txt"], "absent.txt cannot be read"),
        (["Go", "--input", "absent.csv"], "absent.csv does not exist"),
        (["Go", "-o", "full"], "is not empty"),
        (["Go", "-o", "full/mine.txt/out"], "cannot be written"),
        (["Go", "-o", "/proc/out"], "cannot be written"),
        (["Go", "--expect-file", "../a.txt"], "inside the project"),
        (["Go", "--timeout", "0"], "timeout"),
        (["Go", "--base-url", "localhost:1"], "URL must look like"),
        (["Go", "--command", "python 'main.py"], "--command cannot be run"),
        ([], "Give one goal"),
    ],
)
def test_bad_input_gets_one_sentence_before_any_model_call(sage, endpoint, arguments, cause):
    before = contents(write(".", {"full/mine.txt": "mine", "huge.txt": "word " * 10**6}))
    ran = sage("run", *arguments)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cause in ran.err
    assert (endpoint.seen, contents("."), sage("runs", "--json").json) == ([], before, {"runs": []})


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_goal_file_reads_the_same_however_it_was_saved(sage, endpoint, encoding):
    endpoint.script(planner=plan(), coder=code("print(1)"))
    body = "Price a café order\r\nin €\r\n".encode(encoding)
    write(".", {"goal.txt": body})
    assert sage("run", "-f", "goal.txt").code == sage("run", "-f", "-", stdin=body).code == 0
    assert {request.prompt.rpartition("Goal: ")[2] for request in endpoint.asked("planner")} == {
        "Price a café order\nin €"
    }
    assert sorted(os.listdir()) == ["goal.txt", "price-caf-order", "price-caf-order-2"]


def test_escapes_and_markup_in_output_stay_text(sage, endpoint):
    hostile = r"'\x1b]0;title\x07\x1b[2J[bold red]hi[/nope]\x9b\x00'"
    endpoint.script(planner=plan(), coder=code(f"print({hostile})\nraise ValueError({hostile})"))
    ran = sage("run", "Go", "--max-iterations", "1")
    run_id = sage("runs", "--json").json["runs"][0]["run_id"]
    for said in (ran.said, sage("show", run_id).said, sage("show", run_id, "--step", "4").said):
        assert r"\x1b[2J[bold red]hi[/nope]" in said
        assert not set("\x1b\x07\x9b\x00") & set(said)


def test_a_folder_that_fills_up_meanwhile_is_not_overwritten(sage, endpoint):
    folder = Path("out").resolve()
    endpoint.script(planner=plan(), coder=lambda _: write(folder, {"main.py": "mine"}) and code("print(1)"))
    ran = build(sage)
    assert (ran.code, contents("out")) == (0, {"main.py": b"mine"})
    assert contents(ran.json["output_dir"])["main.py"] == b"print(1)\n"


def test_the_working_folder_can_be_the_output_folder(sage, endpoint):
    endpoint.script(planner=plan(), coder=code("print(1)"))
    assert sage("run", "Go", "-o", ".").code == 0
    assert sorted(os.listdir()) == [".gitignore", ".sage.json", "README.md", "main.py", "requirements.txt"]
    assert json.loads(Path(".sage.json").read_text())["entry_point"] == "main.py"


@pytest.mark.slow
@pytest.mark.parametrize("path", ["line 2", "...", "till.py"])
def test_an_edit_to_a_misnamed_file_goes_to_the_file_that_was_meant(sage, endpoint, path):
    files = {"main.py": "import shop.till", "shop/till.py": BROKEN}
    endpoint.script(planner=plan(*files), coder=code(files), feedback=repair(edit("coffee", "tea", path)))
    assert build(sage, "--expect-output", "6").json["model_calls"] == 4


def test_a_module_that_only_defines_functions_is_started_at_a_prompt(sage, endpoint):
    endpoint.script(planner=plan(), coder=code("import math\n\ndef area(r):\n    return math.pi * r * r"))
    assert sage("run", "Write area(r)", "-o", "out", "--without", "tests").code == 0
    assert "python -i main.py" in Path("out/README.md").read_text()


def test_a_subcommand_that_shares_a_jobs_name_has_its_own_help(sage):
    assert "benchmark" in sage("bench", "run", "--help").out.partition("Options")[0]
