"""What a folder may tell SAGE, and the files that a program or a model may therefore not put in one.

A folder may be a stranger's. It may say which model to ask (`.env`), and how its project is run and judged inside the
sandbox (`.sage.json`, `[tool.sage]`). It never says where SAGE keeps things, or how strong the sandbox is.
"""

import tomllib
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any, TypeVar

from .providers import PROVIDERS

_File = TypeVar("_File")

DOTENV_NAME, RECORD_NAME, PYPROJECT_NAME = ".env", ".sage.json", "pyproject.toml"
NOT_FROM_PYPROJECT = {
    *("allow-network", "allow-build", "allow-sources", "no-isolation", "isolation", "env", "python", "input"),
    *("memory", "max-processes", "max-file-size", "apply", "branch", "output", "junit", "summary"),
    *("base-url", "model", "strong-base-url", "strong-model", "api-key"),
}
"""Flags that `[tool.sage]` cannot give. runs/project_options.py lists all that it can."""

_FROM_ANY_FOLDER = {
    *(name for provider in PROVIDERS.values() for name in (provider.key_variable, provider.url_variable)),
    *("SAGE_MODEL", "SAGE_REASONING_EFFORT", "SAGE_DEBUG"),
    *("SAGE_STRONG_API_KEY", "SAGE_STRONG_BASE_URL", "SAGE_STRONG_MODEL"),
}
_FROM_A_NAMED_FILE = {"SAGE_HOME", "SAGE_CACHE", "SAGE_DATABASE_URL"}
_FROM_THE_SHELL = {"SAGE_ISOLATION", "SAGE_CHROMIUM", "SAGE_DOTENV"}

_SETTINGS = (DOTENV_NAME, RECORD_NAME)
_MARKS_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
"""SAGE leaves out a folder that holds one."""
_READ_ANYWHERE = (*_SETTINGS, "conftest.py", "test_*.py", "*_test.py", "test.py", "tests.py")
_READ_BESIDE_THE_SOURCE = (
    # What is installed, and from where
    *("pyproject.toml", "setup.py", "setup.cfg", "pipfile", "environment.yml", "environment.yaml", ".python-version"),
    *("*requirements*.txt", "requirements*.in", "requirements", "requirement.txt", "req.txt", "reqs.txt"),
    *("uv.toml", "pip.conf", "pip.ini", "uv.lock", "poetry.lock", "pylock.toml"),
    # How the tests run
    *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "tox.ini", "tox.toml", "noxfile.py", "__init__.py"),
    *("pytest", "pytest.py", "unittest", "unittest.py", "sitecustomize", "sitecustomize.py"),
    *("*.dist-info", "*.egg-info"),
    # Which files SAGE takes
    *(".gitignore", *_MARKS_OF_AN_ENVIRONMENT),
)
_HARMLESS_ENDING = ".output"


def heeded(dotenv: Mapping[str, str], named_by_user: bool) -> dict[str, str]:
    allowed = _FROM_ANY_FOLDER | _FROM_A_NAMED_FILE if named_by_user else _FROM_ANY_FOLDER
    return {name: value for name, value in dotenv.items() if name in allowed}


def warnings_about(unheeded: Collection[str], path: str) -> list[str]:
    """The file's other variables belong to the project, and need no warning."""
    warnings = []
    if places := sorted(_FROM_A_NAMED_FILE.intersection(unheeded)):
        warnings.append(
            f"Ignored {', '.join(places)} in {path}: a folder may not say where SAGE keeps things. "
            "If the file is your own, set SAGE_DOTENV to its path."
        )
    if others := sorted(_FROM_THE_SHELL.intersection(unheeded)):
        warnings.append(f"Ignored {', '.join(others)} in {path}: only the shell may set that.")
    return warnings


def sage_table(pyproject: str) -> dict[str, Any]:
    """Raises ValueError if the file has one that cannot be read, since its expectations would be lost in silence."""
    try:
        tools = tomllib.loads(pyproject).get("tool")
    except tomllib.TOMLDecodeError:
        if "tool.sage" in pyproject:
            raise
        return {}
    table = tools.get("sage", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise ValueError("tool.sage is not a table")
    return table


def check_sage_table_kept(path: str, before: str, after: str) -> None:
    if _matches(PurePosixPath(path).name, [PYPROJECT_NAME]) and sage_table(before) != sage_table(after):
        raise ValueError(f"[tool.sage] in {path} would steer SAGE, and is the user's own to write")


def is_read_by_sage(path: str) -> bool:
    """No model may write such a file. It may write manifests and tests, because its run is judged with them."""
    return any(_matches(part, (*_SETTINGS, *_MARKS_OF_AN_ENVIRONMENT)) for part in PurePosixPath(path).parts)


def made_harmless(written: Mapping[str, _File], own_files: Iterable[str]) -> dict[str, _File]:
    """A program's output, with another name for whatever would steer a later run."""
    names = harmless_names(written, own_files)
    return {names.get(path, path): file for path, file in written.items()}


def harmless_names(written: Collection[str], own_files: Iterable[str]) -> dict[str, str]:
    """The new name of each written file that needs one. A project that a program makes in a new folder is kept."""
    own_folders = {folder.parts for path in own_files for folder in PurePosixPath(path).parents} if written else set()
    names = {}
    for path in written:
        parts = PurePosixPath(path).parts
        new = list(parts)
        for depth, part in enumerate(parts):
            is_beside = parts[:depth] in own_folders and parts[: depth + 1] not in own_folders
            if _matches(part, _READ_ANYWHERE) or (is_beside and _matches(part, _READ_BESIDE_THE_SOURCE)):
                new[depth] += _HARMLESS_ENDING
        if tuple(new) != parts:
            names[path] = "/".join(new)
    return names


def _matches(name: str, patterns: Iterable[str]) -> bool:
    """In any case, since macOS takes `.ENV` for `.env`."""
    return any(fnmatchcase(name.casefold(), pattern) for pattern in patterns)
