"""Tasks whose hidden tests use a whole application. Programs run in the real sandbox."""

import pickle
import shutil
from pathlib import Path
from typing import get_args

import pytest
from support import REPOSITORY, missing, write
from support.scripted import code, plan

from sagecode.bench.expectations import ApplicationKind
from sagecode.bench.grader import grade
from sagecode.bench.task import load_tasks
from sagecode.bench.verifying import verify
from sagecode.state.errors import InputError, UnavailableError
from sagecode.state.options import Settings

CACHE = REPOSITORY / ".cache/tests"
BUNDLED = {task.name: task for task in load_tasks("build", only=["app"])}
TASK = 'tier = "app-ordinary"\nkind = "cli"\ngoal = "Double the number that I give."\n'
TESTS = 'def test_doubles(project):\n    assert project.run(21).stdout == "42\\n"\n'
RIGHT = "import sys\nprint(2 * int(sys.argv[1]))"
LEAVES = "import os\nos._exit(0)"


def own_task(changes=None):
    files = {"task.toml": TASK, "hidden_tests.py": TESTS, "reference/main.py": RIGHT} | (changes or {})
    (task,) = load_tasks("build", write("double", files))
    return task


def graded(task, files, **settings):
    return grade(task, {name: text.encode() for name, text in files.items()}, Settings(**settings), CACHE)


def test_each_kind_has_an_ordinary_and_a_hard_task():
    labels = sorted((task.kind, task.tier) for task in BUNDLED.values())
    assert labels == sorted((kind, tier) for kind in get_args(ApplicationKind) for tier in ("app-ordinary", "app-hard"))
    assert [task.tier for task in load_tasks("build", only=["app-hard"])] == ["app-hard"] * 8
    assert load_tasks("build")[30:] == list(BUNDLED.values())
    assert pickle.loads(pickle.dumps(BUNDLED)) == BUNDLED


def test_a_label_follows_the_hidden_tests():
    assert own_task().label == own_task({"hidden_tests.py": TESTS.replace("\n", "\r\n")}).label
    assert own_task().label != own_task({"hidden_tests.py": TESTS.replace("21", "22")}).label


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"task.toml": TASK.replace("cli", "phone")}, "task.toml: kind: Input should be 'cli', 'interactive'"),
        ({"task.toml": TASK + '[checks]\nprints = ["42"]'}, "has both .checks. and hidden_tests.py"),
        ({"task.toml": TASK.replace("cli", "library")}, "reference has no pyproject.toml"),
        ({"hidden_tests.py": "def test_doubles(:"}, "hidden_tests.py is not valid Python.*line 1"),
        ({"hidden_tests.py": "assert False"}, "hidden_tests.py has no function whose name starts with test"),
    ],
)
def test_a_bad_task_is_named_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        own_task(changes)


def test_nothing_that_is_delivered_has_a_say_in_the_verdict():
    steering = dict.fromkeys(["main.py", "conftest.py", "pytest.py", "sage_fixtures.py", "hidden_tests.py"], LEAVES)
    steering |= {"pytest.ini": "[pytest]\naddopts = --collect-only", "tests/test_own.py": "def test_it(): pass"}
    assert graded(own_task(), steering).reason.startswith("it fails test_doubles, line 2: assert '' == '42")
    assert graded(own_task(), steering | {".sage.json": '{"entry_point": "app/go.py"}', "app/go.py": RIGHT}).passed


def test_a_program_finds_no_file_of_hidden_tests():
    searches = f"""from pathlib import Path
scratch = next(folder for folder in Path.cwd().parents if folder.name == "scratch")
print([*scratch.rglob("hidden_tests*")], Path({str(REPOSITORY / "bench/tasks")!r}).exists())"""
    tests = 'def test_search(project):\n    assert project.run().stdout == "[] False\\n"\n'
    assert graded(own_task({"hidden_tests.py": tests}), {"main.py": searches}).reason == ""


@pytest.mark.parametrize(
    ("tests", "problem"),
    [
        ("def test_ends(project):\n    assert project.run(1).returncode == 0", "a program that does nothing passes"),
        ("import pytest\ndef test_it():\n    pytest.skip('later')", "fails: it fails test_it, line 3: later"),
        (f"import absent\n{TESTS}", "cannot be loaded: E ModuleNotFoundError: No module named 'absent'"),
    ],
)
def test_verify_finds_unsound_hidden_tests(tests, problem):
    (found,) = dict(verify([own_task({"hidden_tests.py": tests})], Settings(), CACHE))["double"]
    assert found.endswith(problem)


def test_a_missing_browser_is_no_verdict():
    with pytest.raises(UnavailableError, match="graded in Chromium"):
        graded(BUNDLED["shopping-list"], {"main.py": ""}, chromium=str(Path("absent").absolute()))


@pytest.mark.slow
def test_a_library_is_graded_as_it_is_installed():
    task = BUNDLED["time-spans"]
    files = {name: body.decode() for name, body in task.reference.items()}
    files["pyproject.toml"] += "[tool.setuptools]\npy-modules = []\n"
    assert "No module named 'timespans'" in graded(task, files).reason


@pytest.mark.slow
@pytest.mark.parametrize(("name", "package"), [("short-links", "flask"), ("crate-pusher", "pygame")])
def test_every_arm_gets_one_grade_for_a_program_that_never_ends(sage, endpoint, name, package):
    task = BUNDLED[name]
    planned = plan() | {"kind": task.kind, "requirements": [package]}
    endpoint.script(planner=planned, coder=code(task.reference["main.py"].decode()))
    arms = ["one-shot", "paper-exit-code", "paper-criteria", "without-tests"]
    ran = sage("bench", "run", "--task", name, "--json", *(f"--arm={arm}" for arm in arms))
    assert {arm["arm"]: (arm["verified"], arm["passed"]) for arm in ran.json["arms"]} == dict.fromkeys(arms, (1, 1))
    assert not any("def test_" in request.prompt for request in endpoint.seen)


@pytest.mark.slow
@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_application_verifies(name):
    if BUNDLED[name].kind == "web" and not shutil.which("chromium"):
        missing("Chromium is not installed")
    assert dict(verify([BUNDLED[name]], Settings(), CACHE)) == {name: []}
