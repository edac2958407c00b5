"""Following advice with `resume` and `fork`, and what a fork does with an edit or a hint."""

import ast
import json
import re
from pathlib import Path

import pytest
from support import REPOSITORY, contents, write
from support.pages import html_of, opened
from support.scripted import Raw, code, edit, plan, repair
from typer.main import get_command

import sagecode
from sagecode.cli.app import app
from sagecode.config import Config
from sagecode.runs.choices import Choices
from sagecode.runs.runner import Runner
from sagecode.runs.timeline import entry_for
from sagecode.store.store import open_store
from sagecode.ui.field_names import FIELDS, IN_A_TERMINAL, in_the_apps_words

BROKEN = "print('start')\nprint(1 // 0)\n"
WORSE = repair(edit("print('start')", "print(int('start'))"))
NEEDS_A_VARIABLE = "import os\nprint(os.environ['REGION'])\n"
NO_TESTS = ("--without", "tests", "--json")
# These start a run, or belong to other commands, and their messages come before there is a run to go on with.
NOT_ABOUT_A_RUN = {"--no-model", "--strategy", "--jobs", "--ray", "--format", "--forget", "--port", "--help"}


def flags_of(command):
    return {name for parameter in command.params for name in parameter.opts if name.startswith("--")}


def named_flags():
    """Each flag of a command that makes a run, wherever a sentence or a table of remedies below `cli` has it."""
    commands = get_command(app).commands
    known = set().union(*(flags_of(commands[name]) for name in ("run", "fix", "change", "upgrade", "check")))
    found = set()
    for path in REPOSITORY.glob("[a-z]*/**/*.py"):
        if path.relative_to(REPOSITORY).parts[0] in ("tests", "bench", "cli", "ui") or "drivers" in path.parts:
            continue
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            is_text = isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings
            if is_text and (" " in node.value or path.name == "remedies.py"):
                found.update(re.findall(r"--[a-z][a-z-]*", node.value))
    return found & known - NOT_ABOUT_A_RUN


def test_resume_fork_and_the_app_take_every_flag_that_a_message_names():
    named, commands = named_flags(), get_command(app).commands
    assert {"--allow-network", "--memory", "--base-url", "--command", "--candidates"} <= named
    assert named - flags_of(commands["fork"]) == set()
    assert named - flags_of(commands["resume"]) <= {"--output"}  # named only in "either --apply or --output"
    assert named - FIELDS.keys() - IN_A_TERMINAL.keys() <= {"--output"}


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("--env REGION passes this one in.", "REGION under “Variables to pass in” passes this one in."),
        ('as in --command "python a.py --input x".', 'as in "python a.py --input x" under “Command that runs it”.'),
        ("choose one with --model. It said: no --model", "choose one with “Model”. It said: no --model"),
    ],
)
def test_a_page_names_its_own_fields(message, shown):
    assert in_the_apps_words(message) == shown


@pytest.mark.parametrize("command", [["resume"], ["fork", "--step", 4]], ids=["resume", "fork"])
def test_a_variable_that_was_advised_makes_the_project_work_as_it_is(sage, monkeypatch, command):
    monkeypatch.setenv("REGION", "north")
    stopped = sage("fix", write("shop", {"main.py": NEEDS_A_VARIABLE}), "--no-model", "--json")
    assert "--env REGION" in stopped.json["unmet"][0]
    assert sage(*command, stopped.id, "--env", "UNSET").code == 2
    assert sage(*command, stopped.id, "--python", "/no/python").code == 2
    ran = sage(*command, stopped.id, "--env", "REGION", "--json")
    assert (ran.code, ran.json["stop_reason"], ran.json["diff"]) == (0, "already_works", "")
    assert "you changed the options" in sage("show", ran.id).out


def test_a_repair_that_was_paid_for_outlasts_a_lifted_limit_and_can_then_be_applied(sage, endpoint, monkeypatch):
    monkeypatch.setenv("REGION", "north")
    endpoint.script(feedback=repair(edit("1 // 0", "1 // 1")))
    stopped = sage("fix", write("shop", {"main.py": BROKEN + NEEDS_A_VARIABLE}), "--json")
    assert stopped.json["stop_reason"] == "needs_permission"
    ran = sage("resume", stopped.id, "--env", "REGION", "--json")
    assert (ran.code, ran.json["model_calls"]) == (0, 2)
    assert "Repair by you" not in ran.said
    assert sage("resume", stopped.id, "--apply").code == 0
    assert b"1 // 1" in contents("shop")["main.py"]
    assert sage("resume", stopped.id, "--expect-output", "south").code == 2


@pytest.mark.slow
def test_the_network_that_was_advised_runs_the_same_draft_again(sage, endpoint):
    program = f"import urllib.request\nprint(urllib.request.urlopen('{endpoint.url}/models').status)"
    endpoint.script(planner=plan(), coder=code(program))
    stopped = sage("run", f"Print the status of {endpoint.url}/models.", *NO_TESTS)
    assert "--allow-network lifts that" in stopped.json["unmet"][0]
    ran = sage("resume", stopped.id, "--allow-network", "--json")
    assert (ran.code, ran.json["model_calls"]) == (0, 2)


@pytest.mark.slow
def test_a_change_is_compared_with_what_the_project_does_under_the_new_options(sage, endpoint, monkeypatch):
    """Without the variable its test fails from the start, which would excuse a change that breaks it."""
    monkeypatch.setenv("REGION", "north")
    test = "import os, main\ndef test_rate():\n    assert os.environ['REGION'] and main.RATE == 1\n"
    project = write("shop", {"main.py": "RATE = 1\nprint(RATE)\n", "test_main.py": test})
    endpoint.script(planner=plan(), coder=code("RATE = 2\nprint('Rate', RATE)"))
    first = sage("change", project, "Print a label.", "--max-iterations", 1, *NO_TESTS)
    assert first.code == 0
    assert sage("resume", first.id, "--env", "REGION").code == 1
    assert "It started again with other options" in sage("fork", first.id, "--step", step_of(first.id, "coder")).err


def test_a_command_and_an_input_can_be_given_later(sage):
    program = "import sys\nprint(open(sys.argv[1]).read())\n"
    stopped = sage("fix", write("shop", {"main.py": program}), "--no-model", "--json")
    assert "--command" in stopped.json["unmet"][0]
    write(".", {"data.txt": "seven"})
    ran = sage("resume", stopped.id, "--command", "python main.py data.txt", "--input", "data.txt")
    assert (ran.code, "seven" in ran.out) == (0, True)


def test_a_later_expectation_is_never_met_by_the_old_verdict(sage, endpoint):
    endpoint.script(planner=plan(), coder=code("print(6 * 7)"), feedback=Raw(401, {}))
    run = sage("run", "Multiply.", "-o", "out", *NO_TESTS).id
    assert sage("resume", run, "--expect-output", "42", "--json").json["assurance"] == "tested"
    failed = sage("resume", run, "--expect-output", "43", "--max-iterations", 1, "--json")
    assert (failed.code, failed.json["unmet"][0][:11]) == (1, 'prints "43"')


@pytest.mark.parametrize("draft", ["print(6 * 7)", "print(6 * 7 // 0)"], ids=["as drafted", "repaired"])
@pytest.mark.parametrize("flags", [[], ["--candidates", 1]], ids=["as usual", "limited to one"])
def test_more_candidates_are_drawn_for_a_verified_run(sage, endpoint, draft, flags):
    drafts = [code(draft), code("print(40 + 2)"), code("print(21 * 2)")]
    endpoint.script(planner=plan(), coder=drafts, feedback=repair(edit(" // 0", "")))
    run = sage("run", "Multiply.", *NO_TESTS, *flags).id
    assert sage("resume", run, "--candidates", 3, "--json").json["assurance"] == "agreed"


def test_a_key_that_is_set_after_a_refusal_is_sent(sage, endpoint, monkeypatch):
    endpoint.script(planner=[Raw(401, {}), plan()], coder=code("print(1)"))
    assert sage("run", "Count.", *NO_TESTS).code == 3
    monkeypatch.setenv("OPENAI_API_KEY", "sk-later")
    assert sage("resume").code == 0
    assert endpoint.seen[-1].headers["authorization"] == "Bearer sk-later"


@pytest.fixture
def rolled_back(sage, endpoint):

    endpoint.script(planner=plan(), coder=code(BROKEN), feedback=WORSE)
    run = sage("run", "Divide.", "--max-iterations", 2, *NO_TESTS).id
    endpoint.seen.clear()
    return run


def step_of(run_id, node, last=False):
    steps = [state.step for state in sagecode.history(run_id) if state.node == node]
    return steps[-1 if last else 0]


def test_the_steps_after_a_rollback_have_the_code_that_was_kept(sage, rolled_back):
    assert "int('start')" in sage("show", rolled_back, "--step", step_of(rolled_back, "validator", last=True)).out
    assert sage("export", rolled_back, "--step", step_of(rolled_back, "analyser", last=True), "-o", "kept").code == 0
    assert contents("kept")["main.py"].decode() == BROKEN


@pytest.mark.slow
def test_an_edit_is_a_step_of_its_own_and_is_not_rolled_back(rolled_back):
    step, edited = step_of(rolled_back, "analyser", last=True), "raise SystemExit(3)\n" + BROKEN
    with open_store(Config.load()) as store:
        choices = Choices(files={"main.py": edited, "notes.py": "X = (\n"})
        result = Runner(Config.load(), store).fork(store.find(rolled_back), step, choices, "fork")
    assert result.status == "failed"
    assert contents("fork")["main.py"].decode() == edited
    assert entry_for(sagecode.history(result.run_id)[step + 1]).headline == "you edited main.py, notes.py"


@pytest.mark.slow
def test_a_hint_at_a_models_repair_has_the_model_asked_again(sage, endpoint, rolled_back):
    endpoint.script(feedback=repair(edit("1 // 0", "1 // 1")))
    ran = sage("fork", rolled_back, "--step", step_of(rolled_back, "feedback"), "--hint", "Divide by one", "--json")
    (request,) = endpoint.asked("feedback")
    assert (ran.code, ran.json["warnings"], "Divide by one" in request.prompt) == (0, [], True)
    unread = sage("fork", ran.id, "--step", step_of(ran.id, "deliver"), "--hint", "Use two", "--json")
    assert unread.json["warnings"] == ["No model was asked after your hint, so it was never read: Use two"]


@pytest.mark.slow
def test_unusable_repairs_call_for_another_model_and_not_a_larger_budget(sage, endpoint):
    endpoint.script(planner=plan(), coder=code(BROKEN), feedback="I am not sure.")
    ran = sage("run", "Divide.", "--max-iterations", 2, *NO_TESTS)
    assert "none of the model's repairs could be read" in ran.said
    assert "Go on with a larger budget" not in [button.label for button in opened("run", run=ran.id).button]
    step = html_of(opened("run", run=ran.id, step=step_of(ran.id, "feedback")))
    assert "No repair could be read" in step
    assert "Failure of attempt 1" in step
    endpoint.script(feedback=repair(edit("1 // 0", "1 // 1")))
    advised = re.search(r"To go on: sage (.*?)  \(", ran.said)[1].replace("NAME", "larger").split()
    assert sage(*advised).code == 0
    assert endpoint.seen[-1].body["model"] == "larger"


@pytest.mark.parametrize("edits", [{"files": plan("greet.py")["files"]}, {"entry_point": "greet.py"}], ids=str)
def test_a_plan_file_renames_the_entry_and_its_added_criteria_bind(sage, endpoint, edits):
    endpoint.script(planner=plan(markers=["Hello"]), coder=code({"greet.py": "print('Hi')"}))
    waiting = sage("run", "Greet.", "--review", "--max-iterations", 1, *NO_TESTS).id
    Path("plan.json").write_text(json.dumps(plan(artifacts=["hi.txt"], markers=["Hello", "Bye"]) | edits))
    ran = sage("resume", waiting, "--plan", "plan.json", "--json")
    assert 'It passes only if it writes hi.txt, prints "Bye".' in endpoint.asked("coder")[0].prompt
    assert (ran.code, len(ran.json["unmet"])) == (1, 2)
    assert sagecode.history(waiting)[-1].project.entry_point == "greet.py"
