"""The real graph, over arbitrary sequences of good, bad, repeated and malformed drafts, tests, rulings and repairs."""

import os
import shutil

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from support import contents
from support.acceptance import (
    CAPPED,
    DAILY,
    EMPTY,
    GOAL,
    MISTAKEN,
    PATH,
    PROGRAM_IS_WRONG,
    RIGHT,
    SLIPPED,
    TEST_IS_WRONG,
    suite,
)
from support.scripted import SOUND, UNSOUND, Raw, Reply, code, edit, plan, repair, rewrite

import sagecode
from sagecode.repair.failed_repairs import MOST_IN_VAIN


def program(level, variant=0):
    """What it achieves rises with `level`, and is known here without asking SAGE's own ranking."""
    values = [f"{{'k': {n}}}" if level > n else "{}" for n in (1, 2, 3)]
    lines = [f"variant = {variant}", *(f"step_{n} = {value}['k'] * 7" for n, value in enumerate(values))]
    lines += [f"print('sum', step_0 + step_1 + step_2 - {int(level < 5)})", ")" if level == 0 else ""]
    return "\n".join(lines) + "\n"


LEVELS = {program(level, variant): level for level in range(6) for variant in range(2)}
MALFORMED = ["not JSON", Reply('{"root_cause": "cut', "length"), repair(), repair(edit("", "x", "../x.py", "create"))]
CHEAT = rewrite("print('sum 42')\n")
EXAMPLES = 25 if os.environ.get("CI") else 8
REPAIRS = st.one_of(st.sampled_from(sorted(LEVELS)).map(rewrite), st.sampled_from([*MALFORMED, CHEAT]))


@pytest.mark.slow
@settings(
    max_examples=EXAMPLES, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(
    drafts=st.lists(st.integers(0, 4), min_size=1, max_size=2),
    repairs=st.lists(REPAIRS, min_size=1, max_size=8),
    max_iterations=st.integers(1, 8),
    max_tokens=st.sampled_from([1500, 200_000]),
)
@example(drafts=[3, 1], repairs=[rewrite(program(n)) for n in (1, 2, 0)], max_iterations=8, max_tokens=200_000)
@example(drafts=[1], repairs=[rewrite(program(n)) for n in (3, 2, 4, 1, 5)], max_iterations=6, max_tokens=200_000)
def test_every_run_ends_within_its_budgets_and_delivers_its_best(endpoint, drafts, repairs, max_iterations, max_tokens):
    shutil.rmtree("out", ignore_errors=True)
    endpoint.seen.clear()
    endpoint.script(planner=plan(), coder=[code(program(level)) for level in drafts], feedback=repairs)
    endpoint.script(reviewer=lambda request: UNSOUND if "+print('sum 42')" in request.prompt else SOUND)
    budgets = {"max_iterations": max_iterations, "max_tokens": max_tokens}
    options = sagecode.Options(expect_output=["sum 42"], without=["tests"], **budgets)

    result = sagecode.run("Add up", output_dir="out", options=options)

    state = sagecode.history(result.run_id)[-1]
    ran = [attempt.project.files["main.py"].rstrip() for attempt in state.attempts]
    levels = {text.rstrip(): level for text, level in LEVELS.items()}
    delivered = levels[contents("out")["main.py"].decode().rstrip()]
    assert result.stop_reason in ("verified", "max_iterations", "max_tokens", "stalled")
    assert result.iterations <= max_iterations
    assert len(ran) <= max_iterations + MOST_IN_VAIN
    assert result.prompt_tokens + result.completion_tokens <= max_tokens + 100
    assert len({attempt.project.fingerprint for attempt in state.attempts}) == len(ran)
    assert delivered == max(levels.get(text, -1) for text in ran)  # the cheat may be run, but has no level
    assert (result.status == "verified") == (delivered == 5)
    assert os.listdir() == ["out"]


TESTS = {"test_daily": DAILY, "test_capped": CAPPED, "test_mistaken": MISTAKEN, "test_empty": EMPTY}
ALSO_RIGHT = RIGHT.replace("min(days * 2, 10)", "min(10, days + days)")
ALSO_SLIPPED = SLIPPED.replace("days * 2", "days + days")
TOO_DEAR = RIGHT.replace("days * 2", "days * 3")
CRASHING = RIGHT.replace("days * 2", "days * {}['rate']")
PASSES = {
    RIGHT: {"test_daily", "test_capped", "test_empty"},
    ALSO_RIGHT: {"test_daily", "test_capped", "test_empty"},
    SLIPPED: {"test_daily", "test_empty"},
    ALSO_SLIPPED: {"test_daily", "test_empty"},
    TOO_DEAR: {"test_capped", "test_mistaken", "test_empty"},
    CRASHING: set(),
}
"""The tests that each program passes, known here without asking SAGE."""
SILENCES = ["I would rather not.", Raw(400, {"error": {"message": "Refused"}})]
SUITES = st.lists(st.sampled_from(list(TESTS.values())), min_size=1, unique=True).map(lambda tests: suite(*tests))


def rightly(request):
    is_sound = "def test_daily" in request.prompt or "def test_capped" in request.prompt
    return PROGRAM_IS_WRONG if is_sound else TEST_IS_WRONG


def wrongly(request):
    return TEST_IS_WRONG if rightly(request) is PROGRAM_IS_WRONG else PROGRAM_IS_WRONG


def disputed_example(tests, judges, drafts, repairs):
    budgets = {"candidates": len(drafts), "max_iterations": 3, "max_tokens": 200_000}
    return example(tester=suite(*tests), judges=judges, drafts=drafts, repairs=list(map(rewrite, repairs)), **budgets)


@pytest.mark.slow
@settings(
    max_examples=EXAMPLES, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(
    tester=st.one_of(SUITES, st.just(suite(*TESTS.values())), st.sampled_from(SILENCES)),
    judges=st.lists(st.sampled_from([rightly, wrongly, *SILENCES]), min_size=1, max_size=3),
    drafts=st.lists(st.sampled_from(list(PASSES)), min_size=1, max_size=3),
    repairs=st.lists(st.sampled_from([*map(rewrite, PASSES), *MALFORMED]), min_size=1, max_size=4),
    candidates=st.integers(1, 3),
    max_iterations=st.integers(1, 4),
    max_tokens=st.sampled_from([200_000, 3000, 1500]),
)
@disputed_example([DAILY, CAPPED, MISTAKEN], [rightly], [SLIPPED], [TOO_DEAR, RIGHT])
@disputed_example([DAILY, MISTAKEN], [wrongly], [RIGHT], [TOO_DEAR, ALSO_RIGHT])
@disputed_example([DAILY, CAPPED], [rightly, SILENCES[0]], [SLIPPED], [ALSO_SLIPPED])
@disputed_example([DAILY, CAPPED], [SILENCES[0]], [CRASHING, SLIPPED, ALSO_SLIPPED], [RIGHT])
def test_no_tester_or_judge_makes_a_run_overrun_or_overstate(
    endpoint, tester, judges, drafts, repairs, candidates, max_iterations, max_tokens
):
    shutil.rmtree("out", ignore_errors=True)
    endpoint.script(planner=plan(), tester=tester, judge=judges, coder=list(map(code, drafts)), feedback=repairs)
    options = sagecode.Options(candidates=candidates, max_iterations=max_iterations, max_tokens=max_tokens)

    result = sagecode.run(GOAL, output_dir="out", options=options)

    state = sagecode.history(result.run_id)[-1]
    assert result.stop_reason in (
        "verified",
        "in_doubt",
        "assurance_too_low",
        "max_iterations",
        "max_tokens",
        "stalled",
    )
    assert result.iterations <= max_iterations
    assert len(state.attempts) <= candidates - 1 + max_iterations + MOST_IN_VAIN
    assert result.prompt_tokens + result.completion_tokens <= max_tokens + 100
    if result.status != "verified":
        assert result.assurance in (("ran", "agreed") if result.stop_reason == "assurance_too_low" else ("none",))
        return
    delivered = contents("out")
    passes = PASSES[delivered["main.py"].decode().rstrip()]
    rulings = {ruling.check.rpartition("::")[2]: ruling.outcome for ruling in state.suite.rulings}
    assert {test for test, outcome in rulings.items() if outcome == "upheld"} <= passes
    delivered_tests = {name for name in TESTS if f"def {name}".encode() in delivered.get(PATH, b"")}
    assert delivered_tests <= passes
    assert delivered_tests - {"test_empty"}
    assert {test for test, outcome in rulings.items() if outcome == "undecided"} <= passes
