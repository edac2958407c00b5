"""The conftest.py that acceptance tests drive a project with. It is delivered, and needs nothing of SAGE."""

import json
import shlex
from importlib import resources
from itertools import pairwise
from pathlib import PurePosixPath
from string import Template

from ..state.paths import is_test_file, runs_tests
from ..workspace.files import ProjectFiles

_TEMPLATE = resources.files(__package__).joinpath("conftest.py.txt").read_text("utf-8")


def conftest_for(files: ProjectFiles, command: str, folder: str) -> str:
    start = start_arguments(files, command)
    folders = ["."]
    if start and start[0] in files:
        folders.insert(0, PurePosixPath(start[0]).parent.as_posix())
    python_path = ""
    if any(path.startswith("src/") for path in files.python):
        folders.append("src")
        python_path = '\n    monkeypatch.setenv("PYTHONPATH", str(copy / "src"))'
    return Template(_TEMPLATE).substitute(
        depth=len(PurePosixPath(folder).parts),
        start=json.dumps(start, ensure_ascii=False),
        folders=json.dumps(list(dict.fromkeys(folders)), ensure_ascii=False),
        python_path=python_path,
    )


def has_fixtures(conftest: str) -> bool:
    """Whether this is the conftest.py of an earlier delivery."""
    return _TEMPLATE.partition("\n")[0] in conftest


def start_arguments(files: ProjectFiles, command: str) -> list[str]:
    """What follows `python` to start the program, without the program's own arguments. Empty for a library."""
    for before, word in pairwise(["", *shlex.split(command)]):
        if before == "-m" and not runs_tests(word):
            return ["-m", word]
        path = word.removeprefix("./")
        if path in files.python and not is_test_file(path) and not files.project.entry_point:
            return [path]
    return [files.project.entry_point] if files.project.entry_point else []
