"""Which of a project's files are its tests."""

import re
import shlex
from pathlib import PurePosixPath

from ..state.options import Options
from ..state.paths import is_test_file, is_test_module, runs_tests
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


def protected_tests(tests: list[str], command: str) -> list[str]:
    """Tests that judge a project may not be edited."""
    names_a_test = any(word.removeprefix("./") in tests for word in shlex.split(command))
    return tests if runs_tests(command) or names_a_test else []


def coders_tests(files: ProjectFiles, options: Options) -> dict[str, str]:
    """The test files that came with a draft or a repair. Like the tester's, they can be disputed and not edited."""
    if not options.policy.finds_tests:
        return {}
    new = files.project.files.keys() - files.stored.keys() - {files.project.entry_point}
    return {path: files.text(path) for path in sorted(new) if is_test_module(path)}


def migratable_tests(files: ProjectFiles, options: Options) -> list[str]:
    """The user's test code, when they let rules migrate it."""
    if not options.migrate_tests:
        return []
    return [path for path in files.python if path in files.stored and belongs_to_the_tests(path, files)]
