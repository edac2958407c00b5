"""How Python is told to start a project."""

import shlex
from itertools import pairwise

from ..state.paths import is_test_file, runs_tests
from ..workspace.files import ProjectFiles


def start_arguments(files: ProjectFiles, command: str) -> list[str]:
    """What follows `python` to start the program, without the program's own arguments. Empty for a library."""
    for before, word in pairwise(["", *shlex.split(command)]):
        if before == "-m" and not runs_tests(word):
            return ["-m", word]
        path = word.removeprefix("./")
        if path in files.python and not is_test_file(path) and not files.project.entry_point:
            return [path]
    return [files.project.entry_point] if files.project.entry_point else []
