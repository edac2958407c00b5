"""Whether a repaired project got further than the one it came from. A different, later error is progress."""

import difflib
import re

from ..state.attempt import Attempt
from ..state.execution import Cause, Frame
from ..workspace.files import ProjectFiles


def reach_after(base: Attempt, attempt: Attempt, before: ProjectFiles, after: ProjectFiles) -> int:
    return base.reach + _step(base, attempt, before, after) if attempt.stage == base.stage else 0


def _step(base: Attempt, attempt: Attempt, before: ProjectFiles, after: ProjectFiles) -> int:
    """1 for a later failure, -1 for an earlier one, and 0 when it is the same or cannot be told."""
    if attempt.stage == "install":
        return 0
    old, new = _position(base), _position(attempt)
    if attempt.stage == "compile" and old and new:
        moved_on = old[-1].path != new[-1].path or _compare(old[-1], new[-1].line, before, after) > 0
        return 1 if moved_on else 0
    if _milestones(base) != _milestones(attempt):
        return 1 if _milestones(attempt) > _milestones(base) else -1
    if not (base.causes and attempt.causes):
        return _along_one_path(base, attempt, before, after)
    steps = sum(_step_of(cause, base, attempt, before, after) for cause in base.causes if cause.tests)
    return max(-1, min(steps, 1))


def _step_of(cause: Cause, base: Attempt, attempt: Attempt, before: ProjectFiles, after: ProjectFiles) -> int:
    """How the first test of one cause fares now."""
    now = next((other for other in attempt.causes if cause.tests[0] in other.tests), None)
    if now is None:
        return 0
    was, is_now = base.focused(cause.key), attempt.focused(now.key)
    if now.tests[0] == cause.tests[0]:
        return _along_one_path(was, is_now, before, after)
    if cause.key in {other.key for other in attempt.causes}:
        return 0
    # It has joined other tests, and the stack is one of theirs, so only the innermost functions can be compared.
    old, new = _position(was), _position(is_now)
    functions = [(frame.path, frame.function) for frame in new]
    for depth, frame in enumerate(old):
        if (frame.path, frame.function) in functions:
            return _order(old[depth:], new[functions.index((frame.path, frame.function)) :], before, after, tie=0)
    was_known = now.key in {other.key for other in base.causes}
    return 1 if was_known and after.changed_from(before) else 0


def _along_one_path(base: Attempt, attempt: Attempt, before: ProjectFiles, after: ProjectFiles) -> int:
    """For two runs of one program, or of one test."""
    old, new = _position(base), _position(attempt)
    if _is_syntax_error(base):  # nothing in that file had run yet, wherever the error was
        return _order(old[:-1], new, before, after, tie=0 if _is_syntax_error(attempt) else 1)
    if _is_syntax_error(attempt) and attempt.repair and new and new[-1].path in after.changed_from(before):
        return -1
    order = _order(old, new, before, after, tie=0)
    if order >= 0 and _is_next_fault_on_the_line(base, attempt, before):
        return 1
    more_output = _stdout(attempt).startswith(_stdout(base)) and len(_stdout(attempt)) > len(_stdout(base))
    hit_a_limit = attempt.execution and attempt.execution.limit_kind
    return 1 if more_output and not hit_a_limit else order


def _is_next_fault_on_the_line(base: Attempt, attempt: Attempt, before: ProjectFiles) -> bool:
    """Another name is missing now, and it was on the failing line all along."""
    was, now = base.observations.missing_name, attempt.observations.missing_name
    lines = (before.line(frame.path, frame.line) for frame in _position(base)[-1:])
    return bool(was and now) and was != now and any(now in re.findall(r"\w+", line) for line in lines)


def _position(attempt: Attempt) -> list[Frame]:
    return attempt.crash.own_frames if attempt.crash else []


def _is_syntax_error(attempt: Attempt) -> bool:
    return bool(attempt.crash and attempt.crash.exception in ("SyntaxError", "IndentationError", "TabError"))


def _stdout(attempt: Attempt) -> str:
    return attempt.execution.stdout if attempt.execution and not attempt.execution.tests else ""


def _milestones(attempt: Attempt) -> tuple[int, bool, int]:
    """The smoke checks that pass, whether the test runner started, and how few files it could not load."""
    smoke = sum(check.passed for check in attempt.use.checks) if attempt.use else 0
    tests = attempt.tests
    if tests is None or any(test.endswith("conftest.py") for test in tests.outcomes):
        return smoke, False, 0
    return smoke, True, -sum("::" not in test for test in tests.having("failed"))


def _order(old: list[Frame], new: list[Frame], before: ProjectFiles, after: ProjectFiles, tie: int) -> int:
    """Compare two stacks from the outside in, as far as they run through the same functions."""
    for was, now in zip(old, new, strict=False):
        if (was.path, was.function) != (now.path, now.function):
            break
        if order := _compare(was, now.line, before, after):
            return order
    return tie


def _compare(was: Frame, line: int, before: ProjectFiles, after: ProjectFiles) -> int:
    """-1, 0 or 1 as `line` lies before, within or after whatever the old line has become."""
    if was.path not in before or was.path not in after:
        return 0
    matcher = difflib.SequenceMatcher(None, before.text(was.path).split("\n"), after.text(was.path).split("\n"))
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if old_start < was.line <= old_end:
            if kind == "equal" or old_end - old_start == new_end - new_start:
                new_start = was.line - 1 + new_start - old_start
                new_end = new_start + 1
            return -1 if line <= new_start else int(line > new_end)
    return 0
