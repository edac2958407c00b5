"""Each test's id and outcome, under pytest and unittest."""

import pytest

isolated = pytest.mark.parametrize("isolation", ["bubblewrap", "landlock"], indirect=True)

CASES = {
    "shop.py": "import unittest\ndef dodge():\n    raise unittest.SkipTest('no')",
    "tests/__init__.py": "",
    "tests/test_shop.py": """
        import io, subprocess, sys, unittest
        import shop

        class Shop(unittest.TestCase):
            def test_a_passes(self):
                pass
            def test_b_fails(self):
                print("so far so good")
                self.assertEqual(1 + 1, 3)
            def test_c_subtests(self):
                for number in range(3):
                    with self.subTest(number):
                        self.assertEqual(number, 2)
            def test_d_cleanup(self):
                self.addCleanup(lambda: 1 / 0)
            @unittest.expectedFailure
            def test_e_expected(self):
                self.fail()
            @unittest.skip("later")
            def test_f_decorated(self):
                pass
            def test_g_skips_itself(self):
                self.skipTest("no database")
            def test_h_skipped_by_the_project(self):
                shop.dodge()
            def test_i_runs_tests(self):
                unittest.main("inner", argv=["inner"], exit=False, testRunner=unittest.TextTestRunner(io.StringIO()))
                assert subprocess.run([sys.executable, "-m", "unittest", "inner"], capture_output=True).returncode

        if __name__ == "__main__":
            unittest.main(buffer=True)
    """,
    "inner.py": "import unittest\nclass Inner(unittest.TestCase):\n    def test_it(self):\n        self.fail()",
    "Makefile": "test:\n\tpython -m unittest -b\n",
}
SHOP = "tests/test_shop.py::Shop::test_"


@pytest.mark.parametrize(
    "command",
    [
        "PYTHONPATH=. pytest --junitxml=x",
        "cd tests && pytest --rootdir=/usr -p no:cacheprovider",
        "python -m unittest -b",
        "PYTHONPATH=. python tests/test_shop.py",
        "make test",
    ],
)
def test_every_runner_gives_the_same_ids_and_outcomes(execute, command):
    execution = execute(CASES, command)
    tests = execution.tests
    assert list(tests.outcomes.items()) == [
        (SHOP + "a_passes", "passed"),
        (SHOP + "b_fails", "failed"),
        (SHOP + "c_subtests", "failed"),
        (SHOP + "d_cleanup", "failed"),
        (SHOP + "e_expected", "skipped"),
        (SHOP + "f_decorated", "skipped"),
        (SHOP + "g_skips_itself", "skipped"),
        (SHOP + "h_skipped_by_the_project", "skipped"),
        (SHOP + "i_runs_tests", "passed"),
    ]
    assert tests.collected == 9
    assert tests.passed == 2
    assert tests.skipped == 4
    assert tests.own_skips == [SHOP + "g_skips_itself"]
    assert tests.failures[0] == "test_b_fails: AssertionError: 2 != 3"
    assert tests.details[SHOP + "b_fails"] == (
        "tests/test_shop.py:9: self.assertEqual(1 + 1, 3)\nAssertionError: 2 != 3\nCaptured output:\nso far so good"
    )
    assert execution.crash.place.line == 9


PYTEST_CASES = {
    "shop.py": "import pytest\ndef dodge():\n    pytest.skip()",
    "conftest.py": """
        import pytest
        pytest_plugins = ["pytester"]

        @pytest.fixture
        def database():
            pytest.importorskip("no_such_driver")

        @pytest.fixture
        def leaky():
            yield
            raise OSError("left open")
    """,
    "test_it.py": """
        import pytest, shop

        @pytest.mark.parametrize("text", ["a::b", "c"])
        def test_text(text):
            assert text == "c"
        def test_teardown(leaky):
            pass
        def test_fixture(database):
            pass
        def test_dodged():
            shop.dodge()
        @pytest.mark.skip
        def test_marked():
            pass
        def test_xfail():
            pytest.xfail()
        def test_nested(pytester):
            pytester.makepyfile("def test_inner(): assert False")
            pytester.runpytest().assert_outcomes(failed=1)
            pytester.runpytest_subprocess().assert_outcomes(failed=1)
    """,
}


@pytest.mark.slow
@isolated
@pytest.mark.parametrize("command", ["pytest", "pytest -n2"])
def test_pytests_own_features(execute, command, isolation):
    tests = execute(PYTEST_CASES, command, ["pytest", "pytest-xdist"], isolation, probe="on").tests
    assert tests.outcomes == {
        "test_it.py::test_text[a::b]": "failed",
        "test_it.py::test_text[c]": "passed",
        "test_it.py::test_teardown": "failed",
        "test_it.py::test_fixture": "skipped",
        "test_it.py::test_dodged": "skipped",
        "test_it.py::test_marked": "skipped",
        "test_it.py::test_xfail": "skipped",
        "test_it.py::test_nested": "passed",
    }
    assert tests.own_skips == ["test_it.py::test_fixture"]


def test_several_processes_add_up_and_the_worst_outcome_stays(execute):
    files = {"a.py": "import os\ndef test_a():\n    assert 'GOOD' in os.environ", "b.py": "def test_b(): pass"}
    tests = execute(files, "pytest a.py; pytest b.py; GOOD=1 pytest a.py").tests
    assert tests.outcomes == {"a.py::test_a": "failed", "b.py::test_b": "passed"}


@pytest.mark.parametrize("command", ["pytest", "python -m unittest", "python -m unittest tests.test_a tests.test_b"])
def test_a_file_that_does_not_load_is_one_entry(execute, command):
    files = {
        "tests/__init__.py": "",
        "tests/test_a.py": "import no_such_module",
        "tests/test_b.py": "import unittest\nraise unittest.SkipTest('not here')",
    }
    execution = execute(files, command)
    assert execution.tests.outcomes == {"tests/test_a.py": "failed", "tests/test_b.py": "skipped"}
    assert execution.tests.collected == 0
    assert execution.tests.own_skips == ["tests/test_b.py"]
    assert execution.crash.exception == "ModuleNotFoundError"


def test_a_conftest_that_does_not_load_is_one_entry(execute):
    execution = execute({"conftest.py": "import no_such_module", "test_a.py": "def test_a(): pass"}, "pytest")
    assert execution.tests.outcomes == {"conftest.py": "failed"}
    assert execution.crash.exception == "ModuleNotFoundError"


def test_a_failing_setup_of_a_class_or_module_is_one_entry(execute):
    case = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): pass\n"
    files = {"test_a.py": case + "    setUpClass = lambda: 1 / 0", "test_b.py": case + "setUpModule = lambda: 1 / 0"}
    tests = execute(files, "python -m unittest").tests
    assert tests.outcomes == {"test_a.py::T": "failed", "test_b.py": "failed"}
    assert tests.collected == 0


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["os._exit(0)", "time.sleep(600)"])
def test_a_test_that_never_ends_has_failed(execute, ending):
    files = {"test_it.py": f"import os, time\ndef test_it():\n    {ending}"}
    tests = execute(files, "pytest", seconds=8).tests
    assert tests.outcomes == {"test_it.py::test_it": "failed"}
    assert "never ended" in tests.details["test_it.py::test_it"]


@pytest.mark.slow
@isolated
def test_a_slow_test_fails_and_the_others_go_on(execute, isolation):
    files = {"test_it.py": "import subprocess\ndef test_slow(): subprocess.run(['sleep', '99'])\ndef test_next(): pass"}
    tests = execute(files, "pytest", isolation=isolation, seconds_per_test=1).tests
    assert tests.outcomes == {"test_it.py::test_slow": "failed", "test_it.py::test_next": "passed"}
    assert "time limit of 1 s" in tests.details["test_it.py::test_slow"]


@pytest.mark.slow
def test_the_same_wrong_result_gives_the_same_details(execute):
    test = """
        import tempfile, pytest, shop

        def test_total(tmp_path):
            print(tmp_path, tempfile.mkdtemp(), object())
            assert shop.total() == [1, 3]

        @pytest.mark.parametrize("padding", range(0, 120, 4))
        def test_cut_paths(tmp_path, padding):
            assert not ("x" * padding, str(tmp_path), "y" * 300, str(tmp_path), "z" * padding)
    """
    first = execute({"test_it.py": test, "shop.py": "def total():\n    return [1, 2]"}, "pytest --color=yes").tests
    second = execute({"test_it.py": test, "shop.py": "total = lambda: [1, 2]\ntotal.__name__ = 'x'"}, "pytest").tests
    assert "assert [1, 2] == [1, 3]" in first.details["test_it.py::test_total"]
    assert first.details == second.details


def test_rubbish_in_the_report_is_passed_over(execute):
    command = """printf '[1]\\n{"event": 3}\\n\\377{' >> "$SAGE_REPORTS/tests.jsonl"; pytest"""
    assert execute({"test_it.py": "def test_it(): pass"}, command).tests.outcomes == {"test_it.py::test_it": "passed"}


def test_a_program_without_tests_imports_no_runner(execute):
    files = {"main.py": "import sys\nprint({'unittest', 'pytest'} & set(sys.modules))"}
    execution = execute(files, "python main.py", probe="on", measure=["main.py"])
    assert execution.stdout == "set()\n"
    assert execution.tests is None


def test_a_plain_run_is_not_instrumented(execute):
    files = {
        "main.py": "import os, sys\nprint([name for name in [*sys.modules, *os.environ] if 'sage' in name.lower()])"
    }
    assert execute(files).stdout == "[]\n"


SEVERAL_CAUSES = {
    "shop.py": """
        import math
        def root(number):
            return math.sqroot(number)
        def price(name):
            try:
                return {"tea": 3}[name]
            except KeyError:
                raise ValueError("not sold") from None
    """,
    "test_a.py": "import math\nmath.gone",
    "test_b.py": """
        import sys, unittest, shop
        class Shop(unittest.TestCase):
            def test_a(self): shop.root(4)
            def test_b(self): shop.price("milk")
            def test_c(self): shop.root(9)
            def test_d_notices_nothing(self): assert "sage_evidence" not in sys.modules
    """,
}


@pytest.mark.parametrize(
    ("command", "packages", "python"),
    [
        ("python -m unittest test_a test_b", [], None),
        ("pytest --continue-on-collection-errors", ["pytest"], None),
        pytest.param("pytest --continue-on-collection-errors", ["pytest==4.6.11"], "3.8", marks=pytest.mark.slow),
    ],
)
def test_failures_are_grouped_by_cause_and_each_is_examined(execute, command, packages, python):
    execution = execute(SEVERAL_CAUSES, command, packages, probe="on", python=python)
    unloaded, misspelt, wrapped = execution.causes
    assert execution.tests.passed == 1
    assert unloaded.tests == ["test_a.py"]
    assert unloaded.observations.missing_name == "gone"
    assert misspelt.tests == ["test_b.py::Shop::test_a", "test_b.py::Shop::test_c"]
    assert "sqrt" in misspelt.observations.near_names
    assert wrapped.crash.exception == "KeyError"
    assert wrapped.crash.raised_as == "ValueError: not sold"
    assert [(frame.path, frame.line) for frame in wrapped.crash.own_frames] == [("test_b.py", 4), ("shop.py", 6)]
    assert wrapped.observations.variables["name"] == "str 'milk'"


def test_tests_of_one_name_are_counted_apart(execute):
    made = """
        import unittest
        def case(number):
            class Made(unittest.TestCase):
                def test_it(self): assert number % 3
            return Made("test_it")
        def load_tests(*_):
            return unittest.TestSuite(map(case, range(6)))
    """
    tests = execute({"test_it.py": made}, "python -m unittest").tests
    assert tests.collected == 6
    assert tests.passed == 4


@pytest.mark.slow
def test_a_hang_after_a_failure_is_still_placed(execute):
    files = {"test_it.py": "import time\ndef test_a(): assert 0\ndef test_b():\n    while True: time.sleep(1)"}
    execution = execute(files, "pytest", seconds=12, probe="on")
    assert execution.crash.place.line == 4
    assert [cause.tests for cause in execution.causes] == [["test_it.py::test_b"], ["test_it.py::test_a"]]


def test_every_deprecated_line_is_kept_among_many_warnings(execute):
    noise = "import warnings\nfor n in range(99): warnings.warn(str(n), ResourceWarning)\n"
    files = {"main.py": noise + "warnings.warn('old', DeprecationWarning)\n" * 300}
    warnings = execute(files, probe="all warnings").observations.warnings
    assert [warning.frame.line for warning in warnings if warning.message == "old"] == list(range(3, 303))
