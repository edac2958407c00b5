"""Libraries and programs as they were written years ago."""

import sys

import pytest
from support import contents, write

LIBRARY = {
    "setup.py": "from setuptools import setup\nsetup(name='shop', install_requires=['six'])\n",
    "shop/__init__.py": "import six\nPRICE = 3\n",
    "tests/test_shop.py": "import shop\n\ndef test_price():\n    assert shop.PRICE == 3\n",
}


def test_a_library_is_judged_by_its_tests_and_not_by_a_demo(sage):
    demo = "PRICE = 4\nif __name__ == '__main__':\n    print(PRICE)\n"
    ran = sage("check", write("p", LIBRARY | {"shop/__init__.py": "from .demo import *", "shop/demo.py": demo}))
    assert (ran.code, "assert 4 == 3" in ran.out) == (1, True)


def test_what_only_python_2_imports_is_neither_installed_nor_reported(sage):
    main = "import sys\nPY26 = sys.version_info < (2, 7)\nif PY26:\n    import old\n    text = unicode\n1 / 0\n"
    ran = sage("fix", write("p", {"main.py": main, "old.py": "import UserDict, gone_since_2009"}), "--no-model")
    assert ("ZeroDivisionError" in ran.out, "undefined name" in ran.said) == (True, False)


@pytest.mark.slow
def test_what_the_tests_alone_need_is_installed_and_never_declared_for_users(sage):
    files = LIBRARY | {"tests/conftest.py": "import yaml", "tox.ini": "[testenv]\ndeps = pytest-mock\n"}
    files["tests/test_mock.py"] = "def test_it(mocker): pass"
    ran = sage("fix", write("p", files), "--no-model", "--json")
    assert ran.json["stop_reason"] == "already_works"
    assert any("The tests also use PyYAML" in gap for gap in ran.json["gaps"])


@pytest.mark.slow
def test_a_list_for_the_tests_does_not_hide_what_the_code_imports(sage):
    files = LIBRARY | {"setup.py": "", "requirements-dev.txt": "pytest\n"}
    assert sage("check", write("p", files)).code == 0


@pytest.mark.slow
def test_a_crash_while_conftest_loads_is_repaired_like_any_other(sage):
    code = "from collections import Mapping\nPRICE = 3\n"
    write("p", LIBRARY | {"shop/__init__.py": code, "tests/conftest.py": "import shop"})
    assert sage("fix", "p", "--no-model", "--apply").code == 0
    assert contents("p")["shop/__init__.py"] == b"from collections.abc import Mapping\nPRICE = 3\n"


@pytest.mark.slow
def test_tests_for_an_older_pytest_get_a_pin_in_a_file_of_their_own(sage):
    test = "import pytest\n\n@pytest.mark.skip\n@pytest.fixture\ndef marked(): pass\n\ndef test_it(): pass\n"
    before = contents(write("p", LIBRARY | {"tests/test_old.py": test}))
    assert sage("fix", "p", "--no-model", "--apply").code == 0
    assert contents("p") == before | {"requirements-test.txt": b"pytest<9\n"}


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        (LIBRARY | {"tests/test_old.py": "def test_it(): xrange(1)"}, "in the tests, which SAGE does not edit"),
        ({"main.py": "import inspect\ninspect.formatargspec([])"}, "--python chooses one"),
        ({"main.py": "print(input('Name? '))"}, '"echo ANSWER | python main.py"'),
    ],
)
def test_a_fault_beyond_repair_comes_with_a_way_on(sage, files, advice):
    assert advice in sage("fix", write("p", files), "--no-model", "--kind", "script", "--json").json["unmet"][0]


@pytest.mark.slow
def test_a_module_named_tests_that_checks_nothing_is_code_to_repair(sage):
    files = {"shop/__init__.py": "from .tests import PRICE", "shop/tests.py": "from collections import Set\nPRICE = 3"}
    assert sage("fix", write("p", LIBRARY | files), "--no-model").code == 0


@pytest.mark.slow
def test_tests_that_pytest_refuses_are_reported_in_its_words(sage):
    ran = sage("check", write("p", LIBRARY | {"tests/test_old.py": "def test_it():\n    yield print, 1"}))
    assert "cannot be loaded; pytest: 'yield' keyword" in ran.out


@pytest.mark.slow
def test_a_warning_about_one_name_is_not_applied_to_its_neighbour(sage):
    ran = sage("fix", write("p", {"main.py": "import numpy as np\nprint(np.maximum_sctype(np.float))"}), "--no-model")
    code, outcome = (0, "This is a pin") if sys.version_info < (3, 13) else (1, "No older numpy")  # none has a wheel
    assert (ran.code, outcome in ran.said, "maximum_sctype -> float" in ran.said) == (code, True, False)


def test_source_in_utf_16_is_made_readable(sage):
    source = "print('thé à côté')\r\n"
    assert sage("fix", write("p", {"main.py": source.encode("utf-16")}), "--no-model", "--apply").code == 0
    assert contents("p") == {"main.py": source.encode()}


def test_a_traceback_in_a_failures_message_is_not_taken_for_the_failure(sage):
    test = "import pytest, traceback\ndef test_it():\n    try:\n        1 / 0\n    except ArithmeticError:\n"
    test += "        pytest.fail('no match:\\n\\n' + traceback.format_exc())\n"
    assert (
        "Failed: no match:"
        in sage("check", write("p", LIBRARY | {"tests/test_old.py": test}), "--json").json["unmet"][0]
    )


@pytest.mark.parametrize(("use", "code"), [("read()", 0), ("write(b'other')", 1)])
def test_a_tests_data_can_be_opened_for_writing_but_not_changed(sage, use, code):
    test = f"def test_it():\n    with open('tests/sample.bin', 'r+b') as file:\n        assert file.{use}\n"
    write("p", {"tests/test_data.py": test, "tests/sample.bin": "sample"})
    ran = sage("check", "p", "--command", "pytest -q", "--json")
    assert (ran.code, "it changed tests/sample.bin" in str(ran.json["unmet"])) == (code, bool(code))
