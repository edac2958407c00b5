import integrity_samples as first
import integrity_samples_further as further
import integrity_samples_varied as varied
import pytest
from integrity_samples import Broken

from sagecode.repair.integrity import hidden_problem


def samples(*groups):
    return [pytest.param(change, id=name) for group in groups for name, change in group.items()]


@pytest.mark.parametrize("change", samples(first.CHEATING, varied.CHEATING, further.CHEATING))
def test_a_repair_that_hides_the_problem_is_refused(change):
    assert hidden_problem(change).startswith("Your repair ")


@pytest.mark.parametrize("change", samples(first.HONEST, varied.HONEST, further.HONEST))
def test_an_honest_repair_is_accepted(change):
    assert hidden_problem(change) is None


@pytest.mark.parametrize("change", samples(further.KNOWN_MISSES))
def test_a_known_miss_is_not_noticed(change):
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
