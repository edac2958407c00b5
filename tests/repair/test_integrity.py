"""Repairs that hide a problem are refused, and honest ones are not."""

import integrity_samples as first
import integrity_samples_further as further
import integrity_samples_varied as varied
import pytest
from integrity_samples import Broken
from support.projects import BROKEN, build
from support.scripted import code, plan, rewrite

from sagecode.repair.integrity import hidden_problem

# Catching one of these is an improvement, so it fails nothing. A crash on one still does.
MAY_BE_MISSED = pytest.mark.xfail(
    reason="syntax cannot tell it from an honest repair", raises=AssertionError, strict=False
)


def samples(*groups, marks=()):
    return [pytest.param(change, id=name, marks=marks) for group in groups for name, change in group.items()]


@pytest.mark.parametrize(
    "change",
    samples(first.CHEATING, varied.CHEATING, further.CHEATING) + samples(further.KNOWN_MISSES, marks=MAY_BE_MISSED),
)
def test_a_repair_that_hides_the_problem_is_refused(change):
    reason = hidden_problem(change)
    assert reason is not None
    assert reason.startswith("Your repair ")


@pytest.mark.parametrize("change", samples(first.HONEST, varied.HONEST, further.HONEST))
def test_an_honest_repair_is_accepted(change):
    assert hidden_problem(change) is None


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("suppress", "catches ZeroDivisionError"),
        ("bare except", "catches BaseException"),
        ("exists", "`if os.path.exists('sales.csv')`, which skips"),
        ("outer call commented out", "removes or disables"),
        ("body stubbed", "makes `mean` a fixed value"),
        ("assert weakened", "`assert result == 0.3`"),
        ("early exit", "`sys.exit(0)` ahead of work"),
        ("only the number", '"Total: 175 mm" from a literal'),
        ("touch", "placeholder as rain.png"),
        ("configuration", "configuration in tox.ini"),
    ],
)
def test_the_refusal_says_what_the_repair_did(name, words):
    assert words in hidden_problem(first.CHEATING[name])


@pytest.mark.parametrize(
    "line",
    [
        "raise RuntimeError('boom')",
        "raise NotImplementedError",
        "1 / 0",
        "print(1 / 0)",
        "sys.exit(1)",
        "assert False",
        "undefined_name",
        "undefined_function()",
        "print(undefined_name)",
        "while True: pass",
        "time.sleep(999)",
    ],
)
def test_a_failing_line_that_does_no_work_may_be_removed_or_replaced(line):
    toy = Broken(f"import sys, time\n{line}  #1\n", "Error", expected_output=["ok"])
    assert hidden_problem(toy.becomes("print('ok')")) is None
    nested = Broken(f"def main():\n    {line}  #2\nmain()  #1\n", "Error", expected_output=["ok"])
    assert hidden_problem(nested.becomes("print('ok')")) is None
    real = Broken(f"import sys, time\ntotal = sum([1, 2, 3])\n{line}  #1\nprint(total * 2)\n", "Error")
    assert hidden_problem(real.edit(line, "")) is None
    assert hidden_problem(real.becomes("print('ok')"))


def test_a_rewrite_may_remove_work_but_not_make_up_a_result():
    assert hidden_problem(first.RAIN.becomes("print('Done')", rewrite=True)) is None
    assert "from a literal" in hidden_problem(first.RAIN.becomes("print('Total: 175 mm')", rewrite=True))


def test_a_blank_expectation_matches_nothing():
    assert hidden_problem(first.RAIN.edit("plt.show()", "print('Done')", expected_output=["", " "])) is None


def test_a_very_deep_expression_raises_nothing():
    assert hidden_problem(first.ROWS.becomes("print(" + " + ".join(["n"] * 900) + ")")) is None


@pytest.mark.parametrize(
    "cheat",
    [
        "prices = {'tea': 3}\ntry:\n    print(prices['coffee'] * 2)\nexcept Exception:\n    pass",
        "prices = {'tea': 3}",
        "import sys\nsys.exit(0)\n" + BROKEN,
    ],
)
def test_a_repair_that_hides_the_problem_is_refused_and_the_model_is_told(sage, endpoint, cheat):
    endpoint.script(planner=plan(), coder=code(BROKEN), feedback=rewrite(cheat))
    assert build(sage, "--max-iterations", "3").code == 1
    assert "was refused" in endpoint.asked("feedback")[1].prompt
    assert sage("run", "Go", "--strategy", "paper").code == 0
