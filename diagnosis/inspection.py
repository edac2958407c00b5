"""Inspecting the names behind a failure, in the environment where they worked and in the present one."""

import ast
import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..dependencies.packages import is_standard
from ..judging.removal_warnings import same_line
from ..sandbox.environments import PROBE_FOLDER
from ..sandbox.executor import Executor
from ..sandbox.workdir import Program
from ..source.source import Source
from ..state.api import ApiChange
from ..state.attempt import Attempt
from ..state.execution import Crash, Frame, LibraryWarning, Observations
from ..state.history import History
from ..state.project import Environment
from ..state.text import storable
from ..workspace.files import Bodies, ProjectFiles

MOST_WARNINGS = 5
_MOST_NAMES = 30
_SECONDS = 60
_MOST_REMEMBERED = 500
_answers: dict[str, Any] = {}
"""By question and environment, which are all that an answer depends on."""


def api_changes(attempt: Attempt, files: ProjectFiles, history: History, executor: Executor) -> list[ApiChange]:
    """The latest reference that knows a name speaks for it."""
    environments = [found.environment for found in history.references_for(attempt) if found.environment]
    if not environments or attempt.environment.error:
        return []
    crash, seen = attempt.crash or Crash(), attempt.observations
    warnings, missing = older_warnings(attempt, files, history), missing_names(crash, seen)
    names = dict.fromkeys([*_on_the_failing_line(crash, seen, files), *_nearby(crash, warnings, files)])
    if hides_its_cause(crash):
        names |= dict.fromkeys(deprecated_uses(warnings, files))
    inspector = _Inspector(executor, files.bodies)
    changes: dict[str, ApiChange] = {}
    for older in reversed(environments):
        questions = []
        for old in inspector.describe([name for name in names if name not in changes], older):
            is_missing = old["name"] in missing
            warned = _warnings_about(old["name"], warnings, crash.place if is_missing else None, files)
            questions.append([old, warned, crash.message if is_missing else ""])
        changes |= {change.name: change for change in inspector.compare(questions, attempt.environment)}
    return list(changes.values())


def older_warnings(attempt: Attempt, files: ProjectFiles, history: History) -> list[LibraryWarning]:
    """What the references warned of on lines that the project still has, the nearest to the failure first."""
    moved = []
    for reference in history.references_for(attempt):
        then = files.of(history.attempt(reference.attempt).project)
        for warning in reference.warnings:
            place = warning.frame
            if place and then.line(place.path, place.line) and (same := same_line(place, then, files)):
                moved.append(warning.model_copy(update={"frame": place.model_copy(update={"line": same.line})}))
    failing = attempt.crash.own_frames if attempt.crash else []
    return sorted(dict.fromkeys(moved), key=lambda warning: _distance(warning.frame, failing))


def _distance(place: Frame | None, frames: list[Frame]) -> float:
    distances = [abs(frame.line - place.line) for frame in frames if place and frame.path == place.path]
    return min(distances, default=math.inf)


def _warnings_about(name: str, warnings: list[LibraryWarning], place: Frame | None, files: ProjectFiles) -> list[str]:
    """Those that name it and, on its failing line, those that name nothing else there."""
    last = name.rpartition(".")[2]
    line = files.line(place.path, place.line) if place else ""
    neighbours = set(re.findall(r"\.(\w+)", line)) - {last}
    about = []
    for warning in warnings:
        words = set(re.findall(r"\w+", warning.message))
        is_there = place and _distance(warning.frame, [place]) == 0
        if last in words or (is_there and neighbours.isdisjoint(words)):
            about.append(warning.message)
    return list(dict.fromkeys(about))[:3]


def missing_names(crash: Crash, seen: Observations) -> list[str]:
    """What the failure says is not there, by its absolute name."""
    if seen.missing_name:
        return [f"{seen.owner}.{seen.missing_name}"]
    return re.findall(r"^No module named '([\w.]+)'", crash.message)


def hides_its_cause(crash: Crash) -> bool:
    """A test client or a command's runner catches the real exception, and the test only sees a wrong status."""
    return crash.exception.endswith(("AssertionError", "Failed", "SystemExit"))


def deprecated_uses(warnings: list[LibraryWarning], files: ProjectFiles) -> dict[str, Frame]:
    """Each name that an older release warned of, with a line that uses it."""
    uses: dict[str, Frame] = {}
    for warning in warnings[:_MOST_NAMES]:
        if place := warning.frame:
            source, words = Source(files.text(place.path)), re.findall(r"\w+", warning.message)
            for name in filter(None, map(source.qualified, source.parts_at(place.line))):
                if "." in name and name.rpartition(".")[2] in words:
                    uses.setdefault(name, place)
    return uses


def _on_the_failing_line(crash: Crash, seen: Observations, files: ProjectFiles) -> Iterator[str]:
    yield from missing_names(crash, seen)
    yield from seen.callees
    if crash.place is None or crash.place.path not in files:
        return
    source = Source(files.text(crash.place.path))
    # An import of what is gone fails before any of its uses is reached.
    prefixes = tuple(f"{name}." for name in missing_names(crash, seen))
    used = [*source.aliases.values(), *filter(None, map(source.qualified, source.nodes))]
    yield from (name for name in used if name.startswith(prefixes))
    yield from filter(None, map(source.qualified, source.parts_at(crash.place.line)))


def _nearby(crash: Crash, warnings: list[LibraryWarning], files: ProjectFiles) -> Iterator[str]:
    """A changed default does its harm on a later line: after a warning, or a few lines further down."""
    places = [(crash.place.path, crash.place.line - back) for back in range(1, 6)] if crash.place else []
    places += [(warning.frame.path, warning.frame.line) for warning in warnings[:MOST_WARNINGS] if warning.frame]
    sources = {path: Source(files.text(path)) for path in {path for path, _ in places} if path in files}
    for path, line in places:
        for node in sources[path].parts_at(line) if path in sources else ():
            if isinstance(node, ast.Call) and (name := sources[path].qualified(node.func)):
                yield name


@dataclass(frozen=True)
class _Inspector:
    """It runs a library's own code, which could write anything in place of an answer."""

    executor: Executor
    bodies: Bodies

    def describe(self, names: list[str], older: Environment) -> list[dict[str, Any]]:
        providers = self.executor.environments.providers(older)
        questions = []
        for name in names:
            module = name.partition(".")[0]
            if is_standard(module) or module in providers:
                questions.append([name, "" if is_standard(module) else providers[module]])
        answers = self._ask("older", questions[:_MOST_NAMES], older)
        return [answer for answer in answers if isinstance(answer, dict) and answer.get("name") in names]

    def compare(self, questions: list[Any], present: Environment) -> list[ApiChange]:
        changes = []
        for answer in self._ask("newer", questions, present):
            with suppress(ValueError):
                changes.append(ApiChange.model_validate_json(storable(json.dumps(answer, ensure_ascii=False))))
        return changes

    def _ask(self, side: str, questions: list[Any], environment: Environment) -> list[Any]:
        if len(_answers) > _MOST_REMEMBERED:
            _answers.clear()
        keyed = {json.dumps([side, environment.model_dump(), question]): question for question in questions}
        new = {key: question for key, question in keyed.items() if key not in _answers}
        lines = self._run(side, list(new.values()), environment) if new else []
        for key, line in zip(new, lines, strict=False):
            with suppress(ValueError, RecursionError):
                _answers[key] = json.loads(line)
        return [_answers.get(key) for key in keyed]

    def _run(self, side: str, questions: list[Any], environment: Environment) -> list[bytes]:
        """Without the project's files, so that its modules hide none of a library's."""
        driver = [str(PROBE_FOLDER / "sage_inspector.py"), side]
        program = Program({"questions.json": json.dumps(questions).encode()}, driver=driver, seconds=_SECONDS)
        # As in the search's own trials, which spares compiling the older packages.
        execution = self.executor.execute(program, environment, "all warnings" if side == "older" else "off")
        written = execution.written.get("answers.jsonl")
        return self.bodies.get(written.digest).splitlines() if written else []
