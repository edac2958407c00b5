"""The real graph, over arbitrary sequences of good, bad, repeated and malformed repairs."""

import os
import shutil

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from support import contents
from support.scripted import Reply, code, edit, plan, repair, rewrite

import sagecode
from sagecode.repair.proposals import MAX_MODEL_FREE_REPAIRS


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
    options = sagecode.Options(expect_output=["sum 42"], max_iterations=max_iterations, max_tokens=max_tokens)

    result = sagecode.run("Add up", output_dir="out", options=options)

    state = sagecode.history(result.run_id)[-1]
    ran = [attempt.project.files["main.py"].rstrip() for attempt in state.attempts]
    levels = {text.rstrip(): level for text, level in LEVELS.items()}
    delivered = levels[contents("out")["main.py"].decode().rstrip()]
    assert result.stop_reason in ("verified", "max_iterations", "max_tokens", "stalled")
    assert result.iterations <= max_iterations
    assert len(ran) <= max_iterations + MAX_MODEL_FREE_REPAIRS
    assert result.prompt_tokens + result.completion_tokens <= max_tokens + 100
    assert len({attempt.project.fingerprint for attempt in state.attempts}) == len(ran)
    assert delivered == max(levels[text] for text in ran)
    assert (result.status == "verified") == (delivered == 5)
    assert os.listdir() == ["out"]
