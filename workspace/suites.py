"""Which of a project's files are its tests."""

import re
import shlex
from pathlib import PurePosixPath

from ..state.paths import is_test_file, runs_tests
from ..state.spec import Spec
from .files import ProjectFiles

PYTEST_SETTINGS = ("tox.ini", "pytest.ini", "setup.cfg", "pyproject.toml")


def belongs_to_the_tests(path: str, files: ProjectFiles) -> bool:
    """A package may have a module named tests.py that checks nothing, and is part of what is tested."""
    folder, _, name = path.rpartition("/")
    if name in ("test.py", "tests.py") and path in files and folder and not is_test_file(f"{folder}/_"):
        return bool(re.search(r"assert|unittest|pytest|doctest|TestCase", files.text(path)))
    return is_test_file(path)


def decides_the_tests(path: str, files: ProjectFiles) -> bool:
    is_settings = PurePosixPath(path).name.lstrip(".") in ("pytest.ini", "pytest.toml", "tox.ini")
    return is_settings or belongs_to_the_tests(path, files)


def protected_tests(tests: list[str], spec: Spec) -> list[str]:
    """Tests that judge a project may not be edited, unless the requested change is about them."""
    if spec.changes_behaviour and "test" in spec.goal.lower():
        return []
    names_a_test = any(word.removeprefix("./") in tests for word in shlex.split(spec.command))
    return tests if runs_tests(spec.command) or names_a_test else []
