"""Every role may read, search and run, and those that write may edit. Each turn is a step of the run."""

from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil
import pytest
from support import spawn, wait_for, write
from support.acceptance import CAPPED, DAILY, DAILY_FAULT, MISTAKEN, RIGHT, TEST_IS_WRONG, build_fine, mutants, suite
from support.scripted import Raw, code, edit, plan, repair, tool, using

from sagecode.llm.caller import MOST_TURNS

BROKEN = "import json\nprint(json.loads('{'))\n"
MEND = repair(edit("'{'", "'1'"))
DONE = repair(cause="It was not JSON.")
READ = using(tool("read", path="main.py"))
LONG = "".join(f"def step_{n}(value):\n    return value + {n}\n\n\n" for n in range(720))


def broken(**files):
    return write("p", {"main.py": BROKEN, **files})


def test_a_repair_is_made_with_tools_and_tried_before_it_is_given(sage, endpoint):
    tried = using(
        tool("edit", path="main.py", find="'{'", replace="'7'"), tool("run", command="python main.py | tee x")
    )
    looked = using(
        tool("search", text="def step_500("),
        tool("read", path="steps.py"),
        tool("read", path="steps.py", lines="5-6"),
        tool("search", text="def raw_decode", path="json"),
    )
    endpoint.script(feedback=[looked, tried, DONE])
    ran = sage("fix", broken(**{"steps.py": LONG}), "--apply", "--json")
    assert (ran.code, ran.json["changed_files"], ran.json["iterations"]) == (0, ["main.py"], 2)
    found, outline, lines, library, _, output = endpoint.asked("feedback")[-1].results
    assert "2002:    return value + 500" in found
    assert "1-2 step_0" in outline
    assert lines.endswith("def step_1(value):\n    return value + 1")
    assert "json/decoder.py" in library
    assert output == "7\nExit code 0."
    assert endpoint.asked("reviewer")[0].tools == ["read", "search", "run"]
    assert "python main.py | tee x" in sage("show", ran.id).out


def test_a_conversation_only_grows(sage, endpoint):
    endpoint.script(feedback=[READ, READ, "No JSON.", MEND])
    assert sage("fix", broken()).code == 0
    bodies = [request.body["messages"] for request in endpoint.asked("feedback")]
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(bodies))


def test_tools_reach_no_secret_and_nothing_outside(sage, endpoint, monkeypatch):
    monkeypatch.setenv("PASSED", "s3cret-of-the-shell")
    write(".", {"outside.py": "PRIVATE = 'hunter2'"})
    prying = using(
        tool("read", path="../outside.py"),
        tool("read", path=str(Path("outside.py").absolute())),
        tool("search", text="hunter"),
        tool("run", command="rev settings.py; rev .env; echo $PASSED | rev"),
        tool("edit", path="settings.py", find="hunter", replace="hun ter"),
        tool("write", path="test_it.py", content=""),
    )
    endpoint.script(feedback=[prying, MEND])
    files = {
        "settings.py": "PASSWORD = 'hunter2!x9'\n",
        ".env": "TOKEN=hunter2abc9\n",
        "test_it.py": "def test_a(): ...",
    }
    assert sage("fix", broken(**files), "--env", "PASSED").code == 0
    results = endpoint.asked("feedback")[-1].results
    assert [result.startswith("Error") for result in results] == [True, True, False, False, True, True]
    assert results[2] == "It does not occur."
    assert "DROWSSAP" in results[3]
    assert not any(text in results[3] for text in ("retnuh", "terc3s"))


@pytest.mark.slow
def test_each_role_sees_only_its_own_copy(sage, endpoint):
    look = using(tool("run", command="grep -rl -e 'days \\* 2' -e test_daily ."))
    drafting = using(tool("write", path="main.py", content=RIGHT))
    ran = build_fine(
        sage,
        endpoint,
        planner=[look, plan()],
        tester=[look, look, suite(DAILY, CAPPED, MISTAKEN)],
        coder=[drafting, look, "Done."],
        judge=[look, TEST_IS_WRONG],
        mutator=[look, mutants(DAILY_FAULT)],
    )
    assert (ran.code, ran.json["model_calls"]) == (0, len(endpoint.seen)), ran.err
    seen = {role: endpoint.asked(role)[-1].results[-1] for role in ("planner", "tester", "coder", "judge", "mutator")}
    assert {role for role, result in seen.items() if "main.py" in result} == {"coder", "mutator"}
    assert not any("test_" in result for result in seen.values())
    assert len(endpoint.asked("coder")) == 3


def test_a_change_may_touch_files_that_the_plan_did_not_name(sage, endpoint):
    files = {
        "main.py": "import rates\nprint(rates.old)\n",
        "rates.py": "old = 1\n",
        "more.py": "from rates import old\n",
    }
    renaming = using(*(tool("edit", path=path, find="old", replace="new", all=True) for path in files))
    endpoint.script(
        planner=plan("main.py", "rates.py") | {"keeps_behaviour": "Rename"},
        coder=[renaming, "Done."],
        tester="No tests.",
    )
    ran = sage("change", write("p", files), "Rename old to new", "--require", "ran", "--json")
    assert (ran.code, ran.json["changed_files"], len(endpoint.asked("coder"))) == (0, sorted(files), 2)


def test_one_reply_may_hold_blocks_for_several_files(sage, endpoint):
    files = {"main.py": "import rates\nprint(rates.old)\n", "rates.py": "old = 1\n"}
    block = "{}\n```python\n<<<<<<< SEARCH\n{}\n=======\n{}\n>>>>>>> REPLACE\n```\n".format
    reply = block("`rates.py`", "old = 1", "new = 1") + block("main.py", "print(rates.old)", "print(rates.new)")
    endpoint.script(planner=plan(*files) | {"keeps_behaviour": "Rename"}, coder=reply, tester="No tests.")
    ran = sage("change", write("p", files), "Rename old to new", "--require", "ran", "--json")
    assert (ran.code, ran.json["changed_files"], len(endpoint.asked("coder"))) == (0, sorted(files), 1)


def test_the_reviewer_is_shown_no_file_that_the_code_does_not_name(sage, endpoint):
    endpoint.script(feedback=MEND)
    assert sage("fix", broken(**{"steps.py": LONG, "FUNDING.yml": "github: somebody"})).code == 0
    assert "somebody" not in endpoint.asked("reviewer")[0].prompt


@pytest.mark.slow
@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_process_that_is_killed_after_any_turn_resumes_with_no_repeated_call(sage, endpoint, turns):
    pause = tool("run", command="sleep 1")
    edits = [[], [tool("edit", path="main.py", find="'{'", replace="'1'")], [tool("read", path="main.py")]]
    endpoint.script(feedback=[*(using(*tools, pause) for tools in edits), DONE])
    process = spawn("fix", broken())
    run_id = process.stderr.readline().split()[1]
    wait_for(lambda: len(endpoint.seen) == turns and _runs_sleep(process))
    process.kill()
    process.communicate()
    resumed = sage("resume", run_id, "--json")
    assert (resumed.code, resumed.json["model_calls"], len(endpoint.seen)) == (0, 5, 5)


def _runs_sleep(process):
    with suppress(psutil.Error):
        return any(child.name() == "sleep" for child in psutil.Process(process.pid).children(recursive=True))


@pytest.mark.parametrize("turns", [0, 1, 2])
def test_a_run_that_stops_at_any_turn_resumes_with_no_repeated_call(sage, endpoint, turns):
    answers = [READ, using(tool("edit", path="main.py", find="'{'", replace="'1'")), DONE]
    endpoint.script(feedback=[*answers[:turns], Raw(401, {"error": {"message": "Expired."}}), *answers[turns:]])
    stopped = sage("fix", broken(), "--json")
    resumed = sage("resume", stopped.id, "--json")
    assert (stopped.code, resumed.code, resumed.json["model_calls"], len(endpoint.seen)) == (3, 0, 4, 5)


def test_a_fork_starts_at_a_turn(sage, endpoint):
    endpoint.script(feedback=[READ, MEND, repair(edit("'{'", "'2'"))])
    ran = sage("fix", broken(), "--json")
    (step,) = (line.split()[0] for line in sage("show", ran.id).out.splitlines() if " tools " in line)
    forked = sage("fork", ran.id, "--step", step, "--json")
    assert "'2'" in forked.json["diff"]
    assert len(endpoint.asked("feedback")[-1].results) == 1


def test_the_turns_come_to_an_end(sage, endpoint, monkeypatch):
    monkeypatch.setitem(MOST_TURNS, True, 3)
    endpoint.script(feedback=lambda request: MEND if request.body.get("tool_choice") == "none" else READ)
    assert sage("fix", broken()).code == 0
    assert len(endpoint.asked("feedback")) == 4


@pytest.mark.parametrize(
    ("flags", "tools"),
    [
        (["--model", "coder:7b"], []),
        (["--strategy", "paper"], []),
        (["--no-isolation"], ["read", "search", "edit", "write", "give_up"]),
    ],
)
def test_who_gets_no_tools_or_no_shell(sage, endpoint, flags, tools):
    endpoint.script(feedback=MEND)
    assert sage("fix", broken(), *flags).code == 0
    assert endpoint.asked("feedback")[0].tools == tools


def test_an_endpoint_that_refuses_tools_is_shown_the_source_instead(sage, endpoint):
    refusal = Raw(400, {"error": {"message": "This model does not support tools."}})
    endpoint.script(feedback=lambda request: refusal if request.tools else MEND)
    folder = broken(**{"main.py": "import steps\n" + BROKEN, "steps.py": LONG})
    assert sage("fix", folder).code == 0
    assert ["def step_3(" in request.prompt for request in endpoint.asked("feedback")] == [False, True]


def test_a_model_that_gives_up_is_heard(sage, endpoint):
    endpoint.script(feedback=using(tool("give_up", reason="The data is missing.")))
    ran = sage("fix", broken(), "--json")
    assert (ran.code, ran.json["stop_reason"], len(endpoint.seen)) == (1, "gave_up", 1)
    assert "The model gave up: The data is missing." in ran.json["warnings"]


@pytest.mark.slow
def test_the_judge_hears_an_objection_to_a_test(sage, endpoint):
    ran = build_fine(
        sage,
        endpoint,
        tester=suite(DAILY, MISTAKEN),
        coder=code(RIGHT),
        judge=[{"wrong": "program", "reason": "So it says."}, TEST_IS_WRONG],
        feedback=using(tool("give_up", reason="One day is 2.")),
    )
    assert ran.code == 0, ran.err
    assert "One day is 2." in endpoint.asked("judge")[1].prompt
