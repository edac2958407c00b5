"""Paths inside a project. None of them may lead out of it."""

import re
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator

_PLAIN_PART = re.compile(r"[\w.][\w .+@-]{0,119}")

PYTHON_SUFFIXES = (".py", ".ipynb")
"""Files whose text is Python. A notebook's text is its view."""
_BUILD_SCRIPTS = ("setup.py", "noxfile.py", "versioneer.py", "hatch_build.py")


def inside_project(path: str) -> str:
    if "\0" in path or any(part in ("", ".", "..") for part in path.split("/")):
        raise ValueError(f"{path!r} is not a relative path inside the project")
    return path


RelativePath = Annotated[str, AfterValidator(inside_project)]


def plain_path(path: str) -> str:
    """A path that a model named, normalised. Raises ValueError unless it is an ordinary one inside the project."""
    normal = inside_project(path.strip().replace("\\", "/").removeprefix("./"))
    parts = normal.split("/")
    if len(parts) > 12 or ".git" in normal.lower().split("/") or not all(map(_PLAIN_PART.fullmatch, parts)):
        raise ValueError(f"{path!r} is not a plain file name inside the project")
    return normal


def clashes(path: str, other: str) -> bool:
    """Whether two different paths cannot both be files: one is the other's folder, or they differ only in case."""
    first, second = path.lower() + "/", other.lower() + "/"
    return path != other and (first.startswith(second) or second.startswith(first))


def folders_of(path: str) -> list[str]:
    """Those that it lies in, from the innermost, without the project's own."""
    return [folder.as_posix() for folder in PurePosixPath(path).parents[:-1]]


def is_test_file(path: str) -> bool:
    file = PurePosixPath(path)
    named = file.stem.startswith("test_") or file.stem.endswith("_test") or file.stem in ("conftest", "test", "tests")
    return (file.suffix == ".py" and named) or not {"test", "tests", "_test", "_tests"}.isdisjoint(file.parts[:-1])


def is_a_tool(path: str) -> bool:
    """It builds or documents the program."""
    return path in _BUILD_SCRIPTS or path.startswith(("doc/", "docs/"))


def is_aside(path: str) -> bool:
    """It is run by a tool, or by a reader who brings what it needs."""
    return is_a_tool(path) or path.startswith(("example/", "examples/"))


def is_for_developers(path: str) -> bool:
    """Whoever installs the program does not run it."""
    return is_aside(path) or path == "tasks.py" or path.startswith(("benchmark/", "benchmarks/", "scripts/", "tools/"))


def runs_tests(command: str) -> bool:
    runners = r"pytest|py\.test|unittest|run_?tests\.py|(manage\.py|django|django-admin) test"
    return bool(re.search(rf"(?:^|[\s/;&|])({runners})(?:\s|$)", command))


def is_test_module(path: str) -> bool:
    """A file that pytest collects, as opposed to a helper or a data file among the tests."""
    file = PurePosixPath(path)
    return file.suffix == ".py" and (file.stem.startswith("test_") or file.stem.endswith("_test"))


def file_of(test: str) -> str:
    return test.partition("::")[0]


def function_of(test: str) -> str:
    """A test's id without its parameters."""
    return test.partition("[")[0]


def is_whole_file(test: str) -> bool:
    """Whether an id stands for a file that never ran, and not for a test."""
    return test.endswith(".py") and "::" not in test


def is_prose(path: str) -> bool:
    return path.lower().endswith((".md", ".rst", ".adoc"))
