"""`sage bench run` with a scripted endpoint, which tests the arms and says nothing about their merit."""

import json

import pytest
from support import contents, write
from support.acceptance import PROGRAM_IS_WRONG, TEST_IS_WRONG, mutants, roles, suite
from support.scripted import Raw, code, edit, plan, repair, rewrite

import sagecode
from sagecode.bench.grader import grade
from sagecode.bench.membership import benchmark_runs
from sagecode.config import Config
from sagecode.store.store import open_store

ANSWER = "83810205"
RIGHT, WRONG, CRASHES = "print(12345 * 6789)", "print(12345 + 6789)", "print(12345 * 6789 / 0)"
TASK = f'tier = "easy"\nkind = "silent"\ngoal = "Print 12345 times 6789."\n[checks]\nprints = ["{ANSWER}"]\n'
CASE = {"kind": "runtime", "goal": "Multiply.", "stdout": [ANSWER]}
TESTS = suite("def test_product(run):\n    assert int(run().stdout.split()[0]) == 12345 * 6789\n")


@pytest.fixture
def bench(sage, endpoint):
    write("tasks", {"product/task.toml": TASK, "product/reference/main.py": RIGHT})
    endpoint.script(planner=plan(), tester=TESTS)

    def run(*arguments, exits=0):
        ran = sage("bench", "run", "--tasks", "tasks", "--max-iterations", 2, *arguments)
        assert ran.code == exits, ran.err
        trials = sage("bench", "report", "--format", "records").json["trials"]
        return {(trial["arm"], trial["sample"]): trial for trial in trials}

    return run


def verdicts(trials):
    return {arm: (t["first_draft_passed"], t["verified"], t["passed"]) for (arm, _), t in trials.items()}


@pytest.mark.slow
def test_arms_share_one_plan_and_draft_and_pay_for_them(bench, endpoint, sage):
    endpoint.script(coder=[code(CRASHES), code(RIGHT)], feedback=repair(edit(" / 0", "")))
    trials = bench()
    repaired = dict.fromkeys(["paper-exit-code", "paper-criteria", "adaptive", "resample"], (False, True, True))
    assert verdicts(trials) == {"one-shot": (False, False, False), **repaired}
    assert [len(endpoint.asked(role)) for role in ("planner", "tester", "coder", "feedback")] == [1, 1, 2, 3]
    assert [trials[arm, 1]["model_calls"] for arm in ("one-shot", "adaptive", "resample")] == [2, 5, 3]
    assert endpoint.asked("coder")[1].body["temperature"] == 0.8
    told = [request.prompt.partition("It prints:")[0] for request in endpoint.seen]
    assert not any(ANSWER in prompt for prompt in told)
    assert sage("show", trials["adaptive", 1]["run_id"]).code == 0


@pytest.mark.slow
def test_only_an_arm_with_tests_calls_the_tester_and_the_judge(bench, endpoint):
    endpoint.script(coder=code(WRONG), judge=PROGRAM_IS_WRONG, feedback=repair(edit("+", "*")))
    endpoint.script(mutator=mutants((1, "*", "+")))
    others = ["one-shot", "paper-exit-code", "paper-criteria", "without-tests"]
    trials = bench("--name", "mine", *(f"--arm={arm}" for arm in others))
    assert verdicts(trials) == dict.fromkeys(others, (False, True, False))
    assert roles(endpoint) == ["planner", "coder"]

    trials = bench("--name", "mine", "--arm", "adaptive")
    assert verdicts(trials)["adaptive"] == (False, True, True)
    assert roles(endpoint) == ["planner", "tester", "coder", "judge", "feedback", "reviewer", "mutator"]
    assert trials["adaptive", 1]["model_calls"] == 7
    assert WRONG not in endpoint.asked("tester")[0].prompt
    assert sagecode.history(trials["adaptive", 1]["run_id"])[-1].assurance == "tested"


@pytest.mark.slow
def test_a_withdrawn_test_costs_an_arm_no_success(bench, endpoint):
    mistaken = suite("def test_mistaken(run):\n    assert run().stdout == '1\\n'\n")
    endpoint.script(coder=code(RIGHT), tester=mistaken, judge=TEST_IS_WRONG)
    assert verdicts(bench("--arm", "adaptive")) == {"adaptive": (True, True, True)}
    assert roles(endpoint) == ["planner", "tester", "coder", "judge"]


@pytest.mark.slow
def test_one_program_is_graded_once_whatever_tests_go_with_it(bench, endpoint, sage, monkeypatch):
    graded = []

    def recorded_grade(task, files, *arguments):
        graded.append(sorted(files))
        return grade(task, files, *arguments)

    monkeypatch.setattr("sagecode.bench.trials.grade", recorded_grade)
    endpoint.script(coder=code(RIGHT))
    trials = bench("--arm", "without-tests", "--arm", "adaptive")
    assert set(verdicts(trials).values()) == {(True, True, True)}
    assert graded == [[".sage.json", "README.md", "main.py", "requirements.txt"]]
    sage("export", trials["adaptive", 1]["run_id"], "-o", "out")
    assert "tests/conftest.py" in contents("out")


def test_a_benchmark_begun_by_the_first_release_keeps_its_name_and_its_runs(bench, endpoint, sage):
    """The name and the id are those that commit 515c64e gave."""
    endpoint.script(planner=Raw(401, {"error": {"message": "Incorrect API key"}}))
    bench(exits=3)
    assert sage("bench", "report", "--format", "records").json["setup"]["name"] == "build-93491f"
    assert [run["run_id"] for run in sage("runs", "--json").json["runs"]] == ["1faf8df95b"]


@pytest.mark.slow
def test_resampling_stops_at_the_tokens_that_adaptive_spent(bench, endpoint):
    endpoint.script(coder=code(CRASHES), feedback=repair(edit(" / 0", "")))
    trials = bench("--arm", "resample")
    spent = {arm: trial["prompt_tokens"] + trial["completion_tokens"] for (arm, _), trial in trials.items()}
    one_draft = len(endpoint.asked("coder")[-1].prompt) // 4 + len(code(CRASHES)) // 4 + 1
    assert 0 <= spent["resample"] - spent["adaptive"] < one_draft
    assert trials["resample", 1]["iterations"] == len(endpoint.asked("coder")) > 1
    assert trials["resample", 1]["attempts"] == trials["resample", 1]["iterations"]
    assert not trials["resample", 1]["passed"]
    with open_store(Config.load()) as store:  # also the draws that no trial names
        listings = store.listings()
        assert {listing.result.run_id for listing in listings} <= benchmark_runs(store, listings).keys()


@pytest.mark.slow
def test_a_false_success_and_a_regression_are_counted(bench, endpoint, sage):
    endpoint.script(planner=plan(markers=["Done"]), coder=code(RIGHT), feedback=rewrite(f"{WRONG}\nprint('Done')"))
    trials = bench("--arm", "paper-criteria", "--arm", "adaptive")
    assert verdicts(trials) == {"paper-criteria": (True, True, False), "adaptive": (True, True, True)}
    arms = sage("bench", "report", "--json").json["arms"]
    assert [(arm["false_successes"], arm["regressions"]) for arm in arms] == [(1, 1), (0, 0)]


@pytest.mark.slow
def test_a_first_draft_that_a_rule_rescued_is_no_first_time_pass(bench, endpoint, sage):
    endpoint.script(coder=code("print(math.prod([12345, 6789]))"))
    (trial,) = bench("--arm", "without-tests").values()
    assert (trial["passed"], trial["iterations"], trial["attempts"], trial["assurance"]) == (True, 1, 2, "ran")
    (arm,) = sage("bench", "report", "--json").json["arms"]
    assert [point["passed"] for point in arm["by_iteration"]] == [1, 1]
    assert [point["passed"] for point in arm["by_attempt"]] == [0, 1]


@pytest.mark.slow
def test_only_adaptive_and_its_variants_draw_candidates(bench, endpoint, sage):
    endpoint.script(coder=[code(WRONG), code(RIGHT), code("print(6789 * 12345)")], tester="I would rather not.")
    arms = ["--arm=one-shot", "--arm=without-tests", "--arm=without-candidates"]
    trials = bench("--name", "mine", "--candidates", 3, *arms)
    assert {arm: (t["passed"], t["attempts"], t["assurance"]) for (arm, _), t in trials.items()} == {
        "one-shot": (False, 1, "ran"),
        "without-tests": (True, 3, "agreed"),
        "without-candidates": (False, 1, "ran"),
    }
    assert "up to 3 candidates" in " ".join(sage("bench", "report").out.split())
    for arguments, sentence in [
        (["--tasks", "tasks", "--name", "mine", "--max-iterations", 2], "another --candidates"),
        (["--tasks", "tasks", *arms], "give --candidates 2 or more"),
        (["--suite", "repair", "--candidates", 2], "only to new projects"),
    ]:
        refused = sage("bench", "run", *arguments)
        assert refused.code == 2 and sentence in refused.err


@pytest.mark.slow
def test_runs_and_show_say_where_the_grader_disagreed(bench, endpoint, sage):
    endpoint.script(planner=plan(markers=["Done"]), coder=code(RIGHT), feedback=rewrite(f"{WRONG}\nprint('Done')"))
    trials = bench("--name", "mine", "--arm", "paper-criteria", "--arm", "one-shot")
    wrong, right = trials["paper-criteria", 1]["run_id"], trials["one-shot", 1]["run_id"]
    failed = bench("--name", "short", "--arm", "paper-criteria", "--max-iterations", 1)["paper-criteria", 1]["run_id"]

    remarks = {line[:10]: line.partition("  (the benchmark's ")[2] for line in sage("runs").out.splitlines()}
    assert {run: words for run, words in remarks.items() if words} == {
        wrong: "grader failed it)",
        failed: "grader passed it)",
    }
    grader = {"benchmark": "mine", "passed": False, "reason": f"it does not print '{ANSWER}'"}
    listed = {run["run_id"]: run for run in sage("runs", "--json").json["runs"]}
    assert (listed[wrong]["status"], listed[wrong]["grader"]) == ("verified", grader)
    assert sage("show", wrong, "--json").json["grader"] == grader
    assert "grader of the benchmark mine failed it: it does not print" in sage("show", wrong).out
    assert "grader of the benchmark short passed it." in sage("show", failed).out
    assert "grader" not in listed[right] and "grader" not in sage("show", right).out

    endpoint.script(feedback=rewrite(WRONG))
    assert sage("resume", failed, "--max-iterations", 2).code == 1
    assert "grader" not in sage("show", failed).out


@pytest.mark.slow
def test_only_the_papers_arms_install_what_the_plan_lists(bench, endpoint):
    endpoint.script(planner=plan(requirements=["six==0.0.0.1", "not a name"]), coder=code(RIGHT))
    trials = bench("--arm", "one-shot", "--arm", "without-rules")
    assert verdicts(trials) == {"one-shot": (False, False, False), "without-rules": (True, True, True)}


def test_no_draft_fails_every_arm(bench, endpoint):
    endpoint.script(planner="I would rather not.")
    assert set(verdicts(trials := bench()).values()) == {(False, False, False)}
    assert len(trials) == 5 and len(endpoint.seen) == 3


@pytest.mark.slow
def test_an_outage_is_a_missing_trial_and_the_benchmark_resumes(bench, endpoint, sage, either_store):
    arguments = ["--name", "mine", "--arm", "one-shot", "--arm", "adaptive"]
    endpoint.script(coder=code(CRASHES), feedback=Raw(401, {"error": {"message": "Incorrect API key"}}))
    assert list(bench(*arguments, exits=3)) == [("one-shot", 1)]
    assert sage("bench", "report", "mine", "--json").json["missing"] == 1
    endpoint.script(feedback=repair(edit(" / 0", "")))
    assert bench(*arguments)["adaptive", 1]["passed"]
    assert len(endpoint.asked("coder")) == 1
    assert len(endpoint.asked("tester")) == 1
    assert len(bench(*arguments, "--samples", 2, "--jobs", 2)) == 4
    assert len(endpoint.asked("coder")) == 2
    refused = sage("bench", "run", "--tasks", "tasks", *arguments)
    assert refused.code == 2 and "another --max-iterations" in refused.err


def test_the_repair_suite_withholds_the_expected_output(bench, endpoint, sage):
    write("cases", {"product/case.json": json.dumps(CASE), "product/project/main.py": CRASHES})
    endpoint.script(feedback=repair(edit(" / 0", "")))
    trials = bench("--suite", "repair", "--tasks", "cases")
    assert verdicts(trials) == {"no-model": (False, False, False), "adaptive": (False, True, True)}
    assert [ANSWER in request.prompt for request in endpoint.asked("feedback")] == [False]


@pytest.mark.slow
def test_lessons_are_left_alone_unless_they_are_measured(bench, endpoint, sage):
    draft = f"import collections\nfrom collections import Mapping\nassert Mapping\n{RIGHT}"
    endpoint.script(coder=code(draft), feedback=repair(edit("from collections ", "from collections.abc ")))
    assert bench("--arm", "adaptive")["adaptive", 1]["passed"]
    assert sage("lessons", "--json").json["lessons"] == []
    bench("--arm", "with-lessons")
    assert sage("lessons", "--json").json["lessons"]


def test_verify_names_a_task_that_cannot_tell_right_from_wrong(bench, sage):
    assert sage("bench", "verify", "--tasks", "tasks").code == 0
    write("tasks", {"product/reference/main.py": WRONG})
    ran = sage("bench", "verify", "--tasks", "tasks")
    assert ran.code == 1 and "unsound  product" in ran.out
