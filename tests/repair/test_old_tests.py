"""--migrate-tests: rules migrate old test code, and leave what it asserts."""

import pytest
from support import contents, write

from sagecode.source.assertions import keeps_its_assertions
from sagecode.source.restructuring import MarkedParameters, YieldTests

PYTEST = ("--no-model", "--apply", "--search-time", "1", "--command", "python -m pytest -q")
CODE = "def half(n):\n    return n // 2\n"
NOSE = '''from nose.tools import assert_almost_equal, eq_, ok_, raises, with_setup

from sums import half

LOG = []


@with_setup(lambda: LOG.append(1), LOG.clear)
def test_half():
    eq_(half(4), 2 if LOG else 0, "why")  # stays
    assert_almost_equal(half(4), 2.01, places=1)


@raises(TypeError)
def test_text():
    """Doc."""
    half("4")


def test_each():
    for n in (0, 1):
        yield eq_, half(n), 0


class TestBase:
    def setup(self):
        self.n = 6


class TestMore(TestBase):
    def setup(self):
        super().setup()

    def test_it(self):
        assert half(self.n) == 3
'''
OLD_FORMS = """import unittest

import pytest

from sums import half


class Half(unittest.TestCase):
    def test_it(self):
        self.assertEquals(half(4), 2)


@pytest.mark.parametrize("n, wanted", [(2, 1), pytest.mark.xfail((3, 1.5))])
def test_each(n, wanted):
    with pytest.warns(None) as record:
        assert half(n) == wanted
    assert not record


def test_text():
    with pytest.raises(TypeError, message="no error"):
        half("4")
"""
COLLECTIONS = "from collections import Mapping\n\n\ndef test_it():\n    assert isinstance({}, Mapping)\n"


@pytest.mark.slow
def test_nose_tests_are_migrated_and_still_catch_a_fault(sage):
    write("p", {"sums.py": CODE, "tests/test_sums.py": NOSE, "requirements.txt": ""})
    ran = sage("fix", "p", *PYTEST, "--migrate-tests", "--python", "3.12")
    assert ran.code == 0
    assert "Your tests were migrated" in ran.out
    migrated = contents("p")["tests/test_sums.py"].decode()
    assert "nose" not in migrated
    assert 'assert half(4) == (2 if LOG else 0), "why"  # stays\n' in migrated
    write("p", {"sums.py": "def half(n):\n    return 9\n"})
    assert "0 of 4 tests pass" in sage("check", "p", "--command", "python -m pytest -q", "--python", "3.12").out


@pytest.mark.slow
def test_the_removed_forms_of_unittest_and_pytest_are_migrated(sage):
    write("p", {"sums.py": CODE, "tests/test_sums.py": OLD_FORMS, "setup.cfg": "[pytest]\ntestpaths = tests\n"})
    assert sage("fix", "p", *PYTEST, "--migrate-tests", "--python", "3.12").code == 0
    assert b"self.assertEqual(half(4), 2)" in contents("p")["tests/test_sums.py"]
    assert contents("p")["setup.cfg"] == b"[tool:pytest]\ntestpaths = tests\n"


@pytest.mark.slow
def test_a_move_reaches_the_tests_only_with_the_flag(sage):
    write("p", {"test_it.py": COLLECTIONS})
    ran = sage("fix", "p", *PYTEST)
    assert ran.code == 1
    assert "--migrate-tests" in ran.out
    assert sage("fix", "p", *PYTEST, "--migrate-tests").code == 0
    assert contents("p")["test_it.py"].decode() == COLLECTIONS.replace("collections", "collections.abc")


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("self.assertEquals(f(), 1)", "self.assertEqual(f(), 1)", True),
        ("assert f() == 'M'", "assert f() == 'ME'", False),
    ],
)
def test_no_rule_changes_what_is_asserted(old, new, kept):
    assert keeps_its_assertions(old, new) is kept


def test_a_yield_test_that_is_set_up_for_each_case_is_left_alone():
    text = "class TestIt:\n    def setup(self):\n        pass\n\n    def test_it(self):\n        yield check, 1\n"
    assert YieldTests.of(text) == text


def test_a_marked_parameter_keeps_its_values_and_its_mark():
    text = "import pytest\n@pytest.mark.parametrize('a,b', [(1, 2), {}])\ndef test_it(a, b): ...\n"
    old, new = "pytest.mark.xfail((3, 4), reason='r')", "pytest.param(3, 4, marks=pytest.mark.xfail(reason='r'))"
    assert MarkedParameters.of(text.format(old)) == text.format(new)
