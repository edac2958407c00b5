"""The loop for a tiny built-in model, with a scripted endpoint in its server's place."""

import json
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import write
from support.acceptance import gaps, outcomes, roles, warnings
from support.scripted import Endpoint, Raw, Reply, edit, repair

from sagecode.config import Config
from sagecode.llm import models
from sagecode.llm.local.catalogue import LocalModel
from sagecode.llm.local.server import LocalServer
from sagecode.runs.resuming import under_options
from sagecode.state.options import Options
from sagecode.store.store import open_store

GOAL = "Write a function fine(days): 2 a day, and at most 10. So fine(2) is 4, and fine(9) is 10."
PLAN = {"kind": "functions", "files": ["main.py"], "requirements": [], "outputs": [], "functions": ["fine"]}
EXAMPLES = "assert fine(2) == 4\nassert fine(9) == 10"


def block(text):
    return f"```python\n{text}\n```"


def function(expression):
    return block(f"def fine(days):\n    return {expression}")


def batch(first, *others):
    return Reply(first, others=others)


RIGHT, SLIPPED = function("min(days * 2, 10)"), function("days * 2")


@pytest.fixture
def tiny(monkeypatch):
    with Endpoint() as scripted:

        @contextmanager
        def serving(name, cache, observer):
            no_cache = SimpleNamespace(load=None)
            yield LocalModel("Tiny-3B", Path(), small=True), LocalServer(scripted.url, "key-of-tiny", 8192, no_cache)

        monkeypatch.setattr(models, "serving", serving)
        scripted.script(planner=PLAN, tester=block(EXAMPLES), coder=RIGHT)
        yield scripted


def build(sage, *flags, goal=GOAL):
    return sage("run", goal, "-o", "out", "--json", *flags)


@pytest.mark.slow
def test_a_right_function_is_tested_by_the_goals_examples_in_three_calls(sage, tiny):
    ran = build(sage)
    assert (ran.code, ran.json["assurance"], ran.json["warnings"]) == (0, "tested", [])
    assert outcomes(ran, "goal") == {"test_case_1": "passed", "test_case_2": "passed"}
    assert roles(tiny) == ["planner", "tester", "coder"]
    assert sage("check", "out").code == 0


@pytest.mark.slow
def test_further_drafts_come_in_one_request_and_the_examples_choose(sage, tiny):
    tiny.script(coder=[SLIPPED, batch(function("10"), RIGHT, function("4"), function("0"))])
    ran = build(sage)
    assert (ran.json["assurance"], ran.json["iterations"]) == ("tested", 1)
    assert [request.body.get("n") for request in tiny.asked("coder")] == [None, 4]
    assert "min(" in Path("out/main.py").read_text()


@pytest.mark.slow
def test_every_reply_of_a_batch_is_paid_for(sage, tiny):
    tiny.script(coder=[SLIPPED, batch(RIGHT, RIGHT, RIGHT, RIGHT)])
    four = build(sage).json["completion_tokens"]
    tiny.script(coder=[SLIPPED, RIGHT])
    assert four > sage("run", GOAL, "-o", "again", "--json").json["completion_tokens"] + 3 * 10


@pytest.mark.slow
def test_a_server_that_refuses_several_replies_is_asked_for_one(sage, tiny):
    tiny.script(coder=[SLIPPED, Raw(400, {"error": {"message": "n_cmpl cannot be greater than the slots"}}), RIGHT])
    assert build(sage).json["assurance"] == "tested"
    assert [request.body.get("n") for request in tiny.asked("coder")] == [None, 4, None]


@pytest.mark.slow
def test_an_example_outweighs_the_models_own_guesses(sage, tiny):
    guesses = "assert fine(6) == 12\nassert fine(7) == 14"
    tiny.script(tester=block(f"{EXAMPLES}\n{guesses}"), coder=[SLIPPED, RIGHT])
    ran = build(sage)
    assert (ran.code, ran.json["stop_reason"]) == (1, "in_doubt")
    assert "min(" in Path("out/main.py").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("draft", [SLIPPED, block("def other(days):\n    return days")])
def test_drafts_that_agree_against_an_example_are_not_verified(sage, tiny, draft):
    tiny.script(coder=[draft, function("days + days") if draft == SLIPPED else draft])
    ran = build(sage, "--max-iterations", "1")
    assert (ran.code, ran.json["assurance"]) == (1, "none")
    assert "failed" in outcomes(ran, "goal").values()
    assert ("check that example" in warnings(ran)) == (draft == SLIPPED)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [("--candidates", "1"), ("--without", "candidates")])
def test_one_draft_can_be_asked_for(sage, tiny, flags):
    tiny.script(coder=SLIPPED)
    assert build(sage, "--max-iterations", "1", *flags).code == 1
    assert len(tiny.asked("coder")) == 1


@pytest.mark.slow
def test_only_whole_assertions_about_the_function_become_tests(sage, tiny):
    lines = ["def fine(days): return 0", EXAMPLES, EXAMPLES, "assert fine(late) == 4", "assert fine(0.1 + 0.2) == 0.6"]
    tiny.script(tester=Reply("```python\n" + "\n".join(lines) + "\nassert fine(20) == 1", "length"))
    ran = build(sage)
    assert ran.json["assurance"] == "tested"
    assert Path("out/tests/test_acceptance.py").read_text().count("assert") == 3


def test_a_script_gets_no_tester_and_is_checked_by_agreement(sage, tiny):
    others = batch(block("print(sum([2, 3]))"), block("print(6)"))
    tiny.script(planner=PLAN | {"kind": "script"}, coder=[block("print(2 + 3)"), others])
    ran = build(sage, goal="Print the sum of 2 and 3")
    assert ran.json["assurance"] == "agreed"
    assert roles(tiny) == ["planner", "coder", "coder"]
    assert "too small to write acceptance tests" in warnings(ran)


def test_a_function_that_the_goal_does_not_name_is_not_tested_for(sage, tiny):
    tiny.script(planner=PLAN | {"functions": ["print_total"]}, coder=block("print(5)"))
    assert build(sage, "--candidates", "1", goal="Print the sum of 2 and 3").json["assurance"] == "ran"
    assert roles(tiny) == ["planner", "coder"]


@pytest.mark.slow
def test_a_repair_can_name_only_the_files_that_it_may_edit(sage, tiny):
    test = "from fines import fine\n\ndef test_fine():\n    assert fine(2) == 4\n"
    write("project", {"fines.py": "def fine(days):\n    return days\n", "test_fines.py": test})
    tiny.script(feedback=repair(edit("return days", "return days * 2", "fines.py")))
    assert sage("fix", "project", "--command", "pytest -q", "--without", "older-releases").code == 0
    assert '"enum": ["fines.py"]' in json.dumps(tiny.asked("feedback")[0].body["response_format"])


@pytest.mark.slow
def test_a_rule_mends_a_draft_before_more_are_drawn(sage, tiny):
    tiny.script(coder=block("from collections import Mapping\n\ndef fine(days):\n    return min(days * 2, 10)"))
    assert build(sage).json["assurance"] == "tested"
    assert len(tiny.asked("coder")) == 1


@pytest.mark.slow
def test_fresh_drafts_take_the_place_of_repairs(sage, tiny):
    broken = block("raise SystemExit(1)")
    tiny.script(coder=[broken, batch(broken, SLIPPED, RIGHT, broken)])
    ran = build(sage, "--without", "older-releases")
    assert (ran.json["assurance"], ran.json["iterations"]) == ("tested", 2)
    assert roles(tiny) == ["planner", "tester", "coder", "coder"]


@pytest.mark.slow
def test_every_draft_of_the_last_request_is_tried(sage, tiny):
    tiny.script(coder=[SLIPPED, batch(function("10"), function("4"), function("0"), RIGHT)])
    ran = build(sage, "--candidates", "1", "--max-iterations", "2")
    assert (ran.code, ran.json["iterations"], len(tiny.asked("coder"))) == (0, 2, 2)


@pytest.mark.slow
def test_a_draft_that_fails_an_example_cannot_uphold_a_guess(sage, tiny):
    drafts = [function("3"), batch(RIGHT, function("min(10, days + days)"))]
    tiny.script(tester=block(f"{EXAMPLES}\nassert fine(1) == 3"), coder=drafts)
    ran = build(sage)
    assert (ran.code, outcomes(ran)) == (0, {"test_case_3": "withdrawn"})


@pytest.mark.slow
def test_drafts_that_outvote_a_guess_leave_a_gap(sage, tiny):
    tiny.script(tester=block(f"{EXAMPLES}\nassert fine(1) == 3"), coder=[RIGHT, function("min(10, days + days)")])
    ran = build(sage)
    assert ran.json["assurance"] == "partial" and "test_case_3" in gaps(ran)
    assert outcomes(ran) == {"test_case_3": "withdrawn"}


@pytest.mark.slow
def test_a_run_with_one_draft_can_be_resumed_with_more(sage, tiny):
    tiny.script(coder=[SLIPPED, RIGHT])
    assert build(sage, "--max-iterations", "1", "--candidates", "1").code == 1
    assert sage("resume", "--candidates", "2", "--json").json["assurance"] == "tested"


def test_a_goal_that_also_prints_is_written_as_a_program(sage, tiny):
    tiny.script(planner=PLAN | {"prints": True}, coder=block("print(4)"))
    assert build(sage, "--candidates", "1", goal=f"{GOAL} Print fine(2).").json["assurance"] == "ran"
    assert "Write main.py" in tiny.asked("coder")[0].prompt


NO_EXAMPLES = "Write a function fine(days): 2 a day, and at most 10."


@pytest.mark.parametrize(
    ("draft", "unmet"),
    [
        ("def other(days):\n    return days", "defines fine"),
        ("def main():\n    def fine(days):\n        return days", "defines fine"),
        ("def fine(days):\n    return min(days * RATE, 10)", "gets a result from fine"),
        ("def fine(days):\n    raise NotImplementedError", "gets a result from fine"),
        ("def fine(days):\n    pass", "gets a result from fine"),
        ("def fine(days):\n    return 4\n\nif __name__ != '__main__':\n    import absent", "gets a result from fine"),
    ],
)
def test_a_function_that_cannot_be_used_fails_though_the_goal_has_no_example(sage, tiny, draft, unmet):
    tiny.script(coder=block(draft))
    ran = build(sage, "--max-iterations", "1", "--candidates", "1", "--without", "rules", goal=NO_EXAMPLES)
    assert (ran.code, ran.json["assurance"]) == (1, "none")
    assert unmet in [check["name"] for check in ran.json["checks"] if check["outcome"] == "failed"]


def test_a_missing_function_fails_without_any_test(sage, tiny):
    tiny.script(coder=block("print(4)"))
    assert build(sage, "--max-iterations", "1", "--candidates", "1", "--without", "tests").code == 1


def test_a_file_that_the_tester_made_up_fails_no_draft_and_is_no_agreement(sage, tiny):
    reading = "def fine(days):\n    text = open(days).read()\n    return {}"
    others = batch(block(reading.format("2 * int(text)")), block(reading.format("int(text) + int(text)")))
    tiny.script(tester=block("assert fine('days.txt') == 4"), coder=[block(reading.format("int(text) * 2")), others])
    ran = build(sage, "--candidates", "3", goal="Write a function fine that doubles the number in a file.")
    assert (ran.code, ran.json["assurance"]) == (1, "ran")
    assert "FileNotFoundError" in gaps(ran)


def test_an_example_that_the_tester_left_out_is_asked_for(sage, tiny):
    tiny.script(tester=[block("assert fine(2) == 4"), block("assert fine(9) == 10\nassert fine(3) == 0")])
    tiny.script(coder=SLIPPED)
    ran = build(sage, "--max-iterations", "1", "--candidates", "1")
    assert tiny.asked("tester")[1].prompt.endswith("no others:\nfine(9)")
    assert (ran.code, outcomes(ran, "goal")) == (1, {"test_case_1": "failed", "test_case_2": "passed"})


def test_an_example_that_stays_untested_keeps_the_grade_down(sage, tiny):
    tiny.script(tester=block("assert fine(2) == 4"), coder=SLIPPED)
    ran = build(sage)
    assert (ran.code, ran.json["assurance"]) == (1, "ran")
    assert "no test of them: fine(9)" in gaps(ran)


def test_each_of_several_functions_needs_a_test(sage, tiny):
    names = ["one", "two", "three", "four", "five", "six"]
    tests = [block(f"assert {name}(1) == {number}") for number, name in enumerate(names[:5], 1)]
    draft = block("\n".join(f"def {name}(x):\n    return x * {number}" for number, name in enumerate(names, 1)))
    tiny.script(planner=PLAN | {"functions": names}, tester=[*tests, "I cannot."], coder=draft)
    ran = build(sage, goal=f"Write the functions {', '.join(names)}, which multiply by that number.")
    assert (ran.code, ran.json["assurance"], len(outcomes(ran))) == (1, "ran", 5)
    assert "no test of them: six" in gaps(ran)


def test_a_draft_that_fails_an_example_is_shown_to_the_coder_with_that_example_and_no_guess(sage, tiny):
    explained = f"It lacks the upper limit.\n\n{RIGHT}"
    tiny.script(tester=block(f"{EXAMPLES}\nassert fine(0) == 1"), coder=[SLIPPED, explained])
    assert build(sage, "--candidates", "1").json["stop_reason"] == "in_doubt"
    prompt = tiny.asked("coder")[1].prompt
    assert "return days * 2" in prompt and "assert fine(9) == 10  # AssertionError: assert 18 == 10" in prompt
    assert "fine(0)" not in prompt
    assert Path("out/main.py").read_text().startswith("def fine")


@pytest.mark.slow
def test_the_papers_loop_does_not_fail_for_a_package_that_the_short_plan_left_out(sage, tiny):
    tiny.script(planner=PLAN | {"kind": "script"}, coder=block("import yaml\n\nprint(yaml.dump([1]))"))
    first = build(sage, "--candidates", "1", goal="Print a list as YAML")
    with open_store(Config.load()) as store:
        run = store.find(first.id)
        forked = under_options(Options(strategy="paper"), run.state(3), run.blobs)
    assert forked.project.requirements == ["PyYAML"]


STRICT = block("def fine(days):\n    if days < 0:\n        raise ValueError(days)\n    return min(days * 2, 10)")


@pytest.mark.parametrize(("draft", "code", "assurance"), [(STRICT, 0, "partial"), (RIGHT, 1, "none")])
def test_an_error_in_the_goals_example_binds(sage, tiny, draft, code, assurance):
    tiny.script(tester=block(f"{EXAMPLES}\nassert fine(-1) == ValueError('negative')"), coder=draft)
    ran = build(sage, "--max-iterations", "1", "--candidates", "1", goal=f"{GOAL} fine(-1) should raise ValueError.")
    assert (ran.code, ran.json["assurance"]) == (code, assurance)


@pytest.mark.parametrize("answer", ["assert fine(-3) == ValueError", "assert fine(3) == 6"])
def test_an_error_that_the_goal_names_is_asked_for_and_is_needed_for_tested(sage, tiny, answer):
    tiny.script(tester=[block(EXAMPLES), block(answer)])
    ran = build(sage, "--candidates", "1", goal=f"{GOAL} It raises ValueError for negative days.")
    assert ran.json["assurance"] == ("none" if "ValueError" in answer else "ran")
    assert ("no test of them: ValueError" in gaps(ran)) == ("ValueError" not in answer)


def test_a_function_that_only_ever_raises_the_expected_error_fails(sage, tiny):
    tiny.script(tester=block(f"{EXAMPLES}\nassert fine(-1) == ValueError"))
    tiny.script(coder=block("def fine(days):\n    raise ValueError(days)"))
    assert build(sage, "--max-iterations", "1", "--candidates", "1", goal=NO_EXAMPLES).code == 1


def test_imports_that_a_draft_invents_or_forgets_are_mended(sage, tiny):
    first = "from math import *\nfrom operator import mul, times\n\ndef fine(days):\n    return floor(mul(days, 2))"
    second = "def fine(days):\n    return min(mul(days, 2), math.floor(10.5))"
    tiny.script(coder=[block(first), block(second)])
    ran = sage("run", GOAL, "-o", "out", "--candidates", "1")
    assert "Tested" in ran.said and "python -i main.py" in ran.said
    assert "from math import *\nfrom operator import mul\n" in tiny.asked("coder")[1].prompt
    assert "python -i main.py" in Path("out/README.md").read_text()
    assert json.loads(Path("out/.sage.json").read_text())["manual"]["description"] == GOAL


def test_a_failure_keeps_the_spaces_in_its_values(sage, tiny):
    tiny.script(tester=block("assert fine('a  b') == 'a b'"), coder=function("days"))
    goal = "Write fine(text): fine('a  b') is 'a b'"
    ran = sage("run", goal, "--max-iterations", "1", "--candidates", "1")
    assert "'a  b' == 'a b'" in ran.said


def test_an_error_that_the_goal_forbids_fails_no_program(sage, tiny):
    tiny.script(tester=[block(f"{EXAMPLES}\nassert fine(0) == 0"), block("assert fine(0) == ValueError")])
    goal = f"{GOAL} fine(0) must not raise ValueError."
    assert build(sage, "--candidates", "1", "--require", "ran", goal=goal).code == 0


def test_a_guessed_value_gives_way_to_the_error_that_the_goal_names(sage, tiny):
    tiny.script(tester=[block(f"{EXAMPLES}\nassert fine(-1) == 0"), block("assert fine(-1) == ValueError")])
    tiny.script(coder=STRICT)
    ran = build(
        sage, "--candidates", "1", "--without", "mutants", goal=f"{GOAL} It raises ValueError for negative days."
    )
    assert ran.json["assurance"] == "tested"
