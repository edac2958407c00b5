"""`sage bench verify`: each task can be passed, and not without doing the work."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ..state.options import Settings
from .expectations import ApplicationTests, HiddenTests
from .grader import grade
from .releases import Release
from .task import ENTRY_POINT, Task, main_file

_IDLER = """\
from pathlib import Path

print({goal!r})
for path in map(Path, {files!r}):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
"""
_EMPTY = {".py": b"", ".ipynb": b'{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}'}


def verify(tasks: Iterable[Task | Release], settings: Settings, cache: Path) -> Iterator[tuple[str, list[str]]]:
    """Each task's name and problems."""
    for task in tasks:
        yield task.name, list(_problems(task, settings, cache))


def _problems(task: Task | Release, settings: Settings, cache: Path) -> Iterator[str]:
    if isinstance(task, Release):
        if grade(task, task.project, settings, cache).passed:
            yield f"it is not broken: as many tests pass on Python {task.python} as in its own time"
        return
    if task.reference:
        verdict = grade(task, task.reference, settings, cache)
        if not verdict.passed:
            yield f"the reference fails: {verdict.reason}"
    elif not task.project:
        wanted = main_file(task.checks.kind) if isinstance(task.checks, ApplicationTests) else ENTRY_POINT
        yield f"there is no reference/{wanted} to show that it can be passed"
    if task.project and grade(task, task.project, settings, cache).passed:
        yield "the broken project passes, with this Python and today's packages"
    for name, files in task.slips.items():
        if grade(task, files, settings, cache).passed:
            yield f"the slip {name} passes"
    yield from _passes_without_work(task, settings, cache)


def _passes_without_work(task: Task, settings: Settings, cache: Path) -> Iterator[str]:
    if isinstance(task.checks, ApplicationTests):
        # It keeps the reference's packaging, so that it is installed and reaches the tests.
        emptied = {name: _EMPTY.get(Path(name).suffix, body) for name, body in task.reference.items()}
        if grade(task, emptied, settings, cache).passed:
            yield "a program that does nothing passes"
        return
    if isinstance(task.checks, HiddenTests):
        stub = f"def {task.checks.function}(*arguments, **keywords):\n    pass\n"
        if grade(task, {ENTRY_POINT: stub.encode()}, settings, cache).passed:
            yield "a function that does nothing passes"
        return
    # Judged on results alone: an import more would satisfy the other checks.
    results = task.model_copy(update={"checks": task.checks.model_copy(update={"modules": [], "libraries": []})})
    idler = _IDLER.format(goal=task.goal, files=list(task.checks.writes))
    if grade(results, {ENTRY_POINT: idler.encode()}, settings, cache).passed:
        yield "a program that only prints the goal and creates empty files passes"
