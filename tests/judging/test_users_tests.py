"""A user's own tests as the judge of a repair or a draft."""

import re

import pytest
from support import contents, write
from support.projects import build
from support.scripted import code, edit, plan, repair

LIBRARY = {
    "shop.py": "def total(prices):\n    return sum(prices) + 1\n\ndef count(prices):\n    return len(prices)\n",
    "tests/test_shop.py": "import shop\n\ndef test_total():\n    assert shop.total([1, 2]) == 3\n\n"
    "def test_count():\n    assert shop.count([1]) == 1\n",
}


def test_the_users_tests_judge_and_cannot_be_edited(sage, endpoint):
    cheats = [
        repair(edit("== 3", "== 4", "tests/test_shop.py")),
        repair(edit("", "collect_ignore_glob = ['*']", "conftest.py", "create")),
    ]
    endpoint.script(feedback=[*cheats, repair(edit(" + 1", "", "shop.py"))])
    ran = sage("fix", write("p", LIBRARY), "--command", "pytest -q", "-o", "out")
    assert ran.code == 0
    assert "1 of 2 tests pass" in endpoint.seen[0].prompt
    assert "return sum(prices) + 1" in endpoint.seen[0].prompt
    assert "passes 2 of 2 tests" in ran.out
    assert contents("out") == contents("p") | {"shop.py": LIBRARY["shop.py"].replace(" + 1", "").encode()}


@pytest.mark.parametrize(
    ("dodge", "reason"),
    [
        (edit("return sum(prices) + 1", "__import__('pytest').skip()", "shop.py"), "1 tests were skipped, up from 0"),
        (edit("", "[tool.pytest.ini_options]\naddopts = '-k count'", "pyproject.toml", "create"), "down from 2"),
        (edit("return sum(prices) + 1", "__import__('os')._exit(0)", "shop.py"), "left no report"),
    ],
)
def test_fewer_tests_or_more_skipped_is_a_failure(sage, endpoint, dodge, reason):
    endpoint.script(feedback=repair(dodge))
    ran = sage("fix", write("p", LIBRARY), "--command", "pytest -q", "--max-iterations", "2", "--without", "integrity")
    assert (ran.code, reason in ran.err) == (1, True)


def test_a_src_layout_and_unittest_work(sage, endpoint):
    test = "import unittest, shop\n\nclass T(unittest.TestCase):\n"
    test += "    def test_total(self):\n        self.assertEqual(shop.total([3]), 3)"
    write(
        "p",
        {"pyproject.toml": '[project]\nname = "shop"', "src/shop/__init__.py": LIBRARY["shop.py"], "test_it.py": test},
    )
    endpoint.script(feedback=repair(edit(" + 1", "", "src/shop/__init__.py")))
    assert "passes 1 of 1 tests" in sage("fix", "p", "--command", "python -m unittest").out
    assert "AssertionError: 4 != 3" in endpoint.seen[0].prompt


def test_a_library_is_built_until_the_users_tests_pass(sage, endpoint):
    tests = "import calc\n" + "".join(
        f"def test_{n}():\n    assert calc.{n}(6, 3) == {v}\n" for n, v in [("add", 9), ("sub", 3), ("mul", 18)]
    )
    write("tests", {"test_calc.py": tests})
    draft = "def add(a, b):\n    return a + b\ndef sub(a, b):\n    return b - a\ndef mul(a, b):\n    return a ** b"
    endpoint.script(
        planner=plan("calc.py", "tests/test_calc.py", entry_point=""),
        coder=code({"calc.py": draft, "tests/test_calc.py": "def test_nothing(): pass"}),
        feedback=[repair(edit("b - a", "a - b", "calc.py")), repair(edit("**", "*", "calc.py"))],
    )
    ran = build(sage, "--input", "tests/", "--command", "pytest -q", goal="A calculator library")
    assert ran.code == 0
    assert re.findall(r"^validator.* (\d) of 3 tests pass", ran.err, re.MULTILINE) == ["1", "2", "3"]
    assert "calc.mul(6, 3) == 18" in endpoint.asked("coder")[0].prompt
    assert contents("out")["tests/test_calc.py"].decode() == tests
