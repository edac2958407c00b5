"""What a rule is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ...dependencies.base import Dependencies
from ...dependencies.needs import dependencies_of
from ...source.assertions import keeps_its_assertions
from ...source.rewriting import rewritten
from ...source.source import Source
from ...state.attempt import Attempt, Crash, Frame
from ...state.diagnosis import Diagnosis
from ...state.history import History
from ...state.lesson import Rewrite
from ...state.replies import Edit, FeedbackResult
from ...state.spec import Spec
from ...workspace.files import ProjectFiles
from ...workspace.suites import migratable_tests


@dataclass(frozen=True)
class Proposal:
    result: FeedbackResult
    guess: bool = False
    """A guess is tried only when a reference or an expectation can confirm it."""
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
        """An expectation that the failing run already met says nothing about the line that failed."""
        attempt = self.attempt
        unprinted = {check.criterion.subject for check in attempt.unmet if check.criterion.kind == "output"}
        # Only the user's own count: a label that a goal quotes is printed whatever the value after it.
        expects = not unprinted.isdisjoint(self.spec.options.expect_output)
        # Tests that run after a program that crashes may well not reach the line that it crashes on.
        runs_only_tests = self.spec.judged_by_tests and not self.spec.adds_tests
        tests_fail = bool(attempt.tests.failures) if attempt.tests else runs_only_tests
        return expects or tests_fail or any(reference.confirms for reference in self.history.references_for(attempt))

    def editing(self, cause: str, texts: dict[str, str], guess: bool = False, add: Sequence[str] = ()) -> Proposal:
        """Without any edit that would change what a test asserts."""
        edits = [
            Edit(path=path, action="modify", find=self.files.text(path), replace=text)
            for path, text in texts.items()
            if path not in self.migratable_tests or keeps_its_assertions(self.files.text(path), text, guess)
        ]
        return Proposal(FeedbackResult(root_cause=cause, edits=edits, add_requirements=list(add)), guess)

    def rewriting(self, cause: str, rewrite: Rewrite, place: Frame, everywhere: bool, guess: bool = False) -> Proposal:
        return self.editing(cause, rewritten(self.files, rewrite, place, everywhere, self.read_only), guess)


def requiring(cause: str, add: Sequence[str] = (), remove: Sequence[str] = ()) -> Proposal:
    return Proposal(FeedbackResult(root_cause=cause, add_requirements=list(add), remove_requirements=list(remove)))
