"""A repair, and its two versions side by side."""

import ast
import builtins
import difflib
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache

from ...source.syntax import is_too_large, parse
from ...state.attempt import Frame
from ...state.paths import PYTHON_SUFFIXES
from ...state.text import split_lines
from .steps import INPUTS, Step, steps_in

Unexecuted = Callable[[], Mapping[str, Collection[int]] | None]
"""Runs the repaired project, and gives the lines that never ran, by path. None if it could not tell."""

_ABSENT_INPUT = {"FileNotFoundError", "EOFError", "ConnectionError", "ConnectionRefusedError", "URLError", "gaierror"}


@dataclass(frozen=True)
class Change:
    before: Mapping[str, str]
    """The text of the files that the repair touches or that are on the failing stack. One that is absent is created."""
    after: Mapping[str, str]
    """One that is absent is deleted."""
    frames: Sequence[Frame] = ()
    """The project's own frames of the failure, outermost first. Empty if it exited 0 but missed an expectation."""
    exception: str = ""
    expected_output: Sequence[str] = ()
    expected_files: Sequence[str] = ()
    goal: str = ""
    under_tests: bool = False
    """The user's tests are the oracle."""
    rewrite: bool = False
    """A fresh draft or a requested change, which may remove and restructure work."""


class Comparison:
    def __init__(self, change: Change, unexecuted: Unexecuted) -> None:
        self.change, self.unexecuted = change, cache(unexecuted)
        self.exception = change.exception.rpartition(".")[2]
        self.old: list[Step] = []
        self.new: list[Step] = []
        self.became: dict[Step, Step] = {}
        for path in sorted({*change.before, *change.after}):
            if path.endswith(PYTHON_SUFFIXES):
                self._align(path)
        kept = set(self.became.values())
        self.added = [step for step in self.new if step not in kept]
        self.removed: list[Step] = []
        for step in self.old:
            if step in self.became:
                continue
            if moved := next((other for other in self.added if other.text == step.text), None):
                self.became[step] = moved
                self.added.remove(moved)
            else:
                self.removed.append(step)
        self.failing = list(dict.fromkeys(filter(None, map(self._step_at, change.frames))))
        self.adds_work = any(step.works for step in self.added)
        self.functions = {step.defines for step in self.old if step.defines}
        # A call such as `main()` is as much work as the function's body, which is counted.
        work = [step for step in self.old if step.works and step.text.removesuffix("()") not in self.functions]
        self.is_toy = all(map(self.only_fails, work))

    def _align(self, path: str) -> None:
        before, after = (files.get(path, "").lstrip("\ufeff") for files in (self.change.before, self.change.after))
        old_tree, new_tree = parse(before), parse(after)
        if new_tree is None or is_too_large(before):
            return
        new = list(steps_in(path, new_tree.body))
        old = list(steps_in(path, old_tree.body)) if old_tree else _salvaged(path, before, after, new)
        matcher = difflib.SequenceMatcher(None, [step.text for step in old], [step.text for step in new], False)
        for i, j, size in matcher.get_matching_blocks():
            self.became.update(zip(old[i : i + size], new[j : j + size], strict=True))
        self.old += old
        self.new += new

    def _step_at(self, frame: Frame) -> Step | None:
        steps = [step for step in self.old if step.path == frame.path]
        return next((step for step in reversed(steps) if step.line <= frame.line <= (step.node.end_lineno or 0)), None)

    def successor(self, step: Step) -> Step | None:
        """The statement itself in the repaired program, or the new one that is most like it."""
        if step in self.became:
            return self.became[step]
        added = {other.text: other for other in self.added}
        return next((added[text] for text in difflib.get_close_matches(step.text, added, 1, 0.7)), None)

    def inside(self, outer: Step) -> list[Step]:
        return [step for step in (*self.old, *self.new) if outer in step.parents]

    def never_ran(self, step: Step) -> bool:
        return step.line in (self.unexecuted() or {}).get(step.path, ())

    def only_fails(self, step: Step) -> bool:
        """Such as `1 / 0` or `print(nothing)`, which no input could make useful."""
        if step not in self.failing or not step.is_a(ast.Expr, ast.Assign) or "open" in step.names:
            return False
        names = step.reads - set(dir(builtins))
        if not names:
            return len(step.constants) <= 2
        known = [name for other in self.old for name in (*other.binds, other.defines)]
        misspelt = any(difflib.get_close_matches(name, known, 1, 0.75) for name in names)
        return self.exception == "NameError" and len(step.parts) <= 5 and not misspelt

    def lacked_input(self, step: Step) -> bool:
        """A project runs without a keyboard, a network or outside files, so sample data may stand in for them."""
        is_reading = not step.is_a(ast.Expr) and not {"w", "wb"}.intersection(step.constants)
        return bool(step.names & INPUTS) or (is_reading and self.exception in _ABSENT_INPUT)


def _salvaged(path: str, before: str, after: str, new: list[Step]) -> list[Step]:
    """For a file that did not parse: the new statements that it nearly had, and the lines that are gone."""
    old_lines, new_lines = split_lines(before), split_lines(after)
    steps = [Step(path, step.node, ()) for step in new if _is_among(new_lines[step.line - 1], old_lines)]
    for number, line in enumerate(old_lines):
        tree = parse(line.strip()) or parse(f"{line.strip()})")
        if tree and not _is_among(line, new_lines):
            steps += steps_in(path, ast.increment_lineno(deepcopy(tree), number).body)
    return steps


def _is_among(line: str, lines: list[str]) -> bool:
    return line in lines or bool(difflib.get_close_matches(line.strip(), [other.strip() for other in lines], 1, 0.8))
