"""Code that nothing runs, and that a type checker shows the new releases to break."""

import ast
import re
import subprocess
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ty import find_ty_bin

from ..sandbox.interpreter import minor_of
from ..sandbox.scratch import scratch_folder
from ..source.imports import depends_on_platform
from ..source.syntax import is_too_large, parse
from ..state.attempt import Attempt, Check, Criterion
from ..state.history import History
from ..state.paths import is_test_file
from ..state.project import Environment
from ..state.text import some_of
from ..workspace.files import ProjectFiles
from .monitor import Monitor

# Only what raises when it runs. A release whose annotations are merely stricter breaks nothing.
_RULES = (
    "import-not-found|missing-module-member|missing-attribute|unknown-argument|missing-argument"
    "|too-many-positional-arguments|positional-only-parameter-as-kwarg"
)
_REPORTED = re.compile(rf"^(.+?):(\d+):\d+: \w+\[({_RULES})\] (.*)", re.MULTILINE)
_MOST_SECONDS = 120


class _Finding(NamedTuple):
    path: str
    line: int
    rule: str
    message: str


def with_missing_names(attempt: Attempt, files: ProjectFiles, history: History, monitor: Monitor) -> Attempt:
    """For an upgrade that passes. A line that ran has shown the checker to be wrong."""
    if not (attempt.passed and any(reference.before_upgrade for reference in history.references)):
        return attempt
    original = history.attempt(1)
    before = files.of(original.project)
    found = list(_findings(files, attempt.environment, monitor))
    old = _findings(before, original.environment, monitor) if found else ()
    known = {(one.path, one.rule, before.line(one.path, one.line)) for one in old}
    new = [one for one in found if (one.path, one.rule, files.line(one.path, one.line)) not in known]
    if not new:
        return attempt
    missed = monitor.unexecuted(files, attempt.environment, sorted({one.path for one in new}))
    places = []
    for one in new:
        start = _unguarded_statement(files.text(one.path), one.line)
        if start and (missed is None or start in missed.get(one.path, ())):
            places.append(f"{one.path}:{one.line}: {one.message}")
    if not places:
        return attempt
    check = Check(criterion=Criterion(kind="releases", source="smoke"), met=False, detail=some_of(places, 10))
    return attempt.model_copy(update={"checks": [*attempt.checks, check]})


def _findings(files: ProjectFiles, environment: Environment, monitor: Monitor) -> Iterator[_Finding]:
    paths = [path for path in files.python if path.endswith(".py") and not is_too_large(files.text(path))]
    venv = monitor.executor.environments.on(environment.python).provide(environment, False)
    report = _checked(tuple((path, files.text(path)) for path in paths), venv, minor_of(environment.python))
    for path, line, rule, message in _REPORTED.findall(report):
        if path in paths and path != "setup.py" and not is_test_file(path):
            yield _Finding(path, int(line), rule, message)


@lru_cache(maxsize=8)
def _checked(sources: tuple[tuple[str, str], ...], venv: Path, python: str) -> str:
    """ty runs none of the code, and is given none of the project's or the user's settings."""
    with scratch_folder() as folder:
        for path, text in (*sources, ("ty.toml", "")):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, "utf-8", "replace")
        options = ["--config-file=ty.toml", "--output-format=concise", "--no-respect-ignore-files"]
        command = [find_ty_bin(), "check", *options, f"--python={venv}", f"--python-version={python}"]
        try:
            ran = subprocess.run(command, cwd=folder, env={}, capture_output=True, timeout=_MOST_SECONDS)
        except subprocess.TimeoutExpired:  # the lines that never ran are a gap in any case
            return ""
        return ran.stdout.decode(errors="replace")


def _unguarded_statement(text: str, line: int) -> int | None:
    """Where the statement on that line starts, unless the code is written to work with several releases."""
    nodes = ast.walk(parse(text) or ast.Module([], []))
    around = [node for node in nodes if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)]
    return around[-1].lineno if around and not any(map(_copes, around)) else None


def _copes(node: ast.stmt) -> bool:
    if isinstance(node, ast.If):
        return depends_on_platform(node) or bool(re.search(r"hasattr|__version__", ast.unparse(node.test)))
    handlers = node.handlers if isinstance(node, ast.Try) else []
    return any(one.type and re.search("Import|ModuleNotFound|Attribute", ast.unparse(one.type)) for one in handlers)
