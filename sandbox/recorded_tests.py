"""Each test's outcome, from what the recorders in probe/ wrote."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ValidationError

from ..state.execution import Cause, Crash, TestCounts
from ..state.paths import is_test_file
from ..state.text import shorten
from .probe_reports import Examination, json_lines
from .tracebacks import parse_crash, parse_pytest_crash

REFUSED_BY_PYTEST = "pytest"
MOST_CAUSES = 40

_MOST_FAILURES = 20
_MOST_DETAILS = 40
_NEVER_ENDED = "The test began and never ended: its process exited or was stopped."
_BEST_TO_WORST = ("passed", "skipped", "failed")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# What differs between two runs. pytest cuts the middle out of a long value, which leaves pieces of paths.
_VARYING = {
    r"(?<= at 0x)[0-9a-f]+|(?<=\.\.\.)[0-9a-fx]+(?=>)|(?<= id=')\d+": "...",
    r"<scratch>/(?!home\b)\w+": "<tmp>",
    r"(?<=sage-work-)\w+|(?<=/scratch/)\w+|\w+(?=/scratch\b|/pytest-of-)|(?<=\.\.\.)[\w-]+(?=/project\b)": "",
    r"/pytest-of-[^/\s]+/pytest-\d+(/popen-gw\d+)?": "",
    r"(?<=/tmp)[a-z0-9_]{8}\b": "",
}


class Record(BaseModel):
    event: Literal["session", "began", "passed", "failed", "skipped"]
    id: str
    is_test: bool = True
    """False for a file or a class that failed, or was skipped, as a whole."""
    missed: str = ""
    place: str = ""
    message: str = ""
    output: str = ""
    trace: str = ""
    """The failure as its runner prints it."""
    skipped_by: str = ""
    """The file that called for the skip."""
    cause: str = ""
    """The same for failures that have one cause."""


def tally(
    report: str, tidy: Callable[[str], str], examinations: Mapping[str, Examination]
) -> tuple[TestCounts | None, list[Cause]]:
    """The outcomes, and the failures by cause. No outcomes if no test runner started."""
    records = _records(report, tidy)
    if not records:
        return None, []
    results = _results(records)
    failed = [result for result in results if result.event == "failed"]
    skipped = [result for result in results if result.event == "skipped"]

    def steady(text: str) -> str:
        text = tidy(_COLOUR.sub("", text))
        for pattern, replacement in _VARYING.items():
            text = re.sub(pattern, replacement, text)
        return text.strip()

    counts = TestCounts(
        collected=sum(result.is_test for result in results),
        passed=len(results) - len(failed) - len(skipped),
        skipped=len(skipped),
        failures=[_one_line(result, steady) for result in failed[:_MOST_FAILURES]],
        outcomes={result.id: result.event for result in results},
        details={result.id: _detail(result, steady) for result in failed[:_MOST_DETAILS]},
        missed={result.id: result.missed for result in results if result.missed},
        own_skips=[result.id for result in skipped if _is_own_skip(result)],
    )
    groups: dict[str, list[Record]] = {}
    for result in failed:
        groups.setdefault(tidy(result.cause), []).append(result)
    # What ended the run is kept however many causes came before it.
    kept = [name for number, name in enumerate(groups) if number < MOST_CAUSES or name == _NEVER_ENDED]
    causes = [_cause(name, groups[name], examinations.get(name, Examination()), tidy, steady) for name in kept]
    return counts, sorted(causes, key=lambda cause: cause.crash is None)


class _RunnerRecord(BaseModel):
    process: int
    exit_code: int | None


def runner_exit_codes(report: str) -> list[int | None]:
    """Each that occurred, once. None is a runner that started and gave no exit code."""
    codes: list[int | None] = []
    running: set[int] = set()
    for record in json_lines(report, _RunnerRecord):
        if record.exit_code is None:
            running.add(record.process)
        else:
            running.discard(record.process)
            codes.append(record.exit_code)
    return list(dict.fromkeys([*codes, None] if running else codes))


def never_ended(cause: Cause) -> bool:
    return cause.key == _key(_NEVER_ENDED)


def _key(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:12]


def _cause(
    name: str, results: list[Record], seen: Examination, tidy: Callable[[str], str], steady: Callable[[str], str]
) -> Cause:
    first = next((result for result in results if result.trace), None)
    crash = seen.unwrapped(_crash(first, tidy)) if first else None
    if crash and crash.own_frames:  # the runner's frames are the same for every test
        crash = crash.model_copy(update={"frames": crash.frames[crash.frames.index(crash.own_frames[0]) :]})
    return Cause(
        key=_key(name),
        tests=[result.id for result in results],
        failures=[_one_line(result, steady) for result in results[:8] if result.message] or [results[0].id],
        crash=crash,
        observations=seen.observations,
    )


def _records(report: str, tidy: Callable[[str], str]) -> list[Record]:
    """The program could have written anything to the report."""
    records = []
    for line in filter(None, report.split("\n")):
        with suppress(ValidationError):
            record = Record.model_validate_json(line)
            record.id = shorten(tidy(record.id), 1000)
            records.append(record)
    return records


def _results(records: list[Record]) -> list[Record]:
    """The worst outcome of each id, in the order in which the ids first appear."""
    seen: dict[str, list[Record]] = {}
    running: Counter[str] = Counter()
    for record in records:
        if record.event == "began":
            seen.setdefault(record.id, [])
            running[record.id] += 1
        elif record.event != "session":
            seen.setdefault(record.id, []).append(record)
            running[record.id] = max(running[record.id] - 1, 0)
    for test_id in +running:
        seen[test_id].append(Record(event="failed", id=test_id, message=_NEVER_ENDED, cause=_NEVER_ENDED))
    return [max(results, key=lambda result: _BEST_TO_WORST.index(result.event)) for results in seen.values()]


def _is_own_skip(result: Record) -> bool:
    if not result.skipped_by:
        return False
    return result.skipped_by == result.id.partition("::")[0] or is_test_file(result.skipped_by)


def _one_line(result: Record, steady: Callable[[str], str]) -> str:
    whole_name, bracket, parameters = result.id.partition("[")
    name = whole_name.rpartition("::")[2] + bracket + parameters
    message = " ".join(steady(result.message).split())
    return shorten(f"{name}: {message}", 200)


def _detail(result: Record, steady: Callable[[str], str]) -> str:
    parts = [shorten(steady(result.place), 280), shorten(steady(result.message), 800)]
    if output := steady(result.output):
        parts.append(f"Captured output:\n{output[-330:]}")
    return "\n".join(filter(None, parts))


def _crash(result: Record, tidy: Callable[[str], str]) -> Crash:
    """When pytest itself refuses a test or a fixture, it gives a sentence and no traceback."""
    # A traceback that the message quotes is not the test's own.
    unquoted = result.message.replace("Traceback (most", "traceback (most")
    text = tidy(_COLOUR.sub("", result.trace.replace(result.message, unquoted)))
    crash = parse_crash(text) if text.startswith("Traceback (most") else parse_pytest_crash(text)
    return crash or Crash(exception=REFUSED_BY_PYTEST, message=shorten(text.strip(), 1500))
