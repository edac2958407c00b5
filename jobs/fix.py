"""`sage fix`: repair a project that fails, or a bug that the user describes."""

from ..state.attempt import Attempt
from .job import Job


class Fix(Job):
    takes_a_bug = True

    def given(self, goal: str) -> Job:
        return _OF_A_BUG if goal else self


class FixABug(Fix):
    """The tester writes a test that fails, and it then goes on like any failure."""

    changes_behaviour = True
    excuses_old_failures = True
    heading = "Bug to fix"

    def fault_of_the_original(self, original: Attempt) -> str:
        return "the described bug has not been fixed" if original.passed else ""


_OF_A_BUG = FixABug()
JOB = Fix()
