"""Code that nothing runs, and that a type checker shows new releases, or a change, to break."""

import re
import subprocess
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ty import find_ty_bin

from ..sandbox.interpreter import minor_of
from ..sandbox.scratch import scratch_folder
from ..source.coping import copes, lines_for_type_checkers, statements_around
from ..state.execution import Frame
from .worlds import World

# Only what raises when it runs. A release whose annotations are merely stricter breaks nothing.
_RULES = (
    "import-not-found|missing-module-member|missing-attribute|unknown-argument|missing-argument"
    "|too-many-positional-arguments|positional-only-parameter-as-kwarg"
)
_REPORTED = re.compile(rf"^(.+?):(\d+):\d+: \w+\[({_RULES})\] (.*)", re.MULTILINE)
_MOST_SECONDS = 120


class Report(NamedTuple):
    path: str
    line: int
    rule: str
    message: str


def missing_names(then: World, now: World) -> Iterator[tuple[Frame, str]]:
    found = list(reports_on(now))
    known = {(one.path, one.rule, then.files.line(one.path, one.line)) for one in (reports_on(then) if found else ())}
    new = [one for one in found if (one.path, one.rule, now.files.line(one.path, one.line)) not in known]
    return never_run(new, now)


def never_run(found: list[Report], world: World) -> Iterator[tuple[Frame, str]]:
    """A line that ran has shown the checker to be wrong."""
    for one in found:
        text = world.files.text(one.path)
        around = statements_around(text, one.line)
        if not around or any(map(copes, around)) or one.line in lines_for_type_checkers(text):
            continue
        missed = world.unexecuted()
        if missed is None or around[-1].lineno in missed.get(one.path, ()):
            yield Frame(path=one.path, line=one.line), one.message


def reports_on(world: World, platform: str = sys.platform) -> Iterator[Report]:
    files, environment = world.files, world.environment
    paths = [path for path in world.paths if path.endswith(".py")]
    venv = world.monitor.executor.environments.on(environment.python).provide(environment, False)
    report = _checked(tuple((path, files.text(path)) for path in paths), venv, minor_of(environment.python), platform)
    for path, line, rule, message in _REPORTED.findall(report):
        if path in paths:
            yield Report(path, int(line), rule, message)


@lru_cache(maxsize=8)
def _checked(sources: tuple[tuple[str, str], ...], venv: Path, python: str, platform: str) -> str:
    """ty runs none of the code, and is given none of the project's or the user's settings."""
    with scratch_folder() as folder:
        for path, text in (*sources, ("ty.toml", "")):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, "utf-8", "replace")
        options = ["--config-file=ty.toml", "--output-format=concise", "--no-respect-ignore-files"]
        options.append(f"--python-platform={platform}")
        command = [find_ty_bin(), "check", *options, f"--python={venv}", f"--python-version={python}"]
        try:
            ran = subprocess.run(command, cwd=folder, env={}, capture_output=True, timeout=_MOST_SECONDS)
        except subprocess.TimeoutExpired:  # the lines that never ran are a gap in any case
            return ""
        return ran.stdout.decode(errors="replace")
