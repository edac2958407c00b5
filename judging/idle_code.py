"""Code that ran under the old releases, and no longer does: a hook that nothing calls, or a branch never taken."""

import difflib
from collections.abc import Iterator

from ..source.coping import lines_for_other_releases
from ..state.execution import Frame
from .worlds import World

_RUNS = 4
"""A clock or dice choose branches too, so where the old runs vary, a line must differ in each pair of runs."""


def lines_gone_idle(then: World, now: World) -> Iterator[tuple[Frame, str]]:
    """The first of each stretch."""
    idle = _idle(then, now, 0)
    if idle and any(then.unexecuted(repeat) != then.unexecuted() for repeat in range(1, _RUNS)):
        idle = idle.intersection(*(_idle(then, now, repeat) for repeat in range(1, _RUNS)))
    for path, line in sorted(idle):
        if (path, line - 1) not in idle:
            yield Frame(path=path, line=line), now.files.line(path, line)[:120]


def _idle(then: World, now: World, repeat: int) -> set[tuple[str, int]]:
    missed_now = now.unexecuted(repeat) if now.watched(repeat).passed else None
    if not (missed_now and any(missed_now.values()) and then.watched(repeat).passed):
        return set()
    idle = set()
    for path, missed_then in (then.unexecuted(repeat) or {}).items():
        if missed := missed_now.get(path):
            text = now.files.text(path)
            old_line = _old_lines(then.files.text(path), text)
            lines = {line for line in missed if line in old_line and old_line[line] not in missed_then}
            idle |= {(path, line) for line in lines and lines - lines_for_other_releases(text)}
    return idle


def _old_lines(old: str, new: str) -> dict[int, int]:
    """Where each unchanged line stood."""
    blocks = difflib.SequenceMatcher(None, old.split("\n"), new.split("\n"), autojunk=False).get_matching_blocks()
    return {block.b + step: block.a + step for block in blocks for step in range(1, block.size + 1)}
