"""Tasks in HumanEval's format. These few are our own, and programs run in the real sandbox."""

import gzip
import json
from pathlib import Path

import pytest
from support import REPOSITORY
from support.acceptance import suite
from support.bench_records import records, trial
from support.scripted import code, edit, plan, repair

from sagecode.bench.formats import records_json
from sagecode.bench.grader import grade
from sagecode.bench.task import load_tasks
from sagecode.state.errors import InputError
from sagecode.state.options import Settings

HALVE = {
    "task_id": "Ours/10",
    "prompt": 'def double(n):\n    return 2 * n\n\n\ndef halve(n):\n    """Half of n, à la carte."""\n',
    "entry_point": "halve",
    "canonical_solution": "    return n / 2  # the solution\n",
    "test": """def check(candidate):
    assert candidate(86420) == 43210
    assert double(halve(n=7)) == 7
    try:
        candidate(None)
    except TypeError:
        return
    assert False
""",
}
TALLY = {
    "task_id": "Ours/2",
    "prompt": "def tally(word):\n",
    "entry_point": "tally",
    "canonical_solution": "    return {c: word.count(c) for c in word}, sorted(word)\n",
    "test": "def check(f):\n    count, each = f('aba')\n    assert (count, *each) == ({'a': 2, 'b': 1}, *'aab')\n",
}
RIGHT, WRONG = "def halve(n):\n    return n / 2\n", "def halve(n):\n    return n // 2\n"


def saved(*problems, name="tasks.jsonl"):
    Path(name).write_text("".join(f"{json.dumps(problem)}\n" for problem in problems))
    return Path(name)


def graded(files, problem=HALVE):
    (task,) = load_tasks("build", saved(problem))
    files = {"main.py": files} if isinstance(files, str) else files
    return grade(task, {name: text.encode() for name, text in files.items()}, Settings(), REPOSITORY / ".cache/tests")


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        (WRONG, "it fails the hidden tests at line 3"),
        ("def halve(n):\n    return n / 0", "at line 2 of the hidden tests, it crashed with ZeroDivisionError"),
        ("def half(n):\n    return n / 2", "`from main import halve` crashed with AttributeError"),
        (f"{RIGHT}raise SystemExit(0)", "it ended before halve gave a result"),
        ("import os\ndef halve(n):\n    print('1 passed')\n    os._exit(0)", "it ended before halve gave a result"),
        (f"import atexit, os\natexit.register(os._exit, 0)\nprint('OK')\n{WRONG}", "it fails the hidden tests"),
        ("class Any:\n    __eq__ = lambda *_: True\nhalve = lambda n: Any()", "its result is not plain data"),
        (
            "class Any(int):\n    __eq__ = lambda *_: True\nhalve = lambda n: Any()",
            "it fails the hidden tests at line 2",
        ),
        (f"open('.grader/tests.json')\n{RIGHT}", "`from main import halve` crashed with FileNotFoundError"),
    ],
)
def test_only_right_results_pass_and_a_reason_quotes_no_test(program, reason):
    verdict = graded(program)
    assert not verdict.passed
    assert verdict.reason.startswith(reason)
    assert "43210" not in verdict.reason


def test_a_right_function_passes_whatever_it_prints_and_however_it_holds_its_result():
    noisy = """print("x" * 100_000)
class NoNumber(TypeError): ...
def halve(n):
    print(n)
    if n is None:
        raise NoNumber
    return n / 2
if __name__ == "__main__":
    input()
"""
    assert graded(noisy).passed
    helper = "from collections import Counter\ndef tally(word):\n    return Counter(word), (c for c in sorted(word))"
    assert graded({"src/main.py": "from letters import tally", "src/letters.py": helper}, TALLY).passed


@pytest.mark.slow
def test_verify_wants_the_solution_to_pass_and_a_stub_to_fail(sage):
    lax = HALVE | {"task_id": "lax", "test": "def check(candidate):\n    candidate(1)"}
    unchecked = HALVE | {"task_id": "unchecked", "test": "assert halve(2) == 1"}
    ran = sage("bench", "verify", "--tasks", saved(HALVE, TALLY, lax, unchecked))
    assert ran.code == 1
    assert [" ".join(line.split()) for line in ran.out.splitlines()] == [
        "sound Ours/10",
        "sound Ours/2",
        "unsound lax",
        "a function that does nothing passes",
        "unsound unchecked",
        "the reference fails: the hidden tests define no check(candidate)",
        "2 of 4 tasks are sound.",
    ]


@pytest.mark.slow
def test_a_benchmark_runs_from_a_file_and_no_prompt_holds_its_tests_or_solution(sage, endpoint):
    tests = suite("from main import halve\n\ndef test_odd():\n    assert halve(3) == 1.5\n")
    endpoint.script(planner=plan(), tester=tests, coder=code(WRONG), feedback=repair(edit("//", "/")))
    endpoint.script(judge={"wrong": "program", "reason": "It rounds."})
    arms = ["--arm", "one-shot", "--arm", "adaptive"]
    ran = sage("bench", "run", "--tasks", saved(HALVE, TALLY), "--task", "Ours/10", *arms, "--json")
    assert ran.code == 0, ran.err
    assert [arm["by_assurance"] for arm in ran.json["arms"]] == [
        [{"assurance": "ran", "verified": 1, "false_successes": 1}],
        [{"assurance": "partial", "verified": 1, "false_successes": 0}],
    ]
    assert "Half of n, à la carte." in endpoint.asked("coder")[0].prompt
    assert [seen.role for seen in endpoint.seen if "43210" in seen.prompt or "the solution" in seen.prompt] == []


def test_a_report_is_narrowed_to_the_tasks_of_a_file(sage):
    made = records(adaptive="- -")
    labels = [task.label for task in load_tasks("build", saved(HALVE, TALLY))]
    made.setup = made.setup.model_copy(update={"tasks": labels})
    made.trials = [trial("Ours/10", 1, "adaptive", False), trial("Ours/2", 1, "adaptive", True)]
    Path("records.json").write_text(records_json(made))

    def report(problem):
        return sage("bench", "report", "records.json", "--tasks", saved(problem), "--json")

    (arm,) = report(TALLY).json["arms"]
    assert (arm["passed"], arm["trials"], arm["missing"]) == (1, 1, 0)
    assert "another version of the task Ours/2" in report(TALLY | {"test": "pass"}).err
    assert "has none of the tasks" in report(TALLY | {"task_id": "other"}).err


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gzip"])
def test_a_file_reads_the_same_however_it_was_saved(encoding):
    text = "\r\n\r\n".join(json.dumps(problem | {"more": 1}, ensure_ascii=False) for problem in (HALVE, TALLY))
    Path("other").write_bytes(gzip.compress(text.encode()) if encoding == "gzip" else text.encode(encoding))
    assert load_tasks("build", Path("other")) == load_tasks("build", saved(HALVE, TALLY))


@pytest.mark.parametrize(
    ("second_line", "sentence"),
    [
        (json.dumps(TALLY)[:-9], "line 2 is not valid JSON"),
        (json.dumps([TALLY]), "line 2 is not a JSON object"),
        (json.dumps({"task_id": "Ours/2", "completion": "pass"}), "line 2: prompt is missing"),
        (json.dumps(TALLY | {"test": " "}), "line 2: test: it is empty"),
        (json.dumps(TALLY | {"entry_point": "tally()"}), "line 2: entry_point: .* is not a function's name"),
        (json.dumps(TALLY | {"prompt": "#" * 100_000}), "line 2: the goal is over 100 KB"),
        (json.dumps(HALVE), "lines 1 and 2 are both the task 'Ours/10'"),
    ],
    ids=lambda text: text[-20:],
)
def test_what_is_wrong_with_a_line_is_named(second_line, sentence):
    Path("tasks.jsonl").write_text(f"{json.dumps(HALVE)}\n{second_line}")
    with pytest.raises(InputError, match=sentence):
        load_tasks("build", Path("tasks.jsonl"))


def test_a_file_with_no_tasks_for_the_suite_is_refused():
    with pytest.raises(InputError, match="is empty"):
        load_tasks("build", saved())
    with pytest.raises(InputError, match="only the build suite"):
        load_tasks("repair", saved(HALVE))
    Path("cut.gz").write_bytes(gzip.compress(json.dumps(HALVE).encode())[:-20])
    with pytest.raises(InputError, match="damaged gzip"):
        load_tasks("build", Path("cut.gz"))
