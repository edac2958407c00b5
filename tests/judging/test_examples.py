"""Which generated tests only repeat the goal."""

import pytest

from sagecode.source.examples import calls_in, is_example

GOAL = """Write pick(items, size), where 1 <= size <= 1000. It returns the user's choice.
>>> pick([1, 2, 3], 2)
[1, 2]
pick("it's", 1) => 'i'
pick([], 5) ==> false
For items = [4.5], size = 1, the result should be (4.50, -1)
And fib(1) is 1, fib(8) is 21."""


def holds(assertion):
    return is_example("tests/test_it.py::test_one", f"def test_one():\n    assert {assertion}\n", GOAL)


@pytest.mark.parametrize(
    "assertion",
    [
        "pick([1,2,3], 2) == [1,2]",
        """pick('it\\'s', 1) == "i\"""",
        "pick([], 5) is False",
        "pick([4.5], 1) == pytest.approx((4.5, -1))",
        "fib(8) == 21",
        "pick([1, 2, 3], size=2) == [1, 2]",
    ],
)
def test_an_example_is_found_however_it_is_written(assertion):
    assert holds(assertion)


@pytest.mark.parametrize(
    "assertion",
    [
        "pick([1, 2, 3], 2) == [1]",
        "pick([1, 2, 3], 2) == (1, 2)",
        "pick([1, 2, 3], '2') == [1, 2]",
        "pick([1, 2, 3], 2) != [1, 2]",
        "pick([], 5) == True",
        "pick([], 5) == 0",
        "pick([4.5], 1) == (4.5, 1)",
        "pick(1) == 1000",
        "fib(1) == 8",
        "fib(1) == 21",
        "len(pick([1, 2, 3], 2)) == 2",
    ],
)
def test_a_guess_is_no_example(assertion):
    assert not holds(assertion)


def test_a_file_that_does_not_load_counts_only_if_the_program_must_be_why():
    test = "def test_one():\n    assert fib(8) == 21\n"
    assert is_example("tests/test_it.py", f"from main import fib\n{test}", GOAL)
    assert not is_example("tests/test_it.py", f"import helpers\nfrom main import fib\n{test}", GOAL)
    assert not is_example("tests/test_it.py", f"from main import fib, secret\n{test}", GOAL)


@pytest.mark.parametrize(
    ("goal", "calls"),
    [
        ("Write f(text). f(\"a (b)\") is 'b', as is f('a (b)').", ["f('a (b)')"]),
        (">>> f([(1, 2),\n   (3, 4)], wide=True)\n7", ["f([(1, 2), (3, 4)], wide=True)"]),
        ("def f(n: int): unlike math.f(1) and half(2), f(-1.5) raises", ["f(-1.5)"]),
        ("f() takes a list, and f(1, ... is never closed", []),
    ],
)
def test_the_calls_that_a_goal_spells_out(goal, calls):
    assert calls_in(goal, "f") == calls
