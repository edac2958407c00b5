"""Showing, exporting, forking, reviewing and removing stored runs."""

import json
import os
import re
import sqlite3
import stat
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from support import contents, write
from support.acceptance import (
    CAPPED,
    DAILY,
    MEND,
    PROGRAM_IS_WRONG,
    RIGHT,
    SLIPPED,
    TEST_IS_WRONG,
    build_fine,
    outcomes,
    roles,
    suite,
)
from support.scripted import code, edit, plan, repair, rewrite

import sagecode
from sagecode.config import Config
from sagecode.store.store import open_store

BROKEN = "prices = {'tea': 3}\nprint(prices['coffee'] * 2)"
TESTS = suite("def test_price(run):\n    assert int(run().stdout) > 0\n")
DRAFT_AND_REPAIR = ["coder", "sandbox", "validator", "analyser", "feedback", "coder", "sandbox", "validator"]
NODES = ["planner", "tester", *DRAFT_AND_REPAIR, "judge"]


@pytest.fixture
def repaired(sage, endpoint):
    endpoint.script(planner=plan(), tester=TESTS, coder=code(BROKEN), feedback=repair(edit("coffee", "tea")))
    return sage("run", "Price two teas", "-o", "out", "--json").id


def home():
    return Path(os.environ["SAGE_HOME"])


def query(sql):
    with closing(sqlite3.connect(home() / "sage.db")) as database:
        return database.execute(sql).fetchall()


@pytest.mark.slow
@pytest.mark.usefixtures("either_store")
def test_show_gives_the_timeline_and_each_step_exactly(sage, endpoint, repaired):
    assert repaired in sage("runs").out
    timeline = re.findall(r"^ +\d+  (\w+)", sage("show", repaired[:4]).out, re.MULTILINE)
    assert timeline[:14] == [*NODES, "confirm", "knowledge", "deliver"]
    assert "KeyError: 'coffee'" in sage("show", repaired, "--step", "5").out
    for message in endpoint.asked("feedback")[0].body["messages"]:
        assert message["content"] in sage("show", repaired, "--step", "7").out
    assert "+print(prices['tea'] * 2)" in sage("show", repaired, "--step", "8").out
    assert "has no step 99" in sage("show", repaired, "--step", "99").err
    assert sage("show", "zzz").code == sage("show", "%").code == 2


@pytest.mark.slow
@pytest.mark.usefixtures("either_store")
def test_export_gives_files_a_patch_and_the_trajectory(sage, repaired):
    assert sage("export", repaired, "-o", "again").code == 0
    assert contents("again") == contents("out")
    assert sage("export", repaired, "-o", "again").code == 2
    sage("export", repaired, "--format", "patch", "-o", "all.patch")
    subprocess.run(["git", "apply", "../all.patch"], cwd=write("patched", {".keep": ""}), check=True)
    assert contents("patched") == contents("out") | {".keep": b""}
    steps = [json.loads(line) for line in sage("export", repaired, "--format", "jsonl").out.splitlines()]
    assert [step["node"] for step in steps[1:12]] == NODES
    assert [call["role"] for step in steps for call in step["calls"]] == [
        "planner",
        "tester",
        "coder",
        "feedback",
        "reviewer",
    ]


def test_the_store_is_private_plain_json_with_no_key(sage, endpoint, monkeypatch):
    key = "sk-canary-0123456789abcdef"
    monkeypatch.setenv("OPENAI_API_KEY", key)
    home().chmod(0o755)
    endpoint.script(planner=plan(), coder=code(f"print('{key}')"))
    assert sage("run", f"Use {key}").code == 0
    assert not re.search(rf"{key}|sagecode|pickle|msgpack".encode(), b"".join(contents(home()).values()))
    assert all(json.loads(text)["channel_values"] for (text,) in query("SELECT checkpoint FROM checkpoints"))
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home(), home() / "sage.db")] == [0o700, 0o600]


@pytest.mark.slow
def test_200_kb_of_source_over_40_steps_takes_under_1_mb(sage, endpoint):
    modules = {f"part{n}.py": "".join(f"VALUE_{n}_{k} = {k * 7919}\n" for k in range(480)) for n in range(20)}
    files = modules | {"main.py": "import part0\nraise ValueError(part0.VALUE_0_1)"}
    fixes = [repair(edit(f"VALUE_0_{n} = ", f"VALUE_0_{n} = 1", "part0.py")) for n in range(1, 9)]
    endpoint.script(planner=plan(*files), coder=code(files), feedback=fixes)
    ran = sage("run", "Go", "--without", "stalls", "--max-iterations", "8", "--json")
    assert sum(map(len, files.values())) > 200_000
    assert len(sagecode.history(ran.id)) > 40
    assert sum(map(len, contents(home()).values())) < 1_000_000


@pytest.mark.slow
def test_a_newer_database_is_refused_untouched(sage, repaired):
    query("PRAGMA user_version = 99")
    before = contents(home())
    for command in (["runs"], ["resume"], ["run", "Go"], ["rm", repaired], ["clean"]):
        ran = sage(*command)
        assert (ran.code, "newer SAGE" in ran.err) == (2, True)
    assert contents(home()) == before


@pytest.mark.slow
@pytest.mark.usefixtures("either_store")
def test_rm_frees_what_no_other_run_uses(sage, repaired):
    fork = sage("fork", repaired, "--step", "3", "--json").id
    assert sage("rm", repaired).code == 0
    assert "coffee" in sage("show", fork, "--step", "3").out
    sage("rm", fork)
    with open_store(Config.load()) as store:
        for table in ("runs", "blobs", "run_blobs", "checkpoints", "writes", "calls"):
            assert store.database.query(f"SELECT * FROM {table}") == []
    assert Path("out/main.py").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("either_store")
def test_a_fork_goes_on_with_a_hint_and_another_model(sage, endpoint, repaired):
    before = sage("export", repaired, "--format", "jsonl").out, contents("out")
    endpoint.seen.clear()
    endpoint.script(feedback=repair(edit("{'tea': 3}", "{'coffee': 4}")))
    ran = sage("fork", repaired, "--step", "6", "--hint", "Sell coffee", "--model", "other", "-o", "forked", "--json")
    (request,) = endpoint.asked("feedback")
    assert (ran.code, request.body["model"], "Sell coffee" in request.prompt) == (0, "other", True)
    assert b"'coffee': 4" in contents("forked")["main.py"]
    assert [state.node for state in sagecode.history(ran.id)[1:12]] == NODES
    assert (sage("export", repaired, "--format", "jsonl").out, contents("out")) == before


@pytest.mark.slow
def test_every_step_can_be_forked(sage, repaired):
    for step in range(15):
        assert sage("fork", repaired, "--step", step, "-o", f"fork{step}").code == 0
        assert contents(f"fork{step}") == contents("out")


@pytest.mark.slow
@pytest.mark.parametrize(("strategy", "calls"), [("adaptive", 5), ("paper", 3)])
def test_a_spent_budget_can_be_raised(sage, endpoint, strategy, calls):
    endpoint.script(planner=plan(), tester=TESTS, coder=code(BROKEN), feedback=repair(edit("coffee", "tea")))
    ran = sage("run", "Go", "-o", "out", "--max-iterations", "1", "--strategy", strategy, "--json")
    assert sage("resume", ran.id).code == 1
    resumed = sage("resume", ran.id, "--max-iterations", "2", "--json")
    assert (resumed.code, resumed.json["model_calls"], resumed.json["unmet"], os.listdir()) == (0, calls, [], ["out"])
    assert b"['tea']" in contents("out")["main.py"]


@pytest.fixture
def never_mended(sage, endpoint):
    """Its one repair leaves an upheld test failing."""
    answers = {"tester": suite(DAILY, CAPPED), "coder": code(SLIPPED), "judge": PROGRAM_IS_WRONG}
    ran = build_fine(sage, endpoint, "--max-iterations", 2, feedback=repair(edit("days * 2", "2 * days")), **answers)
    assert ran.code == 1
    assert outcomes(ran) == {"test_daily": "passed", "test_capped": "failed"}
    endpoint.seen.clear()
    return ran.id


def step_of(run_id, node):
    return next(state.step for state in sagecode.history(run_id) if state.node == node)


@pytest.mark.slow
def test_more_iterations_mend_an_upheld_test_without_a_second_hearing(sage, endpoint, never_mended):
    endpoint.script(feedback=repair(edit("2 * days", "min(2 * days, 10)")))
    ran = sage("resume", never_mended, "--max-iterations", 3, "--json")
    assert ran.code == 0
    assert ran.json["assurance"] == "tested"
    assert outcomes(ran) == {"test_daily": "passed", "test_capped": "passed"}
    assert roles(endpoint) == ["feedback", "reviewer"]
    assert os.listdir() == ["out"]
    assert b"min(2 * days, 10)" in contents("out")["main.py"]


@pytest.mark.slow
def test_a_fork_from_the_tester_keeps_its_tests_for_a_new_draft(sage, endpoint, never_mended):
    endpoint.script(coder=code(RIGHT))
    ran = sage("fork", never_mended, "--step", step_of(never_mended, "tester"), "--json")
    assert outcomes(ran) == {"test_daily": "passed", "test_capped": "passed"}
    assert roles(endpoint) == ["coder"]
    assert ran.json["model_calls"] == 3


@pytest.mark.slow
def test_a_fork_from_the_judge_keeps_its_ruling_for_a_new_repair(sage, endpoint, never_mended):
    endpoint.script(feedback=MEND)
    ran = sage("fork", never_mended, "--step", step_of(never_mended, "judge"), "--json")
    assert ran.json["assurance"] == "tested"
    assert roles(endpoint) == ["feedback", "reviewer"]
    assert PROGRAM_IS_WRONG["reason"] in endpoint.seen[0].prompt


@pytest.mark.slow
def test_a_fork_from_before_the_judge_gets_a_ruling_of_its_own(sage, endpoint, never_mended):
    endpoint.script(judge=TEST_IS_WRONG)
    ran = sage("fork", never_mended, "--step", step_of(never_mended, "judge") - 1, "--json")
    assert outcomes(ran) == {"test_daily": "passed", "test_capped": "withdrawn"}
    assert roles(endpoint) == ["judge"]
    assert outcomes(sage("show", never_mended, "--json"))["test_capped"] == "failed"


@pytest.mark.slow
def test_a_continued_run_never_overwrites_the_users_edits(sage, endpoint):
    endpoint.script(planner=plan(), coder=code(BROKEN), feedback=rewrite(BROKEN.replace("coffee", "tea")))
    ran = sage("run", "Go", "-o", "out", "--max-iterations", "1", "--json")
    write("out", {"main.py": "mine"})
    resumed = sage("resume", ran.id, "--max-iterations", "2", "--json")
    assert contents("out")["main.py"] == b"mine"
    assert b"['tea']" in contents(resumed.json["output_dir"])["main.py"]


@pytest.fixture
def waiting(sage, endpoint):
    endpoint.script(planner=plan(), tester=TESTS, coder=code({"main.py": "print(1)", "extra.py": "X = 1"}))
    ran = sage("run", "Go", "--review", "-o", "out", "--json")
    assert (ran.code, ran.json["status"], len(endpoint.seen)) == (3, "waiting", 2)
    return ran.id


@pytest.mark.slow
def test_without_a_terminal_a_review_waits_for_resume(sage, endpoint, waiting):
    assert sage("resume").code == 0
    assert roles(endpoint) == ["planner", "tester", "coder"]


def test_a_plan_can_be_rejected(sage, endpoint, waiting):
    ran = sage("resume", waiting, "--reject", "--json")
    assert (ran.code, ran.json["stop_reason"], len(endpoint.seen), os.listdir()) == (1, "plan_rejected", 2, [])


@pytest.mark.slow
@pytest.mark.usefixtures("either_store")
def test_a_plan_can_be_edited_and_a_bad_edit_loses_nothing(sage, endpoint, waiting):
    write(".", {"bad.json": json.dumps(plan("../main.py")), "good.json": json.dumps(plan("main.py", "extra.py"))})
    assert sage("resume", waiting, "--plan", "bad.json").code == 2
    assert sage("show", waiting, "--json").json["status"] == "waiting"
    assert sage("resume", waiting, "--plan", "good.json").code == 0
    assert endpoint.asked("coder")[0].prompt.endswith("Write main.py, extra.py.")
