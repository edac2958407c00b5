"""Code that nothing runs, and that a type checker shows new releases, or a change, to break."""

import re
import subprocess
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ty import find_ty_bin

from ..sandbox.interpreter import minor_of
from ..sandbox.scratch import scratch_folder
from ..source.coping import copes, lines_for_type_checkers, statements_around
from ..source.imports import own_module_names
from ..state.attempt import Frame
from .worlds import World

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


def missing_names(then: World, now: World) -> Iterator[tuple[Frame, str]]:
    return _new_and_never_run(list(_findings(now)), then, now)


def broken_references(then: World, now: World) -> Iterator[tuple[Frame, str]]:
    """Wrong calls of a written function, and names that the project's own modules lack.

    The checker misjudges attributes, modules for other systems, and constructors that fill in their own arguments.
    """
    own = "|".join(map(re.escape, own_module_names(now.files)))
    about_a_call, about_a_module = r"(function|method) `|__init__`", rf"[Mm]odule [`'](\.|({own})\b)"
    found = [
        one
        for one in _findings(now)
        if re.search(about_a_call if "argument" in one.rule else about_a_module, one.message)
    ]
    old = {one.message for one in _findings(then)} if found else set()
    return _new_and_never_run([one for one in found if one.message not in old], then, now)


def _new_and_never_run(found: list[_Finding], then: World, now: World) -> Iterator[tuple[Frame, str]]:
    """A line that ran has shown the checker to be wrong."""
    known = {(one.path, one.rule, then.files.line(one.path, one.line)) for one in (_findings(then) if found else ())}
    for one in found:
        text = now.files.text(one.path)
        around = statements_around(text, one.line)
        is_old = (one.path, one.rule, now.files.line(one.path, one.line)) in known
        if is_old or not around or any(map(copes, around)) or one.line in lines_for_type_checkers(text):
            continue
        missed = now.unexecuted()
        if missed is None or around[-1].lineno in missed.get(one.path, ()):
            yield Frame(path=one.path, line=one.line), one.message


def _findings(world: World) -> Iterator[_Finding]:
    files, environment = world.files, world.environment
    paths = [path for path in world.paths if path.endswith(".py")]
    venv = world.monitor.executor.environments.on(environment.python).provide(environment, False)
    report = _checked(tuple((path, files.text(path)) for path in paths), venv, minor_of(environment.python))
    for path, line, rule, message in _REPORTED.findall(report):
        if path in paths:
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
