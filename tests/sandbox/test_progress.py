"""A user's tests get time for as long as they make progress, and run no more often than the verdict needs."""

import pytest
from support import write

from sagecode.config import Config
from sagecode.runs.choices import Choices
from sagecode.runs.resuming import new_settings
from sagecode.sandbox.environments import Environments
from sagecode.sandbox.executor import Executor
from sagecode.sandbox.workdir import Program
from sagecode.state.observer import Observer
from sagecode.state.options import Settings
from sagecode.state.project import digest_of

SLOW = "import time, unittest\nclass Slow(unittest.TestCase):\n" + "".join(
    f"    def test_{number}(self): time.sleep(0.5)\n" for number in range(7)
)


def run(source, *, is_given=False, until_one_fails=()):
    settings = Settings(timeout=3, timeout_is_given=is_given)
    environments = Environments.open(Config.load().cache, settings, Observer())
    program = Program({"test_a.py": source.encode()}, command="python -m unittest", has_users_tests=True)
    executor = Executor(environments, settings, digest_of, until_one_fails=until_one_fails)
    return executor.execute(program, environments.resolve([]), "on")


@pytest.mark.slow
def test_a_suite_outlasts_the_limit_and_a_hung_test_ends_with_its_stack():
    execution = run(SLOW + "    def test_hangs(self): time.sleep(99)\n")
    assert (execution.tests.passed, execution.limit_kind, execution.crash.place.function) == (7, "time", "test_hangs")


@pytest.mark.slow
def test_a_given_limit_is_for_the_whole_suite():
    assert run(SLOW, is_given=True).limit_kind == "time"


def test_a_given_limit_stays_so_in_a_stored_run():
    resumed = new_settings(Choices.of(timeout=60), Settings(), Config.load())
    stored = [
        Settings.model_validate_json(one.model_dump_json()) for one in (Settings(), Settings(timeout=60), resumed)
    ]
    assert [settings.timeout_is_given for settings in stored] == [False, True, True]


def test_a_run_ends_at_the_first_failure_that_it_looks_for():
    execution = run(SLOW.replace("time.sleep(0.5)", "1 / 0"), until_one_fails=["test_a.py::Slow::test_1"])
    assert execution.tests.collected == 2


@pytest.mark.slow
def test_an_undeclared_import_keeps_the_grade_below_tested(sage):
    test = "from shop import total\ndef test_total(): assert total() == 3"
    write("p", {"shop.py": "import six\ndef total(): return 3", "test_shop.py": test})
    assert sage("check", "p", "--command", "python -m pytest", "--json").json["assurance"] == "partial"
    write("p", {"requirements.txt": "six"})
    assert sage("check", "p", "--command", "python -m pytest", "--json").json["assurance"] == "tested"
