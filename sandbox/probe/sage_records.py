"""What the recorders share: the files that they append to, and the words for a test and its failure."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, BinaryIO, Iterable

PROJECT = os.environ.get("SAGE_PROJECT", "")
REPORTS = os.environ.get("SAGE_REPORTS", "")
PROBE = __import__("json").loads(os.environ["SAGE_PROBE"]) if "SAGE_PROBE" in os.environ else {}
"""The probe's settings, if it is on."""
MOST_CAUSES = 40
_DEPTH = "SAGE_TEST_DEPTH"
_MOST_DESCRIBED = 40
_LONGEST_TEXT = 30_000

depth = int(os.environ.get(_DEPTH, "0"))
"""How many test runners are at work, in this process and those that started it."""
is_a_runner = False
"""Whether this process has run tests."""
skip_origin = ""
"""The file that last raised unittest's SkipTest. Runners pass on only the exception's message."""
_until_one_fails: set[str] = set()
if "SAGE_UNTIL_ONE_FAILS" in os.environ:
    with os.fdopen(os.open(f"{REPORTS}/until_one_fails.json", os.O_RDONLY), "rb") as _listing:
        _until_one_fails = set(__import__("json").load(_listing))

_files: dict[str, BinaryIO] = {}
_described: set[str] = set()
_causes: set[str] = set()


def change_depth(step: int) -> None:
    global depth
    depth += step
    os.environ[_DEPTH] = str(depth)


def append(name: str, record: dict[str, Any]) -> None:
    """In one write, so that the records of several processes do not mix."""
    import json

    # It stays open, since a test may replace `open` or the whole file system.
    if name not in _files:
        _files[name] = os.fdopen(
            os.open(f"{REPORTS}/{name}", os.O_WRONLY | os.O_CREAT | os.O_APPEND), "wb", 0, closefd=False
        )
    _files[name].write(f"\n{json.dumps(record, ensure_ascii=False)}\n".encode("utf-8", "replace"))


def record(event: str, test_id: str = "", is_test: bool = True, missed: str = "", **texts: str) -> None:
    """The fields are those of `Record` in recorded_tests.py."""
    if event == "failed":
        cause = texts.get("cause", "")
        if len(_described) < _MOST_DESCRIBED or (cause not in _causes and len(_causes) < MOST_CAUSES):
            _described.add(test_id)
            _causes.add(cause)
        if test_id not in _described:
            texts = {"cause": cause}
    bounded = {name: _bounded(text) for name, text in texts.items()}
    append("tests.jsonl", {"event": event, "id": test_id, "is_test": is_test, "missed": missed, **bounded})
    if event in ("failed", "skipped") and test_id in _until_one_fails:
        os._exit(1)
    if PROBE.get("is_renewed"):
        __import__("sage_probe").note_progress()


def record_runner(exit_code: int | None, own_depth: int = 0) -> None:
    """None says that a test runner has started. A command such as `a; b` hides how the first one ends."""
    global is_a_runner
    is_a_runner = True
    if depth == own_depth:
        append("runners.jsonl", {"process": os.getpid(), "exit_code": exit_code})


def _bounded(text: str) -> str:
    if len(text) <= 2 * _LONGEST_TEXT:
        return text
    return f"{text[:_LONGEST_TEXT]}\n...\n{text[-_LONGEST_TEXT:]}"


def relative(path: str) -> str:
    """From the project's root, for a file of the project."""
    real = os.path.realpath(path)
    if real == PROJECT:
        return "."
    if real.startswith(f"{PROJECT}/"):
        return real[len(PROJECT) + 1 :]
    return real


def is_own(path: str) -> bool:
    return not path.startswith("<") and not relative(path).startswith("/")


def who_skipped(frames: Iterable[FrameType]) -> str:
    """The file that called for a skip, given the stack from the inside out. Empty for a marker or decorator."""
    for frame in frames:
        if frame.f_code.co_name == "skip_wrapper":  # what unittest's decorators put in a function's place
            break
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ("_pytest", "unittest"):
            return relative(frame.f_code.co_filename) if is_own(frame.f_code.co_filename) else ""
    return ""


def describe(error: BaseException) -> dict[str, str]:
    """The exception, and the project's first and last lines on the way to it."""
    import traceback

    own = [frame for frame in traceback.extract_tb(error.__traceback__) if is_own(frame.filename)]
    places = [f"{relative(frame.filename)}:{frame.lineno}: {frame.line}" for frame in own[:1] + own[1:][-1:]]
    message = "".join(traceback.format_exception_only(type(error), error)).strip()
    return {"place": "\n".join(places), "message": message}


def file_of(module: str) -> str:
    path = getattr(sys.modules.get(module), "__file__", None)
    return relative(path) if path else ""
