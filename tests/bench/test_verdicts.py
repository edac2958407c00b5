"""`sage bench verdicts` with a scripted endpoint, which tests the suite and says nothing about any model's verdicts."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support import REPOSITORY, write
from support.acceptance import CAP_FAULT, CAPPED, DAILY, DAILY_FAULT, PROGRAM_IS_WRONG, mutants, suite
from support.bench_records import verdict_records
from support.scripted import plan

import sagecode
from sagecode.bench.formats import records_json
from sagecode.bench.grader import grade
from sagecode.bench.report import report_of
from sagecode.bench.task import load_tasks
from sagecode.state.errors import InputError
from sagecode.state.options import Settings

BUNDLED = {task.name: task for task in load_tasks("verdicts")}
GOAL = "Print the fine for the days late that I give, 2 a day, and at most 10."
RIGHT = """import argparse
parser = argparse.ArgumentParser()
parser.add_argument("days", type=int)
days = parser.parse_args().days
print(min(days * 2, 10))
"""
HIDDEN = "def test_fines(project):\n    assert [int(project.run(n).stdout) for n in (2, 4, 9)] == [4, 8, 10]\n"


def slip(name="high-cap", find=", 10)", replace=", 12)", breaks="at most 10"):
    return f'[slips.{name}]\nbreaks = "{breaks}"\npath = "main.py"\nfind = "{find}"\nreplace = "{replace}"\n'


SLIPS = slip() + slip("fourth-day-free", "days * 2", "days * 2 - 2 * (days == 4)", "2 a day")


def own_task(changes=None, name="fine"):
    files = {"task.toml": f'tier = "app-ordinary"\nkind = "cli"\ngoal = "{GOAL}"\n', "hidden_tests.py": HIDDEN}
    write(f"tasks/{name}", files | {"reference/main.py": RIGHT, "slips.toml": SLIPS} | (changes or {}))
    return load_tasks("verdicts", write("tasks", {}), [name])[0]


def counts(by_grade):
    return {name: count for name, count in by_grade.items() if count}


def names(versions):
    return [version["version"] for version in versions]


@pytest.mark.slow
def test_each_version_gets_the_verdict_of_an_ordinary_build_and_no_repair(sage, endpoint):
    task = own_task()
    invented = {"interface": "Import fine_for.", "assumptions": ["It prints euros."], "kind": "script"}
    endpoint.script(planner=plan("app.py", "rules.py", entry_point="app.py") | invented, judge=PROGRAM_IS_WRONG)
    endpoint.script(tester=suite(DAILY, CAPPED), mutator=mutants(DAILY_FAULT, (1, *CAP_FAULT[1:])))
    ran = sage("bench", "verdicts", "--tasks", "tasks", "--json")
    found = ran.json["verdicts"]
    assert (counts(found["right"]), counts(found["wrong"])) == ({"tested": 1}, {"tested": 1, "failed": 1})
    assert (ran.code, found["exit_0"], names(found["wrong_with_exit_0"])) == (0, 2, ["fourth-day-free"])
    assert found["right_with_exit_1"] == found["mislabelled"] == []

    calls = {"planner": 1, "tester": 1, "judge": 1, "mutator": 2}
    assert Counter(request.role for request in endpoint.seen) == calls
    planner, tester = (endpoint.asked(role)[0].prompt for role in ("planner", "tester"))
    assert not any(word in tester for word in ("fine_for", "euros", "app.py", "rules.py"))
    assert "main.py" in tester and "days * 2" not in planner + tester
    assert not any(word in request.prompt for request in endpoint.seen for word in ("test_fines", *task.slips))
    trials = sage("bench", "report", "--format", "records").json["trials"]
    for trial, version in zip(trials, task.versions, strict=True):
        (attempt,) = sagecode.history(trial["run_id"])[-1].attempts
        assert attempt.project.files == {"main.py": version["main.py"].decode()}

    assert sage("bench", "verdicts", "--tasks", "tasks", "--json").json == ran.json
    assert len(endpoint.seen) == sum(calls.values())


@pytest.mark.slow
def test_a_version_that_only_ran_exits_1_and_a_fault_that_a_rule_could_mend_stays(sage, endpoint):
    own_task({"slips.toml": slip("no-import", "import argparse", "")})
    endpoint.script(planner=plan(), tester="I have no tests.")
    found = sage("bench", "verdicts", "--tasks", "tasks", "--json").json["verdicts"]
    assert (counts(found["right"]), counts(found["wrong"]), found["exit_0"]) == ({"ran": 1}, {"failed": 1}, 0)
    assert names(found["right_with_exit_1"]) == ["reference"]


@pytest.mark.slow
def test_with_no_plan_there_is_no_verdict_and_the_same_command_tries_again(sage, endpoint):
    own_task({"slips.toml": slip()})
    endpoint.script(planner="No plan.", tester="I have no tests.")
    ran = sage("bench", "verdicts", "--tasks", "tasks", "--json")
    assert (ran.code != 0, ran.json["trials"], ran.json["missing"]) == (True, 0, 2)
    endpoint.script(planner=plan())
    ran = sage("bench", "verdicts", "--tasks", "tasks", "--json")
    assert (ran.code, ran.json["trials"], ran.json["missing"]) == (0, 2, 0)


@pytest.mark.slow
def test_verify_finds_a_slip_that_the_grader_passes(sage):
    own_task({"slips.toml": slip() + slip("harmless", "days * 2", "2 * days")})
    ran = sage("bench", "verdicts", "--tasks", "tasks", "--verify")
    assert (ran.code, "harmless" in ran.out, "high-cap" in ran.out) == (1, True, False)


def test_the_report_goes_by_the_grader_and_misses_only_versions_that_exist(sage):
    found = report_of(verdict_records())
    assert (found.trials, found.missing) == (5, 1)
    path = write("kept", {"records.json": records_json(verdict_records())}) / "records.json"
    found = sage("bench", "report", path, "--json").json["verdicts"]
    assert (counts(found["right"]), counts(found["wrong"])) == (
        {"tested": 1, "ran": 1, "failed": 1},
        {"partial": 1, "failed": 1},
    )
    assert (found["exit_0"], names(found["wrong_with_exit_0"])) == (2, ["off-by-one"])
    assert names(found["right_with_exit_1"]) == ["reference", "harmless"]
    assert names(found["mislabelled"]) == ["harmless"]
    assert "1 of 2 (50%)" in sage("bench", "report", path).out


def test_other_suites_keep_their_labels_when_a_task_gains_slips():
    task = own_task()
    (built,) = load_tasks("build", write("tasks", {}))
    assert json.loads(built.label.model_dump_json()).keys() == {"name", "tier", "kind", "digest"}
    edits = [{"slips.toml": slip()}, {"reference/main.py": RIGHT + "\n"}, {"slips.toml": f'interface = "f()"\n{SLIPS}'}]
    for edit in edits:
        assert own_task(edit).label.digest != task.label.digest
        assert load_tasks("build", write("tasks", {}))[0].label == built.label


@pytest.mark.parametrize(
    ("slips", "cause"),
    [
        (slip(find="absent"), "exactly once"),
        (slip(find="days"), "exactly once"),
        (slip(replace=", 10)"), "changes nothing"),
        (slip(breaks="at most 11"), "no quote of the goal"),
        (slip().replace("find", "seek"), "slips.high-cap.seek is unknown"),
        ("".join(slip(f"number-{number}") for number in range(10)), "at most 9"),
        ("", "slips is missing"),
        ("[slips", "slips.toml: Expected"),
    ],
)
def test_a_bad_slip_is_named_with_its_cause(slips, cause):
    with pytest.raises(InputError, match=cause):
        own_task({"slips.toml": slips})


def test_a_budget_for_repairs_is_refused(sage):
    ran = sage("bench", "verdicts", "--max-iterations", 3)
    assert (ran.code, "--max-iterations" in ran.err) == (2, True)


def test_every_bundled_application_has_slips():
    assert list(BUNDLED) == [task.name for task in load_tasks("build", only=["app"])]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["reading-list", "bake-sale-till", "short-links"])
def test_the_hidden_tests_fail_a_bundled_slip(name):
    graded = grade(BUNDLED[name], BUNDLED[name].versions[1], Settings(), REPOSITORY / ".cache/tests")
    assert graded.reason.startswith("it fails test_")


@pytest.mark.slow
def test_a_games_tests_reach_its_rules_through_the_stored_interface(sage, endpoint):
    tests = """import main
def test_a_blocked_step_is_not_counted(workdir):
    (workdir / "level.txt").write_text("#@ $.#")
    game = main.load()
    game.press("left")
    game.press("right")
    assert (game.title(), game.picture().get_at((100, 20))[:3]) == ("Moves: 1", (0, 0, 255))
"""
    endpoint.script(planner=plan(), tester=suite(tests), judge=PROGRAM_IS_WRONG, mutator=mutants())
    slips = Path(shutil.copytree(REPOSITORY / "bench/tasks/crate-pusher", "game")) / "slips.toml"
    slips.write_text(slips.read_text().partition("[slips.pushes-into-a-crate]")[0])
    sage("bench", "verdicts", "--tasks", "game")
    assert "main.load()" in endpoint.asked("tester")[0].prompt
    trials = sage("bench", "report", "--format", "records").json["trials"]
    assert [(trial["passed"], trial["verified"]) for trial in trials] == [(True, True), (False, False)]
