"""What a rule is given, and what it gives back."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ...dependencies.base import Dependencies
from ...dependencies.needs import dependencies_of
from ...source.assertions import keeps_its_assertions
from ...source.rewriting import rewritten
from ...source.source import Source
from ...state.attempt import Attempt
from ...state.diagnosis import Diagnosis
from ...state.execution import Crash, Frame
from ...state.history import History
from ...state.lesson import Rewrite
from ...state.replies import Edit, FeedbackResult
from ...state.spec import Spec
from ...workspace.files import ProjectFiles
from ...workspace.suites import migratable_tests

_ONLY_BIND_NAMES = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(frozen=True)
class Proposal:
    result: FeedbackResult
    guess: bool = False
    """Whether what the library states could also be read another way. See `Case.can_confirm_a_guess`."""
    unlocks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Case:
    attempt: Attempt
    diagnosis: Diagnosis
    files: ProjectFiles
    spec: Spec
    history: History

    @cached_property
    def dependencies(self) -> Dependencies:
        failed_alone = self.attempt.execution is not None and self.attempt.tests is None
        return dependencies_of(self.files, self.spec.program_only() if failed_alone else self.spec)

    @property
    def crash(self) -> Crash:
        return self.attempt.crash or Crash()

    @property
    def place(self) -> Frame | None:
        """The project's failing line."""
        frames = self.diagnosis.failure.frames
        return frames[-1] if frames else None

    @cached_property
    def source(self) -> Source:
        """The file that holds `place`."""
        return Source(self.files.text(self.place.path) if self.place else "")

    @cached_property
    def migratable_tests(self) -> list[str]:
        return migratable_tests(self.files, self.spec.options)

    @cached_property
    def read_only(self) -> set[str]:
        return set(self.spec.protected) - set(self.migratable_tests)

    @cached_property
    def can_confirm_a_guess(self) -> bool:
        """Whether a wrong guess on the failing line would show in a test, an expectation or a reference.

        An expectation that the failing run already met says nothing about that line.
        """
        if self._fails_while_loading:
            return False
        attempt = self.attempt
        unprinted = {check.criterion.subject for check in attempt.unmet if check.criterion.kind == "output"}
        # Only the user's own count: a label that a goal quotes is printed whatever the value after it.
        expects = not unprinted.isdisjoint(self.spec.options.expect_output)
        # Tests that run after a program that crashes may well not reach the line that it crashes on.
        runs_only_tests = self.spec.judged_by_tests and not self.spec.adds_tests
        tests_fail = bool(attempt.tests.failures) if attempt.tests else runs_only_tests
        return expects or tests_fail or any(reference.confirms for reference in self.history.references_for(attempt))

    @property
    def _fails_while_loading(self) -> bool:
        """Then any name that exists gets past the failure, whether or not a run goes on to use it."""
        frames = self.crash.own_frames
        below_the_program = frames if self.attempt.tests else frames[1:]
        if any(frame.function == "<module>" for frame in below_the_program):
            return True
        return self.place is not None and isinstance(self.source.statement_at(self.place.line), _ONLY_BIND_NAMES)

    def had_when_it_worked(self, place: Frame) -> bool:
        """An older release explains only a line that was written for it, and not one that a repair has added."""
        line = self.files.line(place.path, place.line)
        for reference in self.history.references_for(self.attempt):
            then = self.files.of(self.history.attempt(reference.attempt).project)
            if place.path in then and line in map(str.strip, then.text(place.path).split("\n")):
                return True
        return False

    def editing(self, cause: str, texts: dict[str, str], guess: bool = False) -> Proposal:
        """A test is edited only for certain, and keeps what it asserts."""
        edits = [
            Edit(path=path, action="modify", find=self.files.text(path), replace=text)
            for path, text in texts.items()
            if path not in self.migratable_tests or (not guess and keeps_its_assertions(self.files.text(path), text))
        ]
        return Proposal(FeedbackResult(root_cause=cause, edits=edits), guess)

    def rewriting(self, cause: str, rewrite: Rewrite, place: Frame, everywhere: bool, guess: bool = False) -> Proposal:
        return self.editing(cause, rewritten(self.files, rewrite, place, everywhere, self.read_only), guess)


def requiring(cause: str, add: Sequence[str] = (), remove: Sequence[str] = ()) -> Proposal:
    return Proposal(FeedbackResult(root_cause=cause, add_requirements=list(add), remove_requirements=list(remove)))
