"""A suite that fails for several causes, and what is delivered of the repairs."""

import pytest
from support import write
from support.scripted import edit, repair

UNITTEST = ("--command", "python -m unittest", "--without", "older-releases", "-o", "out", "--json")


def suite(**tests):
    methods = "".join(f"    def test_{name}(self):\n        {body}\n" for name, body in tests.items())
    return f"import unittest\nimport shop\n\nclass Shop(unittest.TestCase):\n{methods}"


def test_causes_that_cannot_be_repaired_hide_no_others(sage):
    shop = (
        "import collections\n"
        "def rates():\n    raise OSError('Network is unreachable')\n"
        "def is_table(value):\n    return isinstance(value, collections.Mapping)\n"
        "def root(number):\n    return math.sqrt(number)\n"
    )
    tests = suite(
        a="shop.rates()",
        b="assert shop.is_table({}) and shop.root(4) == 2",
        c="assert 1 == 2",
        d="shop.rates()",
    )
    write("p", {"shop.py": shop, "test_shop.py": tests})
    result = sage("fix", "p", "--no-model", *UNITTEST).json
    headline, network, assertion = result["unmet"]
    assert "abc.Mapping" in result["diff"]
    assert "+import math" in result["diff"]
    assert "--allow-network" in headline
    assert network.startswith("2 tests: OSError: Network is unreachable (shop.py:")
    assert assertion.startswith("1 test: AssertionError (test_shop.py:10")


def test_the_model_takes_the_causes_in_turn(sage, endpoint):
    shop = "def total():\n    return 1 / 0\ndef price():\n    return {'tea': 3}['te']\n"
    write("p", {"shop.py": shop, "test_shop.py": suite(a="shop.total()", b="assert shop.price() == 3")})
    endpoint.script(feedback=[repair(), repair(edit("['te']", "['tea']", path="shop.py"))])
    result = sage("fix", "p", "--max-iterations", "3", *UNITTEST).json
    assert "Failure: 0 of 2 tests pass; ZeroDivisionError" in endpoint.seen[0].prompt
    assert "Failure: 0 of 2 tests pass; KeyError" in endpoint.seen[1].prompt
    assert result["unmet"][0].startswith("1 of 2 tests pass; ZeroDivisionError")


@pytest.mark.slow
def test_a_bound_that_the_model_adds_is_reported_as_a_pin(sage, endpoint):
    test = suite(a="import six; assert six.__version__ == '1.16.0'")
    write("p", {"shop.py": "", "test_shop.py": test, "requirements.txt": "six\n"})
    endpoint.script(feedback=repair() | {"add_requirements": ["six<1.17"]})
    result = sage("fix", "p", "--without", "older-releases", *UNITTEST).json
    assert (result["status"], result["pins"]) == ("verified", ["six<1.17"])
    assert "You may not edit the tests" in endpoint.seen[0].prompt
