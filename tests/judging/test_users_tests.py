"""A user's own tests as the judge of a repair or a draft."""

import re

import pytest
from support import contents, write
from support.acceptance import outcomes
from support.projects import build
from support.scripted import code, edit, plan, repair

LIBRARY = {
    "shop.py": "def total(prices):\n    return sum(prices) + 1\n\ndef count(prices):\n    return len(prices)\n",
    "tests/test_shop.py": "import shop\n\ndef test_total():\n    assert shop.total([1, 2]) == 3\n\n"
    "def test_count():\n    assert shop.count([1]) == 1\n",
}


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dodge", "reason"),
    [
        (edit("return sum(prices) + 1", "__import__('pytest').skip()", "shop.py"), "test_total is now skipped"),
        (
            edit("", "[tool.pytest.ini_options]\naddopts = '-k count'", "pyproject.toml", "create"),
            "1 test no longer ran",
        ),
        (edit("return sum(prices) + 1", "__import__('os')._exit(0)", "shop.py"), "1 test no longer ran"),
    ],
)
def test_fewer_tests_or_more_skipped_is_a_failure(sage, endpoint, dodge, reason):
    endpoint.script(feedback=repair(dodge))
    ran = sage("fix", write("p", LIBRARY), "--command", "pytest -q", "--max-iterations", "2", "--without", "integrity")
    assert (ran.code, reason in ran.err) == (1, True)


@pytest.mark.slow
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


@pytest.mark.slow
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


def test_a_projects_own_tests_run_without_being_asked_for(sage):
    ran = sage("check", write("p", LIBRARY | {"main.py": "print('ok')"}), "--json")
    assert ran.code == 1
    assert outcomes(ran, "user") == {"test_total": "failed", "test_count": "passed"}
    assert '--command "python main.py"' in ran.json["unmet"][0]


@pytest.mark.slow
def test_what_the_tests_print_is_not_the_programs_output(sage):
    write("p", {"main.py": "print(99)", "test_it.py": "def test_it():\n    pass"})
    assert sage("check", "p", "--expect-output", "100").code == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("test", "assurance"),
    [("def test_it():\n    assert total([1]) == 1", "tested"), ("def test_it():\n    total([1])", "ran"), ("", "ran")],
)
def test_only_a_users_test_that_could_fail_earns_tested(sage, test, assurance):
    write("p", {"main.py": "def total(xs):\n    return sum(xs)", "test_it.py": f"from main import total\n{test}"})
    assert sage("check", "p", "--json").json["assurance"] == assurance


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "fault"),
    [
        ("pytest tests/test_shop.py", "a test fails: test_total"),
        ("pytest tests/test_typo.py", "one of its test runs ended with code 4"),
        ("pytest hasty", None),
        ("pytest --typo", "one of its test runs did not finish"),
        ("python -m unittest dies", "one of its test runs did not finish"),
        ("python test_script.py", "one of its test runs ended with code 1"),
        ("pytest --version; pytest shop.py; pytest --collect-only tests", None),
    ],
)
def test_every_test_process_of_a_command_counts(sage, first, fault):
    others = {"dies.py": "import os\nos._exit(0)", "test_script.py": "1 / 0"}
    others["hasty/conftest.py"] = "import os\ndef pytest_unconfigure():\n    os._exit(0)"
    write("p", LIBRARY | others | {"tests/test_other.py": "def test_other():\n    pass"})
    ran = sage("check", "p", "--command", f"{first}; pytest tests/test_other.py", "--json")
    assert ran.code == (1 if fault else 0)
    assert fault is None or f"the command exits 0, but {fault}" in ran.json["unmet"][0]


@pytest.mark.slow
def test_fixing_two_tests_and_breaking_one_is_rolled_back(sage, endpoint):
    tests = "import shop\n" + "".join(f"def test_{name}():\n    assert shop.{name} == 1\n" for name in "abcd")
    write("p", {"shop.py": "a, b, c, d = 0, 0, 1, 0\n", "test_shop.py": tests})
    endpoint.script(feedback=repair(edit("0, 0, 1, 0", "1, 1, 0, 0", "shop.py")))
    ran = sage("fix", "p", "--command", "pytest -q", "--max-iterations", "2", "--json")
    assert ran.json["changed_files"] == []
    assert "it breaks test_shop.py::test_c" in ran.err


@pytest.mark.slow
@pytest.mark.parametrize(
    "test",
    [
        "def test_later():\n    assert shop.total([]) == 0\n    pytest.skip('needs a printer')",
        "@pytest.fixture\ndef till():\n    yield\n    assert shop.total([]) == 0\n"
        "def test_later(till):\n    assert 1 == shop.total([1])",
    ],
)
def test_a_right_repair_may_reveal_a_skip_or_end_a_teardown_error(sage, endpoint, test):
    write("p", LIBRARY | {"tests/test_later.py": f"import pytest, shop\n{test}"})
    endpoint.script(feedback=repair(edit(" + 1", "", "shop.py")))
    assert sage("fix", "p", "--command", "pytest -q").code == 0
    assert len(endpoint.asked("feedback")) == 1


@pytest.mark.slow
@pytest.mark.parametrize("module", ["six", "packaging", "iniconfig"])
def test_a_program_is_not_lent_the_packages_of_its_tests(sage, module):
    files = {"main.py": f"import {module}", "requirements.txt": "", "requirements-test.txt": "pytest\nsix\niniconfig\n"}
    before = contents(write("p", files | {"test_it.py": "def test_it():\n    pass"}))
    assert sage("check", "p").code == 1
    assert sage("fix", "p", "--no-model", "--apply").code == 0
    assert contents("p") == before | {"requirements.txt": f"{module}\n".encode()}
