"""`sagecode.check`, `fix`, `change` and `upgrade`."""

import threading

import pytest
from support import contents, write
from support.projects import BROKEN, FIX
from support.scripted import Raw

import sagecode


@pytest.mark.slow
def test_cancelling_in_a_models_reply_leaves_a_run_that_resumes(endpoint):
    cancel, over, seen = threading.Event(), threading.Event(), []

    def hangs(request):
        cancel.set()
        over.wait(300)
        return FIX

    endpoint.script(feedback=[hangs, FIX])
    folder = write("p", {"main.py": BROKEN})
    result = sagecode.fix(folder, apply=True, progress=seen.append, cancel=cancel)
    over.set()
    assert (result.status, result.stop_reason) == ("interrupted", "interrupted")
    assert [news.node for news in seen if news.run_id == result.run_id][-1] == "analyser"
    assert contents(folder) == {"main.py": BROKEN.encode()}
    unborn = sagecode.check(folder, cancel=cancel)
    with pytest.raises(sagecode.InputError, match="There is no run ''"):
        sagecode.resume(unborn.run_id)
    assert sagecode.resume(result.run_id).status == "verified"
    assert b"prices['tea']" in contents(folder)["main.py"]


@pytest.mark.slow
def test_an_exception_from_the_callback_ends_the_run(sage):
    def gives_up(news):
        raise LookupError(news.node)

    with pytest.raises(LookupError, match="intake"):
        sagecode.check(write("p", {"main.py": "import time\ntime.sleep(500)"}), timeout=600, progress=gives_up)
    assert [run["status"] for run in sage("runs", "--json").json["runs"]] == ["interrupted"]
    assert sage("resume", "--timeout", 1, "--json").json["stop_reason"] == "check_failed"


@pytest.mark.slow
def test_errors_keep_their_kinds(endpoint):
    folder = write("p", {"main.py": BROKEN})
    with pytest.raises(TypeError, match="apply"):
        sagecode.check(folder, apply=True)
    with pytest.raises(sagecode.InputError, match="timeout"):
        sagecode.change(folder, "Print more", timeout=-1)
    with pytest.raises(sagecode.InputError, match="nothing is not the name of a package"):
        sagecode.upgrade(folder, ["nothing"])
    endpoint.script(feedback=Raw(401, {"error": {"message": "No such key"}}))
    with pytest.raises(sagecode.UnavailableError, match="No such key") as raised:
        sagecode.fix(folder)
    assert sagecode.history(raised.value.result.run_id)[-1].node == "analyser"


@pytest.mark.slow
def test_a_stored_check_has_every_step_and_can_be_forked_and_resumed(sage):
    passed = sagecode.check(write("p", {"main.py": "print(6 * 7)"}), options=sagecode.Options(expect_output=["42"]))
    nodes = [state.node for state in sagecode.history(passed.run_id)]
    assert nodes == ["", "intake", "sandbox", "validator", "deliver"]
    for step in range(4):
        assert sage("fork", passed.run_id, "--step", step, "--json").json["assurance"] == "tested"
    assert sage("resume", passed.run_id, "--expect-output", "43", "--json").json["stop_reason"] == "check_failed"
