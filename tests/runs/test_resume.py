"""Real processes that are killed, interrupted or starved of disk."""

import json
import os
import pty
import random
import resource
import signal
import threading
from pathlib import Path

import psutil
import pytest
from support import contents, spawn, wait_for
from support.acceptance import (
    CAPPED,
    DAILY,
    GOAL,
    MEND,
    MISTAKEN,
    PROGRAM_IS_WRONG,
    RIGHT,
    SLIPPED,
    TEST_IS_WRONG,
    outcomes,
    roles,
    suite,
)
from support.killing import disturbed_trials
from support.scripted import Raw, Reply, code, plan


@pytest.fixture
def held():
    """An answer that does not come until the test ends."""
    release = threading.Event()
    yield lambda request: release.wait() and "too late"
    release.set()


@pytest.mark.slow
def test_runs_killed_at_random_moments_deliver_the_same_project(tmp_path):
    assert sum(trial.kills for trial in disturbed_trials(tmp_path, random.Random(7), kills=5)) >= 5


def test_a_finished_call_inside_an_unfinished_step_is_not_paid_for_twice(sage, endpoint, held, monkeypatch, tmp_path):
    endpoint.script(planner=plan("main.py", "b.py"), coder=[code("import b"), held, code({"b.py": "print(1)"})])
    process, folder = spawn("run", "Go", "-o", "out", "--without", "tests"), Path("out").resolve()
    wait_for(lambda: len(endpoint.seen) == 3)
    refused = sage("resume")
    assert (refused.code, "already running" in refused.err) == (2, True)
    assert sage("rm", sage("runs", "--json").json["runs"][0]["run_id"]).code == 2
    process.kill()
    process.communicate()
    assert "interrupted" in sage("runs").out
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert sage("resume").code == 0
    assert (len(endpoint.seen), contents(folder)["b.py"]) == (4, b"print(1)\n")


@pytest.fixture(params=["a kill", "an outage"])
def stop_run(request, sage, endpoint, held):
    """Starts a run that stops at the second call of `role`, the one after `first`. Later calls get `then`."""

    def stop(role, first, then):
        if request.param == "an outage":
            endpoint.script(**{role: [first, Raw(401, {"error": {"message": "Incorrect API key"}}), then]})
            assert sage("run", GOAL, "-o", "out").code == 3
            return
        endpoint.script(**{role: [first, held, then]})
        process = spawn("run", GOAL, "-o", "out", "--without", "mutants")
        try:
            wait_for(lambda: len(endpoint.asked(role)) == 2)
        finally:
            process.kill()
            process.communicate()

    return stop


@pytest.mark.slow
def test_a_run_stopped_in_the_tester_repeats_only_the_unfinished_call(sage, endpoint, stop_run):
    endpoint.script(planner=plan(), coder=code(RIGHT))
    stop_run("tester", first="I have no tests.", then=suite(DAILY, CAPPED))
    ran = sage("resume", "--json")
    assert ran.json["assurance"] == "tested"
    assert len(endpoint.asked("planner")) == 1
    _, unfinished, repeated = endpoint.asked("tester")
    assert repeated.prompt == unfinished.prompt
    assert ran.json["model_calls"] == 4


@pytest.mark.slow
def test_a_run_stopped_in_the_judge_keeps_the_ruling_that_it_paid_for(sage, endpoint, stop_run):
    endpoint.script(planner=plan(), tester=suite(MISTAKEN, CAPPED), coder=code(SLIPPED), feedback=MEND)
    stop_run("judge", first=TEST_IS_WRONG, then=PROGRAM_IS_WRONG)
    ran = sage("resume", "--json")
    assert outcomes(ran) == {"test_mistaken": "withdrawn", "test_capped": "passed"}
    assert roles(endpoint) == ["planner", "tester", "coder", "judge", "judge", "judge", "feedback", "reviewer"]
    _, unfinished, repeated = endpoint.asked("judge")
    assert repeated.prompt == unfinished.prompt
    assert ran.json["model_calls"] == 7


@pytest.mark.slow
@pytest.mark.parametrize("during", ["the model call", "the sandbox"])
def test_ctrl_c_ends_the_work_and_prints_the_resume_command(endpoint, held, during):
    endpoint.script(planner=plan(), coder=held if during == "the model call" else code("import time\ntime.sleep(900)"))
    process = spawn("run", "Go", "--timeout", "900", "--without", "tests", "--json")

    def programs():
        return [child for child in psutil.Process(process.pid).children(recursive=True) if "main.py" in child.cmdline()]

    wait_for(lambda: len(endpoint.seen) == 2)
    running = wait_for(programs) if during == "the sandbox" else []
    process.send_signal(signal.SIGINT)
    stdout, stderr = process.communicate(timeout=60)
    assert (process.returncode, json.loads(stdout)["status"], "Traceback" in stderr) == (130, "interrupted", False)
    assert f"sage resume {json.loads(stdout)['run_id']}" in stderr
    assert psutil.wait_procs(running, timeout=30)[1] == []


@pytest.mark.slow
def test_a_store_that_cannot_grow_stops_the_run_resumably(sage, endpoint):
    """A file size limit stands in for a full disk: writes fail in the same place."""
    endpoint.script(planner=plan(), coder=Reply(code("print(1)\n" + f"# {os.urandom(490_000).hex()}"), usage=(9, 9)))
    process = spawn(
        "run",
        "Go",
        "--json",
        "--require",
        "ran",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, -1)),
    )
    stdout, stderr = process.communicate()
    assert (process.returncode, json.loads(stdout)["status"]) == (3, "interrupted")
    assert "store cannot be written" in stderr
    assert sage("resume").code == 0
    assert len(endpoint.asked("planner")) == 1


@pytest.mark.slow
def test_a_plan_is_edited_and_approved_at_a_terminal(endpoint, monkeypatch):
    monkeypatch.setenv("VISUAL", "sed -i.old s/main.py/start.py/")
    endpoint.script(planner=plan(), coder=code({"start.py": "print(1)"}))
    ours, theirs = pty.openpty()
    process = spawn("run", "Go", "--review", "--require", "ran", "-o", "out", stdin=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, b"e\na\n")
    with pytest.raises(OSError, match="Input/output"):  # how a terminal reports that its other end has closed
        while os.read(ours, 4096):
            pass
    assert process.wait() == 0
    assert "start.py" in contents("out")
