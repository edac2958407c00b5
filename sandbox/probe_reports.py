"""What the probe saw from inside a program. The program could have written anything to its reports."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel

from ..state.execution import Crash, Death, LibraryWarning, Observations, Remark
from ..state.text import shorten, storable
from .tracebacks import parse_crash, parse_stack_dump

UNCAUGHT = ""
"""In place of a cause, for an exception that ended a process."""

_LONGEST_LINE = 100_000
_MOST_WARNINGS = 5000
_MOST_REMARKS = 20

Line = TypeVar("Line", bound=BaseModel)


class Examination(BaseModel):
    cause: str = UNCAUGHT
    observations: Observations = Observations()
    wrapped: str = ""
    """The traceback of the exception that was examined, where the project caught it and raised another."""

    def unwrapped(self, crash: Crash | None) -> Crash | None:
        inner = parse_crash(self.wrapped)
        if crash is None or inner is None or not inner.frames:
            return crash
        # A caught exception's traceback begins at the function that caught it.
        catcher = inner.frames[0].path, inner.frames[0].function
        depths = [depth for depth, frame in enumerate(crash.frames) if (frame.path, frame.function) == catcher]
        callers = crash.frames[: max(depths, default=0)]
        raised_as = shorten(f"{crash.exception}: {crash.message}", 400)
        return inner.model_copy(update={"frames": callers + inner.frames, "raised_as": raised_as})


def examinations_in(report: str) -> dict[str, Examination]:
    """The first of each cause."""
    found: dict[str, Examination] = {}
    for examination in json_lines(report, Examination):
        found.setdefault(examination.cause, examination)
    return found


def warnings_in(report: str) -> list[LibraryWarning]:
    return list(dict.fromkeys(json_lines(report, LibraryWarning)))[:_MOST_WARNINGS]


def remarks_in(report: str) -> list[Remark]:
    return list(dict.fromkeys(json_lines(report, Remark)))[:_MOST_REMARKS]


class _Chart(BaseModel):
    name: str


def empty_charts_in(report: str) -> list[str]:
    return list(dict.fromkeys(shorten(chart.name, 200) for chart in json_lines(report, _Chart)))[:_MOST_REMARKS]


class _Exit(BaseModel):
    process: int
    script: str
    exit_code: int
    traceback: str


def deaths_in(report: Callable[[str], str]) -> list[Death]:
    """`report` reads one by its name."""
    deaths, fatal = [], report("fatal")
    for ended in {line.process: line for line in json_lines(report("exits.jsonl"), _Exit)}.values():
        byte, crash = report(f"exit.{ended.process}")[:1], parse_crash(ended.traceback)
        code = min(ord(byte), 255) if byte else ended.exit_code or int(crash is not None)
        if code > 0 or (code and not fatal):
            deaths.append(Death(script=ended.script, exit_code=code, crash=crash))
    if fatal:
        stack = parse_stack_dump(fatal) or Crash()
        exception, _, message = fatal.partition("\n")[0].partition(": ")
        deaths.append(Death(crash=Crash(exception=exception, message=message, frames=stack.frames)))
    return deaths[:_MOST_REMARKS]


def json_lines(report: str, kind: type[Line]) -> Iterator[Line]:
    for line in report.split("\n"):
        if 0 < len(line) < _LONGEST_LINE:
            with suppress(ValueError, RecursionError):
                yield kind.model_validate_json(storable(json.dumps(json.loads(line), ensure_ascii=False)))
