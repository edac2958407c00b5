"""The runs that each release stored still open, resume and fork. tests/fixtures/README.md says how they were made."""

import json
import lzma
from pathlib import Path

import pytest
from support import REPOSITORY, contents
from support.acceptance import (
    CAPPED,
    DAILY,
    DAILY_FAULT,
    MEND,
    PROGRAM_IS_WRONG,
    RIGHT,
    SLIPPED,
    mutants,
    outcomes,
    suite,
)
from support.scripted import code, edit, plan, repair

import sagecode
from sagecode.bench.ledger import Ledger
from sagecode.config import Config
from sagecode.store.store import open_store

FIXTURES = REPOSITORY / "tests/fixtures"
FIRST_EXPORTS = json.loads(Path(__file__).with_name("format_1_exports.json").read_text())
"""What 515c64e exported from each of its runs."""
SECOND_RUNS = json.loads((FIXTURES / "728a7c2-runs.json").read_text())
"""The id of each run of 728a7c2 and, if it finished, what that release printed and exported."""
FINISHED = [name for name, run in SECOND_RUNS.items() if "result" in run]

AFTER_THE_DRAFT = ["judge", "feedback", "reviewer", "mutator"]
CALLS_LEFT = {
    "run waiting": ["coder", *AFTER_THE_DRAFT],
    "run before planner": ["planner", "tester", "coder", *AFTER_THE_DRAFT],
    "run with planner unsaved": ["tester", "coder", *AFTER_THE_DRAFT],
    "run before tester": ["tester", "coder", *AFTER_THE_DRAFT],
    "run with only its draft": ["tester", "coder", *AFTER_THE_DRAFT],
    "run with only its tests": ["tester", "coder", *AFTER_THE_DRAFT],
    "run with tester unsaved": ["coder", *AFTER_THE_DRAFT],
    "run before coder": ["coder", *AFTER_THE_DRAFT],
    "run before sandbox": AFTER_THE_DRAFT,
    "run before judge": AFTER_THE_DRAFT,
    "run before its repair is applied": ["reviewer", "mutator"],
    "run before deliver": [],
    "paper before coder": ["coder"],
    "fix before feedback": ["feedback", "reviewer"],
    "bug before tester": ["tester", "feedback", "reviewer", "mutator"],
    "change before planner": ["planner", "tester", "coder", "reviewer", "mutator"],
    "change before tester": ["tester", "coder", "reviewer", "mutator"],
    "change before coder": ["coder", "reviewer", "mutator"],
    "upgrade before upgrader": [],
    "upgrade before its second attempt": [],
}
"""For each unfinished run, the calls that no saved step holds. One that was under way has another prompt today."""


@pytest.fixture
def first_runs(sage):
    """The ids of the runs of 515c64e."""
    (Config.load().home / "sage.db").write_bytes((FIXTURES / "format-1.db").read_bytes())
    return {run["status"] + " " + run["task"]: run["run_id"] for run in sage("runs", "--json").json["runs"]}


@pytest.fixture
def second_runs():
    """The ids of the runs of 728a7c2."""
    (Config.load().home / "sage.db").write_bytes(lzma.decompress((FIXTURES / "728a7c2.db.xz").read_bytes()))
    return {name: run["id"] for name, run in SECOND_RUNS.items()}


def point_at(endpoint, run_id):
    """Unlike --base-url, this leaves the run's checkpoints as the release wrote them."""
    with open_store(Config.load()) as store:
        run = store.find(run_id)
        settings = run.settings()
        settings.endpoint.base_url = endpoint.url
        run.save(settings)


def script_as_recorded(endpoint, name):
    endpoint.script(
        planner=plan(),
        tester=suite(DAILY, CAPPED),
        coder=code(RIGHT if name.startswith("change") else SLIPPED),
        judge=PROGRAM_IS_WRONG,
        mutator=mutants(DAILY_FAULT),
        feedback=repair(edit("rate", "2")) if name.startswith("fix") else MEND,
    )


def assert_is_done(name, ran):
    assert ran.code == 0, ran.err
    files = contents(ran.json["output_dir"])
    if name.startswith("upgrade"):
        assert b"0.8.9" not in files["requirements.txt"]
    else:
        assert files["main.py"].decode().strip() == (SLIPPED if name.startswith("paper") else RIGHT)
    if name.startswith(("run", "bug", "change")):
        assert outcomes(ran) == {"test_daily": "passed", "test_capped": "passed"}


def first_step_of(run_id, node):
    return next(state.step for state in sagecode.history(run_id) if state.node == node)


def assert_every_step_is_shown(sage, run_id):
    steps = [json.loads(line)["step"] for line in sage("export", run_id, "--format", "jsonl").out.splitlines()]
    assert steps == list(range(len(sagecode.history(run_id))))
    assert sage("show", run_id).code == 0
    for step in steps:
        assert sage("show", run_id, "--step", step).code == 0


@pytest.mark.slow
def test_every_step_of_the_first_release_is_shown(sage, first_runs):
    for run_id in first_runs.values():
        assert_every_step_is_shown(sage, run_id)


def test_runs_of_the_first_release_export_what_they_always_did(sage, first_runs):
    for name, run_id in first_runs.items():
        assert sage("export", run_id, "-o", run_id).code == FIRST_EXPORTS[name]["code"]
        assert {path: body.decode() for path, body in contents(run_id).items()} == FIRST_EXPORTS[name]["files"]
        assert sage("export", run_id, "--format", "patch").out == FIRST_EXPORTS[name]["patch"]


def test_a_store_of_the_first_release_opens_whole(sage, first_runs):
    assert set(first_runs) == {"verified run", "verified fix", "interrupted run", "waiting run"}
    states = sagecode.history(first_runs["verified run"])
    draft_and_repair = ["coder", "sandbox", "validator", "analyser", "feedback", "coder", "sandbox", "validator"]
    assert [state.node for state in states[1:10]] == ["planner", *draft_and_repair]
    assert states[-1].assurance == sage("show", first_runs["verified run"], "--json").json["assurance"] == "ran"
    assert "+energy = np.trapezoid(" in sage("export", first_runs["verified fix"], "--format", "patch").out
    assert "numpy.trapz -> numpy.trapezoid" in sage("lessons").out
    with open_store(Config.load()) as store:
        benchmark = Ledger(store.database).records("teas")
    assert (benchmark.setup.arms, benchmark.setup.tasks[0].name) == (["one-shot", "adaptive"], "teas")
    assert [(trial.arm, trial.passed) for trial in benchmark.trials] == [("adaptive", True), ("one-shot", False)]
    assert benchmark.trials[0].run_id == first_runs["verified run"]


@pytest.mark.slow
@pytest.mark.parametrize("steered", [False, True])
@pytest.mark.parametrize(("name", "asked"), [("interrupted run", ["feedback", "reviewer"]), ("waiting run", ["coder"])])
def test_a_run_of_the_first_release_resumes(sage, endpoint, first_runs, name, asked, steered):
    endpoint.script(coder=code("print(6)"), feedback=repair(edit("coffee", "tea")))
    point_at(endpoint, first_runs[name])
    ran = sage("resume", first_runs[name], "--json", *(["--max-iterations", 9] if steered else []))
    assert (ran.code, ran.json["assurance"]) == (0, "ran")
    assert [request.role for request in endpoint.seen] == asked


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "node", "asked"),
    [
        ("verified run", "planner", ["coder"]),
        ("verified run", "validator", ["feedback", "reviewer"]),
        ("interrupted run", "coder", ["feedback", "reviewer"]),
        ("waiting run", "planner", ["coder"]),
        ("verified fix", "confirm", []),
    ],
)
def test_a_run_of_the_first_release_forks(sage, endpoint, first_runs, name, node, asked):
    endpoint.script(coder=code("print(6)"), feedback=repair(edit("coffee", "tea")))
    point_at(endpoint, first_runs[name])
    ran = sage("fork", first_runs[name], "--step", first_step_of(first_runs[name], node), "-o", "forked", "--json")
    assert ran.code == 0, ran.err
    assert [request.role for request in endpoint.seen] == asked


@pytest.mark.slow
@pytest.mark.parametrize("name", [*FINISHED, "run waiting", "bug before tester"])
def test_every_step_of_the_second_release_is_shown(sage, second_runs, name):
    assert_every_step_is_shown(sage, second_runs[name])


def test_every_run_of_the_second_release_is_listed(sage, second_runs):
    statuses = {run["run_id"]: run["status"] for run in sage("runs", "--json").json["runs"]}
    assert set(second_runs) == {*FINISHED, *CALLS_LEFT}
    for name, run_id in second_runs.items():
        last_word = name.split()[-1]
        assert statuses[run_id] == (last_word if last_word in ("verified", "failed", "waiting") else "interrupted")


@pytest.mark.parametrize("name", FINISHED)
def test_a_finished_run_of_the_second_release_gives_what_it_always_did(sage, second_runs, name):
    run_id, released = second_runs[name], SECOND_RUNS[name]
    result = sage("show", run_id, "--json").json
    assert {field: result[field] for field in released["result"]} == released["result"]
    assert sage("export", run_id, "-o", "exported").code == 0
    assert {path: body.decode() for path, body in contents("exported").items()} == released["files"]
    assert sage("export", run_id, "--format", "patch").out == released["patch"]


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLS_LEFT)
def test_an_unfinished_run_of_the_second_release_resumes_and_pays_for_nothing_twice(sage, endpoint, second_runs, name):
    script_as_recorded(endpoint, name)
    point_at(endpoint, second_runs[name])
    assert_is_done(name, sage("resume", second_runs[name], "--json"))
    assert sorted(request.role for request in endpoint.seen) == sorted(CALLS_LEFT[name])
    steps = [state.step for state in sagecode.history(second_runs[name])]
    assert steps == list(range(len(steps)))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["run failed", "run waiting", "run with tester unsaved", "change before coder"])
def test_a_run_of_the_second_release_resumes_with_new_options(sage, endpoint, second_runs, name):
    script_as_recorded(endpoint, name)
    assert_is_done(name, sage("resume", second_runs[name], "--base-url", endpoint.url, "--max-iterations", 9, "--json"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "node", "asked"),
    [
        ("run verified", "planner", ["tester", "coder", *AFTER_THE_DRAFT]),
        ("run verified", "tester", ["coder", *AFTER_THE_DRAFT]),
        ("run verified", "coder", AFTER_THE_DRAFT),
        ("run verified", "deliver", ["mutator"]),
        ("run waiting", "tester", ["coder", *AFTER_THE_DRAFT]),
        ("run before judge", "validator", AFTER_THE_DRAFT),
        ("fix verified", "validator", ["feedback", "reviewer"]),
        ("change verified", "planner", ["tester", "coder", "reviewer", "mutator"]),
        ("upgrade verified", "validator", []),
    ],
)
def test_a_run_of_the_second_release_forks(sage, endpoint, second_runs, name, node, asked):
    script_as_recorded(endpoint, name)
    run_id = second_runs[name]
    point_at(endpoint, run_id)
    assert_is_done(name, sage("fork", run_id, "--step", first_step_of(run_id, node), "-o", "forked", "--json"))
    assert sorted(request.role for request in endpoint.seen) == sorted(asked)
